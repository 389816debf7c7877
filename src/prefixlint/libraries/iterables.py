"""Builtins and `itertools` functions over collections. Each keeps or mends a varying order, as it really does."""

import ast
from collections.abc import Callable, Iterable
from functools import partial, reduce
from itertools import batched, groupby, islice, pairwise, product, zip_longest
from typing import Any

from prefixlint.evaluate import budget
from prefixlint.evaluate.arguments import Call
from prefixlint.evaluate.comparisons import claim
from prefixlint.evaluate.decisions import ASSUMED, is_fresh_text, known_truth, truth
from prefixlint.evaluate.iteration import collected, extend, items_of, rebuilt, sample
from prefixlint.evaluate.operators import operate
from prefixlint.evaluate.registry import MODELS, matcher, model
from prefixlint.evaluate.subscripts import Bounds, get_item, get_slice
from prefixlint.evaluate.symbols import SHALLOW, derived, key_of, origins_of, slot_of, without_order
from prefixlint.evaluate.unknowns import is_on_road
from prefixlint.evaluate.values import (
    MISSING,
    Instance,
    Missing,
    Native,
    Seq,
    Text,
    Unknown,
    Value,
    is_new_each_pass,
    known,
    number,
)
from prefixlint.request import Kind, Origin

_LONGEST_RANGE = 400
_LONGEST_KEY = 8
_OPEN = "and more"
"""Ends a sort key whose last fields are unknown, and may break a tie."""


def _source(call: Call, index: int = 0) -> Seq:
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
    head = numbers[:_LONGEST_RANGE]
    return Seq([*head, *numbers[_LONGEST_RANGE:][-1:]], "range", has_escaped=head != numbers)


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
        self.items = _source(call).items or [call.unknown()]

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
    source = _source(call)
    if source.items:
        item = pick(source, 0, call)
        if type(iterator) is Seq and iterator.kind == "iterator":
            del source.items[0]
        return item
    return call.place.fail("StopIteration") if call.find(1) is MISSING else call.get(1)


def _sort_key(value: Value, depth: int = SHALLOW) -> Any:
    """A real value to sort by, or None when it is unknown."""
    if isinstance(value, Native) and type(plain := value.plain()) is Text:
        value = plain
    if type(value) is Instance and value.cls.is_enum:
        value = value.fields["value"]
    if type(value) is Seq:
        keys = []
        for item in value.items[:_LONGEST_KEY] if depth else ():
            if (key := _sort_key(item, depth - 1)) is None:
                break
            keys.append(key)
        return None if not keys else (2, keys) if len(keys) == len(value.items) else (2, keys, _OPEN)
    return (1, known(value)) if known(value) is not None else None if number(value) is None else (0, value)


def _scores(sequence: Seq, call: Call) -> list[Value]:
    function = call.get(None, "key")
    return sequence.items if function is None else [call.invoke(function, item) for item in sequence.items]


def _drawn_by_key(scores: list[Value], call: Call) -> Origin | None:
    """For a key such as `id` or `lambda _: random.random()`, which the call to sort itself makes up."""
    here = call.span
    for origin in origins_of(scores) if len(scores) > 1 and call.get(None, "key") is not None else ():
        if origin.kind in {Kind.RANDOM, Kind.PROCESS} and origin.span[:2] == here[:2]:
            return origin._replace(kind=Kind.ORDER, label=call.place.label)
    return None


def _rank_by_relevance(ranked: Seq, scores: list[Value], call: Call) -> None:
    """Fixed items that are scored against what a user wrote come in another order for each question."""
    relevance = derived("score", scores, call.span)
    if len(scores) < 2 or call.get(None, "key") is None or not is_fresh_text(relevance) or not _are_fixed(ranked):
        return
    if asked := next((origin for origin in relevance.origins if origin.kind is Kind.INPUT), None):
        ranked.order = asked
    elif call.run.choices.vary(call.span, relevance.key, usual=False):
        ranked.items.reverse()


def _are_fixed(sequence: Seq) -> bool:
    return not origins_of(sequence.items) and not is_new_each_pass(key_of(sequence))


def sorted_copy(sequence: Seq, call: Call) -> Seq:
    """Sorting mends a varying order, except where keys are known to tie."""
    scores = _scores(sequence, call)
    keys = list(map(_sort_key, scores))
    result = Seq(sequence.items.copy(), span=call.span, has_escaped=sequence.has_escaped)
    if sequence.order and sequence.order.kind is not Kind.ORDER:
        result.order = sequence.order
    if None not in keys:
        ranks = sorted(range(len(keys)), key=keys.__getitem__, reverse=call.get(None, "reverse") is True)
        result.items = [sequence.items[rank] for rank in ranks]
        has_ties = len(set(map(repr, keys))) < len(keys) and all(key[-1] is not _OPEN for key in keys)
        if has_ties and call.get(None, "key") is not None:
            result.order = sequence.order
    elif drawn := _drawn_by_key(scores, call):
        result.order = drawn
    else:
        _rank_by_relevance(result, scores, call)
    return result


