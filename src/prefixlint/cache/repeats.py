"""The text that each call site sends again on every call."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import takewhile
from typing import NamedTuple

from prefixlint.cache.models import Model, ModelTable
from prefixlint.cache.simulation import Cache
from prefixlint.cache.tokens import TokenCounter
from prefixlint.request import Block, Part, Request


class Repeat(NamedTuple):
    """One call site, reached by one chain of callers, on one model."""

    request: Request
    """The first that it sends."""
    model: Model | None
    tokens: int
    """Of the head that all its requests share, marked or not."""
    is_lower_bound: bool
    """Some of that head is of unknown size."""
    tokens_read: int
    """How much of that head its last request reads as the code stands, when the cache is still warm."""


def find_repeats(runs: Iterable[Sequence[Request]], table: ModelTable, counter: TokenCounter) -> list[Repeat]:
    """Each run holds the requests of one path through the program. A site is shown at its longest."""
    longest: dict[object, Repeat] = {}
    for run in runs:
        for site, requests in _by_site(run):
            repeat = _measure(requests, table, counter)
            if site not in longest or repeat.tokens > longest[site].tokens:
                longest[site] = repeat
    return sorted(longest.values(), key=lambda repeat: (repeat.request.span, repeat.request.callers))


def _by_site(run: Sequence[Request]) -> Iterator[tuple[object, list[Request]]]:
    sites: dict[object, list[Request]] = defaultdict(list)
    for request in run:
        sites[request.span, request.callers, request.model, request.platform].append(request)
    yield from sites.items()


def _measure(requests: Sequence[Request], table: ModelTable, counter: TokenCounter) -> Repeat:
    first = requests[0]
    model = table.lookup(first.model, first.platform) if first.model else None
    sizes = [counter.block(block, model) for block in _shared_head(requests)]
    tokens = sum(size.about for size in sizes)
    cache = Cache(table, counter)
    # Timing is the user's to give, so the program's own sleeps and waves are set aside.
    outcomes = [cache.send(replace(request, time=0, wave=None)) for request in requests]
    last = outcomes[-1] if len(outcomes) > 1 else cache.send(replace(first, time=0, wave=None))
    return Repeat(first, model, tokens, any(size.high == float("inf") for size in sizes), min(last.read, tokens))


def _shared_head(requests: Sequence[Request]) -> list[Block]:
    """Its last block may be only the start of one."""
    shared = []
    for blocks in zip(*(request.blocks for request in requests), strict=False):
        first = blocks[0]
        # With one request there is nothing to compare, so only text that is known to be fixed counts.
        is_steady = len(blocks) > 1 or all(part.is_fixed for part in first.parts)
        if is_steady and all(block.fingerprint == first.fingerprint for block in blocks):
            shared.append(first)
            continue
        if head := _common_start([_fixed_start(block) for block in blocks]):
            shared.append(replace(first, parts=(Part(head),)))
        break
    return shared


def _fixed_start(block: Block) -> str:
    return "".join(part.text or "" for part in takewhile(lambda part: part.is_fixed, block.parts))


def _common_start(texts: Sequence[str]) -> str:
    least, greatest = min(texts), max(texts)
    return next((least[:index] for index, character in enumerate(least) if character != greatest[index]), least)
