"""All that the rules are told about a project's requests."""

from collections.abc import Hashable, Iterator, Sequence
from functools import cached_property

from prefixlint.cache.models import ModelTable
from prefixlint.cache.simulation import Cache, Outcome
from prefixlint.cache.tokens import TokenCounter
from prefixlint.losses.cause import Cause, Change
from prefixlint.losses.differences import conversation_causes, listed_question_causes, repeated_causes, schema_causes
from prefixlint.losses.history import history_cause
from prefixlint.losses.lifetimes import Lifetimes
from prefixlint.losses.pairs import pair_up, prompt_of
from prefixlint.losses.sizes import Sizer
from prefixlint.losses.values import ValueCauses
from prefixlint.request import Request, Section, Trace


class Comparison:
    """One run, with its requests paired and put through the cache model."""

    def __init__(self, trace: Trace, sizer: Sizer) -> None:
        self.trace = trace
        self.sizer = sizer
        self.pairs = pair_up(trace.requests)
        self.lifetimes = Lifetimes(trace, self.pairs)

    @cached_property
    def _outcomes(self) -> dict[int, Outcome]:
        cache = Cache(self.sizer.table, self.sizer.counter)
        return {id(request): cache.send(request) for request in self.trace.requests}

    def outcome(self, request: Request) -> Outcome:
        return self._outcomes[id(request)]

    def causes(self) -> Iterator[Cause]:
        yield from ValueCauses(self.lifetimes, self.sizer)
        yield from repeated_causes(self.pairs, self.trace, self.sizer)
        yield from listed_question_causes(self.trace, self.sizer)
        yield from schema_causes(self.trace, self.sizer)
        for pair in self.pairs:
            if pair.is_conversation:
                yield from conversation_causes(pair, self.sizer)
                if cause := history_cause(pair, self.outcome(pair.later).read_through, self.sizer):
                    yield cause


class Evidence:
    def __init__(self, traces: Sequence[Trace], table: ModelTable, counter: TokenCounter) -> None:
        self.sizer = Sizer(table, counter)
        self.comparisons = [Comparison(trace, self.sizer) for trace in traces]
        self.requests = [request for trace in traces for request in trace.requests]

    @cached_property
    def prompts(self) -> dict[Hashable, list[Request]]:
        """The requests of each prompt, over all the paths that were tried."""
        grouped: dict[Hashable, list[Request]] = {}
        for request in self.requests:
            if not request.is_linked:
                grouped.setdefault(prompt_of(request), []).append(request)
        return grouped

    @cached_property
    def causes(self) -> list[Cause]:
        """A marker on the question is no fault in a prompt that goes on to be a conversation on some path."""
        pairs = [pair for comparison in self.comparisons for pair in comparison.pairs if pair.is_conversation]
        continued = {prompt_of(pair.earlier) for pair in pairs}
        return [
            cause
            for comparison in self.comparisons
            for cause in comparison.causes()
            if cause.change is not Change.TAIL or cause.is_in_conversation or prompt_of(cause.request) not in continued
        ]

    def serves_several_prompts(self, request: Request, index: int) -> bool:
        """Whether the marker at or after a block is set by a wrapper for several callers."""
        span = next((marker.span for position, marker in request.markers() if position >= index), None)
        texts = {
            tuple(
                block.fingerprint for block in sent[0].blocks if block.section is not Section.MESSAGES or block.marker
            )
            for sent in self.prompts.values()
            if any(marker.span == span for _, marker in sent[0].markers())
        }
        return len(texts) > 1