@model("sorted", "natsort.natsorted")
def _sorted(call: Call) -> Value:
    return sorted_copy(_source(call), call)


def _extreme(choose: Callable[..., int]) -> Callable[[Call], Value]:
    def extreme(call: Call) -> Value:
        sequence = _source(call) if len(call.args) == 1 else Seq(call.args)
        if not sequence.items:
            return call.get(None, "default", call.unknown())
        keys = list(map(_sort_key, _scores(sequence, call)))
        if None not in keys:
            index = choose(range(len(keys)), key=keys.__getitem__)
            is_tied = keys[index][-1] is not _OPEN and keys.count(keys[index]) > 1 and call.get(None, "key") is not None
            return pick(sequence, index, call) if is_tied else sequence.items[index]
        if call.get(None, "key") is not None:
            return sequence.items[0]
        result = call.derived(kind="number")
        result.origins = without_order(result.origins)
        return result

    return extreme


MODELS.update(min=_extreme(min), max=_extreme(max))


def _quantifier(*, stops_on: bool) -> Callable[[Call], Value]:
    def answer(call: Call) -> Value:
        items = _source(call).items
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
    return reduce(lambda total, item: operate(ast.Add, total, item, call.place), _source(call).items, start)


@model("functools.reduce")
def _reduce(call: Call) -> Value:
    items = [*call.args[2:], *_source(call, 1).items]
    return reduce(lambda total, item: call.invoke(call.get(0), total, item), items) if items else call.unknown()


@model("reversed")
def _reversed(call: Call) -> Value:
    source = _source(call)
    result = rebuilt(source, source.items[::-1], call.place, "iterator")
    result.order_start = 0
    return result


@model("enumerate")
def _enumerate(call: Call) -> Value:
    source, start = _source(call), int(number(call.get(1, "start")) or 0)
    pairs: list[Value] = [Seq([index, item], "tuple") for index, item in enumerate(source.items, start)]
    return rebuilt(source, pairs, call.place, "iterator")


@model("zip")
def _zip(call: Call, pair_up: Callable[..., Iterable[tuple[Value, ...]]] = zip) -> Seq:
    sources = [_source(call, index) for index in range(len(call.args))] or [Seq([])]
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
    source, test = _source(call, 1), call.get(0)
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
    source = _source(call)
    chained = _chain(Call(call.place, source.items))
    assert isinstance(chained, Seq)
    chained.order = source.order or chained.order
    return chained


@model("itertools.islice")
def _islice(call: Call) -> Value:
    ends = [None, call.get(1), None] if len(call.args) == 2 else [call.get(index) for index in (1, 2, 3)]
    return get_slice(_source(call), Bounds(*ends), call.place)


def _in_tuples(source: Seq, groups: Iterable[tuple[Value, ...]], call: Call) -> Seq:
    rows: list[Value] = [Seq(list(group), "tuple") for group in islice(groups, budget.ITEMS)]
    call.run.step(len(rows) // budget.VALUES_PER_STEP)
    return rebuilt(source, rows, call.place, "iterator")


@model("itertools.batched", "more_itertools.chunked")
def _batched(call: Call) -> Value:
    """A collection that cannot be seen is long enough for several batches, so each sample stands for one."""
    samplings = call.run.samplings
    source, size = _source(call), call.get(1, "n")
    is_exact = isinstance(size, int) and size > 0 and call.run.samplings == samplings
    return _in_tuples(source, batched(source.items, int(number(size) or 1) if is_exact else 1, strict=False), call)


@model("itertools.pairwise")
def _pairwise(call: Call) -> Value:
    source = _source(call)
    return _in_tuples(source, pairwise(source.items), call)


@model("itertools.product")
def _product(call: Call) -> Value:
    if not call.args or call.keywords.items:
        return call.unknown()
    sources = [_source(call, index) for index in range(len(call.args))]
    leader = next((source for source in sources if source.order), sources[0])
    return _in_tuples(leader, product(*(source.items for source in sources)), call)


@model("itertools.groupby")
def _groupby(call: Call) -> Value:
    source, function = _source(call), call.get(1, "key")
    keyed = [(item if function is None else call.invoke(function, item), item) for item in source.items]
    runs = (list(run) for _, run in groupby(keyed, lambda pair: slot_of(pair[0])))
    groups: list[Value] = [Seq([run[0][0], Seq([item for _, item in run])], "tuple") for run in runs]
    return rebuilt(source, groups, call.place, "iterator")
