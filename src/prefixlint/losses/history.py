"""A conversation whose earlier messages are not sent again as they were."""

import re
from collections.abc import Sequence

from prefixlint.cache.families import FAMILIES
from prefixlint.losses.cause import Cause, Change, Lost
from prefixlint.losses.pairs import Pair
from prefixlint.losses.sizes import Sizer, cached_end, parts_of
from prefixlint.request import Block, Happening, Kind, Origin, Part, Request, Section, fingerprint
from prefixlint.span import Span

_MADE_AFRESH = frozenset({Kind.CLOCK, Kind.RANDOM})
_OPENING_MESSAGES = 2
"""A window may spare this many at the head of a history."""
_JSON_PUNCTUATION = re.compile(r"[\s,{}]")


def history_cause(pair: Pair, read_through: int, sizer: Sizer) -> Cause | None:
    """`read_through` is the last block of the later request that the cache model says it reads."""
    earlier, later = pair.earlier, pair.later
    old, new = earlier.section(Section.MESSAGES), later.section(Section.MESSAGES)
    old_start, new_start = len(earlier.blocks) - len(old), len(later.blocks) - len(new)
    differing = (i for i, block in enumerate(old) if i >= len(new) or block.fingerprint != new[i].fingerprint)
    position = next(differing, None)
    if position is None or position >= len(new) or old_start + position > cached_end(earlier):
        return None
    index = new_start + position
    if FAMILIES[later.family].needs_markers:
        covered = max(sizer.covered(earlier, old_start + position) - old_start + new_start, read_through)
    else:
        covered = index - 1 if sizer.stake(later, 0, -1) else len(later.blocks)
    sent_before = {block.fingerprint for block in earlier.blocks}
    # An old message that is sent again in a new wrapping is lost too.
    said_before = {key for block in old if block.message < old[-1].message for key in _keys(block.parts)}
    at_stake = [
        block
        for block in later.blocks[covered + 1 : cached_end(later) + 1]
        if block.fingerprint in sent_before or not said_before.isdisjoint(_keys(block.parts))
    ]
    lost = Lost(
        sizer.tokens((part for _, part in parts_of(at_stake)), later),
        has_history=any(block.section is Section.MESSAGES for block in at_stake),
    )
    if lost == Lost():
        return None
    cause = Cause(Change.HISTORY, later, index, lost, is_occasional=pair.is_occasional, is_in_conversation=True)
    return _explained(cause, old[position:], new[position:], earlier)


def _explained(cause: Cause, old: Sequence[Block], new: Sequence[Block], earlier: Request) -> Cause | None:
    """Say what happened to the first block that differs, or None where two unknowns may well be the same."""
    was, now = old[0], new[0]
    later = cause.request
    is_telling = any(part.text is None for part in now.parts) or (len(old) > 1 and now.role == was.role)
    is_shifted = is_telling and now.fingerprint in (block.fingerprint for block in old[1:])
    has_moved_on = _has_cut(later) and later.blocks[-1].fingerprint != earlier.blocks[-1].fingerprint
    if was.is_opaque and not has_moved_on:
        return _edited(cause, was, now) if not is_shifted and _is_edit(was.parts, now.parts) else None
    if is_shifted and not _has_cut(later) and _is_moved(was, new):
        cause.part, cause.detail = was.parts[0], "moved"
        return cause
    if is_shifted and _is_gone(was, later):
        if was.message > _OPENING_MESSAGES and not _has_cut(later):
            return None  # Something in mid-history gave way to the rest, which is no window.
        cause.span, cause.detail = _cut_before(later), "window"
        return cause
    if dump := _reordered_json(was, now):
        origin = Origin(Kind.ORDER, "JSON", dump.trail[0].span)
        cause.change, cause.part, cause.origin = Change.VALUE, dump, origin
        return cause
    still_sent = {origin for _, part in parts_of(later.blocks) for origin in part.origins}
    if was.message == 0 and was.role != now.role and _has_cut(later):
        return None  # A window has moved so far that nothing in this pair shows it.
    for part in was.parts:
        for origin in part.origins:
            if origin.kind in _MADE_AFRESH and not origin.is_daily and origin not in still_sent:
                cause.change, cause.part, cause.origin = Change.VALUE, part, origin
                return cause
    if (_is_gone(was, later) and was.role != now.role) or _was_only_appended(old, new):
        cause.change, cause.span, cause.detail = Change.TAIL, (was.marker or old[-1].marker or was).span, "unstored"
        return cause if len(old) == 1 and was.type != "image" else _edited(cause, was, now)
    return _edited(cause, was, now) if _is_edit(was.parts, now.parts) else None


