"""Writes the comment that suppresses a finding."""

import tokenize
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress

from prefixlint.finding import Finding
from prefixlint.server.differences import split_lines
from prefixlint.suppressions import Suppressions


def with_ignore_comment(finding: Finding, text_of: Callable[[str], str]) -> tuple[str, str] | None:
    """A file and its new text. Always Python, since a comment in a prompt file could reach the model."""
    comment = f"# prefixlint: ignore[{finding.rule}]"
    for span in (finding.span, *(step.span for step in finding.trail)):
        if not span.path.endswith(".py"):
            continue
        lines = split_lines(text_of(span.path))
        open_ends = list(_lines_with_room(lines))
        if number := next((number for number in open_ends if number >= span.line), None):
            code = lines[number - 1].rstrip("\r\n")
            ending = lines[number - 1][len(code) :]
            beside = [*lines[: number - 1], f"{code.rstrip()}  {comment}{ending}", *lines[number:]]
            if _is_suppressed(finding, span.path, beside):
                return span.path, "".join(beside)
        if span.line == 1 or span.line - 1 in open_ends:
            line = lines[span.line - 1]
            indent, ending = line[: -len(line.lstrip())], line[len(line.rstrip("\r\n")) :]
            return span.path, "".join([*lines[: span.line - 1], indent + comment + ending, *lines[span.line - 1 :]])
    return None


def _lines_with_room(lines: Sequence[str]) -> Iterator[int]:
    """Those that end neither inside a string nor with a backslash."""
    depth = 0
    with suppress(tokenize.TokenError, SyntaxError):
        for token in tokenize.generate_tokens((line.rstrip("\r\n") + "\n" for line in lines).__next__):
            depth += token.type in (tokenize.FSTRING_START, tokenize.TSTRING_START)
            depth -= token.type in (tokenize.FSTRING_END, tokenize.TSTRING_END)
            if token.type in (tokenize.NEWLINE, tokenize.NL) and not depth:
                yield token.start[0]


def _is_suppressed(finding: Finding, path: str, lines: Sequence[str]) -> bool:
    return Suppressions(lambda asked: lines if asked == path else ()).covers(finding)
