"""`# prefixlint: ignore[rule-a, rule-b] reason`."""

import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from pathlib import PurePath
from typing import NamedTuple
lazy import tokenize

from prefixlint.finding import Finding

_DIRECTIVE = r"\s*prefixlint:\s*ignore\[([^\]]*)\]"
_HASH = "#"
_JINJA = r"\{#[-+]?"
_OPENERS = {
    **dict.fromkeys((".yaml", ".yml", ".toml", ".ini", ".cfg"), rf"(?:^|\s)#|{_JINJA}"),
    **dict.fromkeys((".md", ".markdown", ".html", ".xml"), f"<!--|{_JINJA}"),
}
"""A file of any kind but Python may be a Jinja template."""


class Suppression(NamedTuple):
    line: int
    rules: frozenset[str]
    covers: range
    """Its own line, the next one if it stands alone, and those of a string that ends beside it."""


class Suppressions:
    """Reads the comments of only those files that a finding passes through."""

    def __init__(self, lines: Callable[[str], Sequence[str]]) -> None:
        self._lines = lines
        self._by_path: dict[str, list[Suppression]] = {}

    def covers(self, finding: Finding) -> bool:
        return any(
            finding.rule in suppression.rules
            and span.line < suppression.covers.stop
            and suppression.covers.start <= max(span.line, span.end_line)
            for span in (finding.span, *(step.span for step in finding.trail))
            for suppression in self.in_file(span.path)
        )

    def in_file(self, path: str) -> list[Suppression]:
        if path not in self._by_path:
            self._by_path[path] = list(_read(PurePath(path).suffix, self._lines(path)))
        return self._by_path[path]


def _read(suffix: str, lines: Sequence[str]) -> Iterator[Suppression]:
    if not any("prefixlint:" in line for line in lines):
        return
    if suffix == ".py":
        opener, comments = _HASH, _python_comments(lines)
    else:
        opener, comments = _OPENERS.get(suffix, _JINJA), ((n, n, line) for n, line in enumerate(lines, 1))
    directive = re.compile(f"(?:{opener}){_DIRECTIVE}")
    for first, number, text in comments:
        for match in directive.finditer(text):
            stands_alone = directive.match(lines[number - 1].lstrip()) is not None
            rules = frozenset(name.strip() for name in match[1].split(","))
            yield Suppression(number, rules, range(first, number + 1 + stands_alone))


def _python_comments(lines: Sequence[str]) -> Iterator[tuple[int, int, str]]:
    """Each comment, with the first line that it speaks for and its own. No comment fits inside a long string."""
    source = (line.rstrip("\r\n") + "\n" for line in lines)
    open_strings: list[int] = []
    string_starts: dict[int, int] = {}
    # The comments ahead of a syntax error still count.
    with suppress(tokenize.TokenError, SyntaxError):
        for token in tokenize.generate_tokens(source.__next__):
            line = token.start[0]
            match token.type:
                case tokenize.FSTRING_START | tokenize.TSTRING_START:
                    open_strings.append(line)
                case tokenize.FSTRING_END | tokenize.TSTRING_END:
                    start = open_strings.pop()
                    string_starts[line] = min(start, string_starts.get(line, start))
                case tokenize.STRING:
                    string_starts.setdefault(token.end[0], line)
                case tokenize.COMMENT:
                    yield string_starts.get(line, line), line, token.string
