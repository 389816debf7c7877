"""What the findings of all rules share: level, place, trail and size."""

import re
from collections.abc import Iterable, Iterator

from prefixlint.cache.simulation import read_multiplier, ttls_of, write_multiplier
from prefixlint.finding import Finding, Loss, Severity
from prefixlint.losses.cause import SCHEMA, Cause, Change, Lost
from prefixlint.losses.evidence import Evidence
from prefixlint.request import DAY, HOUR, MINUTE, Family, Kind, Lifetime, Marker, Request, Section
from prefixlint.span import Span, Step, Trail

WORTH_A_MENTION = 32
"""Tokens."""
_SECTION_NAMES = {Section.TOOLS: "the tools", Section.SYSTEM: "the system prompt", Section.MESSAGES: "a message"}
_MADE_HERE = frozenset({Kind.CLOCK, Kind.RANDOM, Kind.PROCESS, Kind.STATE})


def value_causes(evidence: Evidence, *kinds: Kind) -> Iterator[Cause]:
    for cause in evidence.causes:
        if cause.change is Change.VALUE and cause.origin and cause.origin.kind in kinds:
            yield cause


def finding_for(
    rule: str, cause: Cause, evidence: Evidence, message: str, help_: str, label: str = ""
) -> Iterator[Finding]:
    """`{verb}` in the message is "misses", or "may miss" where the finding rests on a link or a guess."""
    request = cause.request
    is_certain = not request.is_linked and not (cause.origin and cause.origin.guessed)
    severity = _severity(cause, evidence, is_certain=is_certain)
    if severity is Severity.INFO and not cause.lost.is_large and cause.lost.tokens < WORTH_A_MENTION:
        return
    span = _place(cause)
    model = evidence.sizer.model(request)
    notes = []
    if request.is_linked:
        notes.append(request.presumption)
    if cause.is_in_conversation and model and model.binds_thinking:
        notes.append(f"{model.id} binds thinking blocks to what precedes them, so the request can also be refused")
    often, share = _frequency(cause)
    loss = loss_of(request, cause.lost, often, evidence, cause.index)
    yield Finding(
        rule,
        severity,
        span,
        message.replace("{verb}", "misses" if is_certain else "may miss"),
        help_,
        label,
        _trail(cause, span),
        loss and loss._replace(share=share),
        tuple(notes),
        is_certain,
        is_pedantic=cause.lifetime is Lifetime.DAY,
    )


def _severity(cause: Cause, evidence: Evidence, *, is_certain: bool) -> Severity:
    if cause.is_occasional or cause.is_minor or cause.lifetime is Lifetime.DAY:
        return Severity.INFO
    # A wrapper that marks whatever it is handed loses little on a prompt with nothing to share.
    is_total = cause.is_total and (
        cause.lost.is_large or not evidence.serves_several_prompts(cause.request, cause.index)
    )
    if is_total and is_certain and cause.request.is_certain:
        return Severity.ERROR
    return Severity.WARNING if cause.lost.is_large or (is_total and is_certain) else Severity.INFO


def _place(cause: Cause) -> Span:
    """Where a value is made, if that function also puts it into text; else where it first enters text."""
    origin, part = cause.origin, cause.part
    if cause.change is Change.TAIL:
        return cause.span or next_marker(cause.request, cause.index)[1].span
    if origin and part:
        is_made_here = origin.kind in _MADE_HERE and part.scope in {origin.scope, None}
        is_order = origin.kind is Kind.ORDER or (part.text == "" and origin.kind is not Kind.INPUT)
        return origin.span if is_made_here or is_order else part.trail[0].span
    if cause.span:
        return cause.span
    if part and part.trail and not part.is_constant:
        return part.trail[0].span
    return (part and cause.request.arguments.get(cause.block.section)) or cause.request.span


def next_marker(request: Request, index: int) -> tuple[int, Marker]:
    found = next((each for each in request.markers() if each[0] >= index), None)
    return found or (len(request.blocks) - 1, Marker(request.span, None, implicit=True))


def _trail(cause: Cause, span: Span) -> Trail:
    steps: list[Step] = []
    if origin := cause.origin:
        steps += [Step(origin.made_at, "a set is made")] if origin.made_at else []
        steps.append(Step(origin.span, "made here"))
    if cause.part:
        steps += cause.part.trail
    block = cause.block
    if block.span and cause.change not in {Change.SETTING, Change.TOOLS}:
        steps.append(Step(block.span, f"becomes {block.label}"))
    _, marker = next_marker(cause.request, cause.index)
    return trail_to(cause.request, [*steps, *marker_steps(marker)], span)


def marker_steps(marker: Marker) -> list[Step]:
    return [] if marker.implicit else [Step(marker.span, "caches everything up to here")]


