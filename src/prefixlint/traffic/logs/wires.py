"""Which provider's format a body is in."""

import re
from typing import Any, NamedTuple
from urllib.parse import unquote

import msgspec

from prefixlint.apis import anthropic, bedrock, gemini, openai
from prefixlint.apis.hosts import Host, host_at
from prefixlint.apis.http import form_at, model_in
from prefixlint.traffic.logs.exchange import BadEntryError, Exchange, Fields, decode_items, field, starts_with


class Wire(NamedTuple):
    form: str
    """As `apis/http.py` names it."""
    api: str
    history: str = "messages"
    model: str = "model"
    path: str = ""
    """From the base address of its SDK, where that does not go by the model."""


MESSAGES = Wire("messages", anthropic.MESSAGES, path="/v1/messages")
CHAT = Wire("chat", openai.CHAT, path="/chat/completions")
RESPONSES = Wire("responses", openai.RESPONSES, history="input", path="/responses")
CONVERSE = Wire("converse", bedrock.CONVERSE, model="modelId")
GEMINI = Wire("gemini", gemini.API, history="contents")
INTERACTIONS = Wire("responses", gemini.API, history="input")
"""Gemini's newer API, which is laid out as Responses is."""

_BY_FORM = frozendict({wire.form: wire for wire in (MESSAGES, CHAT, RESPONSES, CONVERSE, GEMINI)})
_OF_ANY_FORM = re.compile(r"/model/.*/invoke(?:-with-response-stream)?$|/api/chat$|/v2/chat$|/v1\w*/interactions$")
"""Bedrock's `invoke_model`, Ollama, Cohere and Gemini's interactions."""
_AZURE_DEPLOYMENT = re.compile(r"/deployments/([^/]+)/")
_NO_PROMPT = re.compile(r"embed|moderation|tts")
"""Models that take an `input` too."""
_CONVERSE_KEYS = frozenset({"modelId", "inferenceConfig", "toolConfig", "schemaVersion"})
_CHAT_KEYS = frozenset({"max_completion_tokens", "response_format", "prompt_cache_key", "stream_options"})


def is_model_url(url: str) -> bool:
    return _wire_at(url) is not None or _OF_ANY_FORM.search(_path(url)) is not None


def _wire_at(url: str) -> Wire | None:
    return _BY_FORM.get(form_at(_path(url)) or "") if url else None


def host_of(exchange: Exchange) -> Host:
    """Traffic is often recorded at a proxy, which says nothing of who answers behind it."""
    host = host_at(exchange.url)
    return Host.UNSEEN if host is Host.OTHER else host


def is_on_bedrock(exchange: Exchange) -> bool:
    return (
        "bedrock" in exchange.url
        or "/model/" in exchange.url
        or "bedrock" in str(field(exchange.body, "anthropic_version"))
    )


def model_of(exchange: Exchange, wire: Wire) -> str | None:
    if isinstance(model := field(exchange.body, wire.model) or field(exchange.body, "model"), str):
        return model
    path = unquote(_path(exchange.url))
    return model_in(path) or ((found := _AZURE_DEPLOYMENT.search(path)) and found[1])


def wire_of(exchange: Exchange) -> Wire:
    body = exchange.body
    wire = _wire_at(exchange.url) or _by_shape(body, exchange.url)
    history = body.get(wire.history)
    if not (starts_with(history, b"[") or (wire.history != "messages" and starts_with(history, b'"'))):
        raise BadEntryError("not a request")
    return wire


def _by_shape(body: Fields, url: str) -> Wire:
    model = field(body, "model")
    model = model if isinstance(model, str) else ""
    if "contents" in body:
        return GEMINI
    if not starts_with(body.get("messages"), b"["):
        if "gemini" in model and "embed" not in model and (not url or is_model_url(url)):
            return INTERACTIONS
        if url or not model or _NO_PROMPT.search(model):
            raise BadEntryError("not a request")
        return RESPONSES
    if "anthropic_version" in body:
        return MESSAGES
    first = _first(body, "messages")
    match first:
        case {"content": [dict(block), *_]} if "type" not in block:
            return CONVERSE
    if not _CONVERSE_KEYS.isdisjoint(body):
        return CONVERSE
    if not (model or model_in(url)):
        raise BadEntryError("not a request: it names no model")
    if "system" in body:
        return MESSAGES
    is_chat = (
        "/" in model
        or not _CHAT_KEYS.isdisjoint(body)
        or first.get("role") in ("system", "developer")
        or "function" in _first(body, "tools")
    )
    return MESSAGES if "claude" in model and not is_chat else CHAT


def _first(body: Fields, name: str) -> dict[str, Any]:
    items = decode_items(body[name]) if starts_with(body.get(name), b"[") else []
    first = msgspec.json.decode(items[0]) if items else None
    return first if isinstance(first, dict) else {}


def _path(url: str) -> str:
    return url.partition("?")[0].rstrip("/")