def _reordered_json(was: Block, now: Block) -> Part | None:
    """The start of JSON that holds the same as before in another order, as after a store has sorted its keys."""
    dump = next((part for part in now.parts if part.is_json and part.is_fixed and part.trail), None)
    if dump is None:
        return None
    texts = ("".join(part.text or f"{part.key}" for part in block.parts) for block in (was, now))
    old, new = (list(filter(None, _JSON_PUNCTUATION.split(text))) for text in texts)
    return dump if old != new and sorted(old) == sorted(new) else None


def _was_only_appended(old: Sequence[Block], new: Sequence[Block]) -> bool:
    """Whether the block is there again, but only at the end, as a note that is added to each request."""
    return len(old) == 1 and old[0].role != new[0].role and new[-1].fingerprint == old[0].fingerprint


def _is_moved(was: Block, new: Sequence[Block]) -> bool:
    is_fixed = bool(was.parts) and all(part.is_fixed for part in was.parts)
    return is_fixed and was.fingerprint in (block.fingerprint for block in new[1:-1])


def _keys(parts: Sequence[Part]) -> set[int]:
    return {part.key for part in parts if part.text is None}


def _is_gone(block: Block, request: Request) -> bool:
    if keys := _keys(block.parts):
        return keys.isdisjoint(part.key for _, part in parts_of(request.blocks))
    return True


def _is_edit(old: Sequence[Part], new: Sequence[Part]) -> bool:
    ours, theirs = _keys(old), _keys(new)
    names = {part.name for part in old if part.text is None and not part.name.endswith("[:]")}
    if any(part.key not in ours and part.name.removesuffix("[:]") in names - {part.name} for part in new):
        return True  # It was cut short.
    is_text_changed = fingerprint(p for p in old if p.is_fixed) != fingerprint(p for p in new if p.is_fixed)
    return is_text_changed and (ours <= theirs or theirs <= ours)


def _edited(cause: Cause, was: Block, now: Block) -> Cause:
    """Point at the text that one of the two has and the other lacks."""
    old_texts, new_texts = ([part.text for part in block.parts] for block in (was, now))
    extra = [part for part in now.parts if new_texts.count(part.text) > old_texts.count(part.text)]
    missing = [part for part in was.parts if old_texts.count(part.text) > new_texts.count(part.text)]
    cause.part = next((part for part in (*extra, *missing) if part.trail and part.text), None)
    is_added = bool(extra or not missing)
    cause.change, cause.detail = Change.HISTORY, "edited" if is_added or was.type != "text" else "unstored"
    is_text = was.type == now.type == "text" and was.role == now.role
    joint = _joint(cause.part, now if is_added else was) if is_text else None
    if now.type == was.type == "tool_result" and now.span != was.span:
        joint = now.span
    cause.span = joint or cause.request.arguments.get(Section.MESSAGES)
    return cause


def _joint(added: Part | None, block: Block) -> Span | None:
    """Where some text is joined to a message. A constant does not know that, but the unknown words beside it do."""
    words = next((part for part in block.parts if part.text is None and part.trail), None)
    if added is None or added.is_json:
        return words.trail[0].span if words else None
    span, scope = added.trail[0].span, words and words.scope
    is_constant = scope and (span.path != scope.path or span.line < scope.line)
    return words.trail[0].span if words and is_constant else span


def _has_cut(request: Request) -> bool:
    return any(event.what is Happening.CUT for event in request.events)


def _cut_before(request: Request) -> Span | None:
    cuts = [event.span for event in request.events if event.what is Happening.CUT]
    return cuts[0] if cuts else request.arguments.get(Section.MESSAGES)
