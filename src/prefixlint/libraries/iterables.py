"""Builtins and `itertools` functions over collections. Each keeps or mends a varying order, as it really does."""

import ast
from collections.abc import Callable, Iterable
from functools import partial, reduce
from itertools import batched, groupby, islice, pairwise, product, zip_longest

from prefixlint.evaluate import budget
from prefixlint.evaluate.arguments import Call
from prefixlint.evaluate.comparisons import claim
from prefixlint.evaluate.decisions import ASSUMED, known_truth, truth
from prefixlint.evaluate.iteration import collected, extend, items_of, rebuilt, sample
from prefixlint.evaluate.operators import operate
from prefixlint.evaluate.registry import MODELS, matcher, model
from prefixlint.evaluate.subscripts import Bounds, get_item, get_slice
from prefixlint.evaluate.symbols import slot_of
from prefixlint.evaluate.unknowns import is_on_road
from prefixlint.evaluate.values import (
    MISSING,
    OVER_BUDGET,
    Missing,
    Native,
    Seq,
    Unknown,
    Value,
    known,
    number,
)

_LONGEST_RANGE = 400


def iterable_of(call: Call, index: int = 0) -> Seq:
    return items_of(call.get(index, "iterable"), call.place)


def _collector(kind: str) -> Callable[[Call], Value]:
    return lambda call: collected(call.get(0), call.place, kind)


MODELS.update(list=_collector("list"), tuple=_collector("tuple"), set=_collector("set"), frozenset=_collector("set"))
MODELS.update(iter=_collector("iterator"), aiter=_collector("iterator"))


@model("collections.deque")
def _deque(call: Call) -> Value:
    queue = collected(call.get(0, "iterable"), call.place, "deque")
    limit = call.get(1, "maxlen")
    if isinstance(limit, int):
        queue.limit = limit
        queue.items = queue.items[max(0, len(queue.items) - limit) :]
    return queue


@model("range")
def _range(call: Call) -> Value:
    if not all(isinstance(arg, int) for arg in call.args) or call.get(2) == 0 or not 0 < len(call.args) <= 3:
        bound = call.derived()
        start = call.args[0] if len(call.args) > 1 else 0
        if isinstance(start, int) and call.find(2) is MISSING:
            call.run.samplings += 1
            return Seq(list(range(start, start + call.run.sample_count)), "range")
        bound.origins = ()
        return Seq([sample(bound, index, call.place) for index in range(call.run.sample_count)], "range")
    numbers = range(*(int(number(arg) or 0) for arg in call.args))
    head, tail = numbers[:_LONGEST_RANGE], numbers[_LONGEST_RANGE:]
    # One unknown stands for the numbers that are left out, so that text made from them has no known size.
    left_out = [call.unknown(OVER_BUDGET)] if tail[1:] else []
    return Seq([*head, *left_out, *tail[-1:]], "range", has_escaped=bool(left_out))


class Counter(Native):
    def __init__(self, start: int) -> None:
        self.next = start

    def plain(self) -> Seq:
        return Seq(list(range(self.next, self.next + budget.PASSES)), "range")


@model("itertools.count")
def _count(call: Call) -> Value:
    return Counter(int(number(call.get(0, "start")) or 0))


@model("itertools.cycle")
class Cycle(Native):
    def __init__(self, call: Call) -> None:
        self.items = iterable_of(call).items or [call.unknown()]

    def advance(self) -> Value:
        self.items = [*self.items[1:], self.items[0]]
        return self.items[-1]

    def plain(self) -> Seq:
        return Seq(self.items * budget.PASSES if len(self.items) < _LONGEST_RANGE else self.items)


def pick(source: Seq, index: int, call: Call) -> Value:
    """An item that is chosen by its place. In a set of strings, that is another one in each process."""
    is_arbitrary = source.order and source.order.made_at and not source.order_start and all(map(known, source.items))
    return get_item(source, index, call.place) if is_arbitrary else source.items[index]


@model("next", "anext")
def _next(call: Call) -> Value:
    iterator = call.get(0)
    if isinstance(iterator, Cycle):
        return iterator.advance()
    if isinstance(iterator, Counter):
        iterator.next += 1
        return iterator.next - 1
    source = iterable_of(call)
    if source.items:
        item = pick(source, 0, call)
        if type(iterator) is Seq and iterator.kind == "iterator":
            del source.items[0]
        return item
    return call.place.fail("StopIteration") if call.find(1) is MISSING else call.get(1)


def _quantifier(*, stops_on: bool) -> Callable[[Call], Value]:
    def answer(call: Call) -> Value:
        items = iterable_of(call).items
        undecided = [item for item in items if known_truth(item) is None]
        if any(known_truth(item) is stops_on for item in items):
            return stops_on
        test = "contains" if stops_on else "other"
        return claim(test, Seq(undecided), stops_on, call.place) if undecided else not stops_on

    return answer


MODELS.update(any=_quantifier(stops_on=True), all=_quantifier(stops_on=False))


