"""Executing statements."""

import ast
import re
from collections.abc import Callable, Sequence
from typing import Any

from prefixlint.evaluate import budget
from prefixlint.evaluate.arguments import Call
from prefixlint.evaluate.assignment import (
    assign,
    execute_annotated,
    execute_assign,
    execute_augmented,
    execute_delete,
)
from prefixlint.evaluate.contexts import clean_up, take_cleanup
from prefixlint.evaluate.definitions import execute_class, execute_def
from prefixlint.evaluate.expressions import evaluate
from prefixlint.evaluate.frames import Frame, Place
from prefixlint.evaluate.loops import execute_for, execute_while
from prefixlint.evaluate.modules import execute_from, execute_import
from prefixlint.evaluate.names import declare_outer
from prefixlint.evaluate.patterns import execute_match
from prefixlint.evaluate.run import RaisedError
from prefixlint.evaluate.shares import forget_writes, within_share
from prefixlint.evaluate.steering import takes_body
from prefixlint.evaluate.syntax import Exit, block_contains, last_name, words_of
from prefixlint.evaluate.values import MISSING, Function, Instance, Native, Unknown, Value
from prefixlint.evaluate.windows import note_answer, window_is_full
from prefixlint.project.source import Located, Source, remembered
from prefixlint.request import Happening

_CATCH_ALL = frozenset({"Exception", "BaseException"})
_TOO_LONG = re.compile(rb"(?i)BadRequest|APIStatusError|context.?(?:window|length|limit)|overflow|too.?(?:long|large)")
_PARENTS = {"KeyError": "LookupError", "IndexError": "LookupError", "FileNotFoundError": "OSError"}


def execute(block: Sequence[ast.stmt], frame: Frame) -> Exit | None:
    run = frame.run
    for statement in block:
        if frame.target is not None:
            if statement in frame.needs.feeding:
                frame.allowance = run.needed_steps
            elif statement in frame.needs.steering:
                frame.allowance = budget.STEERING_STEPS if run.is_probe else budget.ASIDE_STEPS
            elif run.is_probe:
                continue
            else:
                frame.allowance = budget.ASIDE_STEPS
        run.steps += 1
        if run.steps > run.limit:
            raise budget.OutOfStepsError
        executor = _EXECUTORS.get(type(statement))
        if executor and (left := executor(statement, frame)):
            return left
    return None


def _expression(node: ast.Expr, frame: Frame) -> None:
    evaluate(node.value, frame)


def _return(node: ast.Return, frame: Frame) -> Exit:
    frame.result = evaluate(node.value, frame) if node.value else None
    if node.value:
        note_answer(node.value, frame.result, frame)
    return Exit.RETURN


def _raise(node: ast.Raise, _frame: Frame) -> None:
    raise RaisedError(last_name(node.exc) if node.exc else "")


def _if(node: ast.If, frame: Frame) -> Exit | None:
    taken = window_is_full(node, frame) if type(node.test) is ast.Compare else None
    if taken is None:
        taken = takes_body(node, frame)
    if taken and (variable := _filled_by(frame.source, node)):
        return _fill_once(node, variable, frame)
    return execute(node.body if taken else node.orelse, frame)


def _fill_once(node: ast.If, variable: ast.expr, frame: Frame) -> Exit | None:
    """What is made for an empty variable is not empty. If it is handed on as well, the next look-up finds it."""
    absent = evaluate(variable, frame)
    left = execute(node.body, frame)
    if type(made := evaluate(variable, frame)) is Unknown:
        frame.run.facts.setdefault(made.key, True)
        if made.origins and type(absent) is Unknown and type(node.body[-1]) is ast.Expr:
            frame.run.facts[absent.key] = True
    return left


@remembered
def _filled_by(_source: Source, node: ast.If) -> ast.expr | None:
    """The `x` of `if x is None: x = ...`, which is filled only once."""
    match node.test:
        case ast.UnaryOp(ast.Not(), variable) | ast.Compare(variable, [ast.Is()], [ast.Constant(None)]):
            targets = (target for each in node.body if type(each) is ast.Assign for target in each.targets)
            is_plain = isinstance(variable, (ast.Name, ast.Attribute))
            return variable if is_plain and ast.unparse(variable) in map(ast.unparse, targets) else None
        case _:
            return None


def _loop(node: ast.For | ast.AsyncFor | ast.While, frame: Frame) -> Exit | None:
    def go_round() -> Exit | None:
        return execute_while(node, frame) if isinstance(node, ast.While) else execute_for(node, frame)

    left = within_share(Place(frame, node), go_round)
    if left is MISSING:
        forget_writes(node, frame)
        return None
    return left


