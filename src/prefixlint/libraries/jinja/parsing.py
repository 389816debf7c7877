"""A template's tree, and the place in the user's files of each of its nodes."""

import ast
from collections.abc import Hashable, Iterator, Mapping
from functools import lru_cache
from typing import Any

import jinja2
from jinja2 import nodes

from prefixlint.evaluate.frames import Frame, Place
from prefixlint.evaluate.text import Masked, from_parts, position_in
from prefixlint.evaluate.values import Text, Value, known, literal
from prefixlint.libraries.unparsed import file_of, skip
from prefixlint.project.source import Source
from prefixlint.span import Span, Step

MAX_TEMPLATE = 500_000
"""Characters."""
_DELIMITERS = (
    *(f"{tag}_{end}_string" for tag in ("block", "variable", "comment") for end in ("start", "end")),
    *("line_statement_prefix", "line_comment_prefix"),
)
_SWITCHES = ("trim_blocks", "lstrip_blocks", "keep_trailing_newline")
_EXTENSIONS = ("jinja2.ext.do", "jinja2.ext.loopcontrols")


class Document:
    """A parsed template. It is shared by runs, so that an open test in it is the same test in each."""

    def __init__(self, tree: nodes.Template, lines: tuple[Span, ...]) -> None:
        self.tree = tree
        self.lines = lines
        self.blocks = list(tree.find_all(nodes.Block))
        self._sources: dict[str, Source] = {}
        self._anchors: dict[int, ast.expr] = {}

    def span(self, node: nodes.Node) -> Span:
        return self.lines[min(node.lineno or 1, len(self.lines)) - 1]

    def place(self, node: nodes.Node, caller: Place) -> Place:
        """The evaluator names a place by a Python node, so each Jinja node gets one to stand for it."""
        span = self.span(node)
        if span.path not in self._sources:
            self._sources[span.path] = Source(span.path, b"")
        if id(node) not in self._anchors:
            self._anchors[id(node)] = ast.Name(_label(node), lineno=span.line, col_offset=0)
        frame = Frame(caller.run, self._sources[span.path], None, scope=self.lines[0], allowance=caller.frame.allowance)
        return Place(frame, self._anchors[id(node)])


def _label(node: nodes.Node | None) -> str:
    match node:
        case nodes.Name():
            return node.name
        case nodes.Getattr():
            return f"{_label(node.node)}.{node.attr}"
        case nodes.Call():
            return f"{_label(node.node)}({'...' if node.args or node.kwargs else ''})"
        case nodes.Filter():
            return f"{_label(node.node)} | {node.name}"
        case nodes.Getitem():
            return f"{_label(node.node)}[...]"
        case _:
            return "..."


class Parsed:
    """A document, with the unknown parts that its text had before it was a template."""

    def __init__(self, document: Document, masked: Masked, *, is_known: bool) -> None:
        self.document = document
        self._masked = None if is_known else masked

    def text(self, string: str, node: nodes.Node) -> Text:
        span = self.document.span(node)
        if self._masked is None:
            return literal(string, span)
        parts = self._masked.reveal(string).parts
        return from_parts([part._replace(trail=(Step(span),)) if part.is_fixed else part for part in parts])


def parse(text: Text, options: Mapping[Hashable, Value], place: Place) -> Parsed | None:
    """None if it does not parse, or if its delimiters are unknown."""
    delimiters = {name: known(options[name]) for name in _DELIMITERS if options.get(name) is not None}
    masked = Masked()
    source = masked.hide(text)
    if not all(delimiters.values()) or len(source) > MAX_TEMPLATE:
        return None
    syntax = (*delimiters.items(), *((name, options.get(name) is True) for name in _SWITCHES))
    document = _document(source, syntax, tuple(_line_spans(text, place.span)))
    if isinstance(document, Document):
        return Parsed(document, masked, is_known=text.known is not None)
    if document and (path := file_of(text, place.run)):
        skip(path, "Jinja", *document, place.run)
    return None


def _line_spans(text: Text, fallback: Span) -> Iterator[Span]:
    """Where each line of a template stands. One that was put together may lie in several files."""
    span, is_line_start = fallback, True
    for part in text.parts:
        if not (part.is_fixed and part.text):
            continue
        span = first = position_in(part, 0) or fallback
        last = part.trail[0].span.end_line if part.trail else fallback.line
        for index, line in enumerate(part.text.split("\n")):
            span = Span(first.path, min(first.line + index, last or first.line + index))
            if index and is_line_start:
                yield Span(first.path, max(span.line - 1, first.line))
            is_line_start |= index > 0
            if line and is_line_start:
                yield span
                is_line_start = False
    yield span


@lru_cache(maxsize=256)
def _document(
    source: str, syntax: tuple[tuple[str, Any], ...], lines: tuple[Span, ...]
) -> Document | tuple[int, str] | None:
    """A syntax error gives its line and its first sentence."""
    try:
        return Document(jinja2.Environment(extensions=_EXTENSIONS, **dict(syntax)).parse(source), lines)
    except jinja2.TemplateSyntaxError as error:
        return error.lineno, (error.message or "").partition(". ")[0].removesuffix(".")
    except jinja2.TemplateError, RecursionError, ValueError, AssertionError:  # Jinja asserts that delimiters differ.
        return None
