"""What a check reports."""

from dataclasses import dataclass, field
from enum import StrEnum
from typing import NamedTuple

from prefixlint.span import Span, Trail

# Notes of a trail that the fixes look for.
SET_IS_MADE = "a set is made"
EARLIER_SHORT_TTL = "5m, and earlier in the prefix"


class Severity(StrEnum):
    ERROR = "error"
    WARNING = "warning"
    INFO = "info"


class Loss(NamedTuple):
    """Text that is sent again and cannot be read from the cache."""

    tokens: int
    how_often: str
    """Such as "on every request"."""
    model: str | None = None
    paid_multiple: float | None = None
    """Of the input price, for the lost tokens."""
    read_multiple: float | None = None
    """What they would cost if they were read."""
    input_price: float | None = None
    """US dollars for a million tokens."""
    is_lower_bound: bool = False
    """A history, or text of unknown size, is lost too."""
    share: float = 1
    """Of the requests, how many are presumed to suffer it. It is only for ranking."""


@dataclass(frozen=True)
class Finding:
    rule: str
    severity: Severity
    span: Span
    message: str
    help: str
    label: str = ""
    """Written under the carets."""
    trail: Trail = ()
    """From where the cause is born to the request."""
    loss: Loss | None = None
    notes: tuple[str, ...] = ()
    is_certain: bool = True
    """False when it rests on a link or a guess: it says "may", and fails the run only under `--pedantic`."""
    is_pedantic: bool = False
    """Shown only under `--pedantic`."""


class RequestSite(NamedTuple):
    """A call that sends requests, with what is known of all of them."""

    span: Span
    api: str
    models: tuple[str, ...]
    breakpoints: int
    """The most that it can carry on any path."""
    is_fully_understood: bool


class Skipped(NamedTuple):
    path: str
    reason: str


class InternalError(NamedTuple):
    span: Span
    message: str


class Notice(NamedTuple):
    """Worth knowing, though no fault of the code."""

    span: Span
    """Its line is 0 if it is about a whole file."""
    kind: str
    message: str


@dataclass
class Report:
    findings: list[Finding] = field(default_factory=list)
    requests: list[RequestSite] = field(default_factory=list)
    skipped: list[Skipped] = field(default_factory=list)
    errors: list[InternalError] = field(default_factory=list)
    files_checked: int = 0
    files_left_out: int = 0
    """Tests, examples and docs."""
