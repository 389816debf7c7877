"""A request carries more markers than the API allows."""

from collections.abc import Iterator

from prefixlint.cache.families import FAMILIES
from prefixlint.finding import Finding, Severity
from prefixlint.losses.evidence import Evidence
from prefixlint.request import Kind, Request
from prefixlint.rules.wording import refusal, trail_to
from prefixlint.span import Step

RULE = "too-many-breakpoints"


def too_many_breakpoints(evidence: Evidence) -> Iterator[Finding]:
    for sent in evidence.prompts.values():
        limit = FAMILIES[sent[0].family].max_markers
        request = next((each for each in sent if limit and len(list(each.markers())) > limit), None)
        if request and limit and (finding := _one_for_each_item(request, limit)):
            yield finding
        elif request:
            markers = [marker for _, marker in request.markers()]
            spans = [marker.span for marker in markers]
            busiest = max(reversed(spans), key=spans.count)
            is_piling_up = len(list(sent[0].markers())) < len(markers)
            message = f"the request carries {len(markers)} markers where {limit} are allowed"
            help_ = "mark only the newest messages, on a copy" if is_piling_up else "merge blocks, or drop a marker"
            yield refusal(RULE, request, busiest, message, help_, (Step(span, "a marker") for span in spans))


def _one_for_each_item(request: Request, limit: int) -> Finding | None:
    """Where the markers follow a list of unknown length, the request is refused only once the list is long enough."""
    marked = [(request.blocks[index], marker) for index, marker in request.markers()]
    newest = [(block, marker) for block, marker in marked if block.message == marked[-1][0].message]
    items = {
        (origin.series, origin.instance): (origin.label, marker.span)
        for block, marker in newest
        for part in block.parts
        for origin in part.origins
        if origin.kind is Kind.ITEM
    }
    if min(len(items), len(newest)) <= limit or request.is_linked:
        return None
    name, span = next(iter(items.values()))
    room = limit - (len(marked) - len(items))
    message = f"each item of `{name}` gets a marker, so the API may refuse the request once there are over {room}"
    help_ = "mark only the last of them, since a marker covers all that comes before it"
    return Finding(RULE, Severity.WARNING, span, message, help_, trail=trail_to(request, [], span), is_certain=False)
