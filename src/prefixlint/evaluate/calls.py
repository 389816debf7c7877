"""Calling values, each call within its share of the budget."""

import ast
import re

from prefixlint.evaluate import budget
from prefixlint.evaluate.annotations import annotated
from prefixlint.evaluate.arguments import Call
from prefixlint.evaluate.binding import bind
from prefixlint.evaluate.classes import Class
from prefixlint.evaluate.contexts import run_to_yield
from prefixlint.evaluate.copies import let_escape
from prefixlint.evaluate.frames import Frame, Place
from prefixlint.evaluate.instances import construct
from prefixlint.evaluate.iteration import items_of
from prefixlint.evaluate.mappings import copied, dict_of, update
from prefixlint.evaluate.registry import SENDERS
from prefixlint.evaluate.run import RaisedError
from prefixlint.evaluate.symbols import slot_of
from prefixlint.evaluate.syntax import is_abstract, is_generator, is_walker, last_name
from prefixlint.evaluate.unknowns import call_unknown
from prefixlint.evaluate.values import (
    DECLARED_STABLE,
    MISSING,
    OVER_BUDGET,
    UNMODELLED,
    Builtin,
    Dict,
    Function,
    Instance,
    Missing,
    Native,
    Partial,
    Seq,
    Unknown,
    Value,
)
from prefixlint.project.source import Source, remembered
from prefixlint.request import Kind
from prefixlint.span import Step
lazy from prefixlint.evaluate.expressions import evaluate
lazy from prefixlint.evaluate.statements import execute

_NO_COPY = frozenset({"bool", "int", "str"})
_LOG_LEVELS = frozenset({"debug", "info", "warning", "warn", "error", "exception", "critical", "trace"})
_LOG_FUNCTIONS = frozenset({"get_logger", "getLogger", "configure_logging", "setup_logging"})
_LOGGER = re.compile(r"log|audit|warnings|console", re.IGNORECASE)


def evaluate_call(node: ast.Call, frame: Frame) -> Value:
    if _is_logging(frame.source, node):
        return Place(frame, node).unknown()
    callee = evaluate(node.func, frame)
    call = Call(Place(frame, node), [], Dict())
    for arg in node.args:
        if type(arg) is ast.Starred:
            call.args += items_of(evaluate(arg.value, frame), Place(frame, arg)).items
            if len(call.args) > budget.ITEMS:
                call.args[budget.ITEMS :] = [call.place.unknown(OVER_BUDGET)]
        else:
            call.args.append(evaluate(arg, frame))
    for keyword in node.keywords:
        if keyword.arg is None:
            update(call.keywords, evaluate(keyword.value, frame), Place(frame, keyword))
        else:
            call.keywords.items[keyword.arg] = evaluate(keyword.value, frame)
            call.keywords.spans[keyword.arg] = frame.source.span(keyword)
    return call_value(callee, call)


@remembered
def _is_logging(_source: Source, node: ast.Call) -> bool:
    match node.func:
        case ast.Attribute(ast.Name(owner) | ast.Attribute(attr=owner), level):
            return level in _LOG_FUNCTIONS or (level in _LOG_LEVELS and _LOGGER.search(owner) is not None)
        case func:
            return last_name(func) in _LOG_FUNCTIONS


def evaluate_await(node: ast.Await, frame: Frame) -> Value:
    value = evaluate(node.value, frame)
    run = frame.run
    if run.race and run.race not in run.unordered:
        run.unordered.append(run.race)
    if run.in_flight:
        run.land()
    return value.awaited() if isinstance(value, Native) else value


def call_value(callee: Value, call: Call, *, is_from_outside: bool = False) -> Value:
    while type(callee) is Partial:
        keywords = call.keywords
        if callee.keywords is not None:
            keywords = copied(callee.keywords, call.place)
            update(keywords, call.keywords, call.place)
        call = Call(call.place, [*callee.args, *call.args], keywords)
        callee = callee.function
    if type(callee) is Function:
        return _call_function(callee, call, is_from_outside=is_from_outside)
    try:
        if type(callee) is Builtin:
            return callee.implementation(call)
        if type(callee) is Unknown:
            return call_unknown(callee, call)
    except OverflowError:  # Models hand the program's numbers to Python's own functions.
        return call.place.fail("OverflowError")
    if type(callee) is Class:
        return construct(callee, call)
    if type(callee) is Instance and type(method := callee.cls.find("__call__")) is Function:
        return call_value(Partial(method, (callee,)), call, is_from_outside=is_from_outside)
    return callee.call(call) if isinstance(callee, Native) else call.unknown()


def call_from_outside(callee: Value, place: Place, *args: Value) -> Value:
    """Call as code that cannot be seen would: with unknowns for whatever is not given."""
    return call_value(callee, Call(place, list(args)), is_from_outside=True)


