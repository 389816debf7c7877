"""The outcome of a check."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from prefixlint.baseline import Entry
from prefixlint.finding import Finding, Notice, Report
from prefixlint.identity import Identity
lazy from prefixlint.analysis import Analysis


@dataclass
class Result(Report):
    """A report, with the verdict and what is needed to show it."""

    failing: int = 0
    """How many of the findings fail the run."""
    uncertain: int = 0
    """Findings that would fail it under `--pedantic`."""
    suppressed: int = 0
    baselined: int = 0
    older: int = 0
    """Findings that the commit of `--since` has too."""
    elsewhere: int = 0
    """Findings that touch none of the named paths."""
    notices: list[Notice] = field(default_factory=list)
    stale: list[Entry] = field(default_factory=list, repr=False)
    """Entries of the baseline that match no finding."""
    identities: dict[Finding, Identity] = field(default_factory=dict, repr=False)
    """Of every finding, shown or not."""
    sources: dict[str, Sequence[str]] = field(default_factory=dict)
    """The lines of each file that the report points into."""
    analyses: list[Analysis] = field(default_factory=list, repr=False)
