"""Where a run stands: the variables of one call, and a place in its code."""

import ast
from typing import TYPE_CHECKING

from msgspec import Struct

from prefixlint.evaluate.needs import NO_NEEDS, Needs, needs_of
from prefixlint.evaluate.run import RaisedError, Run
from prefixlint.evaluate.values import UNMODELLED, Function, Seq, Unknown, Value, make_key
from prefixlint.project.source import Located, Source
from prefixlint.request import Kind, Origin
from prefixlint.span import Span

if TYPE_CHECKING:
    from prefixlint.evaluate.classes import Class
    from prefixlint.evaluate.namespaces import Namespace

LABEL_LENGTH = 60


class Frame(Struct, eq=False):
    run: Run
    source: Source
    parent: Frame | None
    """The enclosing scope. A module has none."""
    locals: dict[str, Value] = {}
    function: Function | None = None
    scope: Span | None = None
    owner: Class | None = None
    """Set for a class body."""
    namespace: Namespace | None = None
    """Set for a module or a class body, whose statements run on demand."""
    target: Located | None = None
    """The expression in this frame through which the road goes on."""
    needs: Needs = NO_NEEDS
    allowance: int = 0
    """On the road, the steps that each call of the current statement may take."""
    outer: dict[str, Frame] | None = None
    """The owners of names declared `global` or `nonlocal`."""
    result: Value = None
    yielded: Seq | None = None
    is_comprehension: bool = False
    handlers: int = 0
    """How many `try` blocks of this frame are open."""

    def aim_at(self, target: Located, scope: ast.AST) -> None:
        is_alone = target is self.run.wanted
        self.target, self.needs = target, needs_of(self.source, (scope, target, is_alone))


class Place(Struct, frozen=True):
    """Where an operation happens."""

    frame: Frame
    node: Located

    @property
    def run(self) -> Run:
        return self.frame.run

    @property
    def span(self) -> Span:
        return self.frame.source.span(self.node)

    @property
    def label(self) -> str:
        text = ast.unparse(self.node).partition("\n")[0]
        if len(text) > LABEL_LENGTH and isinstance(self.node, ast.Call):
            text = ast.unparse(self.node.func) + "(...)"
        return text if len(text) <= LABEL_LENGTH else text[: LABEL_LENGTH - 3] + "..."

    def unknown(self, reason: str = UNMODELLED, name: str = "") -> Unknown:
        """A value that is the same each time this place is reached."""
        span = self.span
        return Unknown(make_key(span), name, reason, span)

    def origin(self, kind: Kind, *, fresh: bool = True) -> Origin:
        """A changing value is born here: a new one each time if `fresh`, else one for the process."""
        labels = self.frame.source.memos.setdefault("labels", {})
        if self.node not in labels:
            labels[self.node] = self.label
        return Origin(kind, labels[self.node], self.span, self.frame.scope, self.run.fresh() if fresh else 0)

    def changing(self, kind: Kind, *, fresh: bool = True) -> Unknown:
        origin = self.origin(kind, fresh=fresh)
        return Unknown(make_key(origin.span, origin.instance), origin.label, "", origin.span, (origin,))

    def fail(self, exception: str) -> Unknown:
        """An operation that raises. With no handler in sight, it is likelier that we know too little."""
        if self.frame.handlers:
            raise RaisedError(exception)
        return self.unknown()
