"""OpenAI's Chat Completions and Responses, and the hosts that serve the same API."""

import re
from copy import replace

from prefixlint.apis.anthropic import add_settings
from prefixlint.apis.clients import as_coroutine, client_option, host_of, with_extra_body
from prefixlint.apis.draft import Draft
from prefixlint.apis.entrances import entrance
from prefixlint.apis.hosts import Host, family_at
from prefixlint.apis.markers import KEY
from prefixlint.apis.objects import chat_message
from prefixlint.cache.families import FAMILIES
from prefixlint.cache.model_ids import gpt_version, parse_id
from prefixlint.cache.models import OPENAI_FLOOR, puts_instructions_last
from prefixlint.evaluate.arguments import Call
from prefixlint.evaluate.copies import shallow_copy
from prefixlint.evaluate.mappings import entry
from prefixlint.evaluate.registry import matcher, sender
from prefixlint.evaluate.values import MISSING, Dict, Missing, Seq, Unknown, Value, known
from prefixlint.request import Advice, BadMarker, Block, Family, Marker, Section

CHAT = "openai.chat"
RESPONSES = "openai.responses"
BREAKPOINT = "prompt_cache_breakpoint"
OPTIONS = "prompt_cache_options"
PREVIOUS = "previous_response_id"
_METHOD = re.compile(r"(chat\.completions|responses)(?:\.with_\w+_response)?\.(?:create|stream|parse)$")
_BREAKPOINT_RULES = FAMILIES[Family.OPENAI_BREAKPOINTS]
_LONGEST_KEY = 64
_FEW_CHARACTERS = 3 * OPENAI_FLOOR
"""Less prose than this is under the minimum."""
SETTINGS = {
    "cache_key": (("prompt_cache_key",),),
    "effort": (("reasoning_effort",), ("reasoning", "effort")),
    "parallel_tool_calls": (("parallel_tool_calls",),),
    "service_tier": (("service_tier",),),
    "verbosity": (("verbosity",), ("text", "verbosity")),
    "output_format": (("response_format",), ("text", "format")),
}
"""The paths to each setting in Chat Completions and in Responses."""
_DEFAULTS = {"parallel_tool_calls": True, "service_tier": "auto", "verbosity": "medium"}
_ADVICE = {
    Family.CLAUDE: Advice(),
    Family.OPENAI_BREAKPOINTS: Advice(f"`{BREAKPOINT}`", f"in a later content part, after a `{BREAKPOINT}`"),
}
_NO_MARKERS = Advice(after_marker="in the last user message")

entrance(b"completions", rb"completions\s*(?:\.with_\w+_response\s*)?\.(?:create|stream|parse)")
entrance(b"responses", rb"responses\s*(?:\.with_\w+_response\s*)?\.(?:create|stream|parse)")


