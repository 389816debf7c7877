"""`# prefixlint: ignore[rule-a, rule-b] reason`, and `file-ignore[...]` for a whole file."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import islice
from pathlib import PurePath
from typing import NamedTuple
lazy import tokenize

from prefixlint.finding import Finding
from prefixlint.rules.unused_ignore import RULE as UNUSED_IGNORE
from prefixlint.rules.unused_ignore import unused_ignore
from prefixlint.span import Span

WORD = "prefixlint:"
_OF_OTHER_LINTERS = r"(?:disable|noqa|skip)\b"
"""These suppress nothing, and are read so that the user hears of it."""
_DIRECTIVE = rf"\s*{WORD}\s*(?:(?P<file>file-)?ignore\b(?:\s*\[(?P<rules>[^\[\]]*)\])?|{_OF_OTHER_LINTERS})"
_MOST_ON_A_LINE = 50
_HASH = r"(?<!\{)#"
_JINJA = r"\{#[-+]?"
_OPENERS = {
    **dict.fromkeys((".yaml", ".yml", ".toml", ".ini", ".cfg"), rf"(?<!\S)#|{_JINJA}"),
    **dict.fromkeys((".md", ".markdown", ".html", ".xml"), f"<!--|{_JINJA}"),
}
"""A file of any kind but Python may be a Jinja template."""
_NOT_IN_EVERY_RUN = frozenset({"breakpoint-removed", UNUSED_IGNORE})
_DECIDED_BY_EXACT = frozenset({"prefix-below-minimum", "prefix-near-minimum"})


class Suppression(NamedTuple):
    span: Span
    rules: tuple[str, ...]
    covers: range
    """Its own line, the next one if it stands alone, and those of a string that ends beside it."""
    is_for_file: bool = False
    is_in_string: bool = False
    """A Jinja comment in a Python string, which may be no template at all."""


type Use = tuple[Span, str]
"""A comment, and one of the rules that it names."""


class Suppressions:
    """Reads the comments of a file when it is first asked about."""

    def __init__(self, lines: Callable[[str], Sequence[str]]) -> None:
        self._lines = lines
        self._by_path: dict[str, list[Suppression]] = {}
        self._by_line: dict[tuple[str, int | None], list[Suppression]] = {}
        """Those for a whole file have no line."""

    def covers(self, finding: Finding) -> bool:
        return any(finding.rule in suppression.rules for suppression in self._along(finding))

    def uses(self, findings: Iterable[Finding]) -> set[Use]:
        return {
            (suppression.span, rule)
            for finding in findings
            for suppression in self._along(finding)
            for rule in (_DECIDED_BY_EXACT if finding.rule in _DECIDED_BY_EXACT else [finding.rule])
        }

    def unused(self, paths: Iterable[str], uses: set[Use], *, is_certain: bool) -> Iterator[Finding]:
        for path in paths:
            for span, rules, _, _, is_in_string in self.in_file(path):
                idle = [rule for rule in rules if (span, rule) not in uses and rule not in _NOT_IN_EVERY_RUN]
                if (idle or not rules) and not is_in_string:
                    yield unused_ignore(span, idle, is_whole=len(idle) == len(rules), is_certain=is_certain)

    def in_file(self, path: str) -> list[Suppression]:
        if path not in self._by_path:
            self._by_path[path] = list(_read(path, self._lines(path)))
            for suppression in self._by_path[path]:
                for line in [None] if suppression.is_for_file else suppression.covers:
                    self._by_line.setdefault((path, line), []).append(suppression)
        return self._by_path[path]

    def _along(self, finding: Finding) -> Iterator[Suppression]:
        for span in (finding.span, *(step.span for step in finding.trail)):
            if self.in_file(span.path):
                for line in range(span.line, max(span.line, span.end_line) + 1):
                    yield from self._by_line.get((span.path, line), ())
        yield from self._by_line.get((finding.span.path, None), ())


class _Comment(NamedTuple):
    """Where a directive may stand."""

    first_line: int
    """The first that it speaks for."""
    line: int
    column: int
    opener: str


def _read(path: str, lines: Sequence[str]) -> Iterator[Suppression]:
    numbers = [number for number, line in enumerate(lines, 1) if WORD in line]
    suffix = PurePath(path).suffix
    is_python = suffix in {".py", ".ipynb"}
    comments = [_Comment(number, number, 0, _OPENERS.get(suffix, _JINJA)) for number in numbers]
    if is_python and numbers:
        comments += _python_comments(lines, set(numbers))
    for first, number, column, opener in comments:
        line = lines[number - 1]
        for found in islice(re.compile(f"(?:{opener}){_DIRECTIVE}").finditer(line, column), _MOST_ON_A_LINE):
            start, end = (len(line[:offset].encode(errors="surrogatepass")) for offset in found.span())
            stands_alone = not line[: found.start()].strip()
            yield Suppression(
                Span(path, number, start, number, end),
                tuple(dict.fromkeys((found["rules"] or "").replace(",", " ").split())),
                range(first, number + 1 + stands_alone),
                is_for_file=bool(found["file"]),
                is_in_string=is_python and opener == _JINJA,
            )


def _python_comments(lines: Sequence[str], numbers: set[int]) -> Iterator[_Comment]:
    """No comment fits inside a long string, so the one after it speaks for all its lines."""
    source = (line.rstrip("\r\n") + "\n" for line in lines[: max(numbers)])
    open_strings: list[int] = []
    string_starts: dict[int, int] = {}
    # The comments ahead of a syntax error still count.
    with suppress(tokenize.TokenError, SyntaxError):
        for token in tokenize.generate_tokens(source.__next__):
            line, column = token.start
            match token.type:
                case tokenize.FSTRING_START | tokenize.TSTRING_START:
                    open_strings.append(line)
                case tokenize.FSTRING_END | tokenize.TSTRING_END:
                    start = open_strings.pop()
                    string_starts[line] = min(start, string_starts.get(line, start))
                case tokenize.STRING:
                    string_starts.setdefault(token.end[0], line)
                case tokenize.COMMENT if line in numbers:
                    yield _Comment(string_starts.get(line, line), line, column, _HASH)
