"""Differences between two requests that no changing value accounts for: state, tools and settings."""

from collections import Counter
from collections.abc import Hashable, Iterator, Sequence

from prefixlint.cache.families import FAMILIES
from prefixlint.losses.cause import A_TREND, SCHEMA, Cause, Change, Lost
from prefixlint.losses.pairs import Pair, fingerprints, is_rerun, prompt_of
from prefixlint.losses.sizes import Sizer, cached_end, marked_documents, parts_of
from prefixlint.request import Block, Kind, Lifetime, Part, Request, Section, Trace, fingerprint
from prefixlint.span import Span

_SECTIONS = list(Section)


def conversation_causes(pair: Pair, sizer: Sizer) -> Iterator[Cause]:
    earlier, later = pair.earlier, pair.later
    if cached_end(earlier) < 0 or cached_end(later) < 0:
        return
    is_same_prompt = prompt_of(earlier) == prompt_of(later)
    old_system, new_system = earlier.section(Section.SYSTEM), later.section(Section.SYSTEM)
    if not is_same_prompt and fingerprints(old_system) != fingerprints(new_system):
        return  # Another agent takes over the conversation.
    if _tools_differ(earlier.section(Section.TOOLS), later.section(Section.TOOLS)):
        span = later.arguments.get(Section.TOOLS) if later.section(Section.TOOLS) or is_same_prompt else later.span
        yield _cause(Change.TOOLS, pair, 0, sizer, span=span, detail=_tools_detail(earlier, later))
    yield from _setting_causes(pair, sizer)
    if not pair.only_grows and (found := changed_text(old_system, new_system, later)):
        index, part = found
        yield _cause(Change.STATE, pair, index, sizer, part=part)


def _setting_causes(pair: Pair, sizer: Sizer) -> Iterator[Cause]:
    earlier, later = pair.earlier, pair.later
    for name, section in FAMILIES[later.family].invalidates.items():
        old, new = earlier.settings.get(name), later.settings.get(name)
        ours, theirs = old.parts if old else (), new.parts if new else ()
        if name == "cache_key":
            has_changed = bool(old and new) and prompt_of(earlier) == prompt_of(later) and _surely_differ(ours, theirs)
        else:
            has_changed = _is_drawn_again(name, ours, theirs) or _surely_differ(ours, theirs)
        if has_changed and (setting := new or old):
            yield _cause(Change.SETTING, pair, _start_of(section, later), sizer, span=setting.span, detail=name)


def _start_of(section: Section, request: Request) -> int:
    return sum(_SECTIONS.index(block.section) < _SECTIONS.index(section) for block in request.blocks)


def schema_causes(trace: Trace, sizer: Sizer) -> Iterator[Cause]:
    """An output schema is part of the cache's key, so an order that varies in it is as bad as one in the text."""
    for request in trace.requests:
        schema, section = request.settings.get(SCHEMA), FAMILIES[request.family].invalidates.get(SCHEMA)
        if schema and section and (index := _start_of(section, request)) <= cached_end(request):
            for part in schema.parts:
                for origin in (each for each in part.origins if each.kind is Kind.ORDER and not each.instance):
                    lost = sizer.lost(request, sizer.stake(request, index, -1), None)
                    yield Cause(Change.VALUE, request, index, lost, Lifetime.PROCESS, part, origin, detail=SCHEMA)


def _cause(
    change: Change,
    pair: Pair,
    index: int,
    sizer: Sizer,
    *,
    part: Part | None = None,
    span: Span | None = None,
    detail: str = "",
) -> Cause:
    earlier, later = pair.earlier, pair.later
    parts = later.blocks[index].parts if index < len(later.blocks) else ()
    offset = next((position for position, each in enumerate(parts) if each is part), -1)
    stake = sizer.stake(later, index, offset) if index <= cached_end(later) else []
    is_cached = earlier.blocks[cached_end(earlier)].section is Section.MESSAGES
    has_history = pair.is_conversation and is_cached and any(block.section is Section.MESSAGES for block, _ in stake)
    lost = sizer.lost(later, stake, earlier)._replace(has_history=has_history)
    cause = Cause(change, later, index, lost, part=part, span=span, detail=detail)
    cause.is_occasional, cause.is_in_conversation = pair.is_occasional, pair.is_conversation
    return cause


