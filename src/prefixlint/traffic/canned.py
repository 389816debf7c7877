"""Replies that the SDKs accept, whole or as server-sent events."""

import json
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

type Json = dict[str, Any]


class Reply(NamedTuple):
    text: str = ""
    tool: str = ""
    """The name of a tool that it calls in place of giving text."""
    arguments: Mapping[str, object] = frozendict()


class Answer(NamedTuple):
    whole: Json
    events: list[Json]

    def body(self, *, is_streamed: bool) -> tuple[str, bytes]:
        """With its content type."""
        if not is_streamed:
            return "application/json", json.dumps(self.whole).encode()
        names = (f"event: {event['type']}\n" if "type" in event else "" for event in self.events)
        lines = (f"{name}data: {json.dumps(event)}\n\n" for name, event in zip(names, self.events, strict=True))
        return "text/event-stream", "".join(lines).encode()


def _messages(reply: Reply, model: str, serial: int) -> Answer:
    block: Json
    start: Json
    if reply.tool:
        block = {"type": "tool_use", "id": f"toolu_{serial}", "name": reply.tool, "input": dict(reply.arguments)}
        start, delta = block | {"input": {}}, {"type": "input_json_delta", "partial_json": json.dumps(block["input"])}
    else:
        block = {"type": "text", "text": reply.text}
        start, delta = block | {"text": ""}, {"type": "text_delta", "text": reply.text}
    usage = {"input_tokens": 0, "output_tokens": 0, "cache_read_input_tokens": 0, "cache_creation_input_tokens": 0}
    stop = {"stop_reason": "tool_use" if reply.tool else "end_turn", "stop_sequence": None}
    message = {"id": f"msg_{serial}", "type": "message", "role": "assistant", "model": model, "usage": usage}
    return Answer(
        message | stop | {"content": [block]},
        [
            {"type": "message_start", "message": message | {"content": [], "stop_reason": None}},
            {"type": "content_block_start", "index": 0, "content_block": start},
            {"type": "content_block_delta", "index": 0, "delta": delta},
            {"type": "content_block_stop", "index": 0},
            {"type": "message_delta", "delta": stop, "usage": usage},
            {"type": "message_stop"},
        ],
    )


def _chat(reply: Reply, model: str, serial: int) -> Answer:
    message: Json = {"role": "assistant", "content": None if reply.tool else reply.text}
    delta = message.copy()
    if reply.tool:
        call = {"id": f"call_{serial}", "type": "function", "function": _function(reply)}
        message["tool_calls"], delta["tool_calls"] = [call], [call | {"index": 0}]
    choice = {"index": 0, "finish_reason": "tool_calls" if reply.tool else "stop"}
    usage = {"prompt_tokens": 0, "completion_tokens": 0, "total_tokens": 0}
    head = {"id": f"chatcmpl-{serial}", "created": 0, "model": model}
    chunk = head | {"object": "chat.completion.chunk"}
    return Answer(
        head | {"object": "chat.completion", "choices": [choice | {"message": message}], "usage": usage},
        [
            chunk | {"choices": [{"index": 0, "finish_reason": None, "delta": delta}]},
            chunk | {"choices": [choice | {"delta": {}}], "usage": usage},
        ],
    )


def _responses(reply: Reply, model: str, serial: int) -> Answer:
    item: Json = {"id": f"item_{serial}", "status": "completed"}
    place = {"item_id": item["id"], "output_index": 0}
    steps: list[Json]
    if reply.tool:
        item |= {"type": "function_call", "call_id": f"call_{serial}", **_function(reply)}
        empty = item | {"arguments": ""}
        steps = [place | {"type": "response.function_call_arguments.delta", "delta": item["arguments"]}]
    else:
        part = {"type": "output_text", "text": reply.text, "annotations": []}
        item |= {"type": "message", "role": "assistant", "content": [part]}
        empty, place = item | {"content": []}, place | {"content_index": 0}
        steps = [
            place | {"type": "response.content_part.added", "part": part | {"text": ""}},
            place | {"type": "response.output_text.delta", "delta": reply.text, "logprobs": []},
            place | {"type": "response.output_text.done", "text": reply.text, "logprobs": []},
        ]
    usage: Json = {"input_tokens": 0, "output_tokens": 0, "total_tokens": 0}
    usage |= {"input_tokens_details": {"cached_tokens": 0}, "output_tokens_details": {"reasoning_tokens": 0}}
    response: Json = {"id": f"resp_{serial}", "object": "response", "created_at": 0, "model": model, "tools": []}
    whole = response | {"status": "completed", "output": [item], "usage": usage}
    events: list[Json] = [
        {"type": "response.created", "response": response | {"status": "in_progress", "output": []}},
        {"type": "response.output_item.added", "output_index": 0, "item": empty},
        *steps,
        {"type": "response.output_item.done", "output_index": 0, "item": item},
        {"type": "response.completed", "response": whole},
    ]
    return Answer(whole, [event | {"sequence_number": number} for number, event in enumerate(events)])


def _gemini(reply: Reply, model: str, _serial: int) -> Answer:
    part = {"functionCall": {"name": reply.tool, "args": dict(reply.arguments)}} if reply.tool else {"text": reply.text}
    whole = {
        "candidates": [{"content": {"role": "model", "parts": [part]}, "finishReason": "STOP", "index": 0}],
        "usageMetadata": {"promptTokenCount": 0, "candidatesTokenCount": 0, "totalTokenCount": 0},
        "modelVersion": model,
    }
    return Answer(whole, [whole])


def _function(reply: Reply) -> Json:
    return {"name": reply.tool, "arguments": json.dumps(dict(reply.arguments))}


ANSWERS: Mapping[str, Callable[[Reply, str, int], Answer]] = frozendict(
    messages=_messages, chat=_chat, responses=_responses, gemini=_gemini
)
"""By the form of the request."""
