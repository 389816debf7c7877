"""Facts that can be read off the syntax tree alone."""

import ast
import re
from collections.abc import Iterator, Sequence
from enum import Enum
from typing import NamedTuple

from prefixlint.project.source import Located, Source, remembered

type Def = ast.FunctionDef | ast.AsyncFunctionDef

DEFS = (ast.FunctionDef, ast.AsyncFunctionDef)
FUNCTIONS = (ast.FunctionDef, ast.AsyncFunctionDef, ast.Lambda)
DEFINITIONS = (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef)
SELVES = frozenset({"self", "cls"})


class Exit(Enum):
    """How a block of statements ends, when it does not run off its end."""

    RETURN = "return"
    BREAK = "break"
    CONTINUE = "continue"
    RAISE = "raise"


def exit_of(block: Sequence[ast.stmt]) -> Exit | None:
    match block[-1] if block else None:
        case ast.Return():
            return Exit.RETURN
        case ast.Break():
            return Exit.BREAK
        case ast.Continue():
            return Exit.CONTINUE
        case ast.Raise() | ast.Expr(ast.Call(ast.Attribute(attr="exit") | ast.Name("exit" | "abort"))):
            return Exit.RAISE
        case ast.If(body=body, orelse=orelse):
            return exit_of(orelse) and exit_of(body)
        case ast.With(body=body) | ast.AsyncWith(body=body):
            return exit_of(body)
        case ast.Try(body=body, orelse=orelse):
            return exit_of(orelse) or exit_of(body)
        case _:
            return None


def contains(outer: Located, inner: Located) -> bool:
    return (outer.lineno, outer.col_offset) <= (inner.lineno, inner.col_offset) and (
        (inner.end_lineno or 0, inner.end_col_offset or 0) <= (outer.end_lineno or 0, outer.end_col_offset or 0)
    )


def block_contains(block: Sequence[Located], inner: Located) -> bool:
    if not block or not block[0].lineno <= inner.lineno <= (block[-1].end_lineno or 0):
        return False
    return any(contains(node, inner) for node in block)


def inner_blocks(statement: ast.stmt) -> Iterator[list[ast.stmt]]:
    for name in ("body", "orelse", "finalbody"):
        if block := getattr(statement, name, None):
            yield block
    for clause in getattr(statement, "handlers", None) or getattr(statement, "cases", ()):
        yield clause.body


def statements_in(block: Sequence[ast.stmt]) -> Iterator[ast.stmt]:
    """Every statement of a block, at any depth, but none inside a nested definition."""
    waiting = list(reversed(block))
    while waiting:
        statement = waiting.pop()
        yield statement
        if not isinstance(statement, DEFINITIONS):
            waiting.extend(reversed([inner for body in inner_blocks(statement) for inner in body]))


def reference_to(inner: ast.AST, outer: ast.AST) -> Located:
    """Where a function first uses a function nested in it."""
    assert isinstance(inner, FUNCTIONS)
    name = getattr(inner, "name", None)
    uses = (n for n in ast.walk(outer) if isinstance(n, ast.Name) and n.id == name and not contains(inner, n))
    return inner if name is None else min(uses, key=lambda use: use.lineno, default=inner)


def root_name(node: ast.expr) -> str | None:
    """The variable that an expression such as `a.b[0].c()` starts from. `self.a` counts as one variable."""
    while True:
        match node:
            case ast.Name(name):
                return name
            case ast.Attribute(ast.Name(owner), field) if owner in SELVES:
                return f"self.{field}"
            case ast.Attribute(inner) | ast.Subscript(inner) | ast.Call(inner) | ast.Await(inner) | ast.Starred(inner):
                node = inner
            case _:
                return None


def last_name(node: ast.expr) -> str:
    """`c` for `a.b.c`, `a.b.c()` and `a.b.c[0]`."""
    while isinstance(node, (ast.Call, ast.Subscript)):
        node = node.func if isinstance(node, ast.Call) else node.value
    return node.attr if isinstance(node, ast.Attribute) else node.id if isinstance(node, ast.Name) else ""


