"""How Pydantic AI lays out a request, and where its settings put markers."""

from typing import NamedTuple

from prefixlint.apis.frameworks.framework_draft import FrameworkDraft, version_used
from prefixlint.apis.frameworks.tools import definitions
from prefixlint.apis.frameworks.versions import Releases
from prefixlint.apis.hosts import Host
from prefixlint.apis.markers import KEY
from prefixlint.apis.objects import LibraryObject, cache_control, chat_message, joined, listed, of_kind
from prefixlint.apis.openai import OPTIONS
from prefixlint.evaluate.arguments import Call
from prefixlint.evaluate.decisions import truth
from prefixlint.evaluate.mappings import dict_of, entry
from prefixlint.evaluate.values import MISSING, Dict, Seq, Value, known
from prefixlint.request import Advice, Family, Marker, Section
from prefixlint.span import Span

API = "pydantic-ai"
PACKAGE = "pydantic_ai."
_DISTRIBUTIONS = ("pydantic-ai-slim", "pydantic-ai")
RELEASES = Releases(_DISTRIBUTIONS, (2,), (3,))
JOINING_RELEASES = Releases(_DISTRIBUTIONS, (1, 70), (1, 71))
"""These send all system text as one block, and have neither `cache` nor `anthropic_cache`."""
_PROVIDERS = ("anthropic", "bedrock", "openrouter")
_PARTS = ("_cache_tool_definitions", "_cache_instructions", "_cache_messages", "_cache")
_PASSED_ON = {
    "openai_prompt_cache_key": "prompt_cache_key",
    "openai_prompt_cache_options": OPTIONS,
    "openai_reasoning_effort": "reasoning_effort",
    "anthropic_thinking": "thinking",
    "extra_body": "extra_body",
}
_AFTER_MARKER = "in the user prompt, or from an `@agent.instructions` function"
_LONG_TEXT = 4000
"""Characters. About the least that is worth a marker."""


class Instructions(NamedTuple):
    """In the order in which they are sent."""

    literal: list[Value]
    appending: list[Value]
    changing: list[Value]


class Switch(NamedTuple):
    ttl: Value
    span: Span


