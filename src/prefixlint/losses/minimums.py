"""The size of each prompt's marked prefix, where it is known well enough to hold against a minimum."""

import math
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

from prefixlint.cache.families import FAMILIES
from prefixlint.cache.models import Model
from prefixlint.cache.tokens import Interval
from prefixlint.losses.evidence import Evidence
from prefixlint.losses.sizes import cached_end, parts_of
from prefixlint.request import Block, Happening, Marker, Part, Request
from prefixlint.span import Step

_A_DATE = Part("Wednesday, 30 September 2027")


class Prefix(NamedTuple):
    request: Request
    position: int
    """Of the block."""
    marker: Marker
    model: Model
    minimum: int
    size: Interval

    @property
    def steps(self) -> list[Step]:
        """Each file that the text comes from, and the choice of model."""
        origins = [step for _, part in parts_of(self.request.blocks[: self.position + 1]) for step in part.trail[:1]]
        by_file = {step.span.path: Step(step.span, "part of the prefix") for step in reversed(origins)}
        model = [Step(self.request.model_span, "the model")] if self.request.model_span else []
        return [*reversed(by_file.values()), *model]


def needs_a_setting(request: Request, evidence: Evidence) -> bool:
    """Whether every path to this model takes a user's setting that a path to another model does without."""
    sent = [each for each in evidence.requests if each.span == request.span and not each.is_linked]
    usual = {each.opt_ins for each in sent if each.model != request.model}
    ours = {each.opt_ins for each in sent if each.model == request.model}
    return all(any(opt_ins - other for other in usual) for opt_ins in ours)


def measured_prefixes(evidence: Evidence) -> Iterator[Prefix]:
    """For each prompt and model, the longest prefix on any path. A last marker that is long enough excuses the rest."""
    unfollowed = {id(r) for each in evidence.comparisons if each.trace.has_callers for r in each.trace.requests}
    for sent in evidence.prompts.values():
        by_model: dict[str, list[Prefix]] = {}
        for request in sent:
            is_overridable = request.is_model_assumed and id(request) in unfollowed
            if not is_overridable and (prefix := _measure(request, evidence)):
                by_model.setdefault(prefix.model.id, []).append(prefix)
        for prefixes in by_model.values():
            longest = max(prefixes, key=lambda prefix: prefix.size.high)
            if not math.isinf(longest.size.high):
                yield longest


def _measure(request: Request, evidence: Evidence) -> Prefix | None:
    model, index = evidence.sizer.model(request), cached_end(request)
    marker = request.blocks[index].marker if index >= 0 else None
    if not (FAMILIES[request.family].needs_markers and model and model.minimum and marker and not marker.implicit):
        return None
    size = evidence.sizer.counter.prefix([_dated(block) for block in request.blocks[: index + 1]], model)
    if _is_sampled(request, index):
        size = size._replace(high=math.inf)
    return Prefix(request, index, marker, model, model.minimum, size)


def _is_sampled(request: Request, index: int) -> bool:
    """Whether some of the prefix was written again and again by a loop that may go round many more times."""
    loops = [event.span for event in request.events if event.what is Happening.SAMPLED]
    places = Counter(step.span for _, part in parts_of(request.blocks[: index + 1]) for step in part.trail[:1])
    repeated = (place for place, count in places.items() if count > 1)
    return any(place.path == loop.path and loop[1:3] <= place[1:3] <= loop[3:] for place in repeated for loop in loops)


def _dated(block: Block) -> Block:
    """A date is unknown, but short."""
    is_date = [not part.reason and bool(part.origins) and part.origins[0].is_daily for part in block.parts]
    parts = tuple(_A_DATE if each else part for each, part in zip(is_date, block.parts, strict=True))
    return replace(block, parts=parts) if any(is_date) else block
