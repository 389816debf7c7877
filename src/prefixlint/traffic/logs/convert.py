"""A recorded body becomes a `Request` through the drafts in `apis/`, as a call in source code does.

Most of a request was in the one before. So a draft is handed only what is new, and the blocks that it made earlier
are put back around the result.
"""

import re
import sys
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import groupby
from pathlib import Path
from typing import Any, NamedTuple

import msgspec
from msgspec import Raw

from prefixlint.apis.anthropic import finish, messages_draft, refuse_top_level_marker
from prefixlint.apis.hosts import Host, family_at
from prefixlint.apis.http import send_body
from prefixlint.cache.models import BEDROCK
from prefixlint.evaluate.arguments import Call
from prefixlint.evaluate.choices import Choices
from prefixlint.evaluate.frames import Frame, Place
from prefixlint.evaluate.run import Run
from prefixlint.evaluate.values import Dict
from prefixlint.libraries.data_formats import from_data
from prefixlint.project.project import Project
from prefixlint.project.source import Source
from prefixlint.request import Block, Family, Request, Section
from prefixlint.span import Span
from prefixlint.traffic.logs.bodies import normalised
from prefixlint.traffic.logs.exchange import BadEntryError, Exchange, decode_items, starts_with
from prefixlint.traffic.logs.wires import (
    MESSAGES,
    Wire,
    host_of,
    is_on_bedrock,
    model_of,
    wire_of,
)
from prefixlint.traffic.recent import Recent

MEMO_BYTES = 40_000_000
_BLOCK_BYTES = 900
"""What a block's objects take, beside its text."""
_NOWHERE = Span("", 0)
"""Blocks are shared between requests, so only the request itself says which line it is from."""
_MESSAGE_NUMBER = re.compile(r"\d+")


class _Tools(NamedTuple):
    blocks: tuple[Block, ...]
    family: Family


