"""One call to a model, laid out in the order that a prompt cache reads it.

Source code and recorded traffic both become a `Request`, so each cache rule is written once.
"""

import re
from collections.abc import Hashable, Iterable, Iterator
from dataclasses import dataclass, field
from enum import StrEnum
from functools import cached_property
from itertools import groupby
from typing import NamedTuple

from prefixlint.span import Span, Trail

MINUTE = 60
HOUR = 3_600
DAY = 86_400
NO_CALLER = "no caller"
"""The reason for an unknown that an entry is handed."""
_AMONG_OPTIONS = re.compile(r"(?:kwargs|params|options|args|kw|extra\w*)(?:\(\))?\.tools$")


class Kind(StrEnum):
    """Why a value can differ from one request to another."""

    CLOCK = "clock"
    RANDOM = "random"
    PROCESS = "process"
    ORDER = "order"
    INPUT = "input"
    """What a user or a client sends."""
    ITEM = "item"
    """One of the items of a loop or a batch."""
    REPLY = "reply"
    """What a model answers."""
    STATE = "state"
    """Something outside the program that its own work changes, such as `git status`."""


class Lifetime(StrEnum):
    """How long a piece of text stays the same."""

    FIXED = "fixed"
    DAY = "day"
    PROCESS = "process"
    CONVERSATION = "conversation"
    REQUEST = "request"
    UNKNOWN = "unknown"


class Origin(NamedTuple):
    """The birth of a changing value."""

    kind: Kind
    label: str
    """The reader's own name for it, such as `datetime.now()`."""
    span: Span
    scope: Span | None = None
    """The function that makes it."""
    instance: int = 0
    """Tells apart the values that one line makes each time it runs."""
    series: int = 0
    """For an item, the collection. Only items of one collection are known to differ."""
    period: float = 0
    """For a clock, the seconds for which it reads the same."""
    guessed: bool = False
    made_at: Span | None = None
    """For the order of a set, where the set was made."""
    options: int = 0
    """For a random pick among a known number of things, how many there are."""

    @property
    def is_daily(self) -> bool:
        return self.period >= DAY

    @property
    def is_guessed_by_name(self) -> bool:
        """It is a parameter, of which a caller would tell the truth."""
        return self.guessed and self.kind not in {Kind.ORDER, Kind.STATE}


class Part(NamedTuple):
    """A run of text that is either known, or stands for one value that is not."""

    text: str | None
    """None when unknown. An empty part with an origin says that the order of what follows can change."""
    trail: Trail = ()
    key: int = 0
    """Unknown parts with equal keys hold equal text."""
    origins: tuple[Origin, ...] = ()
    name: str = ""
    """The reader's own name for an unknown value."""
    reason: str = ""
    """Why the text is unknown."""
    scope: Span | None = None
    """The function that first put the value into text."""
    is_json: bool = False
    is_constant: bool = False
    """It is written outside any function, so its trail does not show where it joins a prompt."""

    @property
    def is_fixed(self) -> bool:
        return self.text is not None and not self.origins

    @property
    def may_be_absent(self) -> bool:
        """Unknown keyword arguments may or may not hold tools."""
        return _AMONG_OPTIONS.search(self.name) is not None


def fingerprint(parts: Iterable[Part]) -> tuple[Hashable, ...]:
    """Equal for two texts that are the same byte for byte, however they were put together."""
    pieces: list[Hashable] = []
    for is_fixed, run in groupby(parts, lambda part: part.is_fixed):
        if is_fixed:
            pieces.append("".join(part.text or "" for part in run))
        else:
            pieces.extend(part.key for part in run)
    return tuple(piece for piece in pieces if piece != "")


class Section(StrEnum):
    TOOLS = "tools"
    SYSTEM = "system"
    MESSAGES = "messages"


class Marker(NamedTuple):
    """A breakpoint: an entry is written for everything up to and including its block."""

    span: Span
    ttl: str | None = "5m"
    """None when it cannot be resolved."""
    automatic: bool = False
    """Placed on the last block by a request-wide switch."""
    implicit: bool = False
    """Placed by the provider, with no word from the program."""


class BadMarker(NamedTuple):
    """A marker that the API refuses, or that is dropped on the way."""

    span: Span
    problem: str
    remedy: str
    refused: bool = True
    is_about_ttl: bool = False


