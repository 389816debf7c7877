"""A request that the program posts itself, with httpx, requests, aiohttp or urllib."""

from prefixlint.apis.anthropic import finish, messages_draft
from prefixlint.apis.clients import client_option, spelled
from prefixlint.apis.entrances import entrance
from prefixlint.apis.openai import ChatDraft
from prefixlint.evaluate.arguments import Call
from prefixlint.evaluate.mappings import copied
from prefixlint.evaluate.registry import MODELS, matcher
from prefixlint.evaluate.values import MISSING, Dict, Missing, Text, Unknown, Value

API = "http"
_CALL = rb"(?:\.(?:post|stream|request)|\bRequest)(?=\s*\()"

for _word in (b"v1/messages", b"anthropic-version", b"chat/completions", b"/responses"):
    entrance(_word, _CALL)


def _body(call: Call) -> Value:
    body = call.get(None, "json")
    for name in ("content", "data", "body"):
        if body is None and (raw := call.get(None, name)) is not None:
            body = MODELS["json.loads"](Call(call.place, [raw])) if type(raw) is Text else raw
    return body


@matcher("post", "stream", "request", "Request")
def _post(callee: Unknown, call: Call) -> Value | Missing:
    url = "".join(map(spelled, [client_option(callee, "base_url"), *call.args[:2], call.get(None, "url")]))
    body = _body(call)
    keys = body.items.keys() if type(body) is Dict else set()
    path = url.partition("?")[0].rstrip("/")
    is_claude = path.endswith("v1/messages") or (
        "messages" in keys and "completions" not in path and b"anthropic-version" in call.place.frame.source.data
    )
    is_chat = path.endswith("chat/completions") or {"model", "messages"} <= keys
    is_responses = (path.endswith("/responses") and body is not None) or {"model", "input", "instructions"} <= keys
    if "count_tokens" in path or not (is_claude or is_chat or is_responses):
        return MISSING
    arguments = copied(call.place.unknown() if body is None else body, call.place)
    if is_claude:
        return finish(messages_draft(call, arguments, API))
    draft = ChatDraft(call, API, arguments)
    draft.add_chat() if is_chat else draft.add_responses()
    return draft.send()
