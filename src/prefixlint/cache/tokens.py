"""How many tokens a prefix holds, as an interval that contains the truth."""

import math
from collections.abc import Callable, Hashable, Sequence
from typing import NamedTuple, Self

from prefixlint.cache.estimate import Size, fits
from prefixlint.cache.exact import (
    CTOK_VERSIONS,
    MESSAGE_FRAME,
    ClaudeCounter,
    ExactCountError,
    count_with_ctok,
    count_with_tiktoken,
)
from prefixlint.cache.models import UNKNOWN_TOKENIZER, Model
from prefixlint.request import Block, Section

__all__ = ["ExactCountError", "Interval", "TokenCounter"]

BLOCK_FRAME = 8
"""The most tokens that a provider adds around a block, such as its role."""
TOOL_FRAME = 24
TOOL_SHRINKAGE = 0.5
"""A provider may render a tool's schema more briefly than its JSON."""
FOREIGN_SLACK = 1.5
"""How far a tokenizer that is not public may stray from the nearest one that is."""
LEAST_SHARE = 0.9
"""Of its estimate, that a count is likely to reach."""
NEAREST_TOKENIZER = "o200k_base"
MIDDLING_TOKENIZER = "claude-pre-4.7"
"""For an unknown model: its counts lie between the others'."""
MEMO_LIMIT = 100_000

# The text of these is a link or an encoding, which says nothing of what they cost.
_MEDIA = frozenset({"image", "image_url", "input_image", "document", "file", "input_file", "input_audio", "video"})


class Interval(NamedTuple):
    low: int
    high: float
    """`math.inf` when part of the text is unknown."""

    @property
    def middle(self) -> int:
        """The best single figure. When open-ended, that of the text that is known."""
        return self.low if math.isinf(self.high) else round((self.low + self.high) / 2)


class _Counted(Interval):
    """The bounds allow more above the count than below it, so halfway between them would overstate it."""

    _about: int

    @classmethod
    def of(cls, size: Size) -> Self:
        interval = cls(size.low, size.high)
        interval._about = size.about
        return interval

    @property
    def middle(self) -> int:
        return self._about


class TokenCounter:
    def __init__(self, exact: bool = False) -> None:
        self.exact = exact
        self._claude = ClaudeCounter()
        self._sizes: dict[Hashable, Size] = {}

    def about(self, text: str, model: Model | None) -> int:
        """The fitted estimate, which loads no vocabulary."""
        return self._estimate(text, model).about

    def prefix(self, blocks: Sequence[Block], model: Model, *, is_rough: bool = False) -> Interval:
        """The size of these blocks, counted closely enough to compare with the model's minimum."""
        size = self._total(blocks, model, self._estimate)
        if math.isinf(size.high):
            return _Counted.of(size)
        if self.exact:
            size = self._total(blocks, model, self._count_exactly, is_joined=True)
        elif not is_rough and model.tokenizer in CTOK_VERSIONS and _could_be_settled(size, blocks, model):
            size = self._total(blocks, model, self._count_offline)
        return _Counted.of(size)

    def block(self, block: Block, model: Model | None) -> Size:
        """The estimate for one block with its framing, and without the hidden prompt for tools."""
        text = _known_text(block)
        return _framed(self._estimate(text, model), [block], is_open=_is_open_ended(block, text))

    def _total(
        self, blocks: Sequence[Block], model: Model, count: Callable[[str, Model], Size], *, is_joined: bool = False
    ) -> Size:
        """With `is_joined` the tools are counted as one text and the rest as another, to save round trips."""
        tools = [block for block in blocks if block.section is Section.TOOLS]
        rest = [block for block in blocks if block.section is not Section.TOOLS]
        low, about, high = 0, 0, float(model.tool_prompt if tools else 0)
        for group in filter(None, (tools, rest) if is_joined else ([block] for block in blocks)):
            texts = [_known_text(block) for block in group]
            is_open = any(map(_is_open_ended, group, texts, strict=True))
            size = _framed(count("\n".join(texts), model), group, is_open=is_open)
            low, about, high = low + size.low, about + size.about, high + size.high
        return Size(low, about, high if math.isinf(high) else int(high))

    def _estimate(self, text: str, model: Model | None) -> Size:
        tokenizer = model.tokenizer if model else MIDDLING_TOKENIZER
        return self._remembered(("estimate", tokenizer), text, lambda: _fitted(text, tokenizer))

    def _count_offline(self, text: str, model: Model) -> Size:
        return self._remembered(
            ("ctok", model.tokenizer), text, lambda: _unframed(count_with_ctok(text, model.tokenizer))
        )

    def _count_exactly(self, text: str, model: Model) -> Size:
        if model.tokenizer not in CTOK_VERSIONS:
            return self._remembered(("tiktoken", model.tokenizer), text, lambda: _by_tiktoken(text, model.tokenizer))
        if not text.strip():
            return self._estimate(text, model)  # The API refuses a blank message.
        return self._remembered(("api", model.name), text, lambda: _unframed(self._claude.count(text, model.name)))

    def _remembered(self, counter: Hashable, text: str, count: Callable[[], Size]) -> Size:
        # Keyed by hash and bounded, so that replaying a large log keeps none of its text.
        key = counter, hash(text), len(text)
        if (size := self._sizes.get(key)) is None:
            if len(self._sizes) >= MEMO_LIMIT:
                self._sizes.clear()
            size = self._sizes[key] = count()
        return size


