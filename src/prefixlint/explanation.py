"""What is believed of each request, block by block, so that a user can judge a clean run."""

from collections.abc import Hashable, Iterator, Sequence
from typing import NamedTuple

from prefixlint.cache.families import FAMILIES
from prefixlint.cache.models import Model, ModelTable
from prefixlint.cache.simulation import Outcome
from prefixlint.cache.tokens import Interval, TokenCounter
from prefixlint.losses.evidence import Comparison, Evidence
from prefixlint.losses.pairs import prompt_of
from prefixlint.losses.sizes import cached_end, parts_of
from prefixlint.request import Block, Kind, Lifetime, Part, Request, Section, Trace
from prefixlint.span import Span

_SHORTEST_FIRST = (
    *(Lifetime.REQUEST, Lifetime.CONVERSATION, Lifetime.PROCESS),
    *(Lifetime.UNKNOWN, Lifetime.DAY, Lifetime.FIXED),
)
_KINDS = {
    Kind.CLOCK: "a clock",
    Kind.RANDOM: "random",
    Kind.PROCESS: "belongs to the process",
    Kind.ORDER: "its order varies",
    Kind.INPUT: "sent by the user",
    Kind.ITEM: "an item of a loop",
    Kind.REPLY: "the model's answer",
    Kind.STATE: "changes outside the program",
}


class Variable(NamedTuple):
    """A piece of a block that is not fixed."""

    name: str
    lifetime: Lifetime
    why: str
    span: Span | None


class Row(NamedTuple):
    block: Block
    tokens: int
    """Of its known text."""
    is_lower_bound: bool
    variables: list[Variable]
    prefix: Interval | None
    """At a marker, the size of everything up to it."""

    @property
    def lifetime(self) -> Lifetime:
        return min((each.lifetime for each in self.variables), key=_SHORTEST_FIRST.index, default=Lifetime.FIXED)

    @property
    def sources(self) -> list[Span]:
        """Where its fixed text is written: a place in each file, the file with the longest piece first."""
        fixed = (part for part in self.block.parts if part.is_fixed and part.trail)
        by_file: dict[str, Span] = {}
        for part in sorted(fixed, key=lambda part: -len(part.text or "")):
            by_file.setdefault(part.trail[0].span.path, part.trail[0].span)
        return list(by_file.values()) or ([self.block.span] if self.block.span else [])


class Explanation(NamedTuple):
    request: Request
    model: Model | None
    rows: list[Row]
    outcome: Outcome | None
    """What it reads from the cache. None if no request came before it, or if that rests on unknown text."""
    follows_another: bool


def explain_requests(traces: Sequence[Trace], table: ModelTable) -> list[Explanation]:
    """One for each prompt, and one more for each path on which its model, markers or changing values differ."""
    found: dict[Hashable, Explanation] = {}
    for comparison in Evidence(traces, table, TokenCounter()).comparisons:
        for request, earlier in _typical_requests(comparison):
            explanation = _explained(request, earlier, comparison)
            key = _variant(explanation)
            if key not in found or _promise(explanation) > _promise(found[key]):
                found[key] = explanation
    return sorted(found.values(), key=lambda each: (each.request.span, each.request.callers))


def _typical_requests(comparison: Comparison) -> list[tuple[Request, Request | None]]:
    """Of each prompt, the first request that follows another, with that other. Else its only one."""
    pairs = sorted(comparison.pairs, key=lambda pair: not pair.is_conversation)
    typical: dict[Hashable, tuple[Request, Request | None]] = {}
    for request, earlier in (
        *((pair.later, pair.earlier) for pair in pairs),
        *((request, None) for request in comparison.trace.requests),
    ):
        typical.setdefault((prompt_of(request), request.model), (request, earlier))
    return list(typical.values())


def _variant(explanation: Explanation) -> Hashable:
    request = explanation.request
    shared = (row for row in explanation.rows if row.block.section is not Section.MESSAGES)
    changing = frozenset(each.span for row in shared for each in row.variables if each.lifetime is not Lifetime.UNKNOWN)
    return prompt_of(request), request.model, frozenset(marker.span for _, marker in request.markers()), changing


def _promise(explanation: Explanation) -> tuple[bool, int]:
    return explanation.follows_another, sum(row.tokens for row in explanation.rows)


def _explained(request: Request, earlier: Request | None, comparison: Comparison) -> Explanation:
    sizer = comparison.sizer
    model, rows = sizer.model(request), []
    sent_before = {part.text for _, part in parts_of(earlier.blocks)} if earlier else set()
    for index, block in enumerate(request.blocks):
        variables = list(dict.fromkeys(_variables(block, comparison)))
        if earlier and index < len(earlier.blocks) and block.fingerprint != earlier.blocks[index].fingerprint:
            variables += _rewritten(block, sent_before, variables)
        size = sizer.counter.block(block, model)
        prefix = sizer.counter.prefix(request.blocks[: index + 1], model) if block.marker and model else None
        rows.append(Row(block, size.about, size.high == float("inf"), variables, prefix))
    outcome = comparison.outcome(request) if earlier else None
    if outcome and _stops_at_unknown_text(request, rows, outcome):
        outcome = None
    return Explanation(request, model, rows, outcome, earlier is not None)


def _variables(block: Block, comparison: Comparison) -> Iterator[Variable]:
    for part in (part for part in block.parts if not part.is_fixed):
        lifetime, origin = comparison.lifetimes.of_part(block, part)
        if origin is None and block.section is Section.MESSAGES:
            origin = next((each for each in part.origins if each.kind is Kind.REPLY), None)
            lifetime = Lifetime.CONVERSATION if origin else lifetime
        if origin:
            why = _KINDS[origin.kind] + (", by a guess" if origin.guessed else "")
            name = part.name if origin.kind is Kind.INPUT and part.name else origin.label
            yield Variable(name, lifetime, why, origin.span)
        else:
            yield Variable(part.name, lifetime, part.reason or "not known to change", _place(part, block))


def _rewritten(block: Block, sent_before: set[str | None], variables: list[Variable]) -> list[Variable]:
    """Text can be known on each request and still differ between them, as a counter does."""
    new = next((part for part in block.parts if part.is_fixed and part.text not in sent_before), None)
    if new is None and variables:
        return []
    return [Variable("", Lifetime.REQUEST, "differs from the request before", _place(new, block))]


def _place(part: Part | None, block: Block) -> Span | None:
    return part.trail[0].span if part and part.trail else block.span


def _stops_at_unknown_text(request: Request, rows: list[Row], outcome: Outcome) -> bool:
    """The simulation takes a parameter with no caller to be new each time, though it may well be the same."""
    unread = rows[outcome.read_through + 1 : cached_end(request) + 1]
    if not FAMILIES[request.family].needs_markers:
        unread = unread[:1]
    lifetimes = {row.lifetime for row in unread if row.block.section is not Section.MESSAGES or row.block.is_opaque}
    return Lifetime.UNKNOWN in lifetimes and Lifetime.REQUEST not in lifetimes
