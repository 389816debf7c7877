"""Claude's SDK, on every platform."""

import re

from prefixlint.apis.clients import client_option, spelled, with_extra_body
from prefixlint.apis.draft import Draft
from prefixlint.apis.entrances import entrance, given
from prefixlint.apis.markers import KEY, POINT
from prefixlint.cache.models import BEDROCK, family_of
from prefixlint.evaluate.arguments import Call
from prefixlint.evaluate.attributes import get_attribute
from prefixlint.evaluate.frames import Place
from prefixlint.evaluate.iteration import items_of
from prefixlint.evaluate.mappings import copied, dict_of, entry, update
from prefixlint.evaluate.records import typed_dict
from prefixlint.evaluate.registry import ANY_NAME, constant, matcher, model, sender
from prefixlint.evaluate.subscripts import get_item
from prefixlint.evaluate.values import MISSING, Builtin, Dict, Missing, Unknown, Value, known
from prefixlint.request import BadMarker, Family, Marker

MESSAGES = "anthropic.messages"
_METHOD = re.compile(r"messages(?:\.with_\w+_response)?\.(?:create|stream|parse|tool_runner)$")
_TYPED_DICT = re.compile(r"(?:anthropic|openai)\.types\.[\w.]*(?:Param\w*|Request)$")
_LEGACY_BEDROCK = re.compile(r"AnthropicBedrock\(\)")
_DEFAULTS = {"tool_choice": "auto", "thinking": "disabled", "effort": "high"}
"""Spelling out a default is no change."""

entrance(b"messages", rb"messages\s*(?:\.with_\w+_response\s*)?\.(?:create|stream|parse|tool_runner|batches\.create)")
entrance(b"nthropic", rb"\.(?:create|stream|parse)" + given(rb"messages"))


class MessagesDraft(Draft):
    def read_marker(self, holder: Value) -> Marker | None:
        if type(entry(holder, POINT)) is Dict:
            problem = f"`{POINT}` belongs to Converse, and not to a Messages body"
            self.reject(BadMarker(self.span_of(POINT, holder), problem, f"put `{KEY}` on the block before it"))
        return super().read_marker(holder)


def messages_draft(call: Call, arguments: Dict, api: str = MESSAGES) -> Draft:
    """The request for a body in the form of the Messages API."""
    arguments = with_extra_body(arguments, call.place)
    draft = MessagesDraft(call, api, Family.CLAUDE, arguments)
    draft.set_model(draft.argument("model"))
    draft.add_tools(draft.argument("tools"), draft.span_of("tools"))
    if (schema := arguments.items.get("response_model")) is not None:
        draft.add_tools(call.place.unknown(name=getattr(schema, "name", "response_model")), call.span)
    draft.add_system(draft.argument("system"), draft.span_of("system"))
    if arguments.items.get("thread") is not None:
        draft.add_turn("user", call.place.unknown(name="thread"), draft.span_of("thread"), is_opaque=True)
    draft.add_messages(draft.argument("messages"), draft.span_of("messages"), lifts_system="none")
    add_settings(draft)
    return draft


def add_settings(draft: Draft) -> None:
    given = draft.arguments.items
    output = given.get("output_config")
    settings = {name: (given.get(name), name) for name in ("tool_choice", "thinking", "speed")}
    for name, key in (("effort", "effort"), ("output_format", "format")):
        settings[name] = (output.items.get(key) if type(output) is Dict else None), "output_config"
    for name, (value, keyword) in settings.items():
        only = next(iter(value.items.values())) if type(value) is Dict and len(value.items) == 1 else value
        if known(only) != _DEFAULTS.get(name, ""):
            draft.set(name, value, draft.span_of(keyword))


def finish(draft: Draft) -> Unknown:
    draft.mark_automatically(entry(draft.arguments, KEY), draft.span_of(KEY))
    return draft.send()


def refuse_top_level_marker(draft: Draft, client: str) -> None:
    """For the clients of `bedrock-runtime`."""
    if type(entry(draft.arguments, KEY)) is Dict:
        problem = f"{client} does not take a top-level `{KEY}`"
        draft.reject(BadMarker(draft.span_of(KEY), problem, "mark the last block, or use `AnthropicBedrockMantle`"))


@sender(MESSAGES)
def _send(call: Call) -> Value:
    return finish(messages_draft(call, call.keywords))


def _is_claude_call(callee: Unknown, call: Call) -> bool:
    """SMS clients have `messages.create` too."""
    if callee.name.startswith("anthropic."):
        return True
    given = call.keywords
    if "messages" in given.items:
        return "model" in given.items or given.rest is not None
    return given.rest is not None and not callee.is_external and call.place.frame.source.says(b"nthropic")


@matcher("create", "stream", "parse", "tool_runner")
def _messages_call(callee: Unknown, call: Call) -> Value | Missing:
    if callee.name.endswith("messages.batches.create"):
        return _batch(call)
    if not (_METHOD.search(callee.name) and _is_claude_call(callee, call)):
        return MISSING
    draft = messages_draft(call, call.keywords)
    _apply_platform(draft, callee)
    reply = finish(draft)
    if callee.name.endswith("tool_runner"):
        draft = messages_draft(call, call.keywords)
        _apply_platform(draft, callee)
        draft.add_turn("assistant", reply, call.span)
        draft.add_turn("user", call.place.unknown(name="tool result"), call.span)
        reply = finish(draft)
    elif "Async" in callee.name and call.run.requests:
        call.run.leave_in_flight(call.run.requests[-1])
    return reply


def _apply_platform(draft: Draft, callee: Unknown) -> None:
    request = draft.request
    if "Bedrock" in callee.name:
        request.platform = BEDROCK
    if _LEGACY_BEDROCK.search(callee.name):
        refuse_top_level_marker(draft, "`AnthropicBedrock`")
    # Other providers serve this API too, and some answer to Claude's names.
    host = client_option(callee, "base_url")
    if "deepseek" in spelled(host):
        request.family = Family.AUTOMATIC
        request.model = request.model if "deepseek" in (request.model or "") else None
    elif host is not MISSING and host is not None and request.model:
        request.family = family_of(request.model)


def _batch(call: Call) -> Value:
    for item in items_of(call.get(None, "requests", call.place.unknown()), call.place).items:
        body = copied(get_item(item, call.text("params"), call.place), call.place)
        finish(messages_draft(call, body, "anthropic.batches"))
    return call.unknown()


@matcher(ANY_NAME)
def _typed_dict(callee: Unknown, call: Call) -> Value | Missing:
    return typed_dict(call) if callee.is_external and _TYPED_DICT.match(callee.name) else MISSING


@constant(*(f"{sdk}.{name}" for sdk in ("anthropic", "openai") for name in ("NOT_GIVEN", "omit", "not_given")))
@constant("anthropic._types.NOT_GIVEN", "openai._types.NOT_GIVEN")
def _not_given(_place: Place) -> Value:
    return None


@model("anthropic.Omit", "anthropic.NotGiven", "openai.Omit", "openai.NotGiven")
def _omit(_call: Call) -> Value:
    return None


@model("anthropic.beta_tool", "anthropic.beta_async_tool")
def _tool(call: Call) -> Value:
    def describe(use: Call) -> Value:
        function = use.get(0)
        name, about = (get_attribute(function, field, call.place) for field in ("__name__", "__doc__"))
        tool = dict_of({"name": name, "description": about, "input_schema": use.unknown()}, call.span)
        update(tool, call.keywords, call.place)
        return tool

    return describe(call) if call.args else Builtin(describe)
