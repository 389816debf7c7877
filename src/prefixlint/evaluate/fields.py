"""State that was set before the entry ran. Only the statements that feed a field are evaluated, when it is read."""

import ast
import re
from collections.abc import Iterable, Iterator

from msgspec import Struct

from prefixlint.evaluate import budget
from prefixlint.evaluate.frames import Frame
from prefixlint.evaluate.namespaces import Namespace, is_main_guard
from prefixlint.evaluate.run import Run
from prefixlint.evaluate.syntax import (
    DEFS,
    SELVES,
    Def,
    Writes,
    all_writes,
    last_name,
    statements_in,
    words_of,
)
from prefixlint.evaluate.values import (
    MISSING,
    OUTSIDE,
    Dict,
    Function,
    FunctionNode,
    Instance,
    Missing,
    Seq,
    Text,
    Unknown,
    Value,
    derive_key,
    known,
    make_key,
)
from prefixlint.project.source import Source, remembered
from prefixlint.request import NO_CALLER
lazy from prefixlint.evaluate.binding import frame_from_outside
lazy from prefixlint.evaluate.definitions import make_function
lazy from prefixlint.evaluate.records import as_setting, default_of
lazy from prefixlint.evaluate.statements import execute

LONG_CONSTRUCTOR = 14
"""Statements. A longer `__init__` is evaluated field by field."""
_WRITERS_TRIED = 2
_NO_FILLERS = ("clear", "reset", "close", "remove", "delete", "unregister", "pop", "stop", "shutdown")
_START_UP = re.compile(r"lifespan|start_?up|on_ready|before_serving|before_first_request")
_SETS_UP = re.compile(r"set_?up|init|initiali[sz]e|prepare|start|load(?:_(?!default)\w+)?")


class LazyFields(Struct, eq=False):
    defers: bool = False
    """Calls of `__init__` are put off."""
    frames: list[Frame] = []
    """The constructors that were put off, a subclass's before its base's."""
    done: set[ast.stmt] = set()
    settled: set[str] = set()
    depth: int = 0

    def defer(self, frame: Frame) -> None:
        self.frames.append(frame)


def is_long(init: Function) -> bool:
    return not isinstance(init.node, ast.Lambda) and len(init.node.body) > LONG_CONSTRUCTOR