@model("sum")
def _sum(call: Call) -> Value:
    start = call.get(1, "start", 0)
    return reduce(lambda total, item: operate(ast.Add, total, item, call.place), iterable_of(call).items, start)


@model("functools.reduce")
def _reduce(call: Call) -> Value:
    items = [*call.args[2:], *iterable_of(call, 1).items]
    return reduce(lambda total, item: call.invoke(call.get(0), total, item), items) if items else call.unknown()


@model("reversed")
def _reversed(call: Call) -> Value:
    source = iterable_of(call)
    result = rebuilt(source, source.items[::-1], call.place, "iterator")
    result.order_start = 0
    return result


@model("enumerate")
def _enumerate(call: Call) -> Value:
    source, start = iterable_of(call), int(number(call.get(1, "start")) or 0)
    pairs: list[Value] = [Seq([index, item], "tuple") for index, item in enumerate(source.items, start)]
    return rebuilt(source, pairs, call.place, "iterator")


@model("zip")
def _zip(call: Call, pair_up: Callable[..., Iterable[tuple[Value, ...]]] = zip) -> Seq:
    sources = [iterable_of(call, index) for index in range(len(call.args))] or [Seq([])]
    rows: list[Value] = [Seq(list(row), "tuple") for row in pair_up(*(source.items for source in sources))]
    return rebuilt(next((source for source in sources if source.order), sources[0]), rows, call.place, "iterator")


@model("itertools.zip_longest")
def _zip_longest(call: Call) -> Value:
    return _zip(call, partial(zip_longest, fillvalue=call.get(None, "fillvalue")))


@model("map")
def mapped(call: Call) -> Seq:
    rows = _zip(Call(call.place, call.args[1:]))
    rows.items = [call.invoke(call.get(0), *row.items) for row in rows.items if isinstance(row, Seq)]
    return rows


@matcher("apply", "progress_apply", "map")
def _applied(callee: Unknown, call: Call) -> Value | Missing:
    """A data frame or a data set calls a function on each of its rows."""
    rows = callee.parent
    if rows is None or len(call.args) != 1 or not is_on_road(call.get(0), call) or call.run.setting_up:
        return MISSING
    mapped(Call(call.place, [call.get(0), rows]))
    return call.derived(rows)


@model("filter")
def _filter(call: Call) -> Value:
    source, test = iterable_of(call, 1), call.get(0)
    kept = [i for i in source.items if truth(i if test is None else call.invoke(test, i), call.place, ASSUMED)]
    return rebuilt(source, kept, call.place, "iterator")


@model("itertools.chain")
def _chain(call: Call) -> Value:
    chained = Seq([], "iterator", call.span)
    for iterable in call.args:
        extend(chained, iterable, call.place)
    return chained


@model("itertools.chain.from_iterable")
def _flatten(call: Call) -> Value:
    source = iterable_of(call)
    chained = _chain(Call(call.place, source.items))
    assert isinstance(chained, Seq)
    chained.order = source.order or chained.order
    return chained


@model("itertools.islice")
def _islice(call: Call) -> Value:
    ends = [None, call.get(1), None] if len(call.args) == 2 else [call.get(index) for index in (1, 2, 3)]
    return get_slice(iterable_of(call), Bounds(*ends), call.place)


def _in_tuples(source: Seq, groups: Iterable[tuple[Value, ...]], call: Call) -> Seq:
    rows: list[Value] = [Seq(list(group), "tuple") for group in islice(groups, budget.ITEMS)]
    call.run.step(len(rows) // budget.VALUES_PER_STEP)
    return rebuilt(source, rows, call.place, "iterator")


@model("itertools.batched", "more_itertools.chunked")
def _batched(call: Call) -> Value:
    """A collection that cannot be seen is long enough for several batches, so each sample stands for one."""
    samplings = call.run.samplings
    source, size = iterable_of(call), call.get(1, "n")
    is_exact = isinstance(size, int) and size > 0 and call.run.samplings == samplings
    return _in_tuples(source, batched(source.items, int(number(size) or 1) if is_exact else 1, strict=False), call)


@model("itertools.pairwise")
def _pairwise(call: Call) -> Value:
    source = iterable_of(call)
    return _in_tuples(source, pairwise(source.items), call)


@model("itertools.product")
def _product(call: Call) -> Value:
    if not call.args or call.keywords.items:
        return call.unknown()
    sources = [iterable_of(call, index) for index in range(len(call.args))]
    leader = next((source for source in sources if source.order), sources[0])
    return _in_tuples(leader, product(*(source.items for source in sources)), call)


@model("itertools.groupby")
def _groupby(call: Call) -> Value:
    source, function = iterable_of(call), call.get(1, "key")
    keyed = [(item if function is None else call.invoke(function, item), item) for item in source.items]
    runs = (list(run) for _, run in groupby(keyed, lambda pair: slot_of(pair[0])))
    groups: list[Value] = [Seq([run[0][0], Seq([item for _, item in run])], "tuple") for run in runs]
    return rebuilt(source, groups, call.place, "iterator")
