"""The request that is sent: taken from a log, and cut down to the smallest output."""

from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import urlsplit

import msgspec

from prefixlint.cache.models import Model, ModelTable
from prefixlint.cache.simulation import Cache
from prefixlint.cache.tokens import TokenCounter
from prefixlint.errors import UserError
from prefixlint.request import Request
from prefixlint.traffic.logs.convert import Converter
from prefixlint.traffic.logs.exchange import Exchange
from prefixlint.traffic.logs.files import UNREADABLE, BadEntry, read_log
from prefixlint.traffic.logs.wires import CHAT, CONVERSE, GEMINI, INTERACTIONS, RESPONSES, Wire, model_of, wire_of

type Body = dict[str, Any]

OPENAI_FEWEST_TOKENS = 16
"""The Responses API takes no lower limit, and a reasoning model can fail on one in Chat Completions."""
_DROPPED = ("stream", "stream_options", "background", "n")
_STATEFUL = ("thread", "conversation", "mcp_servers")


class Probe(NamedTuple):
    wire: Wire
    body: Body
    model: str
    request: Request
    output_tokens: int
    recorded_host: str
    """Empty where the log does not say."""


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
            return probe_of(entry, wire_of(entry))
        except UNREADABLE as error:
            entry = BadEntry.of(entry.span, error)
    raise UserError(f"`{path}`, line {entry.span.line}: {entry.reason}")


def probe_of(exchange: Exchange, wire: Wire) -> Probe:
    body = {name: msgspec.json.decode(raw) for name, raw in exchange.body.items() if name not in _DROPPED}
    if not (model := model_of(exchange, wire)):
        raise UserError("the request names no model; add `model` to it, or `url` beside it")
    if wire is INTERACTIONS or "config" in body or "vertex" in str(body.get("anthropic_version")):
        raise UserError("verify cannot send to Claude on Vertex, nor to Gemini with any but a `generateContent` body")
    if name := next((name for name in _STATEFUL if body.get(name)), None):
        raise UserError(f"the request has `{name}`, so sending it again could change something; take that out")
    (*group, name), limit = _smallest_output(wire, body)
    if group and not isinstance(body.get(group[0]), dict):
        body[group[0]] = {}
    holder = body[group[0]] if group else body
    holder[name] = limit
    holder.pop("candidateCount", None)
    host = urlsplit(exchange.url).netloc.rpartition("@")[2]
    return Probe(wire, body, model, Converter().request(exchange), limit, host)


def cost_of(probe: Probe, table: ModelTable) -> Cost:
    cache, request = Cache(table, TokenCounter()), probe.request
    first, second = cache.send(request), cache.send(request)
    model = table.lookup(probe.model, request.platform)
    price = model.input_price / 1e6 if model and model.input_price is not None else None
    dollars = None if price is None else ((first.paid + second.paid) * price, 2 * first.paid * price)
    return Cost(model, first.read + first.written + first.plain, dollars)


def _smallest_output(wire: Wire, body: Body) -> tuple[tuple[str, ...], int]:
    """The path to the limit, and its value. Thinking and the choice of tool are in the cache's key, so they stay."""
    if wire is RESPONSES:
        return ("max_output_tokens",), OPENAI_FEWEST_TOKENS
    if wire is CHAT:
        return ("max_tokens" if "max_tokens" in body else "max_completion_tokens",), OPENAI_FEWEST_TOKENS
    if wire is GEMINI:
        is_camel = "generation_config" not in body
        return ("generationConfig", "maxOutputTokens") if is_camel else ("generation_config", "max_output_tokens"), 1
    path = ("inferenceConfig", "maxTokens") if wire is CONVERSE else ("max_tokens",)
    match body.get("additionalModelRequestFields", body):
        case {"thinking": {"type": "enabled", "budget_tokens": int(budget)}}:
            return path, budget + 1
        case {"tool_choice": {"type": "tool" | "any"}} | {"output_config": {"format": dict()}}:
            return path, 1
    # Only Claude's own API is known to take 0.
    return path, int(wire is CONVERSE or "anthropic_version" in body)
