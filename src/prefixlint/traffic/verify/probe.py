"""The request that is sent: taken from a log, and cut down to the smallest output."""

from pathlib import Path
from typing import Any, NamedTuple

import msgspec

from prefixlint.cache.models import Model, ModelTable
from prefixlint.cache.simulation import Cache
from prefixlint.cache.tokens import TokenCounter
from prefixlint.errors import UserError
from prefixlint.request import Request
from prefixlint.span import Span
from prefixlint.traffic.convert import Converter
from prefixlint.traffic.exchange import Exchange, decode_fields
from prefixlint.traffic.logs import UNREADABLE, BadEntry, read_log
from prefixlint.traffic.wires import CHAT, MESSAGES, RESPONSES, Wire, wire_of

type Body = dict[str, Any]

PATHS = frozendict({MESSAGES: "/v1/messages", CHAT: "/chat/completions", RESPONSES: "/responses"})
"""From the base address of the SDK."""
OPENAI_FEWEST_TOKENS = 16
"""The Responses API takes no lower limit, and a reasoning model can fail on one in Chat Completions."""
_DROPPED = ("stream", "stream_options", "background", "n")
_STATEFUL = ("thread", "conversation", "mcp_servers")


class Probe(NamedTuple):
    wire: Wire
    body: Body
    request: Request
    output_tokens: int


class Cost(NamedTuple):
    model: Model | None
    tokens: int
    """In each call."""
    dollars: tuple[float, float] | None
    """For the input of both calls, if the second hits and if it misses."""


def saved_probe(path: Path, line: int | None) -> Probe:
    """The request on one line of a log, or its first."""
    entry = next((each for each in read_log(path) if line in (None, each.span.line)), None)
    if entry is None:
        raise UserError(f"`{path}` holds no request" + (f" that starts on line {line}" if line else ""))
    if isinstance(entry, Exchange):
        try:
            body = {name: msgspec.json.decode(raw) for name, raw in entry.body.items()}
            return probe_of(wire_of(entry), body, entry.span)
        except UNREADABLE as error:
            entry = BadEntry.of(entry.span, error)
    raise UserError(f"`{path}`, line {entry.span.line}: {entry.reason}")


def probe_of(wire: Wire, body: Body, span: Span) -> Probe:
    if wire not in PATHS or "model" not in body:
        raise UserError("verify sends only to Claude's Messages API, Chat Completions and Responses")
    if name := next((name for name in _STATEFUL if body.get(name)), None):
        raise UserError(f"the request has `{name}`, so sending it again could change something; take that out")
    name, limit = _smallest_output(wire, body)
    body = {key: value for key, value in body.items() if key not in _DROPPED} | {name: limit}
    request = Converter().request(Exchange(span, decode_fields(msgspec.json.encode(body)), PATHS[wire]))
    return Probe(wire, body, request, limit)


def cost_of(probe: Probe, table: ModelTable) -> Cost:
    cache, request = Cache(table, TokenCounter()), probe.request
    first, second = cache.send(request), cache.send(request)
    model = table.lookup(request.model or "")
    price = model.input_price / 1e6 if model and model.input_price is not None else None
    dollars = None if price is None else ((first.paid + second.paid) * price, 2 * first.paid * price)
    return Cost(model, first.read + first.written + first.plain, dollars)


def _smallest_output(wire: Wire, body: Body) -> tuple[str, int]:
    """Thinking and the choice of tool are part of the cache's key, so they stay."""
    if wire is RESPONSES:
        return "max_output_tokens", OPENAI_FEWEST_TOKENS
    if wire is CHAT:
        return "max_tokens" if "max_tokens" in body else "max_completion_tokens", OPENAI_FEWEST_TOKENS
    match body:
        case {"thinking": {"type": "enabled", "budget_tokens": int(budget)}}:
            return "max_tokens", budget + 1
        case {"tool_choice": {"type": "tool" | "any"}} | {"output_config": {"format": dict()}}:
            return "max_tokens", 1
    return "max_tokens", 0
