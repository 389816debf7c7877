"""Token estimates for a log, in which one long text comes again and again with a few characters changed."""

from typing import override

from prefixlint.cache.estimate import Size
from prefixlint.cache.models import Model
from prefixlint.cache.tokens import TokenCounter
from prefixlint.request import Block
from prefixlint.traffic.misses.similarity import common_end, common_start
from prefixlint.traffic.recent import Recent
from prefixlint.traffic.sent import block_text

_LONG = 4000
"""Characters."""
_EDGE = 200
_SHARED = 0.97
_KEPT_CHARACTERS = 10_000_000
_KEPT_SIZES = 50_000


class LogCounter(TokenCounter):
    """A long block that is nearly one counted before takes that count, scaled by its length."""

    def __init__(self) -> None:
        super().__init__()
        self._by_edge: Recent[int, Block] = Recent(_KEPT_CHARACTERS)
        self._by_digest: Recent[int, Size] = Recent(_KEPT_SIZES)

    @override
    def block(self, block: Block, model: Model | None) -> Size:
        digest = hash((block.fingerprint, block.type, model and model.tokenizer))
        if (size := self._by_digest.get(digest)) is None:
            self._by_digest.put(digest, size := self._new_block(block, model))
        return size

    def _new_block(self, block: Block, model: Model | None) -> Size:
        if len(block.parts) > 1 or len(text := block_text(block)) < _LONG:
            return super().block(block, model)
        edges = [hash((block.type, block.section, edge)) for edge in (text[:_EDGE], text[-_EDGE:])]
        for edge in edges:
            counted = self._by_edge.get(edge, len(text))
            if counted and _is_nearly(old := block_text(counted), text):
                size, scale = super().block(counted, model), len(text) / len(old)
                return Size(int(size.low * scale), round(size.about * scale), size.high * scale)
        for edge in edges:
            self._by_edge.put(edge, block, len(text))
        return super().block(block, model)


def _is_nearly(old: str, new: str) -> bool:
    if old == new:
        return True
    start = common_start(old, new)
    return start + common_end(old, new, start) >= _SHARED * max(len(old), len(new))