def settle_field(instance: Instance, name: str, run: Run) -> None:
    lazy = instance.lazy
    assert lazy is not None
    lazy.settled.add(name)
    lazy.depth += 1
    with run.setup(max(budget.ASIDE_STEPS, run.needed_steps // 3)):
        if instance.is_stand_in and instance.cls.is_record and name in instance.cls.declarations:
            unknown = Unknown(make_key(instance.key, name), name, NO_CALLER)
            instance.fields.setdefault(name, as_setting(unknown, default_of(instance.cls, name), instance.cls, name))
        # Each call of a base's constructor adds a frame, so the list grows while it is read.
        for frame in lazy.frames:
            _run_feeders(frame, "super", instance, lazy.done)
        for frame in reversed(lazy.frames):
            _run_feeders(frame, f"self.{name}", instance, lazy.done)
        if lazy.depth == 1:
            _fill_field(instance, name, run)
    lazy.depth -= 1


def _fill_field(instance: Instance, name: str, run: Run) -> None:
    """The object's other methods may have run, so a field may hold what they put there."""
    value = instance.fields.get(name, instance.cls.find(name))
    methods = [
        method
        for cls in instance.cls.mro
        for node in _may_set(f"self.{name}", value, cls.frame.source, cls.node)
        if type(method := cls.namespace.get(node.name)) is Function and method.node is node
    ]
    for method in _fillers(methods, f"self.{name}", run):
        _run_feeders(frame_from_outside(method, instance), f"self.{name}", instance, set())
        filled = instance.fields.get(name, MISSING)
        if isinstance(filled, (Seq, Dict)) and len(filled.items) == 1:
            # It takes two entries of a registry for their order to show.
            _run_feeders(_with_other_arguments(frame_from_outside(method, instance)), f"self.{name}", instance, set())
        if not _is_blank(filled):
            instance.fields[name] = _as_found(instance.fields[name], value, method)
            return


def _with_other_arguments(frame: Frame) -> Frame:
    for value in frame.locals.values():
        if type(value) is Unknown and value.reason == NO_CALLER:
            value.key = derive_key("another", [value.key])
    return frame


def fill_global(names: Namespace, name: str) -> None:
    """Likewise, a global may hold what the module's functions put there."""
    frame = names.frame
    value = frame.locals.get(name, MISSING)
    source, tree = frame.source, frame.source.tree
    if value is MISSING or tree in frame.run.route.targets:
        return
    if known(value) is not None and name in _set_by_main(source, tree):
        frame.locals[name] = Unknown(make_key(source.path, name), name, OUTSIDE)
    if not (nodes := _may_set(name, value, source, tree)):
        return
    with frame.run.setup(budget.ASIDE_STEPS):
        for function in _fillers([make_function(node, frame) for node in nodes], name, frame.run):
            _run_feeders(frame_from_outside(function), name, None, set())
            if not _is_blank(frame.locals[name]):
                frame.locals[name] = _as_found(frame.locals[name], value, function)
                return


@remembered
def _set_by_main(_source: Source, tree: ast.Module) -> set[str]:
    """The globals that a script sets before it starts to serve."""
    return {name for guard in filter(is_main_guard, tree.body) for name in all_writes(guard).bound}


def _as_found(filled: Value, before: Value | Missing, setter: Function) -> Value:
    """Text that starts out empty is optional and seldom set, so what goes into it does not count as changing."""
    if type(filled) is not Text or filled.known is not None or known(before) != "" or _is_hook(setter.node):
        return filled
    return Text(tuple(part._replace(origins=()) if part.text is None else part for part in filled.parts), None)


def _may_set(variable: str, value: Value | Missing, source: Source, scope: ast.Module | ast.ClassDef) -> list[Def]:
    """Any function may fill a blank. Only one that is called at start-up is sure to come before the first request."""
    if _is_blank(value):
        return _functions_with(source, (scope, variable.encode()))
    return [hook for hook in _hooks(source, scope) if _sets(source, hook, variable)]


@remembered
def _hooks(_source: Source, scope: ast.Module | ast.ClassDef) -> list[Def]:
    defs = (node for node in scope.body if isinstance(node, DEFS))
    return list(filter(_is_hook, defs))


def _is_hook(node: FunctionNode) -> bool:
    if isinstance(node, ast.Lambda):
        return False
    is_called_by_server = any(map(_START_UP.search, (node.name, *map(ast.unparse, node.decorator_list))))
    return is_called_by_server or bool(_SETS_UP.fullmatch(node.name) and all(a.arg in SELVES for a in node.args.args))


def _sets(source: Source, node: Def, variable: str) -> bool:
    bound, changed = _function_writes(source, node)
    is_shared = "." in variable or any(isinstance(statement, ast.Global) for statement in node.body)
    return variable in changed or (variable in bound and is_shared)


def _is_blank(value: Value | Missing) -> bool:
    return (
        value is MISSING or value is None or known(value) == "" or (isinstance(value, (Seq, Dict)) and not value.items)
    )


def _fillers(functions: list[Function], variable: str, run: Run) -> list[Function]:
    """The functions that write a variable, unless the run itself can be expected to call one of them."""
    writers = []
    for function in functions:
        assert not isinstance(function.node, ast.Lambda)
        source = function.closure.source
        bound, changed = _function_writes(source, function.node)
        may_fill = not function.name.startswith("__") and not function.name.lstrip("_").startswith(_NO_FILLERS)
        if may_fill and variable in bound | changed:
            is_ours = function.node in run.route.targets or function.node in run.active
            if is_ours or function.name.encode() + b"(" in run.route.text:
                return []
            writers.append(function)
    return writers[:_WRITERS_TRIED]


@remembered
def _functions_with(source: Source, question: tuple[ast.Module | ast.ClassDef, bytes]) -> list[Def]:
    scope, word = question
    defs = (node for node in scope.body if isinstance(node, DEFS))
    return [node for node in defs if word in _text_of(source, node)]


@remembered
def _text_of(source: Source, node: Def) -> bytes:
    return source.lines_of(node)


@remembered
def _function_writes(source: Source, node: Def) -> Writes:
    writes = _statement_writes(source, node)
    return Writes(set().union(*(each.bound for each in writes)), set().union(*(each.changed for each in writes)))


@remembered
def _statement_writes(_source: Source, node: Def) -> list[Writes]:
    writes = list(map(all_writes, node.body))
    for statement, each in zip(node.body, writes, strict=True):
        if isinstance(statement, ast.Global) or _calls_base(statement):
            each.changed.add("super")
    return writes


def _calls_base(statement: ast.stmt) -> bool:
    return any(
        isinstance(inner, ast.Expr) and last_name(inner.value) in {"__init__", "__post_init__"}
        for inner in statements_in([statement])
    )


def _run_feeders(frame: Frame, variable: str, instance: Instance | None, done: set[ast.stmt]) -> None:
    assert frame.function is not None
    node = frame.function.node
    if isinstance(node, ast.Lambda):
        return
    wanted = {variable, *_helpers_writing(frame, node, variable, instance)}
    if instance is None:
        wanted.add("super")
    for statement in _feeders(frame.source, (node, frozenset(wanted))):
        if statement not in done:
            done.add(statement)
            frame.run.active.append(node)
            try:
                execute([statement], frame)
            finally:
                frame.run.active.pop()


def _helpers_writing(frame: Frame, node: Def, variable: str, instance: Instance | None) -> Iterator[str]:
    """The methods that a constructor calls to set a field, such as `self._setup`."""
    for name in _function_writes(frame.source, node).changed if instance and variable != "super" else ():
        helper = instance.cls.find(name.removeprefix("self.")) if instance and name.startswith("self.") else None
        if type(helper) is Function and not isinstance(helper.node, ast.Lambda):
            bound, changed = _function_writes(helper.closure.source, helper.node)
            if variable in bound or variable in changed:
                yield name


@remembered
def _feeders(source: Source, question: tuple[Def, frozenset[str]]) -> list[ast.stmt]:
    """The top-level statements that write some variables, and those that set the locals they read."""
    node, variables = question
    found: list[ast.stmt] = []
    wanted = set(variables)
    for statement, (bound, changed) in reversed(list(zip(node.body, _statement_writes(source, node), strict=True))):
        if not wanted.isdisjoint(bound) or not wanted.isdisjoint(changed):
            found.append(statement)
            wanted.update(_locals(words_of(source, statement)))
    return found[::-1]


def _locals(words: Iterable[str]) -> Iterator[str]:
    return (word for word in words if not word.startswith("self") and word != "super")
