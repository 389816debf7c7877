"""Text that is sent again and again is covered by no marker."""

from collections.abc import Iterator
from itertools import takewhile

from prefixlint.cache.families import FAMILIES
from prefixlint.cache.simulation import is_too_slow
from prefixlint.finding import Finding, Severity
from prefixlint.losses.cause import Lost
from prefixlint.losses.evidence import Comparison, Evidence
from prefixlint.losses.pairs import prompt_of
from prefixlint.losses.sizes import cached_end, parts_of
from prefixlint.request import Request, fingerprint
from prefixlint.rules.wording import loss_of, marker_steps, next_marker, trail_to

RULE = "missing-breakpoint"
USUAL_MINIMUM = 1024
FEW_TURNS = 2
"""A request and one correction are no growing history."""
TURNS = 5


def missing_breakpoint(evidence: Evidence) -> Iterator[Finding]:
    for comparison in evidence.comparisons:
        for earlier, later, is_conversation, _ in comparison.pairs:
            rules = FAMILIES[later.family]
            if not rules.needs_markers or later.is_linked or later.bad_markers or is_too_slow(earlier, later):
                continue
            if later.model is None and not any(part.text for _, part in parts_of(later.blocks)):
                continue  # It only hands on a request, which may well have markers.
            if not any(each for request in evidence.prompts[prompt_of(later)] for each in request.markers()):
                is_aside = earlier.model != later.model or any(earlier.markers())
                is_growing = is_conversation and not is_aside and len(_turns(comparison, later)) > FEW_TURNS
                yield from _unmarked(earlier, later, evidence, is_conversation=is_growing)
            elif is_conversation and _outgrows_markers(comparison, later):
                message = "the history keeps growing past the last marker, and is paid for in full on every turn"
                help_ = f"put {later.advice.marker} on the newest message, and take it off the older ones"
                steps = marker_steps(next_marker(later, cached_end(later))[1])
                yield Finding(RULE, Severity.INFO, later.span, message, help_, trail=trail_to(later, steps, later.span))


def _unmarked(earlier: Request, later: Request, evidence: Evidence, *, is_conversation: bool) -> Iterator[Finding]:
    parts = zip(*((part for _, part in parts_of(request.blocks)) for request in (earlier, later)), strict=False)
    shared = takewhile(lambda pair: fingerprint(pair[:1]) == fingerprint(pair[1:]), parts)
    tokens = evidence.sizer.tokens((part for part, _ in shared), later)
    model = evidence.sizer.model(later)
    if is_conversation or tokens >= ((model and model.minimum) or USUAL_MINIMUM):
        subject = "a growing history" if is_conversation else "the same long prefix"
        help_ = f"put {later.advice.marker} on the last block that the next request repeats"
        loss = loss_of(later, Lost(tokens, has_history=is_conversation), "on every request", evidence)
        message = f"{subject} is sent again and again with no marker"
        yield Finding(RULE, Severity.INFO, later.span, message, help_, loss=loss and loss._replace(paid_multiple=1.0))


def _turns(comparison: Comparison, request: Request) -> list[Request]:
    """The last few requests of its conversation, newest first."""
    turns = [request]
    parents = {id(pair.later): pair.earlier for pair in comparison.pairs if pair.is_conversation}
    while len(turns) < TURNS and id(turns[-1]) in parents:
        turns.append(parents[id(turns[-1])])
    return turns


def _outgrows_markers(comparison: Comparison, request: Request) -> bool:
    """Whether the last marker has stayed where it is for the last few turns of a conversation."""
    turns = _turns(comparison, request)
    has_grown = len(request.blocks) > len(turns[-1].blocks)
    return len(turns) == TURNS and has_grown and len(set(map(cached_end, turns))) == 1 and cached_end(request) >= 0
