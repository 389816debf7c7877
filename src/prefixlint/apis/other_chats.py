"""Mistral, Ollama and Cohere, whose SDKs take chat messages. Only what holds for every provider applies."""

from prefixlint.apis.clients import is_mentioned
from prefixlint.apis.entrances import entrance
from prefixlint.apis.hosts import Host
from prefixlint.apis.openai import chat_draft
from prefixlint.evaluate.arguments import Call
from prefixlint.evaluate.registry import matcher
from prefixlint.evaluate.values import MISSING, Missing, Unknown, Value

_METHODS = {
    "mistralai": ("chat.complete", "chat.complete_async", "chat.stream", "chat.stream_async", "chat.parse"),
    "ollama": ("chat",),
    "cohere": ("chat", "chat_stream"),
}

for _package, _names in _METHODS.items():
    entrance(_package.encode(), rb"\b(?:%b)(?=\s*\()" % "|".join(_names).encode())


@matcher(*{name.rpartition(".")[2] for names in _METHODS.values() for name in names})
def _chat(callee: Unknown, call: Call) -> Value | Missing:
    if not (call.keywords.rest or "messages" in call.keywords.items):
        return MISSING
    for package, names in _METHODS.items():
        is_client = "client" in callee.name.lower() and is_mentioned(package.encode(), call)
        if (callee.name.startswith(package + ".") or is_client) and callee.name.endswith(names):
            return chat_draft(call, call.keywords, package, Host.OTHER).send()
    return MISSING