def _try(node: ast.Try | ast.TryStar, frame: Frame) -> Exit | None:
    """Nothing fails unless it is known to, or the road leads through a handler."""
    target = frame.target
    handler = next((h for h in node.handlers if block_contains(h.body, target)), None) if target else None
    if handler is None and type(target) is ast.Name and block_contains(node.body, target):
        handler = _fallback(node, target, frame)
    if handler and target and _is_seldom(node, handler, target, frame.source):
        frame.run.note(Happening.OCCASION, frame.source.span(handler.body[0]))
    left = None
    if handler is None:
        frame.handlers += bool(node.handlers)
        try:
            left = execute(node.body, frame)
        except RaisedError as raised:
            handler = next((each for each in node.handlers if _catches(each, str(raised))), None)
            if handler is None:
                raise
        finally:
            frame.handlers -= bool(node.handlers)
    if handler is not None:
        if handler.name and handler.type:
            frame.locals[handler.name] = Place(frame, handler.type).unknown(name=handler.name)
        left = execute(handler.body, frame)
    elif left is None:
        left = execute(node.orelse, frame)
    return execute(node.finalbody, frame) or left


def _is_seldom(node: ast.Try | ast.TryStar, handler: ast.ExceptHandler, target: Located, source: Source) -> bool:
    """Whether a handler tries the same call again, or deals with a request that has outgrown the model."""
    name = last_name(target) if isinstance(target, ast.expr) else ""
    is_retry = bool(name) and b"%b(" % name.encode() in source.lines_of(node.body[0], node.body[-1])
    return is_retry or _TOO_LONG.search(source.lines_of(handler.type or handler.body[0], handler.body[-1])) is not None


def _fallback(node: ast.Try | ast.TryStar, function: ast.Name, frame: Frame) -> ast.ExceptHandler | None:
    """A later run takes the handler that calls the same nested function again, as with another model."""
    again = (each for each in node.handlers if any(function.id in words_of(frame.source, s) for s in each.body))
    handler = next(again, None)
    return handler if handler and frame.run.choices.pick(frame.source.span(node), 2) else None


def _catches(handler: ast.ExceptHandler, exception: str) -> bool:
    if handler.type is None:
        return True
    names = set(map(last_name, handler.type.elts if isinstance(handler.type, ast.Tuple) else [handler.type]))
    return not names.isdisjoint({exception, _PARENTS.get(exception, exception), *_CATCH_ALL})


def _with(node: ast.With | ast.AsyncWith, frame: Frame) -> Exit | None:
    managers = []
    for item in node.items:
        take_cleanup(frame.run)  # One that no `with` took is not ours.
        manager = evaluate(item.context_expr, frame)
        managers.append((manager, take_cleanup(frame.run)))
        entered = _entered(manager, Place(frame, item.context_expr))
        if item.optional_vars:
            assign(item.optional_vars, entered, frame)
    left = (
        _suppressing(node, frame) if last_name(node.items[0].context_expr) == "suppress" else execute(node.body, frame)
    )
    for manager, cleanup in reversed(managers):
        clean_up(cleanup)
        if isinstance(manager, Native):
            manager.leave(Place(frame, node.items[0].context_expr))
        elif type(manager) is Instance and (method := _special(manager, "__exit__", "__aexit__")):
            Call(Place(frame, node.items[0].context_expr)).invoke(method, manager, None, None, None)
    return left


def _special(manager: Instance, *names: str) -> Function | None:
    return next((method for method in map(manager.cls.find, names) if type(method) is Function), None)


def _suppressing(node: ast.With | ast.AsyncWith, frame: Frame) -> Exit | None:
    frame.handlers += 1
    try:
        return execute(node.body, frame)
    except RaisedError:
        return None
    finally:
        frame.handlers -= 1


def _entered(manager: Value, place: Place) -> Value:
    if isinstance(manager, Native):
        manager.enter(place)
    elif type(manager) is Instance and (method := _special(manager, "__enter__", "__aenter__")):
        return Call(place).invoke(method, manager)
    return manager


_EXECUTORS: dict[type[ast.stmt], Callable[[Any, Frame], Exit | None]] = {
    ast.AnnAssign: execute_annotated,
    ast.Assign: execute_assign,
    ast.AsyncFor: _loop,
    ast.AsyncFunctionDef: execute_def,
    ast.AsyncWith: _with,
    ast.AugAssign: execute_augmented,
    ast.Break: lambda _node, _frame: Exit.BREAK,
    ast.ClassDef: execute_class,
    ast.Continue: lambda _node, _frame: Exit.CONTINUE,
    ast.Delete: execute_delete,
    ast.Expr: _expression,
    ast.For: _loop,
    ast.FunctionDef: execute_def,
    ast.Global: declare_outer,
    ast.If: _if,
    ast.Import: execute_import,
    ast.ImportFrom: execute_from,
    ast.Match: execute_match,
    ast.Nonlocal: declare_outer,
    ast.Raise: _raise,
    ast.Return: _return,
    ast.Try: _try,
    ast.TryStar: _try,
    ast.While: _loop,
    ast.With: _with,
}
