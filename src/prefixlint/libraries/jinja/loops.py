"""`for` in a template. What it prints is in the order of its items, so a varying order carries over."""

from jinja2 import nodes

from prefixlint.evaluate import budget
from prefixlint.evaluate.arguments import Call
from prefixlint.evaluate.decisions import ASSUMED
from prefixlint.evaluate.frames import Place
from prefixlint.evaluate.iteration import items_of, rebuilt
from prefixlint.evaluate.order import UnorderedLoop, order_part
from prefixlint.evaluate.printing import to_text
from prefixlint.evaluate.text import from_parts
from prefixlint.evaluate.values import MISSING, OVER_BUDGET, Missing, Native, Seq, Value
from prefixlint.libraries.jinja.expressions import decide, evaluate
from prefixlint.libraries.jinja.scopes import UNDEFINED, Scope
from prefixlint.request import Part, fingerprint
lazy from prefixlint.libraries.jinja.statements import assign, execute


class LoopVariable(Native):
    def __init__(self, node: nodes.For, scope: Scope, items: list[Value], depth: int) -> None:
        self.node, self.scope, self.items, self.depth = node, scope, items, depth
        self.index = 0

    def attribute(self, name: str, place: Place) -> Value | Missing:
        index, length = self.index, len(self.items)
        fields: dict[str, Value] = {
            "index": index + 1,
            "index0": index,
            "revindex": length - index,
            "revindex0": length - index - 1,
            "first": index == 0,
            "last": index == length - 1,
            "length": length,
            "depth": self.depth + 1,
            "depth0": self.depth,
            "previtem": self.items[index - 1] if index else UNDEFINED,
            "nextitem": self.items[index + 1] if index + 1 < length else UNDEFINED,
        }
        found = fields.get(name, MISSING)
        return super().attribute(name, place) if found is MISSING else found

    def method_cycle(self, call: Call) -> Value:
        return call.args[self.index % len(call.args)] if call.args else call.unknown()

    def call(self, call: Call) -> Value:
        if not self.node.recursive or self.depth >= budget.RECURSION:
            return call.unknown(OVER_BUDGET)
        out: list[Part] = []
        _repeat(self.node, items_of(call.get(0), call.place), self.scope, out, self.depth + 1)
        return from_parts(out)


def execute_for(node: nodes.For, scope: Scope, out: list[Part]) -> None:
    _repeat(node, items_of(evaluate(node.iter, scope), scope.place(node.iter)), scope, out, 0)


def _repeat(node: nodes.For, sequence: Seq, scope: Scope, out: list[Part], depth: int) -> None:
    place = scope.place(node.iter)
    place.run.step(len(sequence.items))
    if test := node.test:
        kept = [item for item in sequence.items if decide(test, _with_item(node, item, scope), ASSUMED)]
        sequence = rebuilt(sequence, kept, place)
    if not sequence.items:
        execute(node.else_, scope.inner(), out)
    turns = _turns(sequence, LoopVariable(node, scope, sequence.items.copy(), depth))
    start = min(sequence.order_start, len(turns))
    out += (part for turn in turns[:start] for part in turn)
    # Order matters only if two turns print different text.
    if sequence.order and len(set(filter(None, map(_words, turns[start:])))) > 1:
        out.append(order_part(sequence.order, place.span))
    out += (part for turn in turns[start:] for part in turn)
    if sequence.has_escaped:
        out += to_text(place.unknown(), place).parts


def _words(turn: list[Part]) -> object:
    is_blank = all(part.is_fixed and not (part.text or "").strip() for part in turn)
    return None if is_blank else fingerprint(turn)


def _turns(sequence: Seq, loop: LoopVariable) -> list[list[Part]]:
    run = loop.scope.caller.run
    unordered, outer = UnorderedLoop(sequence.order) if sequence.order else None, len(run.unordered)
    turns: list[list[Part]] = []
    try:
        for index, item in enumerate(loop.items):
            if unordered and index >= sequence.order_start:
                run.unordered[outer:], unordered.turn = [unordered], index
            loop.index = index
            inner = _with_item(loop.node, item, loop.scope)
            inner.names["loop"] = loop
            turns.append([])
            if isinstance(execute(loop.node.body, inner, turns[-1]), nodes.Break):
                break
    finally:
        del run.unordered[outer:]
    return turns


def _with_item(node: nodes.For, item: Value, scope: Scope) -> Scope:
    inner = scope.inner()
    assign(node.target, item, inner)
    return inner
