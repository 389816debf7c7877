"""A request that the program posts itself, with httpx, requests, aiohttp or urllib."""

import re
from collections.abc import Hashable, Set

from prefixlint.apis.anthropic import finish, messages_draft
from prefixlint.apis.bedrock import ConverseDraft
from prefixlint.apis.clients import client_option, is_mentioned, spelled
from prefixlint.apis.entrances import entrance, given
from prefixlint.apis.gemini import gemini_draft
from prefixlint.apis.hosts import Host, host_at
from prefixlint.apis.objects import from_json
from prefixlint.apis.openai import chat_draft, responses_draft
from prefixlint.evaluate.arguments import Call
from prefixlint.evaluate.mappings import copied, entry, update
from prefixlint.evaluate.registry import matcher
from prefixlint.evaluate.values import MISSING, Dict, Missing, Unknown, Value, known
from prefixlint.request import NO_CALLER

API = "http"
_CALL = rb"(?:(?:\.post|\bRequest)(?=\s*\()|\.(?:stream|request)%b)" % given(rb"json|data|content|body")
_HELPER = rb"\b\w*(?:post|stream|request|sse|http|send|fetch)\w*"
_WITH_ADDRESS = (
    rb"""(?=\(\s*(?:[\w."'=]+,\s*){0,2}[^\n,]*(?:url\b|URL|endpoint|/messages|/completions|/responses)[^\n,]*,)"""
)
_PATHS = {
    "messages": re.compile(r"v1/messages$|/anthropic/.*[rR]awPredict$"),
    "chat": re.compile(r"chat/completions$"),
    "responses": re.compile(r"/responses$"),
    "gemini": re.compile(r":(?:g|streamG)enerateContent$"),
    "converse": re.compile(r"/converse(?:-stream)?$"),
}
"""How the address of each form of body ends."""
_MODEL_IN_PATH = re.compile(r"/models/([\w.@-]+):|/model/(.+)/(?:converse|invoke)")
_GEMINI_FIELDS = {"systemInstruction": "system_instruction", "cachedContent": "cached_content"}
_WORDS = (b"v1/messages", b"anthropic-version", b"chat/completions", b"/responses", b"enerateContent", b"awPredict")

for _word in (*_WORDS, b"/converse"):
    entrance(_word, _CALL)
# The address is often set in another file.
for _word in (b'"messages"', b"'messages'", b'"input"', b"cache_control"):
    entrance(_word, rb"\.(?:post|stream)(?=\((?:[^()]|\([^()]*\)){0,200}?\b(?:json|data|content)=)")
# A helper of the program's own is handed the address, and posts wherever it is told to.
for _word in _WORDS:
    entrance(_word, _HELPER + _WITH_ADDRESS)


def _body(call: Call) -> Value:
    raw = (call.get(None, name) for name in ("json", "content", "data", "body"))
    positional = call.get(1) if len(call.args) > 1 and not (known(call.args[0]) or "").isalpha() else None
    return from_json(next((body for body in raw if body is not None), positional), call.place)


def form_at(path: str) -> str | None:
    return next((form for form, pattern in _PATHS.items() if pattern.search(path)), None)


def model_in(path: str) -> str | None:
    """The clouds name the model in the address."""
    found = _MODEL_IN_PATH.search(path)
    return found and (found[1] or found[2])


def _form(path: str, keys: Set[Hashable], call: Call) -> str | None:
    """By the address where that is known, and else by the keys of the body."""
    if (form := form_at(path)) and not (keys and form == "messages" and keys.isdisjoint({"messages", "model"})):
        return form
    if "count_tokens" in path:
        return None
    is_claude = "anthropic_version" in keys or is_mentioned(b"anthropic-version", call)
    is_claude |= "model" in keys and path.endswith("/messages")
    if "messages" in keys and (is_claude or {"model", "system", "max_tokens"} <= keys):
        return "messages"
    if {"model", "messages"} <= keys:
        return "chat"
    return "responses" if {"model", "input", "instructions"} <= keys else None


def _form_of_unseen(call: Call) -> str | None:
    """A helper that is handed the address and the body, in a file that builds requests."""
    if is_mentioned(b"cache_control", call) and is_mentioned(b"nthropic", call):
        return "messages"
    return "responses" if all(is_mentioned(word, call) for word in (b'"input"', b"openai", b"responses")) else None


@matcher("post", "stream", "request", "Request", "build_request")
def _post(callee: Unknown, call: Call) -> Value | Missing:
    url = "".join(map(spelled, [client_option(callee, "base_url"), *call.args[:2], call.get(None, "url")]))
    body, path = _body(call), url.partition("?")[0].rstrip("/")
    if body is None:
        return MISSING
    form = _form(path, body.items.keys() if type(body) is Dict else set(), call)
    if form is None and type(body) is Unknown and body.reason == NO_CALLER and "/" not in path:
        form = _form_of_unseen(call)
    if form is None:
        return MISSING
    arguments = copied(body, call.place)
    if model := model_in(path):
        arguments.items["model"] = arguments.items["modelId"] = call.text(model)
    return send_body(call, form, arguments, host_at(url))


def send_body(call: Call, form: str, arguments: Dict, host: Host) -> Value:
    match form:
        case "messages":
            return finish(messages_draft(call, arguments, API))
        case "gemini":
            return gemini_draft(call, _as_in_the_sdk(arguments, call), API).send()
        case "converse":
            return ConverseDraft(call, API, arguments).fill().send()
        case _:
            return (chat_draft if form == "chat" else responses_draft)(call, arguments, API, host).send()


def _as_in_the_sdk(body: Dict, call: Call) -> Dict:
    if type(inner := entry(body, "request")) is Dict:
        update(body, inner, call.place)
    for spelling, name in _GEMINI_FIELDS.items():
        if spelling in body.items:
            body.items[name], body.spans[name] = body.items[spelling], body.spans.get(spelling) or call.span
    return body
