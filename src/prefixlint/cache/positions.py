"""The places in a request at which a cache entry can end."""

import math
from collections.abc import Hashable, Iterator
from itertools import groupby
from typing import NamedTuple

from prefixlint.cache.families import FAMILIES
from prefixlint.cache.models import Model
from prefixlint.cache.tokens import TokenCounter
from prefixlint.request import Block, Family, Request, Section, fingerprint

CHUNK = 512
"""Characters, about 128 tokens: the grain at which a provider that needs no markers is taken to match."""

_RANK = frozendict({Section.TOOLS: 0, Section.SYSTEM: 1, Section.MESSAGES: 2})


class Position(NamedTuple):
    digest: int
    """Of everything up to here, with the settings that bear on it."""
    block: int
    tokens: int
    """From the start of the request, as are `low` and `high`."""
    low: int
    high: float
    step: int
    """What the lookback counts."""
    ends_block: bool = True


def block_ends(request: Request, model: Model | None, counter: TokenCounter) -> list[Position]:
    """One position for each block."""
    found = []
    digest = tokens = low = step = 0
    high = 0.0
    if model and request.blocks and request.blocks[0].section is Section.TOOLS:
        high += model.tool_prompt
    previous = None
    for index, (block, settings) in enumerate(_with_settings(request)):
        size = counter.block(block, model)
        digest = hash((digest, settings, block.fingerprint))
        tokens, low, high = tokens + size.about, low + size.low, high + size.high
        step += not (previous and _share_a_step(previous, block, request.family))
        found.append(Position(digest, index, tokens, low, high, step))
        previous = block
    return found


def chunk_ends(request: Request, model: Model | None, counter: TokenCounter) -> list[Position]:
    """Positions inside blocks too, so that the head of a block can match when its tail does not."""
    found = []
    digest = before = 0
    is_open = False
    for index, (block, settings) in enumerate(_with_settings(request)):
        size = counter.block(block, model)
        digest = hash((digest, settings, block.section, block.role))
        chunks = list(_chunks(block)) or [(None, "")]
        length, seen = sum(len(text or "") for _, text in chunks), 0
        for number, (identity, text) in enumerate(chunks, 1):
            digest = hash((digest, identity))
            seen += len(text or "")
            is_last = number == len(chunks)
            is_open = is_open or text is None or (is_last and math.isinf(size.high))
            tokens = before + size.about * seen // max(length, 1)
            # These providers promise no exact minimum, so the point estimate decides.
            found.append(Position(digest, index, tokens, tokens, math.inf if is_open else tokens, index, is_last))
        before += size.about
    return found


def _chunks(block: Block) -> Iterator[tuple[Hashable, str | None]]:
    """What identifies each piece of the block, and its text."""
    for is_fixed, run in groupby(block.parts, lambda part: part.is_fixed):
        if is_fixed:
            text = "".join([part.text or "" for part in run])
            for start in range(0, len(text), CHUNK):
                chunk = text[start : start + CHUNK]
                yield chunk, chunk
        else:
            yield from ((part.key, part.text) for part in run)


def _with_settings(request: Request) -> Iterator[tuple[Block, int]]:
    """Each block with a digest of the settings whose change would lose it."""
    invalidates = FAMILIES[request.family].invalidates
    values: dict[str, Hashable] = {"model": (request.model,)}
    values |= {name: fingerprint(setting.parts) for name, setting in request.settings.items() if name in invalidates}
    digests = {
        section: hash(
            (request.platform, frozenset(item for item in values.items() if _RANK[invalidates[item[0]]] <= rank))
        )
        for section, rank in _RANK.items()
    }
    return ((block, digests[block.section]) for block in request.blocks)


def _share_a_step(previous: Block, block: Block, family: Family) -> bool:
    if block.type == previous.type and block.type in ("tool_use", "tool_result"):
        return True
    # OpenAI looks back over messages, not blocks.
    return family is Family.OPENAI_BREAKPOINTS and (block.section, block.message) == (
        previous.section,
        previous.message,
    )
