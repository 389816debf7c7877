"""The entries of a log that hold no request, counted and named by line."""

from dataclasses import dataclass, field

from prefixlint.finding import Skipped
from prefixlint.traffic.logs.files import BadEntry

MOST_RANGES = 50


@dataclass(slots=True)
class _Lines:
    ranges: list[range] = field(default_factory=list)
    unnamed: int = 0

    def add(self, line: int) -> None:
        if self.ranges and line in (self.ranges[-1].stop - 1, self.ranges[-1].stop):
            self.ranges[-1] = range(self.ranges[-1].start, line + 1)
        elif len(self.ranges) < MOST_RANGES:
            self.ranges.append(range(line, line + 1))
        else:
            self.unnamed += 1

    def __str__(self) -> str:
        names = ", ".join(f"{each.start}-{each[-1]}" if len(each) > 1 else str(each.start) for each in self.ranges)
        more = f" and {self.unnamed:,} more" if self.unnamed else ""
        return f"{'line' if names.isdigit() else 'lines'} {names}{more}"


class BadEntries:
    def __init__(self) -> None:
        self.count = 0
        self._lines: dict[tuple[str, str], _Lines] = {}

    def add(self, entry: BadEntry) -> None:
        self.count += 1
        self._lines.setdefault((entry.span.path, entry.reason), _Lines()).add(entry.span.line)

    def skipped(self) -> list[Skipped]:
        return [Skipped(path, f"{lines}: {reason}") for (path, reason), lines in self._lines.items()]
