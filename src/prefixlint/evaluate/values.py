"""What an expression can evaluate to. `None`, booleans and numbers stand for themselves."""

import ast
import math
from collections.abc import Callable, Hashable, Iterable
from enum import Enum
from typing import TYPE_CHECKING, Final, NamedTuple

from msgspec import Struct

from prefixlint.request import Kind, Origin, Part
from prefixlint.span import Span, Step

if TYPE_CHECKING:
    from prefixlint.evaluate.arguments import Call
    from prefixlint.evaluate.classes import Class
    from prefixlint.evaluate.fields import LazyFields
    from prefixlint.evaluate.frames import Frame, Place
    from prefixlint.evaluate.modules import Module

type Value = (
    float | Text | Unknown | Seq | Dict | Instance | Function | Partial | Builtin | Native | Class | Module | None
)
type FunctionNode = ast.FunctionDef | ast.AsyncFunctionDef | ast.Lambda


class Missing(Enum):
    """No such name, key or argument. Unlike an unknown, it is never a value of the program."""

    MISSING = 0


MISSING: Final = Missing.MISSING

UNMODELLED = "unmodelled call"
UNRESOLVED = "unresolved name"
OVER_BUDGET = "work limit"
OUTSIDE = "from outside the program"
HISTORY = "a history kept elsewhere"
DECLARED_STABLE = "declared stable"

EPOCH_BITS = 8
_EPOCH_MASK = (1 << EPOCH_BITS) - 1
_SHAPE_MASK = (1 << 52) - 1


def make_key(*identity: Hashable, epoch: int = 0) -> int:
    """A key is a shape and an epoch. What an entry is handed keeps its shape on each pass, with a new epoch."""
    return (hash(identity) & _SHAPE_MASK) << EPOCH_BITS | epoch


def is_new_each_pass(key: int) -> bool:
    return bool(key & _EPOCH_MASK)


def derive_key(operation: Hashable, keys: Iterable[int]) -> int:
    shapes, epoch = [], 0
    for key in keys:
        shapes.append(key >> EPOCH_BITS)
        if key & _EPOCH_MASK:
            epoch = max(epoch, key & _EPOCH_MASK)
    return make_key(operation, *shapes, epoch=epoch)


class Text:
    """A string, or bytes, in parts that remember where they come from."""

    __slots__ = ("known", "parts")

    def __init__(self, parts: tuple[Part, ...], known: str | None) -> None:
        self.parts = parts
        self.known = known
        """The whole of it, if every part is fixed."""


def literal(text: str, span: Span | None = None) -> Text:
    return Text((Part(text, (Step(span),) if span else ()),), text)


class Claim(NamedTuple):
    """What an unknown boolean asserts, so that deciding it once decides it everywhere."""

    test: str
    """`truth`, `equals`, `none`, `type`, `exceeds`, `contains`, `starts` or `other`."""
    subject: Value = None
    other: Value = None
    is_negated: bool = False


class Unknown(Struct, eq=False):
    """A value that the source does not determine. Two with the same key are the same value."""

    key: int
    name: str
    """How it was reached, such as `body.user` or `anthropic.Anthropic().messages`."""
    reason: str
    span: Span | None = None
    origins: tuple[Origin, ...] = ()
    is_external: bool = False
    """Its name starts with a module from outside the project."""
    parent: Unknown | None = None
    type: str = ""
    """`str`, `list`, `dict` or `number`, where that is known."""
    members: dict[Hashable, Value] | None = None
    """Attributes and items that were read or written."""
    written: dict[Hashable, Span] | None = None
    samples: Seq | None = None
    """The items that stand for its contents, once it has been used as a list."""
    made_by: Call | None = None
    claim: Claim | None = None
    default: Value | Missing = MISSING
    """What it is unless a user sets it."""
    roles: tuple[str, ...] = ()
    """For a message of a history that cannot be seen, the spellings of its role."""
    annotation: tuple[ast.expr, Frame] | None = None
    unit: float = 0
    """For a number made from a clock, the seconds that 1 stands for."""

    def comes_from(self, kind: Kind) -> bool:
        return any(origin.kind is kind for origin in self.origins)


class Seq(Struct, eq=False):
    """A list, tuple, set, deque, view or iterator."""

    items: list[Value]
    kind: str = "list"
    span: Span | None = None
    order: Origin | None = None
    """Why the order of the items can change."""
    order_start: int = 0
    limit: int | None = None
    """A deque's `maxlen`."""
    has_escaped: bool = False
    """Code that was not followed may have changed it."""
    extras: Instance | None = None
    """For an instance of a subclass, its own methods and fields."""


class Dict(Struct, eq=False):
    items: dict[Hashable, Value] = {}
    spans: dict[Hashable, Span] = {}
    """Where each entry was set."""
    span: Span | None = None
    symbols: dict[Hashable, Value] | None = None
    """The keys that are not plain strings or numbers."""
    rest: Unknown | None = None
    """An unknown mapping that was merged in."""
    factory: Value = None
    order: Origin | None = None
    order_start: int = 0
    has_escaped: bool = False
    extras: Instance | None = None


class Instance(Struct, eq=False):
    cls: Class
    key: int
    fields: dict[str, Value] = {}
    lazy: LazyFields | None = None
    is_stand_in: bool = False
    """It was not seen being made."""


class Function(Struct, eq=False):
    node: FunctionNode
    closure: Frame
    owner: Class | None = None
    binding: str = ""
    """`static`, `class`, `property` or `cached_property`; empty for a plain function."""
    memo: dict[Hashable, Value] | None = None
    is_context_manager: bool = False
    defaults: dict[ast.expr, Value] = {}
    attributes: dict[str, Value] = {}

    @property
    def name(self) -> str:
        return "<lambda>" if isinstance(self.node, ast.Lambda) else self.node.name


class Partial(Struct, frozen=True):
    """A callable with some arguments given: a bound method, or the result of `functools.partial`."""

    function: Value
    args: tuple[Value, ...]
    keywords: Dict | None = None


class Builtin(Struct, frozen=True):
    """A callable that the evaluator itself implements."""

    implementation: Callable[[Call], Value]


class Native:
    """A library's object with behaviour of its own. `method_x(call)` is its method `x`, `field_x(place)` a field."""

    def attribute(self, name: str, place: Place) -> Value | Missing:
        if method := getattr(self, "method_" + name, None):
            return Builtin(method)
        getter: Callable[[Place], Value] | None = getattr(self, "field_" + name, None)
        return getter(place) if getter else MISSING

    def assign(self, name: str, value: Value) -> None:
        """Most objects have no attribute whose setting matters."""

    def call(self, call: Call) -> Value:
        return call.unknown()

    def item(self, index: Value, place: Place) -> Value | Missing:
        return MISSING

    def operate(self, operator: type[ast.operator], other: Value, place: Place, *, is_left: bool) -> Value | Missing:
        return MISSING

    def plain(self) -> Value | Missing:
        """The value that it prints or iterates as."""
        return MISSING

    def awaited(self) -> Value:
        return self

    def enter(self, place: Place) -> None:
        """Called at the start of a `with` block."""

    def leave(self, place: Place) -> None:
        """Called at the end of a `with` block."""


def known(value: Value | Missing) -> str | None:
    """The string that a value is, if it is one and wholly known."""
    return value.known if type(value) is Text else None


def number(value: Value | Missing) -> float | None:
    return value if isinstance(value, int) or (isinstance(value, float) and not math.isnan(value)) else None
