"""Which earlier request each one follows, in a log where many conversations and prompts are interleaved."""

import heapq
from collections import OrderedDict
from collections.abc import Iterable, Iterator
from itertools import islice
from typing import NamedTuple

from prefixlint.traffic.misses.similarity import landmarks, shared_characters
from prefixlint.traffic.recent import Recent
from prefixlint.traffic.sent import Sent, block_text, is_reply

KEPT_BYTES = 120_000_000
"""Past this, the requests that have waited longest for a successor are forgotten."""
_BLOCK_BYTES = 1_100
_REQUEST_BYTES = 4_000
_CANDIDATES = 4
_BRIEF = 1000
"""Characters. Messages shorter than this hold too little shared text to choose a twin by."""
_LARGEST = 3
"""The blocks of a request by which its prompt is recognised."""
_RIVALS = 16
"""Requests with the same messages under different instructions or settings."""


class Link(NamedTuple):
    earlier: Sent
    is_conversation: bool
    """The later one carries its messages on. Otherwise it is the same prompt, asked afresh."""


class _Kept(NamedTuple):
    weight: int
    keys: list[int]


class Untangler:
    def __init__(self) -> None:
        self.prompts = 0
        self.conversations = 0
        self._latest: dict[int, Sent] = {}
        """By the digest of a block or of a landmark, the latest request that holds it."""
        self._ends: dict[int, dict[int, Sent]] = {}
        """By the digest of all its messages, and then by that of the rest."""
        self._kept: OrderedDict[Sent, _Kept] = OrderedDict()
        self._weight = 0
        self._landmarks: Recent[int, list[int]] = Recent(50_000)

    def follow(self, later: Sent) -> Link | None:
        """Find what a request follows, number its prompt and conversation, and remember it."""
        marks = self._landmarks_of(later)
        if earlier := self._carried_on(later):
            later.prompt, later.conversation, later.turn = earlier.prompt, earlier.conversation, earlier.turn + 1
            link: Link | None = Link(earlier, is_conversation=True)
        else:
            twin = self._twin(later, marks)
            self.prompts += twin is None
            self.conversations += 1
            later.prompt, later.conversation = twin.prompt if twin else self.prompts, self.conversations
            link = Link(twin, is_conversation=False) if twin else None
        self._keep(later, marks)
        # An opening may be that of many conversations, so it outlives its first successor.
        if earlier and earlier.last_turn > earlier.start:
            self._forget(earlier)
        return link

    def _carried_on(self, later: Sent) -> Sent | None:
        if later.last_turn == later.start:
            return None
        extended = None
        for history in reversed(later.histories[: later.last_turn - later.start]):
            if rivals := self._ends.get(history):
                extended = rivals.get(later.head) or max(reversed(rivals.values()), key=lambda s: _overlap(s, later))
                break
        if extended and not any(map(is_reply, later.blocks[_last_reply_start(extended, later) :])):
            return extended
        # More than one reply has been added since, so a nearer request may hold them in another form.
        holders = _distinct(map(self._latest.get, reversed(later.prints[later.start : later.last_turn])))
        rewritten = [each for each in islice(holders, _CANDIDATES) if _is_carried_on(each, later)]
        return max([extended, *rewritten] if extended else rewritten, key=lambda s: _overlap(s, later), default=None)

    def _twin(self, later: Sent, marks: list[int]) -> Sent | None:
        """The request that shares the most text with this one, if that is most of it or of its instructions."""
        same = self._latest.get(later.head)
        if same and sum(later.sizes[later.start :]) < min(_BRIEF, sum(later.sizes[: later.start])):
            return same
        keys = [*later.prints[: later.start][::-1], *later.prefixes[later.start :][:8][::-1], *marks]
        rivals = self._ends.get(later.histories[-1], {}) if later.histories else {}
        found = [rivals.get(later.head), same, *map(self._latest.get, keys)]
        best, most = None, (0, 0.0)
        for earlier in islice(_distinct(found), 2 * _CANDIDATES):
            shared = shared_characters(earlier, later)
            instructions = sum(later.sizes[: later.start])
            is_related = 2 * sum(shared) > sum(later.sizes) or 2 * sum(shared[: later.start]) > instructions
            # Chance likenesses of a few words must not outweigh being the latest.
            if is_related and (score := (20 * sum(shared) // sum(later.sizes), self._rank(earlier, later))) > most:
                best, most = earlier, score
        return best

    @staticmethod
    def _rank(earlier: Sent, later: Sent) -> float:
        return earlier.conversation + (float("inf") if earlier.head == later.head and later.start else 0)

    def _landmarks_of(self, sent: Sent) -> list[int]:
        """Only of the instructions and the opening, which is where a prompt's own text is."""
        marks = []
        opening = range(min(len(sent.blocks), sent.start + 2 * _LARGEST))
        for index in heapq.nlargest(_LARGEST, opening, key=sent.sizes.__getitem__):
            digest = sent.prints[index]
            if (own := self._landmarks.get(digest)) is None:
                self._landmarks.put(digest, own := landmarks(block_text(sent.blocks[index])))
            marks += [digest, *own]
        return marks

    def _keep(self, sent: Sent, marks: list[int]) -> None:
        keys = [*sent.prints, *sent.prefixes[sent.start :][:8], *marks, *([sent.head] if sent.start else [])]
        self._latest.update(dict.fromkeys(keys, sent))
        weight = sum(sent.sizes) + _BLOCK_BYTES * len(sent.blocks) + _REQUEST_BYTES
        self._kept[sent] = _Kept(weight, keys)
        self._weight += weight
        if sent.histories:
            rivals = self._ends.setdefault(sent.histories[-1], {})
            rivals.pop(sent.head, None)
            rivals[sent.head] = sent
            if len(rivals) > _RIVALS:
                del rivals[next(iter(rivals))]
        while self._weight > KEPT_BYTES:
            self._forget(next(iter(self._kept)))

    def _forget(self, sent: Sent) -> None:
        if (kept := self._kept.pop(sent, None)) is None:
            return
        self._weight -= kept.weight
        for key in kept.keys:
            if self._latest.get(key) is sent:
                del self._latest[key]
        if sent.histories and (rivals := self._ends.get(sent.histories[-1], {})).get(sent.head) is sent:
            del rivals[sent.head]
            if not rivals:
                del self._ends[sent.histories[-1]]


def _last_reply_start(earlier: Sent, later: Sent) -> int:
    """The index in the later request that follows the reply to the earlier one."""
    index = later.start + len(earlier.histories)
    while index < len(later.blocks) and is_reply(later.blocks[index]):
        index += 1
    return index


def _is_carried_on(earlier: Sent, later: Sent) -> bool:
    """Shared examples are not enough: the earlier question must have been answered, or the history have grown."""
    old, history = earlier.prints[earlier.start :], later.prints[later.start : later.last_turn]
    if not old or earlier.histories[-1] == later.histories[-1]:
        return False
    held = set(history)
    shared = sum(digest in held for digest in old)
    if 2 * shared < min(len(old), len(history)):
        return False
    question = earlier.prints[earlier.last_turn :]
    is_answered = not held.isdisjoint(question) and question != later.prints[later.last_turn :]
    settled = earlier.prints[earlier.start : earlier.last_turn]
    has_grown = len(history) > len(old) and history[: len(settled)] == settled
    return is_answered or has_grown


def _overlap(earlier: Sent, later: Sent) -> int:
    return len(set(earlier.prints).intersection(later.prints))


def _distinct(found: Iterable[Sent | None]) -> Iterator[Sent]:
    seen: set[Sent] = set()
    for sent in found:
        if sent is not None and sent not in seen:
            seen.add(sent)
            yield sent