@dataclass(frozen=True)
class Block:
    section: Section
    label: str
    """Such as `system[0]` or `messages[2].content[1]`."""
    parts: tuple[Part, ...]
    span: Span | None = None
    marker: Marker | None = None
    type: str = "text"
    role: str = ""
    message: int = -1
    """The index of the message that holds it."""
    is_opaque: bool = False
    """It stands for blocks that cannot be seen, such as a history that an absent caller passes in."""

    @cached_property
    def fingerprint(self) -> Hashable:
        return self.section, self.role, fingerprint(self.parts)


class Setting(NamedTuple):
    """An argument that is no text, and is still part of a cache key."""

    parts: tuple[Part, ...]
    span: Span


class Family(StrEnum):
    """A way of matching prefixes. `cache/families.py` holds the facts of each."""

    CLAUDE = "claude"
    OPENAI_BREAKPOINTS = "openai-breakpoints"
    """GPT-5.6 and later."""
    AUTOMATIC = "automatic"
    """The provider finds shared prefixes by itself: OpenAI before GPT-5.6, Gemini and DeepSeek."""
    NAMED = "named"
    """The making of a cache that later requests name, as on Gemini."""
    UNKNOWN = "unknown"
    """Only what holds for every provider applies."""


class Advice(NamedTuple):
    """How the user's own API spells the remedies."""

    marker: str = "`cache_control`"
    after_marker: str = "in its own block after the marker"
    cache_key: str = "use one key for all the requests that share a prefix"


@dataclass
class Request:
    api: str
    span: Span
    """The call that sends it."""
    family: Family
    blocks: tuple[Block, ...]
    model: str | None = None
    model_span: Span | None = None
    is_model_assumed: bool = False
    """The model is a parameter's default, which a caller that was not followed may override."""
    platform: str = ""
    """The host whose minimums and prices apply where it is not the model's maker, such as `bedrock`."""
    settings: dict[str, Setting] = field(default_factory=dict)
    """By name: `model`, `tool_choice`, `thinking`, `effort`, `cache_key` and the like."""
    arguments: dict[Section, Span] = field(default_factory=dict)
    """Where each section is handed over."""
    bad_markers: tuple[BadMarker, ...] = ()
    advice: Advice = field(default_factory=Advice)
    is_certain: bool = True
    """False when code that could not be followed may have changed it."""

    time: float = 0
    """Seconds at which it starts. In source code, only sleeps and schedules advance it."""
    wave: int | None = None
    """Requests of one wave start together, before any of them has an answer."""
    callers: Trail = ()
    """The calls that led to it, outermost first."""
    reply: int = 0
    """The `Origin.instance` of its answer."""
    entry_pass: int = 0
    """How often the entry function had been called before."""
    opt_ins: frozenset[Hashable] = frozenset()
    """The settings that a user has made, on the path that sends it."""
    events: tuple[Event, ...] = ()
    """What happened since the request before."""
    is_linked: bool = False
    """Its prompt was found apart from it, and is only presumed to reach it."""
    presumption: str = "the way from this prompt to the request was presumed, not followed"
    """What a linked request rests on."""

    def markers(self) -> Iterator[tuple[int, Marker]]:
        """Each marker with the index of its block."""
        return ((index, block.marker) for index, block in enumerate(self.blocks) if block.marker)

    def own_markers(self) -> list[tuple[int, Marker]]:
        """Those that the code asks for, without the one that a provider adds."""
        return [(index, marker) for index, marker in self.markers() if not marker.implicit]

    def section(self, section: Section) -> list[Block]:
        return [block for block in self.blocks if block.section is section]


class Happening(StrEnum):
    CUT = "cut"
    """The head of a list was dropped."""
    KEPT = "kept"
    """The value that is made at this place went into a new file, where later processes will find it."""
    SAMPLED = "sampled"
    """A few turns stood for a loop of unknown length, so the text that it adds may be far longer."""
    WAIT = "wait"
    FAN_OUT = "fan-out"
    OCCASION = "occasion"
    """A branch was taken that a size test or an explicit command guards."""


class Event(NamedTuple):
    what: Happening
    span: Span


@dataclass
class Trace:
    """The requests of one run of a program, in order."""

    requests: list[Request]
    has_callers: bool = False
    """It starts in a function whose callers were not followed, so nothing may be guessed from a parameter."""
    is_served: bool = False
    """It starts in a handler, which many clients call."""