class ChatDraft(Draft):
    """Which markers count, and how prefixes are matched, goes by the model and the host, not by the SDK."""

    def __init__(self, call: Call, api: str, arguments: Dict | None = None, host: Host = Host.MAKER) -> None:
        arguments = with_extra_body(call.keywords if arguments is None else arguments, call.place)
        super().__init__(call, api, Family.UNKNOWN, arguments)
        self.host = host
        self.own_advice: Advice | None = None
        """A framework's own words for Claude's markers."""
        self._late_instructions: list[Block] = []
        self._turns: list[Value] = []
        """The inputs and replies that the server keeps for a later request."""
        self.set_model(self.argument("model"))
        self.request.family = family_at(host, self.request.model or "")
        if self.request.family is Family.OPENAI_BREAKPOINTS:
            self.marker_key = BREAKPOINT

    @property
    def blocks(self) -> list[Block]:
        return [block for blocks in self.sections.values() for block in blocks]

    @property
    def takes_cache_control(self) -> bool:
        return self.request.family in {Family.CLAUDE, Family.UNKNOWN}

    def read_marker(self, holder: Value) -> Marker | None:
        if type(breakpoint_ := entry(holder, BREAKPOINT)) is Dict:
            return self._read_breakpoint(breakpoint_, holder)
        if self.request.family is Family.OPENAI_BREAKPOINTS:
            is_translated = self.host is not Host.MAKER and type(entry(holder, KEY)) is Dict
            return Marker(self.span_of(KEY, holder), _BREAKPOINT_RULES.default_ttl) if is_translated else None
        marker = super().read_marker(holder)
        if marker and self.host is Host.CLAUDE_AS_OPENAI:
            problem = f"Anthropic's OpenAI-compatible endpoint ignores `{KEY}`"
            self.reject(BadMarker(marker.span, problem, "send the request with the `anthropic` SDK", refused=False))
            return None
        return marker

    def mark_message(self, marker: Marker, content: Value, section: Section) -> None:
        """Gateways differ in what they make of it, so it is taken at its word."""
        self.mark(section, marker)

    def add_chat(self) -> None:
        self.add_tools(self.argument("tools"), self.span_of("tools"))
        self.add_messages(self.argument("messages"), self.span_of("messages"))

    def add_responses(self) -> None:
        self.add_tools(self.argument("tools"), self.span_of("tools"))
        self.add_system(self.argument("instructions"), self.span_of("instructions"))
        if self.request.family is Family.OPENAI_BREAKPOINTS and puts_instructions_last(self.request.model or ""):
            self._late_instructions, self.sections[Section.SYSTEM] = self.sections[Section.SYSTEM], []
        earlier = self._stored_turns(self.arguments.items.get(PREVIOUS))
        for name in () if earlier else (PREVIOUS, "conversation"):
            if self.arguments.items.get(name) is not None:
                self.add_turn("user", self.place.unknown(name=name), self.span_of(name), is_opaque=True)
        self._turns = [*earlier, self.argument("input")]
        for turn in self._turns:
            self.add_messages(turn, self.span_of("input"))

    def _stored_turns(self, previous: Value) -> list[Value]:
        """What the server puts first, if the response that is named was seen being made."""
        origins = previous.origins if type(previous) is Unknown else ()
        stored = (self.call.run.memory.get((PREVIOUS, origin.instance)) for origin in origins)
        return next(filter(None, stored), [])

    def add_markers(self) -> None:
        """Place the markers that no block carries itself. This runs once the blocks are all there."""
        if self.takes_cache_control and self.host is not Host.CLAUDE_AS_OPENAI:
            self.mark_automatically(entry(self.arguments, KEY), self.span_of(KEY))

    def choose_advice(self) -> Advice:
        family = self.request.family
        return (family is Family.CLAUDE and self.own_advice) or _ADVICE.get(family, _NO_MARKERS)

    def send(self) -> Unknown:
        self.add_markers()
        request = self.request
        ttls = [block.marker.ttl for block in self.blocks if block.marker]
        if request.family is Family.UNKNOWN and ttls:
            # Markers are set for the models that need them.
            is_openai = self.marker_key == BREAKPOINT or ttls[0] in _BREAKPOINT_RULES.ttl_seconds
            request.family = Family.OPENAI_BREAKPOINTS if is_openai else Family.CLAUDE
        self.advice = self.choose_advice()
        if request.family is Family.CLAUDE:
            add_settings(self)
        self._add_settings()
        self._check_options()
        if request.family is Family.OPENAI_BREAKPOINTS:
            self._mark_implicitly()
        reply = super().send()
        if self._turns:
            turns = (shallow_copy(turn) if type(turn) is Seq else turn for turn in self._turns)
            answer = Seq([chat_message("assistant", reply, self.call.span)])
            self.call.run.memory[PREVIOUS, reply.origins[0].instance] = [*turns, answer]
        return reply

    def _read_breakpoint(self, breakpoint_: Dict, holder: Value) -> Marker | None:
        span = self.span_of(BREAKPOINT, holder)
        if self._predates_breakpoints():
            problem = f"{self.request.model} does not take `{BREAKPOINT}`"
            return self.checked(BadMarker(span, problem, "leave it out: models before GPT-5.6 cache by themselves"))
        if self.request.family is Family.CLAUDE:
            return Marker(span)  # A gateway translates it, without its TTL.
        ttl = known(entry(breakpoint_, "ttl")) or self._request_ttl()
        if ttl not in _BREAKPOINT_RULES.ttl_seconds:
            return self.checked(BadMarker(span, f"`{BREAKPOINT}` has the ttl `{ttl}`", 'write `"30m"` or `"12h"`'))
        return Marker(span, ttl)

    def _request_ttl(self) -> str:
        ttl = known(entry(entry(self.arguments, OPTIONS), "ttl"))
        return ttl if ttl and ttl in _BREAKPOINT_RULES.ttl_seconds else _BREAKPOINT_RULES.default_ttl

    def _is_surely_openai(self) -> bool:
        is_gpt = gpt_version(parse_id(self.request.model or "").name) is not None
        return is_gpt and self.host is Host.MAKER and not self.request.is_model_assumed

    def _predates_breakpoints(self) -> bool:
        return self.request.family is Family.AUTOMATIC and self._is_surely_openai()

    def _check_options(self) -> None:
        options, span = entry(self.arguments, OPTIONS), self.span_of(OPTIONS)
        if type(options) is Dict and self._predates_breakpoints():
            problem = f"{self.request.model} does not take `{OPTIONS}`"
            self.reject(BadMarker(span, problem, "use `prompt_cache_retention` on models before GPT-5.6"))
        elif (ttl := known(entry(options, "ttl"))) and ttl != self._request_ttl() and self._is_surely_openai():
            self.reject(BadMarker(span, f"`{OPTIONS}` has the ttl `{ttl}`", 'write `"30m"` or `"12h"`'))
        if len(known(entry(self.arguments, "prompt_cache_key")) or "") > _LONGEST_KEY and self._is_surely_openai():
            problem = f"`prompt_cache_key` is longer than {_LONGEST_KEY} characters"
            self.reject(BadMarker(self.span_of("prompt_cache_key"), problem, "use a shorter key, or a hash of it"))

    def _add_settings(self) -> None:
        for name, paths in SETTINGS.items():
            for keyword, *inner in paths:
                value = entry(self.arguments, keyword)
                value = entry(value, inner[0]) if inner else value
                if (known(value) or value) != _DEFAULTS.get(name):
                    self.set(name, value, self.span_of(keyword))
        if self.host is Host.DEEPSEEK or "deepseek" in (self.request.model or ""):
            self.set("cache_key", entry(self.arguments, "user_id"), self.span_of("user_id"))
            self.advice = self.advice._replace(cache_key="use one `user_id` for all the requests that share a prefix")

    def _mark_implicitly(self) -> None:
        messages = self.sections[Section.MESSAGES]
        mode = entry(entry(self.arguments, OPTIONS), "mode")
        is_implicit = mode is MISSING or known(mode) == "implicit"
        # With no response to go on from yet, it opens a conversation that the server keeps.
        is_opening = entry(self.arguments, PREVIOUS) is None
        if is_implicit and not is_opening and self._may_reach_minimum():
            self.mark(Section.MESSAGES, Marker(self.call.span, self._request_ttl(), automatic=True, implicit=True))
        if self._late_instructions:
            marker = f"the fixed `instructions` in a first `developer` message, and `{BREAKPOINT}`"
            self.advice = self.advice._replace(marker=marker)
            last = messages[-1].message if messages else 0
            messages += (
                replace(block, section=Section.MESSAGES, label="instructions", role="system", message=last)
                for block in self._late_instructions
            )

    def _may_reach_minimum(self) -> bool:
        """A short one-off prompt writes nothing, and a program that sets no marker has shown no wish that it should."""
        blocks = [*self.blocks, *self._late_instructions]
        if any(block.marker or block.is_opaque or block.role == "assistant" for block in blocks):
            return True
        return sum(len(part.text or "") for block in blocks for part in block.parts) >= _FEW_CHARACTERS


