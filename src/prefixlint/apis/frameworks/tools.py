"""The functions that an agent offers to the model, and the loop in which they are called."""

import ast
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from copy import replace

from prefixlint.apis.objects import LibraryObject, is_function, parameter_names
from prefixlint.evaluate import budget
from prefixlint.evaluate.arguments import Call
from prefixlint.evaluate.attributes import get_attribute
from prefixlint.evaluate.calls import call_from_outside
from prefixlint.evaluate.classes import Class
from prefixlint.evaluate.expressions import evaluate
from prefixlint.evaluate.frames import Place
from prefixlint.evaluate.iteration import items_of
from prefixlint.evaluate.mappings import dict_of, update
from prefixlint.evaluate.symbols import member_of
from prefixlint.evaluate.syntax import last_name
from prefixlint.evaluate.values import Dict, Function, Partial, Seq, Unknown, Value, literal
from prefixlint.request import Kind
from prefixlint.span import Span, Step

_STEPS = 3
"""Requests of one run of an agent that has tools: enough to show a trend."""
_MOST_CALLED = 6
_TURNS = 4
_JSON_TYPES = {"str": "string", "int": "integer", "float": "number", "bool": "boolean"}
_CONTEXT_TYPES = frozenset({"RunContext", "RunContextWrapper", "ToolContext", "ToolRuntime"})


class Tool(LibraryObject):
    """A function with the options of a decorator or a wrapper, such as `name` and `description`."""

    def __init__(self, function: Value, call: Call) -> None:
        super().__init__("Tool", call)
        self.function = function

    def field_name(self, place: Place) -> Value:
        return self.option("name", "name_override") or get_attribute(_unbound(self.function), "__name__", place)

    def field_description(self, place: Place) -> Value:
        given = self.option("description", "description_override")
        return given or get_attribute(_unbound(self.function), "__doc__", place)

    def call(self, call: Call) -> Value:
        return call.invoke(self.function, *call.args, keywords=call.keywords)

    def definition(self, place: Place) -> Dict:
        fields = {"name": self.field_name(place), "description": self.field_description(place)}
        definition = dict_of(fields | {"input_schema": _schema(self.function, self.place)}, self.place.span)
        update(definition, self.option("extras"), place)
        if self.option("defer_loading") is True:
            definition.items["defer_loading"] = True
        return definition


def as_tool(value: Value, place: Place) -> Tool | None:
    if isinstance(value, Tool):
        return value
    return Tool(value, Call(place)) if is_function(value) else None


def tool_list(tools: Value, place: Place) -> Seq:
    """A new list of the tools, which keeps what is known of their order."""
    if type(tools) is Unknown and not tools.samples:
        return Seq([tools])
    found = items_of(tools, place)
    return replace(found, items=found.items.copy(), kind="list", has_escaped=False)


def definitions(tools: Value, place: Place) -> Seq:
    found = tool_list(tools, place)
    found.items = [_definition(item, place) for item in found.items]
    return found


def schema_tool(schema: Value, place: Place) -> Value:
    """The tool that stands for a class of structured output."""
    name = getattr(schema, "name", None)
    unknown = place.unknown(name=name if isinstance(name, str) else "schema")
    tool = dict_of({"name": literal(unknown.name), "input_schema": unknown}, place.span)
    if type(schema) is Class:
        tool.items["description"] = _descriptions(schema)
    return tool


def tool_result(reply: Unknown) -> Value:
    return member_of(reply, "tool result")


def run_tools(tools: Value, context: Value, call: Call) -> None:
    """Only their effects matter, on what the next prompt is made from."""
    callable_tools = filter(None, (as_tool(item, call.place) for item in tool_list(tools, call.place).items))
    for _, tool in zip(range(_MOST_CALLED), callable_tools, strict=False):
        args: list[Value] = []
        for arg in _parameters(tool.function):
            is_context = arg.annotation and last_name(arg.annotation) in _CONTEXT_TYPES
            chosen = call.place.changing(Kind.REPLY)
            chosen.name = arg.arg
            args.append(context if is_context or arg.arg in {"ctx", "run_context"} else chosen)
        with call.run.meter(2 * budget.ASIDE_STEPS):
            call_from_outside(tool.function, call.place, *args)


def agent_loop(tools: Value, ask: Callable[[], Unknown], answer: Callable[[Unknown], None]) -> Unknown:
    """Send the requests of one run. `answer` adds the results of the tools that a reply calls."""
    reply = ask()
    for _ in range(_STEPS - 1 if tools is not None and getattr(tools, "items", True) else 0):
        answer(reply)
        reply = ask()
    return reply


@contextmanager
def acting_as(part: Span, call: Call) -> Iterator[None]:
    """One call may send the prompts of several agents or steps. Each is compared only with its own next request."""
    call.run.callers.append(Step(part))
    try:
        yield
    finally:
        call.run.callers.pop()


def is_site(call: Call) -> bool:
    """Whether this is the call that the run is looking for, and not one on the way to it."""
    return getattr(call.place.node, "func", None) is call.run.route.road[-1].node


def serve(ask: Callable[[Value], object], call: Call) -> Value:
    """A server or a console that the framework provides holds a conversation with the agent."""
    for _ in range(_TURNS):
        question = call.place.changing(Kind.INPUT)
        question.name, question.type = "question", "str"
        ask(question)
    return call.unknown()


def with_members(reply: Unknown, **members: Value) -> Unknown:
    """A framework's result is the reply, with a few attributes that are known."""
    reply.members = dict(reply.members or {})
    reply.members.update(members.items())
    return reply


def _descriptions(schema: Class) -> Seq:
    """Those of the fields. They are evaluated once, with the class."""
    memory = schema.frame.run.memory
    if (key := ("descriptions", schema)) not in memory:
        fields = ((field.value, owner) for field, owner in schema.declarations.values())
        keywords = ((each, owner) for value, owner in fields for each in getattr(value, "keywords", ()))
        memory[key] = Seq([evaluate(each.value, owner.frame) for each, owner in keywords if each.arg == "description"])
    found: Seq = memory[key]
    return found


def _definition(value: Value, place: Place) -> Value:
    if tool := as_tool(value, place):
        return tool.definition(place)
    return value if isinstance(value, (Dict, Unknown)) else schema_tool(value, place)


def _unbound(function: Value) -> Value:
    return _unbound(function.function) if type(function) is Partial else function


def _parameters(function: Value) -> Iterator[ast.arg]:
    inner, names = _unbound(function), parameter_names(function)
    if type(inner) is Function:
        yield from (arg for arg in (*inner.node.args.posonlyargs, *inner.node.args.args) if arg.arg in names)


def _schema(function: Value, place: Place) -> Value:
    """Known only where every parameter is of a plain type, since its size counts toward a minimum."""
    types = {arg.arg: last_name(arg.annotation) if arg.annotation else "str" for arg in _parameters(function)}
    types = {name: kind for name, kind in types.items() if kind not in _CONTEXT_TYPES}
    if not is_function(function) or not _JSON_TYPES.keys() >= set(types.values()):
        return place.unknown(name="schema")
    span = place.span
    fields: dict[str, Value] = {name: dict_of({"type": literal(_JSON_TYPES[types[name]])}, span) for name in types}
    required = Seq([literal(name) for name in types])
    return dict_of({"type": literal("object"), "properties": dict_of(fields, span), "required": required}, span)