def _unknown_keys(parts: Sequence[Part]) -> set[int]:
    return {part.key for part in parts if not part.is_fixed}


def _surely_differ(old: Sequence[Part], new: Sequence[Part]) -> bool:
    return _unknown_keys(old) == _unknown_keys(new) and fingerprint(old) != fingerprint(new)


def _is_drawn_again(setting: str, old: Sequence[Part], new: Sequence[Part]) -> bool:
    """Or worked out from each reply, as a budget is. A model that is read off a reply is the one that gave it."""
    kinds = {Kind.RANDOM, Kind.REPLY} if setting in {"thinking", "effort"} else {Kind.RANDOM}
    before = {origin for part in old for origin in part.origins}
    return any(origin.kind in kinds and origin not in before for part in new for origin in part.origins)


def _tools_differ(old: Sequence[Block], new: Sequence[Block]) -> bool:
    if fingerprints(old) == fingerprints(new):
        return False
    ours, theirs = ([part for _, part in parts_of(blocks)] for blocks in (old, new))
    if len(old) != len(new) and (
        set(fingerprints(old)) <= set(fingerprints(new)) or set(fingerprints(new)) <= set(fingerprints(old))
    ):
        # Unknown keyword arguments may or may not hold tools.
        return any(part.is_fixed or not part.name.endswith(".tools") for part in (*ours, *theirs))
    return _surely_differ(ours, theirs)


def _tools_detail(earlier: Request, later: Request) -> str:
    before, after = (len(request.section(Section.TOOLS)) for request in (earlier, later))
    if not after:
        return "withdrawn"
    if after == before:
        return "changed"
    return "added" if after > before else "removed"


def _has_grown(old: Sequence[Part], new: Sequence[Part]) -> bool:
    """Whether unknown text was added. Where it has an origin, its lifetime speaks for it."""
    ours = _unknown_keys(old)
    added = [part for part in new if not part.is_fixed and part.key not in ours]
    is_longer = sum(len(part.text or "") for part in new) > sum(len(part.text or "") for part in old)
    return is_longer and bool(ours) and ours < _unknown_keys(new) and not any(part.origins for part in added)


def changed_text(old: Sequence[Block], new: Sequence[Block], request: Request) -> tuple[int, Part] | None:
    """The first text that differs, if it is sure to, with the index of its block in the later request."""
    ours, theirs = ([part for _, part in parts_of(blocks)] for blocks in (old, new))
    if not new or not (_surely_differ(ours, theirs) or _has_grown(ours, theirs)):
        return None
    left = Counter(part.text for part in ours)
    first = request.blocks.index(new[0])
    added = []
    for index, block in enumerate(new, first):
        for part in block.parts:
            left[part.text] -= 1
            if left[part.text] < 0:
                added.append((index, part))
    removed = [(first, part) for part in ours if left[part.text] > 0]
    if not (added or removed):  # The same pieces, in another order.
        pieces = [(index, part) for index, block in enumerate(new, first) for part in block.parts]
        added = [piece for piece, was in zip(pieces, ours, strict=False) if piece[1].text != was.text]
    traced = ((index, part) for index, part in (*added, *removed) if part.trail)
    return next(((index, part) for index, part in traced if part.text is None or part.text.strip()), None)


def repeated_causes(pairs: Sequence[Pair], trace: Trace, sizer: Sizer) -> Iterator[Cause]:
    """Known text that is different each time a prompt is asked afresh, such as a counter or a loop's item."""
    for pair in pairs:
        if pair.is_conversation:
            continue
        later = pair.later
        end = cached_end(later)
        if _is_transcript(pair):
            yield Cause(Change.TAIL, later, end, Lost(has_history=True))
        if end >= 0:
            yield from _unshared_causes(pair, trace, sizer)
        for section in (Section.SYSTEM, Section.MESSAGES):
            old, new = (_cached(request, section) for request in (pair.earlier, later))
            found = changed_text(old, new, later)
            if found is None or found[0] > end or len(old) != len(new):
                continue
            is_tail = section is Section.MESSAGES and FAMILIES[later.family].needs_markers and found[0] == end
            variants = [tuple(fingerprints(_cached(peer, section))) for peer in _peers(later, trace)]
            if len(set(variants)) == len(variants) >= A_TREND:
                cause = _cause(Change.TAIL if is_tail else Change.STATE, pair, found[0], sizer, part=found[1])
                if cause.lost != Lost():
                    yield cause


