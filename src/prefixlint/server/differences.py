"""Where two versions of a text differ."""

import io
from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher
from typing import NamedTuple


class Hunk(NamedTuple):
    old: range
    new: range


def split_lines(text: str) -> list[str]:
    """With their endings, and an empty last line. Unlike `splitlines`, it agrees with editors about a form feed."""
    lines = io.StringIO(text, newline="").readlines()
    return [*lines, ""] if not text or text.endswith(("\n", "\r")) else lines


def common_ends(old: Sequence[str], new: Sequence[str]) -> tuple[int, int]:
    """How many items the two share at the start, and how many more at the end."""
    most = min(len(old), len(new))
    head = next((n for n in range(most) if old[n] != new[n]), most)
    tail = next((n for n in range(most - head) if old[-1 - n] != new[-1 - n]), most - head)
    return head, tail


def hunks(old: Sequence[str], new: Sequence[str]) -> Iterator[Hunk]:
    # An edit is small, so trimming first spares the matcher nearly all of the file.
    head, tail = common_ends(old, new)
    matcher = SequenceMatcher(None, old[head : len(old) - tail], new[head : len(new) - tail])
    for tag, old_start, old_stop, new_start, new_stop in matcher.get_opcodes():
        if tag != "equal":
            yield Hunk(range(head + old_start, head + old_stop), range(head + new_start, head + new_stop))