class Converter:
    def __init__(self) -> None:
        self._project = Project(Path(), [])
        self._source = Source("", b"send")
        self._tools: Recent[int, _Tools] = Recent(MEMO_BYTES // 4)
        self._messages: Recent[int, tuple[Block, ...]] = Recent(MEMO_BYTES)

    def request(self, exchange: Exchange) -> Request:
        wire = wire_of(exchange)
        request = self._from_news(exchange, wire) or self.whole(exchange)
        if not request.blocks:
            raise BadEntryError("not a request: it holds no message")
        request.span = exchange.span
        return request

    def whole(self, exchange: Exchange) -> Request:
        """With no use of what was seen before."""
        body = {name: msgspec.json.decode(raw) for name, raw in exchange.body.items()}
        return self._draft(body, exchange, wire_of(exchange))

    def _draft(self, body: dict[str, Any], exchange: Exchange, wire: Wire) -> Request:
        body[wire.model] = model_of(exchange, wire)
        arguments = from_data(normalised(body, wire), "", _NOWHERE)
        assert type(arguments) is Dict
        run = Run(self._project, (), Choices())
        run.limit = sys.maxsize
        call = Call(Place(Frame(run, self._source, None), self._source.tree.body[0]), keywords=arguments)
        if wire is MESSAGES:
            _send_messages(call, exchange)
        else:
            send_body(call, wire.form, arguments, host_of(exchange))
        request = run.requests[0]
        request.api = wire.api
        request.platform = BEDROCK if is_on_bedrock(exchange) else request.platform
        return request

    def _from_news(self, exchange: Exchange, wire: Wire) -> Request | None:
        """None where the parts might not add up to the whole."""
        fields = exchange.body
        if not starts_with(fields[wire.history], b"["):
            return None
        context = hash((wire.form, host_of(exchange), model_of(exchange, wire)))
        raws = decode_items(fields[wire.history])
        opening = list(_opening(raws))
        later = [bytes(raw) for raw in raws[len(opening) :]]
        keys = [hash((context, raw)) for raw in later]
        seen = [self._messages.get(key, len(raw) + _BLOCK_BYTES) for key, raw in zip(keys, later, strict=True)]
        if seen:
            seen[-1] = None  # A request-wide marker goes there.
        news = [index for index, blocks in enumerate(seen) if blocks is None]

        raw_tools = bytes(fields.get("tools", b""))
        tools_key = hash((context, raw_tools))
        tools = self._tools.get(tools_key, 2 * len(raw_tools)) if raw_tools else None
        left_out = (wire.history, "tools") if tools else (wire.history,)
        body = {name: msgspec.json.decode(raw) for name, raw in fields.items() if name not in left_out}
        body[wire.history] = [*opening, *(msgspec.json.decode(later[index]) for index in news)]
        request = self._draft(body, exchange, wire)

        drafted = _by_message(request.blocks)
        if request.bad_markers or len(drafted) != len(news) + 1 or (tools and tools.family is not request.family):
            return None
        if request.family is Family.OPENAI_BREAKPOINTS and not any(request.markers()):
            return None  # Whether it gets the implicit marker goes by the size of the whole.
        for index, blocks in zip(news, drafted[1:], strict=True):
            seen[index] = blocks
            if not any(block.marker for block in blocks):
                self._messages.put(keys[index], blocks, len(later[index]) + len(blocks) * _BLOCK_BYTES)
            elif index < len(later) - 1 and b"cache" not in later[index]:
                return None  # The marker is a neighbour's, and the true neighbour may have been left out.
        if raw_tools and not tools:
            own = tuple(request.section(Section.TOOLS))
            self._tools.put(tools_key, _Tools(own, request.family), 2 * len(raw_tools))
        request.blocks = (*(tools.blocks if tools else ()), *self._spliced(request.blocks, drafted[0], seen, keys))
        return request

    def _spliced(
        self,
        drafted: Sequence[Block],
        first: tuple[Block, ...],
        later: Sequence[tuple[Block, ...] | None],
        keys: Sequence[int],
    ) -> list[Block]:
        start = next(index for index, block in enumerate(drafted) if block is first[0])
        blocks = [*drafted[:start], *first]
        for number, (key, message) in enumerate(zip(keys, later, strict=True), first[0].message + 1):
            assert message
            placed = message
            if message[0].message != number:
                placed = tuple(_renumbered(block, number) for block in message)
                self._messages.replace(key, message, placed)
            blocks += placed
        return [*blocks, *(block for block in drafted[start:] if block.message < 0)]


def _send_messages(call: Call, exchange: Exchange) -> None:
    """Other hosts serve Claude's API too, by rules of their own."""
    draft = messages_draft(call, call.keywords)
    request, host = draft.request, host_of(exchange)
    if "anthropic_version" not in exchange.body and request.model:
        request.family = family_at(host if host is Host.DEEPSEEK else Host.MAKER, request.model)
    elif is_on_bedrock(exchange):
        request.platform = BEDROCK
        refuse_top_level_marker(draft, "`invoke_model`")
    finish(draft)


def _opening(messages: Sequence[Raw]) -> Iterator[Any]:
    """Up to the first that is no instruction, since a draft lifts only those before it into the system text."""
    for raw in messages:
        yield (message := msgspec.json.decode(raw))
        if not isinstance(message, dict) or message.get("role") not in ("system", "developer"):
            return


def _by_message(blocks: Sequence[Block]) -> list[tuple[Block, ...]]:
    """Empty unless the numbers run from 0 with no gap."""
    groups = [tuple(group) for number, group in groupby(blocks, lambda block: block.message) if number >= 0]
    return groups if all(group[0].message == number for number, group in enumerate(groups)) else []


def _renumbered(block: Block, number: int) -> Block:
    return replace(block, message=number, label=_MESSAGE_NUMBER.sub(str(number), block.label, count=1))