def trail_to(request: Request, steps: Iterable[Step], start: Span) -> Trail:
    """Some steps and then the request, one for each line, without the line of the finding itself."""
    by_line: dict[object, Step] = {}
    for step in (*steps, Step(request.span, "sent here")):
        line = step.span[:2]
        if line != start[:2] and (line not in by_line or (step.note and not by_line[line].note)):
            by_line[line] = step
    return tuple(by_line.values())


def loss_of(request: Request, lost: Lost, often: str, evidence: Evidence, index: int = 0) -> Loss | None:
    if lost.tokens < WORTH_A_MENTION:
        return None
    model, family = evidence.sizer.model(request), request.family
    is_open = lost.has_history or lost.has_unknown
    if family is Family.UNKNOWN:
        return Loss(lost.tokens, often, is_lower_bound=is_open)
    ttls = ttls_of(model, family)
    ttl = next_marker(request, index)[1].ttl
    paid = write_multiplier(model, family, ttl if ttl and ttl in ttls else next(iter(ttls)))
    price = model.input_price if model else None
    return Loss(lost.tokens, often, model.id if model else None, paid, read_multiplier(model, family), price, is_open)


def how_often(cause: Cause) -> str:
    return _frequency(cause)[0]


def _frequency(cause: Cause) -> tuple[str, float]:
    """In words, and as a share of requests. `docs/cost.md` gives the traffic that the shares presume."""
    period = cause.origin.period if cause.origin else 0
    if cause.is_occasional:
        return "now and then", 1 / 20
    if cause.lifetime is Lifetime.PROCESS:
        return "in each new process", 1 / 100
    if cause.lifetime is Lifetime.CONVERSATION:
        is_item = cause.origin and cause.origin.kind is Kind.ITEM
        return "for each item" if is_item else "for each conversation", 1 / 5
    if period >= MINUTE:
        return "every day" if period >= DAY else f"every {duration(period).removeprefix('1 ')}", MINUTE / period
    if cause.change is Change.MISS and cause.request.wave is not None:
        return "on each request that starts cold", 1 / 2
    is_state = cause.origin and cause.origin.kind is Kind.STATE
    if cause.change in {Change.VALUE, Change.TAIL, Change.MISS} and not is_state:
        return "on every request", 1
    return "each time it changes", 1 / 2


def duration(seconds: float) -> str:
    size, unit = next((u for u in ((DAY, "day"), (HOUR, "hour"), (MINUTE, "minute")) if seconds >= u[0]), (1, "second"))
    count = round(seconds / size, 1)
    return f"{count:g} {unit}{'' if count == 1 else 's'}"


def when(cause: Cause) -> str:
    return "in the middle of a conversation" if cause.is_in_conversation else "from one request to the next"


def section_name(cause: Cause) -> str:
    return "the output schema" if cause.detail == SCHEMA else _SECTION_NAMES[cause.block.section]


def move_it(cause: Cause) -> str:
    if cause.block.section is Section.MESSAGES and cause.is_in_conversation:
        return "make the value once, store it with the message, and send the message unchanged from then on"
    if cause.block.section is Section.TOOLS:
        return "keep the value out of the tool definitions, and send it in the newest user message"
    if cause.lost.has_history:
        return "send the value in the newest user message, and keep it there in the history"
    return f"send the value {cause.request.advice.after_marker}"


def order_it(cause: Cause) -> str:
    """A set or a listing wants sorting. A shuffle or a race wants another remedy."""
    label = cause.origin.label if cause.origin else ""
    if re.search(r"shuffle|sample|permutation|random", label):
        return "keep one order, or shuffle with `random.Random(seed)` made anew for each request"
    if re.match(r"(?:sorted|max|min)\(.*key=", label):
        return "add the item's name to the key, so that no two items tie"
    if cause.origin and cause.origin.made_at:
        return "put the set in order with `sorted(...)`, or keep its items in a list or a dict"
    if re.search(r"as_completed|submit\(|\.i?map| for ", label):
        return "collect the results in the order in which the work was handed out, or sort them"
    return "sort the items, by name for instance, with a key on which no two tie"


def refusal(rule: str, request: Request, span: Span, message: str, help_: str, steps: Iterable[Step] = ()) -> Finding:
    """The API answers 400. That is not sure where code that was not followed may have changed the request."""
    is_sure = request.is_certain and not request.is_linked
    severity = Severity.ERROR if is_sure else Severity.INFO
    ending = ", so the API refuses the request" if is_sure else ", so the API may refuse the request"
    return Finding(
        rule, severity, span, message + ending, help_, trail=trail_to(request, steps, span), is_certain=is_sure
    )
