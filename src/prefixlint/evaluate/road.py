"""The chain of calls along which a run is steered toward a request."""

import ast
import re
from typing import NamedTuple

from prefixlint.evaluate.syntax import DEFS, FUNCTIONS, SELVES, Def, contains, reference_to, statements_in
from prefixlint.project.source import Located, Source
from prefixlint.span import Span

type Scope = ast.FunctionDef | ast.AsyncFunctionDef | ast.Lambda | ast.ClassDef

_RETRY = re.compile(rb"attempt|retr[yi]|tries")


class Hop(NamedTuple):
    """An expression that names the next function on the road, or the one that sends."""

    source: Source
    node: ast.expr
    scopes: tuple[Scope, ...]
    """The definitions around it, outermost first."""
    statement: ast.stmt
    is_called: bool = False
    """It is called on the spot, and not handed on."""

    @property
    def span(self) -> Span:
        return self.source.span(self.node)

    @property
    def classes(self) -> tuple[ast.ClassDef, ...]:
        """The classes to go through to reach its function from the module."""
        depth = next((i for i, scope in enumerate(self.scopes) if isinstance(scope, FUNCTIONS)), len(self.scopes))
        return tuple(scope for scope in self.scopes[:depth] if isinstance(scope, ast.ClassDef))

    @property
    def function(self) -> Def | None:
        """The outermost named function around it, or None at the top level."""
        return next((s for s in self.scopes if isinstance(s, DEFS)), None)

    @property
    def is_in_loop(self) -> bool:
        """Whether it stands in a loop that is no mere retry."""
        statements = statements_in(self.function.body if self.function else ())
        loops = (each for each in statements if isinstance(each, (ast.For, ast.AsyncFor, ast.While)))
        around = (loop for loop in loops if loop is not self.statement and contains(loop, self.node))
        return any(not _RETRY.search(self.source.lines_of(loop, loop.body[0])) for loop in around)

    @property
    def parameters(self) -> list[str]:
        """Those of its function that a caller gives, in order."""
        if self.function is None:
            return []
        args = self.function.args
        return [arg.arg for arg in (*args.posonlyargs, *args.args, *args.kwonlyargs) if arg.arg not in SELVES]

    def assigns(self, name: str) -> bool:
        """Whether its function sets or adds to a variable."""
        pattern = rb"\s%b(?: \+?= |\.(?:append|extend)\()" % name.encode()
        return self.function is not None and re.search(pattern, self.source.lines_of(self.function)) is not None


type Road = tuple[Hop, ...]
"""From the entry to the call that sends."""


class Route:
    """A road, laid out for quick questions."""

    def __init__(self, road: Road) -> None:
        self.road = road
        self.targets: dict[ast.AST, Located] = {}
        """For each function on the road, the expression to reach."""
        self.next_hops: dict[ast.AST, Hop] = {}
        self.methods = {hop.function.name: hop for hop in road[:0:-1] if hop.function and hop.classes}
        self.text = b""
        self.class_names = [cls.name.encode() for hop in road for cls in hop.classes[-1:]]
        for hop, following in zip(road, (*road[1:], None), strict=False):
            self._add(hop)
            if following:
                self.next_hops[hop.node] = following

    def _add(self, hop: Hop) -> None:
        target: Located = hop.node
        inner: Scope | None = None
        for scope in reversed(hop.scopes):
            if isinstance(scope, FUNCTIONS):
                self.targets.setdefault(scope, reference_to(inner, scope) if inner else target)
                inner = scope
        if hop.function:
            self.text += hop.source.lines_of(hop.function)
        else:
            self.targets.setdefault(hop.source.tree, target)
