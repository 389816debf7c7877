"""Whole templates, and the ways in which one uses another: `include`, `import` and `extends`."""

from collections import ChainMap
from copy import replace
from typing import TYPE_CHECKING

from jinja2 import nodes

from prefixlint.evaluate import budget
from prefixlint.evaluate.frames import Place
from prefixlint.evaluate.printing import to_text
from prefixlint.evaluate.shares import within_share
from prefixlint.evaluate.symbols import derived, origins_of
from prefixlint.evaluate.text import EMPTY, concatenate
from prefixlint.evaluate.values import MISSING, OVER_BUDGET, Builtin, Dict, Text, Value
from prefixlint.libraries.jinja.expressions import evaluate
from prefixlint.libraries.jinja.lookups import attribute_of
from prefixlint.libraries.jinja.parsing import Parsed, parse
from prefixlint.libraries.jinja.scopes import Scope
from prefixlint.request import Part
lazy from prefixlint.libraries.jinja.statements import captured

if TYPE_CHECKING:
    from prefixlint.libraries.jinja.environments import Template

UNPARSED = "a template that does not parse"
NOT_FOUND = "a template that was not found"


def render_template(template: Template, variables: Dict, place: Place) -> Text:
    parsed = _parsed(template, place)
    if parsed is None:
        return _unreadable(template, variables, place)
    text = within_share(place, lambda: _whole(Scope(template.environment, variables, place, parsed)))
    return to_text(place.unknown(OVER_BUDGET, "template"), place) if text is MISSING else concatenate([text], place)


def _parsed(template: Template, place: Place) -> Parsed | None:
    is_hidden = template.text.known is None and not any(part.text for part in template.text.parts)
    return None if is_hidden else parse(template.text, template.environment.options, place)


def _unreadable(template: Template, variables: Dict, place: Place) -> Text:
    """Whether it prints a variable cannot be told, so only the template's own changes carry over."""
    result = derived("render", [template.text, variables], place.span, "str")
    result.origins = origins_of([template.text])
    if any(part.text for part in template.text.parts):
        result.name, result.reason = "template", UNPARSED
    return to_text(result, place)


def _whole(scope: Scope) -> Text:
    document = scope.parsed.document
    if id(document.tree) in scope.active or len(scope.active) >= budget.CALL_DEPTH:
        return to_text(scope.caller.unknown(OVER_BUDGET, "template"), scope.caller)
    for block in document.blocks:
        scope.blocks.setdefault(block.name, []).append((block, scope.parsed))
    scope.names["self"] = Dict({name: _block_function(name, 0, scope) for name in scope.blocks})
    with scope.entering(document.tree):
        text = captured(document.tree.body, scope)
        if isinstance(scope.parent, Parsed):
            return _whole(replace(scope, parsed=scope.parent, parent=None))
        return scope.parent or text


def _other(node: nodes.Include | nodes.Import | nodes.FromImport | nodes.Extends, scope: Scope) -> Parsed | Text:
    """The template that a statement names, or the text that stands for it if it cannot be read."""
    place = scope.place(node)
    template = scope.environment.find(evaluate(node.template, scope), place)
    if template is None:
        return EMPTY if getattr(node, "ignore_missing", False) else to_text(place.unknown(NOT_FOUND), place)
    return _parsed(template, place) or _unreadable(template, Dict(), place)


def _apart(parsed: Parsed, scope: Scope, *, with_context: bool) -> Scope:
    names, variables = (scope.names.new_child(), scope.variables) if with_context else (ChainMap(), Dict())
    return Scope(scope.environment, variables, scope.caller, parsed, names, active=scope.active)


def execute_include(node: nodes.Include, scope: Scope, out: list[Part]) -> None:
    other = _other(node, scope)
    out += (other if isinstance(other, Text) else _whole(_apart(other, scope, with_context=node.with_context))).parts


def _module(node: nodes.Import | nodes.FromImport, scope: Scope) -> Value:
    other = _other(node, scope)
    if isinstance(other, Text):
        return scope.place(node).unknown(NOT_FOUND)
    inner = _apart(other, scope, with_context=node.with_context)
    _whole(inner)
    return inner.exports()


def execute_import(node: nodes.Import, scope: Scope, _out: list[Part]) -> None:
    scope.names[node.target] = _module(node, scope)


def execute_from(node: nodes.FromImport, scope: Scope, _out: list[Part]) -> None:
    module = _module(node, scope)
    for entry in node.names:
        name, alias = (entry, entry) if isinstance(entry, str) else entry
        scope.names[alias] = attribute_of(module, name, scope.place(node))


def execute_extends(node: nodes.Extends, scope: Scope, _out: list[Part]) -> None:
    scope.parent = _other(node, scope)


def execute_block(node: nodes.Block, scope: Scope, out: list[Part]) -> None:
    if scope.parent is None:
        out += _block(node.name, 0, scope).parts


def _block_function(name: str, level: int, scope: Scope) -> Builtin:
    return Builtin(lambda _call: _block(name, level, scope))


def _block(name: str, level: int, scope: Scope) -> Text:
    definitions = scope.blocks.get(name, [])
    if level >= len(definitions) or id(definitions[level][0]) in scope.active:
        return to_text(scope.caller.unknown(OVER_BUDGET, name), scope.caller)
    block, parsed = definitions[level]
    inner = replace(scope.inner({"super": _block_function(name, level + 1, scope)}), parsed=parsed, parent=None)
    with scope.entering(block):
        return captured(block.body, inner)
