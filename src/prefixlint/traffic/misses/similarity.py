"""How much of a request was sent before, wherever in it that text now stands."""

import heapq

from prefixlint.traffic.sent import Sent, block_text

_EDGE = 80
"""Characters."""
_LANDMARKS = 3
_COMPARED = 8
"""New blocks that are compared with old ones piece by piece."""
_FEW_LINES = 8


def common_start(old: str, new: str) -> int:
    """By halving, so that the characters are compared in C."""
    low, high = 0, min(len(old), len(new))
    while low < high:
        middle = (low + high + 1) // 2
        low, high = (middle, high) if old[low:middle] == new[low:middle] else (low, middle - 1)
    return low


def common_end(old: str, new: str, start: int) -> int:
    """The length of the common ending that does not reach back before `start`."""
    low, high = 0, min(len(old), len(new)) - start
    while low < high:
        middle = (low + high + 1) // 2
        is_same = old[len(old) - middle : len(old) - low] == new[len(new) - middle : len(new) - low]
        low, high = (middle, high) if is_same else (low, middle - 1)
    return low


def landmarks(text: str) -> list[int]:
    """Digests of a few pieces, of which one is likely to survive a change elsewhere in the text."""
    if len(text) < 2 * _EDGE:
        return []
    longest = heapq.nlargest(_LANDMARKS, _pieces(text), key=len)
    return [hash(piece) for piece in (*longest, text[:_EDGE], text[-_EDGE:])]


def shared_characters(earlier: Sent, later: Sent) -> list[int]:
    """For each block of the later request, how much of its text the earlier one holds."""
    old, new = set(earlier.prints), set(later.prints)
    shared = [size if digest in old else 0 for digest, size in zip(later.prints, later.sizes, strict=True)]
    gone = _largest(earlier, new)
    for index in _largest(later, old) if gone else ():
        block = later.blocks[index]
        # Comparing each with each would cost more than it tells: a changed block keeps about its size.
        peers = [each for each in gone if earlier.blocks[each].section is block.section] or gone
        peer = min(peers, key=lambda each: abs(earlier.sizes[each] - later.sizes[index]))
        shared[index] = shared_text(block_text(earlier.blocks[peer]), block_text(block))
    return shared


def shared_text(old: str, new: str) -> int:
    start = common_start(old, new)
    end = common_end(old, new, start)
    old_middle, new_middle = old[start : len(old) - end], new[start : len(new) - end]
    if min(len(old_middle), len(new_middle)) < _EDGE:
        return start + end
    known = set(_pieces(old_middle))
    return start + end + sum(len(piece) for piece in _pieces(new_middle) if piece in known)


def _largest(sent: Sent, others: set[int]) -> list[int]:
    own = (index for index, digest in enumerate(sent.prints) if digest not in others)
    return heapq.nlargest(_COMPARED, own, key=sent.sizes.__getitem__)


def _pieces(text: str) -> list[str]:
    """Lines, or the sentences and JSON members of a text that has few."""
    lines = text.split("\n")
    if len(lines) > _FEW_LINES:
        return lines
    return text.replace("\\n", "\n").replace(". ", "\n").replace('", "', "\n").split("\n")
