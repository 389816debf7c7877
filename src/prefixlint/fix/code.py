"""A file to be rewritten. `ast` finds the expressions, and libcst changes each without touching its layout."""

import ast
import io
import re
import tokenize
import warnings
from collections.abc import Callable, Iterator
from functools import cached_property

import libcst as cst

from prefixlint.span import Span

type Scope = ast.FunctionDef | ast.AsyncFunctionDef | ast.Module
type Change = tuple[ast.expr, cst.BaseExpression]

_LINE_END = re.compile(rb"\r\n?|\n")
_BOM = "\ufeff"


class Code:
    def __init__(self, path: str, text: str) -> None:
        self.path = path
        self._bom = _BOM if text.startswith(_BOM) else ""
        self._data = text.removeprefix(_BOM).encode(errors="surrogatepass")
        with warnings.catch_warnings(action="ignore"):
            self.tree = ast.parse(text.removeprefix(_BOM))
        ends = list(_LINE_END.finditer(self._data))
        self._line_starts = [0, *(end.end() for end in ends)]
        self._newline = ends[0][0].decode() if ends else "\n"

    @cached_property
    def parents(self) -> dict[ast.AST, ast.AST]:
        return {child: node for node in ast.walk(self.tree) for child in ast.iter_child_nodes(node)}

    def at(self, span: Span) -> ast.expr | None:
        """The expression that fills a span exactly."""
        place = span[1:]
        for node in ast.walk(self.tree):
            if isinstance(node, ast.expr) and place == (
                node.lineno,
                node.col_offset,
                node.end_lineno,
                node.end_col_offset,
            ):
                return node
        return None

    def above(self, node: ast.AST) -> Iterator[ast.AST]:
        while node in self.parents:
            node = self.parents[node]
            yield node

    def scope(self, node: ast.AST) -> Scope:
        functions = (each for each in self.above(node) if isinstance(each, ast.FunctionDef | ast.AsyncFunctionDef))
        return next(functions, self.tree)

    def concrete(self, node: ast.expr) -> cst.BaseExpression:
        """The expression with its comments and line breaks."""
        start, end = self._extent(node)
        # The brackets let it run over several lines. Parsing the whole file instead takes seconds on a long one.
        source = f"[{self._data[start:end].decode(errors='surrogatepass')}]"
        try:
            holder = cst.parse_expression(source, cst.PartialParserConfig(default_newline=self._newline))
        except cst.ParserSyntaxError as error:
            raise SyntaxError(error.message) from error
        if not isinstance(holder, cst.List):
            raise SyntaxError("the expression cannot stand alone")
        first, *others = holder.elements
        return cst.Tuple(holder.elements) if others or isinstance(first.comma, cst.Comma) else first.value

    def rewritten(self, *changes: Change) -> dict[str, str]:
        """The edits that replace some expressions, none of which lies inside another."""
        data, printer = self._data, cst.Module([], default_newline=self._newline)
        for node, new in sorted(changes, key=lambda change: self._extent(change[0]), reverse=True):
            start, end = self._extent(node)
            data = data[:start] + printer.code_for_node(new).encode(errors="surrogatepass") + data[end:]
        return {self.path: self._bom + data.decode(errors="surrogatepass")}

    def changed[Node: cst.BaseExpression](
        self, node: ast.expr, kind: type[Node], change: Callable[[Node], cst.BaseExpression]
    ) -> Change:
        return node, change(cst.ensure_type(self.concrete(node), kind))

    def shown(self, node: ast.expr) -> str:
        """Short enough for a title."""
        text = ast.unparse(node)
        return f"`{text}`" if len(text) <= 40 else f"`{text[:37]}...`"

    def _extent(self, node: ast.expr) -> tuple[int, int]:
        start = self._line_starts[node.lineno - 1] + node.col_offset
        return start, self._line_starts[(node.end_lineno or node.lineno) - 1] + (node.end_col_offset or 0)


def is_faithful(old: str, new: str) -> bool:
    """Whether a rewrite changes something, still parses, and has lost no comment."""
    try:
        Code("", new)
    except SyntaxError:
        return False
    return new != old and _comments(new) == _comments(old)


def _comments(text: str) -> list[str]:
    tokens = tokenize.generate_tokens(io.StringIO(text, newline=None).readline)
    return sorted(token.string for token in tokens if token.type == tokenize.COMMENT)