def _could_be_settled(size: Size, blocks: Sequence[Block], model: Model) -> bool:
    """A vocabulary loads slower than most checks run, and cannot tell whether the hidden prompt for tools counts."""
    if model.minimum is None or not size.low < model.minimum <= size.high:
        return False
    has_tools = any(block.section is Section.TOOLS for block in blocks)
    return not has_tools or size.about * LEAST_SHARE + model.tool_prompt < model.minimum


def _known_text(block: Block) -> str:
    return "" if block.type in _MEDIA else "".join([part.text for part in block.parts if part.text])


def _is_open_ended(block: Block, text: str) -> bool:
    if block.is_opaque or block.type in _MEDIA or any(part.text is None for part in block.parts):
        return True
    # A tool with no schema, such as web search, is defined by the provider in text that the request does not show.
    return block.section is Section.TOOLS and "chema" not in text and "parameters" not in text


def _framed(size: Size, blocks: Sequence[Block], *, is_open: bool) -> Size:
    is_tool = blocks[0].section is Section.TOOLS
    frame = len(blocks) * (TOOL_FRAME if is_tool else BLOCK_FRAME)
    low = int(size.low * TOOL_SHRINKAGE) if is_tool else size.low
    return Size(low, size.about, math.inf if is_open else size.high + frame)


def _unframed(tokens: int) -> Size:
    """The text's own share of a count for a whole message."""
    return Size(max(0, tokens - MESSAGE_FRAME), max(0, tokens - MESSAGE_FRAME // 2), tokens)


def _fitted(text: str, tokenizer: str) -> Size:
    if fit := fits().get(tokenizer):
        # A wide interval costs Claude's models nothing but a call to ctok.
        return fit.size(text, trusts_scripts=tokenizer not in CTOK_VERSIONS)
    return _foreign(fits()[NEAREST_TOKENIZER].size(text, trusts_scripts=False), text)


def _by_tiktoken(text: str, tokenizer: str) -> Size:
    is_foreign = tokenizer == UNKNOWN_TOKENIZER
    tokens = count_with_tiktoken(text, NEAREST_TOKENIZER if is_foreign else tokenizer)
    size = Size(tokens, tokens, tokens)
    return _foreign(size, text) if is_foreign else size


def _foreign(size: Size, text: str) -> Size:
    # Some tokenizers spend a token on every digit, where OpenAI's take three at a time.
    digits = sum(map(text.count, "0123456789"))
    return Size(int(size.low / FOREIGN_SLACK), size.about, math.ceil(size.high * FOREIGN_SLACK) + digits)
