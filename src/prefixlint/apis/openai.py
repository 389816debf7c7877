"""OpenAI's Chat Completions and Responses, and the hosts that serve the same API."""

import re

from prefixlint.apis.draft import Draft
from prefixlint.apis.entrances import entrance
from prefixlint.apis.markers import KEY
from prefixlint.cache.models import family_of
from prefixlint.evaluate.arguments import Call
from prefixlint.evaluate.mappings import entry
from prefixlint.evaluate.registry import matcher, sender
from prefixlint.evaluate.values import MISSING, Dict, Missing, Unknown, Value, known
from prefixlint.request import Advice, Family, Marker, Section

CHAT = "openai.chat"
RESPONSES = "openai.responses"
BREAKPOINT = "prompt_cache_breakpoint"
_METHOD = re.compile(r"(chat\.completions|responses)(?:\.with_\w+_response)?\.(?:create|stream|parse)$")
_SETTINGS = {
    "prompt_cache_key": "cache_key",
    "reasoning_effort": "effort",
    "parallel_tool_calls": "parallel_tool_calls",
    "service_tier": "service_tier",
    "verbosity": "verbosity",
}

entrance(b"completions", rb"completions\s*(?:\.with_\w+_response\s*)?\.(?:create|stream|parse)")
entrance(b"responses", rb"responses\s*(?:\.with_\w+_response\s*)?\.(?:create|stream|parse)")


class ChatDraft(Draft):
    """Which markers count, and how prefixes are matched, goes by the model and not by the SDK."""

    def __init__(self, call: Call, api: str, arguments: Dict | None = None) -> None:
        super().__init__(call, api, Family.UNKNOWN, arguments)
        self.set_model(self.argument("model"))
        self.request.family = family_of(self.request.model or "")
        if self.request.family is Family.OPENAI_BREAKPOINTS:
            self.marker_key = BREAKPOINT
            self.advice = Advice(f"`{BREAKPOINT}`", "in its own content part after the breakpoint")
        elif self.request.family is not Family.CLAUDE:
            self.advice = Advice(after_marker="in the last user message")

    def read_marker(self, holder: Value) -> Marker | None:
        if type(breakpoint_ := entry(holder, BREAKPOINT)) is Dict:
            return Marker(self.span_of(BREAKPOINT, holder), known(entry(breakpoint_, "ttl")) or "30m")
        return super().read_marker(holder) if self.marker_key == KEY else None

    def mark_message(self, marker: Marker, content: Value, section: Section) -> None:
        """Gateways differ in what they make of it, so it is taken at its word."""
        self.mark(section, marker)

    def add_chat(self) -> None:
        self.add_tools(self.argument("tools"), self.span_of("tools"))
        self.add_messages(self.argument("messages"), self.span_of("messages"))

    def add_responses(self) -> None:
        self.add_tools(self.argument("tools"), self.span_of("tools"))
        self.add_system(self.argument("instructions"), self.span_of("instructions"))
        for name in ("previous_response_id", "conversation"):
            if self.arguments.items.get(name) is not None:
                self.add_turn("user", self.place.unknown(name=name), self.span_of(name), is_opaque=True)
        self.add_messages(self.argument("input"), self.span_of("input"))

    def send(self) -> Unknown:
        for keyword, name in _SETTINGS.items():
            self.set(name, entry(self.arguments, keyword), self.span_of(keyword))
        request = self.request
        if request.family is Family.UNKNOWN and any(block.marker for part in self.sections.values() for block in part):
            # Markers are set for the models that need them.
            request.family = Family.CLAUDE if self.marker_key == KEY else Family.OPENAI_BREAKPOINTS
            self.advice = Advice()
        is_explicit = known(entry(entry(self.arguments, "prompt_cache_options"), "mode")) == "explicit"
        if request.family is Family.OPENAI_BREAKPOINTS and not is_explicit:
            self.mark(Section.MESSAGES, Marker(self.call.span, "30m", automatic=True, implicit=True))
        return super().send()


@sender(CHAT)
def send_chat(call: Call) -> Value:
    draft = ChatDraft(call, CHAT)
    draft.add_chat()
    return draft.send()


@sender(RESPONSES)
def send_responses(call: Call) -> Value:
    draft = ChatDraft(call, RESPONSES)
    draft.add_responses()
    return draft.send()


@matcher("create", "stream", "parse")
def _call(callee: Unknown, call: Call) -> Value | Missing:
    found = _METHOD.search(callee.name)
    if found is None or not (call.keywords.rest or {"model", "messages", "input"} & call.keywords.items.keys()):
        return MISSING
    return send_responses(call) if found[1] == "responses" else send_chat(call)
