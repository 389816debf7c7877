"""Which earlier request each one follows."""

from collections.abc import Hashable, Sequence
from typing import NamedTuple

from prefixlint.losses.sizes import cached_end
from prefixlint.request import Block, Happening, Kind, Request, Section


class Pair(NamedTuple):
    earlier: Request
    later: Request
    is_conversation: bool
    """The later one holds messages of the earlier. Otherwise it is the same prompt, asked afresh."""
    is_occasional: bool = False
    """A size test or an explicit command came between them."""

    @property
    def only_grows(self) -> bool:
        """Whether the later one begins with all that the earlier one cached."""
        end = cached_end(self.earlier) + 1
        return bool(end) and fingerprints(self.earlier.blocks[:end]) == fingerprints(self.later.blocks[:end])


def fingerprints(blocks: Sequence[Block]) -> list[Hashable]:
    return [block.fingerprint for block in blocks]


def prompt_of(request: Request) -> Hashable:
    """Requests that are sent along the same chain of calls are one prompt."""
    return request.span, request.callers


def is_rerun(earlier: Request, later: Request) -> bool:
    """A batch job that is called again goes through the same items, but has no next run to count on."""
    return earlier.entry_pass != later.entry_pass and fingerprints(earlier.blocks) == fingerprints(later.blocks)


def pair_up(requests: Sequence[Request]) -> list[Pair]:
    pairs: list[Pair] = []
    continued: set[tuple[int, Hashable]] = set()
    for position, later in enumerate(requests):
        prompt = prompt_of(later)
        before = range(position - 1, -1, -1)
        parent = _parent_of(position, requests)
        if parent is not None:
            # A second request that goes on from the same point, along the same calls, is a retry or a fallback.
            if (parent, prompt) not in continued:
                # The request that a compaction itself sends may stand between the test and the change.
                first = parent + (prompt_of(requests[parent]) == prompt)
                is_occasional = _has_occasion(requests[first : position + 1])
                pairs.append(Pair(requests[parent], later, is_conversation=True, is_occasional=is_occasional))
            continued.add((parent, prompt))
        elif (twin := next((index for index in before if prompt_of(requests[index]) == prompt), None)) is not None:
            is_occasional = _has_occasion(requests[twin + 1 : position + 1])
            pairs.append(Pair(requests[twin], later, is_conversation=False, is_occasional=is_occasional))
    return pairs


def _has_occasion(requests: Sequence[Request]) -> bool:
    return any(event.what is Happening.OCCASION for request in requests for event in request.events)


def _parent_of(position: int, requests: Sequence[Request]) -> int | None:
    """The latest request that one goes on from. Of several that were asked the same, the one most its own."""
    later, before = requests[position], range(position - 1, -1, -1)
    nearest = next((index for index in before if _continues(requests[index], later)), None)
    if nearest is None:
        return None
    asked = requests[nearest].blocks[-1].fingerprint
    rivals = (i for i in range(nearest, -1, -1) if requests[i].blocks and requests[i].blocks[-1].fingerprint == asked)

    def kinship(index: int) -> tuple[bool, bool]:
        earlier = requests[index]
        is_same_prompt = prompt_of(earlier) == prompt_of(later)
        return is_same_prompt and Pair(earlier, later, is_conversation=True).only_grows, _holds_answer(later, earlier)

    return max(rivals, key=kinship)


def _holds_answer(later: Request, earlier: Request, *, as_user: bool = False) -> bool:
    answers = (block for block in later.section(Section.MESSAGES) if (block.role == "user") == as_user)
    origins = (origin for block in answers for part in block.parts for origin in part.origins)
    return any(origin.kind is Kind.REPLY and origin.instance == earlier.reply for origin in origins)


def _continues(earlier: Request, later: Request) -> bool:
    old, new = earlier.section(Section.MESSAGES), later.section(Section.MESSAGES)
    if not old or not new or new[-1].message < 1:
        return False
    if _holds_answer(later, earlier):
        return True
    if _holds_answer(later, earlier, as_user=True) and _system_text(earlier) != _system_text(later):
        return False  # One speaker is told what another said.
    is_next_pass = later.entry_pass > earlier.entry_pass and prompt_of(earlier) == prompt_of(later)
    if is_next_pass and any(event.what is Happening.CUT for event in later.events) and _has_slid(old, new):
        return True
    last_words = {part.key for part in old[-1].parts if part.text is None}
    if new[-1].message <= old[-1].message:
        # A history that is kept elsewhere stays the same from pass to pass, since nobody is seen adding to it.
        return is_next_pass and old[-1].is_opaque and not last_words.isdisjoint(part.key for part in new[-1].parts)
    earlier_turns = [block for block in new if block.message < new[-1].message]
    if last_words:
        return not last_words.isdisjoint(part.key for block in earlier_turns for part in block.parts)
    return prompt_of(earlier) == prompt_of(later) and fingerprints(old) == fingerprints(new[: len(old)])


def _system_text(request: Request) -> list[str | None]:
    return [part.text for block in request.section(Section.SYSTEM) for part in block.parts]


def _has_slid(old: Sequence[Block], new: Sequence[Block]) -> bool:
    """Whether a history that cannot be seen now begins with what was one of its later messages."""
    return new[0].is_opaque and new[0].fingerprint in (block.fingerprint for block in old[1:])
