"""The text that one call site sends again on every call."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import takewhile

from prefixlint.request import Block, Part, Request


def repeated_prefix(requests: Sequence[Request]) -> list[Block]:
    """The head that all the requests share, marked or not. Its last block may be only the start of one."""
    shared = []
    for blocks in zip(*(request.blocks for request in requests), strict=False):
        first = blocks[0]
        # With one request there is nothing to compare, so what a value is made from has to tell.
        is_steady = len(blocks) > 1 or all(part.is_fixed for part in first.parts)
        if is_steady and all(block.fingerprint == first.fingerprint for block in blocks):
            shared.append(first)
            continue
        if head := _common_start([_fixed_start(block) for block in blocks]):
            shared.append(replace(first, parts=(Part(head),)))
        break
    return shared


def _fixed_start(block: Block) -> str:
    return "".join(part.text or "" for part in takewhile(lambda part: part.is_fixed, block.parts))


def _common_start(texts: Sequence[str]) -> str:
    least, greatest = min(texts), max(texts)
    return next((least[:index] for index, character in enumerate(least) if character != greatest[index]), least)