def _call_function(function: Function, call: Call, *, is_from_outside: bool) -> Value:
    run, node = call.run, function.node
    if run.has_declared_functions and (declared := _declared_call(function, call)) is not MISSING:
        return declared
    if len(run.active) >= budget.CALL_DEPTH or run.active.count(node) >= budget.RECURSION:
        return _given_up(function, call)
    receiver = call.args[0] if call.args else None
    if function.name == "__init__" and type(receiver) is Instance and receiver.lazy and receiver.lazy.defers:
        receiver.lazy.defer(bind(function, call))
        return None
    key = function.memo is not None and tuple(map(slot_of, call.values))
    if function.memo is not None and key in function.memo:
        return function.memo[key]
    sent = len(run.requests)
    if node in run.route.targets and not run.setting_up:
        with run.meter(budget.RUN_STEPS, is_charged=False):
            result = _enter(function, call, bind(function, call, is_from_outside=is_from_outside))
    else:
        result = _call_aside(function, call, is_from_outside=is_from_outside)
    if function.memo is not None:
        function.memo[key] = result
    if type(node) is ast.AsyncFunctionDef and len(run.requests) > sent:
        run.leave_in_flight(run.requests[sent])
    return result


def _call_aside(function: Function, call: Call, *, is_from_outside: bool) -> Value:
    """A call that is not on the road gets a share of the steps left, so that one costly helper spoils only itself."""
    run, limit = call.run, call.run.limit
    walked = next((arg for arg in call.args if type(arg) is not Instance), None)
    if type(walked) is Unknown and is_walker(function.closure.source, function.node):
        # Going through data that cannot be seen only makes up structure. Most such functions return a cleaned copy.
        is_copy = last_name(getattr(function.node, "returns", None) or ast.Constant(None)) not in _NO_COPY
        return walked if is_copy else call.derived()
    left = limit - run.steps
    allowance = min(left, call.place.frame.allowance or left * 3 // 4)
    if allowance < budget.LEAST_STEPS or run.too_costly.get(function.node, 0) >= allowance:
        return _given_up(function, call)
    run.limit = run.steps + allowance
    try:
        return _enter(function, call, bind(function, call, is_from_outside=is_from_outside))
    except budget.OutOfStepsError:
        run.too_costly[function.node] = allowance * 3 // 2
        return _given_up(function, call)
    finally:
        run.limit = limit


def _given_up(function: Function, call: Call) -> Value:
    let_escape(call.values)
    return _unknown_result(function, call, OVER_BUDGET)


def _unknown_result(function: Function, call: Call, reason: str) -> Value:
    result = call.unknown(reason)
    result.name = function.name + "()"
    return annotated(result, getattr(function.node, "returns", None), Place(function.closure, function.node))


def _enter(function: Function, call: Call, frame: Frame) -> Value:
    run, node = frame.run, function.node
    run.step()
    if not run.setting_up and (target := run.route.targets.get(node)) is not None:
        frame.aim_at(target, node)
        frame.allowance = run.needed_steps
    run.active.append(node)
    run.callers.append(Step(call.span, function.name))
    try:
        if isinstance(node, ast.Lambda):
            return evaluate(node.body, frame)
        if is_generator(frame.source, node):
            frame.yielded = Seq([], "iterator", frame.scope)
        elif len(node.body) <= 2 and is_abstract(node) and function.owner:
            return _unknown_result(function, call, UNMODELLED)
        (run_to_yield if function.is_context_manager else execute)(node.body, frame)
    except RaisedError:
        # It is likelier that an earlier guess was wrong than that the program always fails here.
        return _unknown_result(function, call, UNMODELLED)
    finally:
        run.active.pop()
        run.callers.pop()
    if frame.yielded is not None:
        return next(iter(frame.yielded.items), None) if function.is_context_manager else frame.yielded
    result = frame.result
    if type(result) is Unknown and node.returns and not (result.annotation or result.type):
        return annotated(result, node.returns, Place(function.closure, node))
    return result


def _declared_call(function: Function, call: Call) -> Value | Missing:
    module = call.run.project.imports.dotted_name(function.closure.source.path)
    own_name = f"{function.owner.name}.{function.name}" if function.owner else function.name
    name = call.run.project.knowledge.spelling_of(module, own_name)
    if name not in call.run.project.knowledge.request_functions:
        return declared_result(name, call)
    given = bind(function, call).locals
    keywords = dict_of(given, call.span)
    if function.node.args.kwarg:
        update(keywords, given[function.node.args.kwarg.arg], call.place)
    keywords.spans |= call.keywords.spans
    return declared_result(name, Call(call.place, keywords=keywords))


def declared_result(name: str, call: Call) -> Value | Missing:
    """The result of a function that the user's settings describe."""
    knowledge = call.run.project.knowledge
    name = name.replace("()", "")
    if name in knowledge.request_functions:
        return SENDERS[knowledge.request_functions[name]](call)
    if name in knowledge.changing_functions:
        return call.place.changing(Kind.STATE)
    return call.place.unknown(DECLARED_STABLE, name + "()") if name in knowledge.stable_functions else MISSING
