"""Finding methods and classes by looking at the program itself."""

import ast

from prefixlint.evaluate.arguments import Call
from prefixlint.evaluate.attributes import find_attribute, get_attribute
from prefixlint.evaluate.classes import Class
from prefixlint.evaluate.decisions import known_truth
from prefixlint.evaluate.modules import globals_of
from prefixlint.evaluate.registry import method, model
from prefixlint.evaluate.symbols import origins_of
from prefixlint.evaluate.values import MISSING, Function, Instance, Missing, Seq, Text, Value
from prefixlint.project.subclasses import subclasses
from prefixlint.request import Kind, Section

_WORTH_TRYING = 3


def _names_of(owner: Value) -> list[str] | None:
    cls = owner.cls if type(owner) is Instance else owner
    if type(cls) is not Class or cls.external_bases:
        return None
    return sorted({name for each in cls.mro for name in each.namespace.writers} | set(getattr(owner, "fields", ())))


@model("dir")
def _dir(call: Call) -> Value:
    names = _names_of(call.get(0))
    return call.unknown() if names is None else Seq(list(map(call.text, names)), span=call.span)


@model("inspect.getmembers")
def _getmembers(call: Call) -> Value:
    owner, test = call.get(0), call.get(1, "predicate")
    if (names := _names_of(owner)) is None:
        return call.unknown()
    members = ((name, get_attribute(owner, name, call.place)) for name in names)
    kept = (each for each in members if test is None or known_truth(call.invoke(test, each[1])) is not False)
    return Seq([Seq([call.text(name), member], "tuple") for name, member in kept], span=call.span)


@method("record class", "__subclasses__")
def _subclasses(cls: Class, call: Call) -> Value:
    found = (globals_of(source, call.run).get(node.name) for source, node in subclasses(call.run.project, cls.node))
    return Seq([each for each in found if type(each) is Class and cls in each.mro], span=call.span)


def tool_method(call: Call) -> Value | Missing:
    """For `getattr(owner, name)` where a model gave the name: a method that the last request offered as a tool."""
    owner, name, run = call.get(0), call.get(1), call.run
    if type(owner) is not Instance or not run.requests or Kind.REPLY not in (each.kind for each in origins_of([name])):
        return MISSING
    prefix = (name.parts[0].text or "") if type(name) is Text else ""
    offered = "".join(part.text or "" for block in run.requests[-1].section(Section.TOOLS) for part in block.parts)
    tools = [
        each
        for each in _names_of(owner) or ()
        if each.startswith(prefix) and f'"name": "{each.removeprefix(prefix)}"' in offered
    ]
    tools.sort(key=lambda each: not _acts(owner.cls.find(each)))
    if not tools:
        return MISSING
    return find_attribute(owner, tools[run.choices.pick(call.span, min(len(tools), _WORTH_TRYING))], call.place)


def _acts(tool: Value | Missing) -> bool:
    """Whether it does more than answer, and so may change what the next request holds."""
    body = tool.node.body if type(tool) is Function else None
    return isinstance(body, list) and not all(isinstance(statement, ast.Return) for statement in body)