def chat_draft(call: Call, body: Dict, api: str = CHAT, host: Host = Host.MAKER) -> ChatDraft:
    """The request for a body in the form of Chat Completions."""
    draft = ChatDraft(call, api, body, host)
    draft.add_chat()
    return draft


def responses_draft(call: Call, body: Dict, api: str = RESPONSES, host: Host = Host.MAKER) -> ChatDraft:
    """The request for a body in the form of the Responses API."""
    draft = ChatDraft(call, api, body, host)
    draft.add_responses()
    return draft


@sender(CHAT)
def send_chat(call: Call) -> Value:
    return chat_draft(call, call.keywords, host=Host.UNSEEN).send()


@sender(RESPONSES)
def send_responses(call: Call) -> Value:
    return responses_draft(call, call.keywords, host=Host.UNSEEN).send()


def client_host(method: Unknown) -> Host:
    """Other SDKs copy OpenAI's methods, and a client that is passed in may point anywhere."""
    url = client_option(method, "base_url")
    if url is MISSING and not method.name.startswith("openai."):
        return Host.OPENROUTER if method.name.startswith("openrouter.") else Host.UNSEEN
    return host_of(url)


@matcher("create", "stream", "parse")
def _call(callee: Unknown, call: Call) -> Value | Missing:
    found = _METHOD.search(callee.name)
    if found is None or not (call.keywords.rest or {"model", "messages", "input"} & call.keywords.items.keys()):
        return MISSING
    make_draft = responses_draft if found[1] == "responses" else chat_draft
    with as_coroutine(call, is_async="Async" in callee.name):
        return make_draft(call, call.keywords, host=client_host(callee)).send()