class PydanticDraft(FrameworkDraft):
    def __init__(self, call: Call, model: Value, provider: str, settings: Dict, host: Host = Host.MAKER) -> None:
        version = version_used(RELEASES, call)
        self.joins = version is not None and version < RELEASES.first
        self.settings = settings
        self.provider = next((name for name in (*_PROVIDERS, "openai") if name in provider), "")
        arguments = dict_of({"model": model}, call.span)
        for name in _PASSED_ON.keys() & settings.items.keys():
            arguments.items[_PASSED_ON[name]] = settings.items[name]
            arguments.spans[_PASSED_ON[name]] = self._span_in(settings, name, call)
        host = Host.OPENROUTER if self.provider == "openrouter" else host
        is_tested_joining = version is not None and version < JOINING_RELEASES.end
        super().__init__(call, API, JOINING_RELEASES if is_tested_joining else RELEASES, arguments, host)
        switch = f"`{self.provider if self.provider in _PROVIDERS else 'anthropic'}_cache_instructions`"
        self.own_advice = Advice(f"{switch} or a `CachePoint()`", "in the user prompt" if self.joins else _AFTER_MARKER)
        self.request.platform = "bedrock" if self.provider == "bedrock" else ""
        self.request.is_certain &= settings.rest is None
        self.switches = self._read_switches()

    def fill(self, tools: Value, instructions: Instructions, history: list[Value]) -> None:
        span = self.call.span
        self.add_tools(definitions(tools, self.place), span)
        first = of_kind(history[0], "ModelRequest") if history else None
        prompts = [of_kind(part, "SystemPromptPart") for part in listed(first and first.option("parts"))]
        opening = [part.option("content") for part in prompts if part]
        if self.joins:
            self._add_texts([*opening, *instructions.literal, *instructions.appending, *instructions.changing], "\n\n")
        else:
            self._add_texts(opening, "\n\n")
            self._add_texts(instructions.literal, "\n")
        self._mark_by(Section.SYSTEM, "_cache_instructions")
        if not self.joins:
            for text in instructions.appending:
                self._add_texts([text], "")
            self._mark_by(Section.SYSTEM, "_cache_instructions")
            for text in instructions.changing:
                self._add_texts([text], "")
        for message in history:
            self._add_turns(message, is_first=message is first)

    def add_markers(self) -> None:
        if not self.takes_cache_control:
            return
        self._mark_by(Section.TOOLS, "_cache_tool_definitions")
        self._mark_by(Section.MESSAGES, "_cache_messages")
        if switch := self.switches.get("_cache"):
            last = self.blocks[-1].marker if self.blocks else None
            if not last:
                self.mark_automatically(cache_control(*switch), switch.span)
        super().add_markers()
        self._check_instructions_are_covered()
        self.keep_within_limits(raises_lifetimes=not self.joins)

    def _check_instructions_are_covered(self) -> None:
        """The marker stands before the functions' text, so with no literal text there is nothing to put it on."""
        switch = self.switches.get("_cache_instructions")
        length = sum(len(part.text or "") for block in self.sections[Section.SYSTEM] for part in block.parts)
        is_covered = any(block.marker for block in self.blocks if block.section is not Section.TOOLS)
        if switch and length >= _LONG_TEXT and not is_covered:
            problem = "the marker covers no instructions, since all of them come from functions"
            self.drop(switch.span, problem, "pass the fixed text as a string, in `instructions=`")

    @staticmethod
    def _span_in(settings: Dict, name: str, call: Call) -> Span:
        return settings.spans.get(name) or call.span

    def _read_switches(self) -> dict[str, Switch]:
        """By the end of the setting's name. A provider's own settings silence the portable `cache`."""
        settings, switches = self.settings, {}
        own = [f"{provider}{part}" for provider in _PROVIDERS for part in _PARTS]
        given = [name for name in own if name in settings.items]
        ours = [name for name in given if name.startswith(self.provider)]
        for name in ours:
            if truth(settings.items[name], self.place):
                switches[name[name.index("_") :]] = Switch(settings.items[name], self.span_of(name, settings))
        portable, span = settings.items.get("cache"), self.span_of("cache", settings)
        if type(portable) is Dict or truth(portable, self.place):
            if self.joins:
                self.drop(span, "Pydantic AI 1 has no `cache` setting", "set `anthropic_cache_instructions`")
            elif not ours:
                switches = self._portable_switches(portable, span)
            elif not switches.keys() & {"_cache_instructions", "_cache_messages", "_cache"} and switches:
                self.drop(span, f"Pydantic AI ignores `cache` beside `{ours[0]}`", "use one of the two")
        if not switches and self.request.family is Family.CLAUDE and self.provider in _PROVIDERS:
            for name in (*given, KEY):
                if name not in ours and settings.items.get(name) not in {None, False}:
                    remedy = f"set `{self.provider}_cache_instructions`" + ("" if self.joins else " or `cache`")
                    self.drop(self.span_of(name, settings), f"Pydantic AI ignores `{name}` for this model", remedy)
        return switches

    @staticmethod
    def _portable_switches(portable: Value, span: Span) -> dict[str, Switch]:
        retention = entry(portable, "retention") if type(portable) is Dict else portable
        switch = Switch(retention if retention is not MISSING and known(retention) == "1h" else True, span)
        parts = _PARTS[:2] if entry(portable, "messages") is False else (*_PARTS[:2], "_cache")
        return dict.fromkeys(parts, switch)

    def _mark_by(self, section: Section, part: str) -> None:
        if switch := self.switches.get(part):
            self._mark_point(section, switch)

    def _mark_point(self, section: Section, switch: Switch) -> None:
        if self.takes_cache_control:
            self.mark_last(section, *switch)
        elif self.request.family is Family.OPENAI_BREAKPOINTS:
            self.mark(section, Marker(switch.span, "30m"))

    def _add_texts(self, texts: list[Value], separator: str) -> None:
        if known(text := joined(texts, separator, self.place)) != "":
            self.add_system(text, self.call.span)

    def _add_turns(self, message: Value, *, is_first: bool) -> None:
        span = self.call.span
        if not isinstance(message, LibraryObject):
            self.add_messages(Seq([message]), span, lifts_system="none")
            return
        role = "assistant" if message.kind == "ModelResponse" else "user"
        items: list[Value] = []
        for part in listed(message.option("parts")):
            if not (is_first and of_kind(part, "SystemPromptPart")):
                items += listed(part.option("content")) if isinstance(part, LibraryObject) else [part]
        content = [item for item in items if not of_kind(item, "CachePoint")]
        position = len(self.sections[Section.MESSAGES])
        if content:
            self.add_messages(Seq([chat_message(role, Seq(content), span)]), span, lifts_system="none")
        for item in items:
            if not (point := of_kind(item, "CachePoint")):
                position += 1
            elif self.takes_cache_control:
                self.mark_block(Section.MESSAGES, position - 1, self.marker(point.option("ttl"), point.place.span))
            elif self.request.family is Family.OPENAI_BREAKPOINTS:
                self.mark_block(Section.MESSAGES, position - 1, Marker(point.place.span, "30m"))