def trimmed_at_head(node: ast.AST) -> ast.expr | None:
    """`h` for `h.pop(0)`, `del h[:2]` and the like, which drop the first few items."""
    match node:
        case (
            ast.Call(ast.Attribute(items, "pop"), [ast.Constant(0 | 1)])
            | ast.Attribute(items, "popleft")
            | ast.Subscript(items, ast.Constant(0 | 1) | ast.Slice(upper=ast.Constant(1 | 2 | 3)), ast.Del())
            | ast.Assign(value=ast.Subscript(items, ast.Slice(ast.Constant(1 | 2), None)))
        ):
            return items
        case _:
            return None


class Writes(NamedTuple):
    bound: set[str]
    changed: set[str]
    """Variables whose contents it may change."""


def writes_of(statement: ast.stmt) -> Writes:
    """What one statement writes, not counting the statements inside it."""
    writes = Writes(set(), set())
    match statement:
        case ast.Assign(targets) | ast.Delete(targets):
            _add_targets(targets, writes)
        case ast.AnnAssign(value=None):
            pass
        case ast.AnnAssign(target) | ast.AugAssign(target) | ast.For(target) | ast.AsyncFor(target):
            _add_targets([target], writes)
        case ast.With(items) | ast.AsyncWith(items):
            _add_targets([item.optional_vars for item in items if item.optional_vars], writes)
        case ast.Import(names) | ast.ImportFrom(names=names):
            writes.bound.update(alias.asname or alias.name.partition(".")[0] for alias in names)
        case ast.FunctionDef() | ast.AsyncFunctionDef() | ast.ClassDef():
            writes.bound.add(statement.name)
            writes.changed.update(filter(None, map(root_name, statement.decorator_list)))
        case ast.Expr(ast.Call() as call) | ast.Expr(ast.Await(ast.Call() as call)):
            touched = [call.func, *(arg for arg in call.args if isinstance(arg, (ast.Name, ast.Attribute)))]
            writes.changed.update(filter(None, map(root_name, touched)))
        case ast.If(ast.NamedExpr(target)) | ast.While(ast.NamedExpr(target)):
            _add_targets([target], writes)
    return writes


def _add_targets(targets: Sequence[ast.expr], writes: Writes) -> None:
    for target in targets:
        if isinstance(target, (ast.Tuple, ast.List)):
            _add_targets(target.elts, writes)
        elif name := root_name(target):
            is_whole = isinstance(target, (ast.Name, ast.Starred)) or name == f"self.{getattr(target, 'attr', '')}"
            (writes.bound if is_whole else writes.changed).add(name)


def all_writes(statement: ast.stmt) -> Writes:
    writes = Writes(set(), set())
    for inner in statements_in([statement]):
        bound, changed = writes_of(inner)
        writes.bound.update(bound)
        writes.changed.update(changed)
    return writes


_VARIABLE = re.compile(rb"(?<![\w.])(?:(?:self|cls)(\.\w+)|([^\W\d]\w*))")


@remembered
def words_of(source: Source, node: Located) -> frozenset[str]:
    """Every variable that a node may read, and some more. Searching its text is far quicker than walking it."""
    found = _VARIABLE.findall(source.lines_of(node))
    return frozenset((b"self" + field if field else name).decode() for field, name in found)


@remembered
def is_generator(source: Source, node: Def) -> bool:
    if b"yield" not in source.lines_of(node):
        return False
    values = (getattr(statement, "value", None) for statement in statements_in(node.body))
    return any(isinstance(value, (ast.Yield, ast.YieldFrom)) for value in values)


@remembered
def is_walker(source: Source, node: Def | ast.Lambda) -> bool:
    """Whether a function calls itself on the parts of nested data."""
    if isinstance(node, ast.Lambda):
        return False
    text = source.lines_of(node)
    calls = (b"%b%b(" % (lead, node.name.encode()) for lead in (b" ", b"[", b"(", b"self.", b"cls."))
    return b"isinstance(" in text and sum(map(text.count, calls)) > 1


def is_abstract(node: Def) -> bool:
    """Whether a function only declares a signature."""
    for statement in node.body:
        match statement:
            case ast.Expr(ast.Constant()):
                continue
            case ast.Raise():
                return True
            case ast.Pass():
                return any(last_name(decorator) == "abstractmethod" for decorator in node.decorator_list)
            case _:
                return False
    return True