def _unshared_causes(pair: Pair, trace: Trace, sizer: Sizer) -> Iterator[Cause]:
    """Tools that grow from call to call, or anything that differs ahead of a document which each call marks."""
    earlier, later = pair.earlier, pair.later
    ours, theirs = ({part.key for part in marked_documents(parts_of(each.blocks[:-1]))} for each in (earlier, later))
    has_grown = 0 < _count_tools(earlier) < _count_tools(later)
    if earlier.model != later.model or not (ours & theirs or has_grown):
        return
    twins = [each for each in trace.requests if prompt_of(each) == prompt_of(later)]
    if len(set(map(_cache_key if ours & theirs else _count_tools, twins))) == len(twins) >= A_TREND:
        yield from (each for each in conversation_causes(pair, sizer) if ours & theirs or each.change is Change.TOOLS)


def _count_tools(request: Request) -> int:
    return len(request.section(Section.TOOLS))


def _cache_key(request: Request) -> Hashable:
    settings = ((name, fingerprint(setting.parts)) for name, setting in request.settings.items())
    return *settings, *fingerprints(request.blocks[: cached_end(request) + 1])


def _is_transcript(pair: Pair) -> bool:
    """Whether the marked block is a whole conversation, which grows by each answer. Only whole blocks are matched."""
    end = cached_end(pair.later)
    if not FAMILIES[pair.later.family].needs_markers or end < 0 or end != cached_end(pair.earlier):
        return False
    old, new = pair.earlier.blocks[end], pair.later.blocks[end]
    answers = (origin for part in new.parts for origin in part.origins if origin.kind is Kind.REPLY)
    is_longer = bool(_unknown_keys(old.parts)) and _unknown_keys(old.parts) < _unknown_keys(new.parts)
    return new.role == "user" and is_longer and any(origin.instance == pair.earlier.reply for origin in answers)


def _peers(request: Request, trace: Trace) -> list[Request]:
    """The requests that may send a prompt's variant again. A batch job has no next run to count on."""
    twins = [each for each in trace.requests if prompt_of(each) == prompt_of(request)]
    same_pass = [twin for twin in twins if twin.entry_pass == request.entry_pass]
    # An entry that sends one input through a few prompts sends the next input through them too.
    inputs = {frozenset(_unknown_keys([part for _, part in parts_of(twin.blocks)])) for twin in same_pass}
    serves_one_input = len(inputs) == 1 and any(inputs) and not is_rerun(twins[0], twins[len(same_pass) % len(twins)])
    return twins if trace.is_served or len(same_pass) == 1 or serves_one_input else same_pass


def listed_question_causes(trace: Trace, sizer: Sizer) -> Iterator[Cause]:
    """A program's own list of questions, each sent once and each with the marker on it."""
    asked: dict[Hashable, list[Request]] = {}
    for request in trace.requests:
        if FAMILIES[request.family].needs_markers and request.blocks and not request.entry_pass:
            asked.setdefault((request.span, request.model, *fingerprints(request.blocks[:-1])), []).append(request)
    for first, *others in asked.values():
        questions = [request.blocks[-1] for request in (first, *others)]
        is_listed = all(block.marker and block.role == "user" and _is_fixed(block) for block in questions)
        if others and is_listed and len(set(fingerprints(questions))) == len(questions) and not trace.is_served:
            index = len(first.blocks) - 1
            cause = _cause(Change.TAIL, Pair(first, others[0], is_conversation=False), index, sizer)
            cause.is_total = sizer.covered(first, index) < 0
            if cause.lost.is_large:
                yield cause


def _is_fixed(block: Block) -> bool:
    return all(part.is_fixed for part in block.parts)


def _cached(request: Request, section: Section) -> list[Block]:
    return [block for block in request.blocks[: cached_end(request) + 1] if block.section is section]
