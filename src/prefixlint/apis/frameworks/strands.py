"""Strands Agents."""

from prefixlint.apis.clients import as_coroutine, host_of
from prefixlint.apis.frameworks.framework_draft import FrameworkDraft, is_unseen_agent
from prefixlint.apis.frameworks.histories import latest
from prefixlint.apis.frameworks.tools import Tool, agent_loop, definitions, schema_tool, tool_result
from prefixlint.apis.frameworks.versions import Releases
from prefixlint.apis.hosts import Host
from prefixlint.apis.markers import KEY, POINT, POINT_ADVICE
from prefixlint.apis.objects import (
    LibraryObject,
    chat_message,
    decorating,
    library_call,
    listed,
    of_kind,
    plain_objects,
)
from prefixlint.cache.models import BEDROCK
from prefixlint.evaluate.arguments import Call
from prefixlint.evaluate.iteration import items_of
from prefixlint.evaluate.mappings import copied, entry
from prefixlint.evaluate.registry import matcher, model
from prefixlint.evaluate.values import MISSING, Dict, Missing, Seq, Unknown, Value, known
from prefixlint.request import Block, Family, Marker, Section

API = "strands"
PACKAGE = "strands."
RELEASES = Releases(("strands-agents",), (1, 72), (2,))
DEFAULT_MODEL = "global.anthropic.claude-sonnet-4-6"
DEFAULT_WINDOW = 40
_CLAUDES = ("BedrockModel", "AnthropicModel")
_MODELS = (*_CLAUDES, "OpenAIModel", "OpenAIResponsesModel", "GeminiModel", "LiteLLMModel", "OllamaModel")
_LIFETIMES = {Section.TOOLS: "tools_ttl", Section.SYSTEM: "system_prompt_ttl", Section.MESSAGES: "messages_ttl"}

plain_objects(PACKAGE, **dict.fromkeys(_MODELS, ()))
plain_objects(PACKAGE, CacheConfig=("strategy", "ttl"), SlidingWindowConversationManager=("window_size",))


class Agent(LibraryObject):
    def __init__(self, call: Call) -> None:
        super().__init__("Agent", call, "model", "messages", "tools", "system_prompt")
        self.assign("messages", Seq(list(items_of(self.option("messages"), call.place).items)))

    def call(self, call: Call) -> Value:
        history = Seq(list(items_of(self.option("messages"), call.place).items))
        self.assign("messages", history)
        prompt = call.get(0, "prompt")
        if any(entry(each, "role") is not MISSING for each in listed(prompt)):
            history.items += listed(prompt)
        elif prompt is not None:
            history.items.append(chat_message("user", prompt, call.span))

        def ask() -> Unknown:
            reply = StrandsDraft(call, self).send()
            history.items.append(chat_message("assistant", reply, call.span))
            return reply

        def answer(reply: Unknown) -> None:
            history.items.append(chat_message("user", tool_result(reply), call.span))

        reply = agent_loop(self.option("tools"), ask, answer)
        history.items = self._managed(history.items)
        return reply

    def method_invoke_async(self, call: Call) -> Value:
        with as_coroutine(call):
            return self.call(call)

    def method_structured_output(self, call: Call) -> Value:
        """This sends one request, and keeps nothing of it."""
        options = copied(self.options, call.place)
        options.items["tools"] = Seq([schema_tool(call.get(0, "output_model"), call.place)])
        once = Agent(Call(self.place, keywords=options))
        once.assign(
            "messages", Seq([*listed(self.option("messages")), chat_message("user", call.get(1, "prompt"), call.span)])
        )
        return StrandsDraft(call, once).send()

    method_stream_async = call
    method_structured_output_async = method_structured_output

    def _managed(self, messages: list[Value]) -> list[Value]:
        """Other managers keep everything, or summarise now and then."""
        manager = self.option_or_unknown("conversation_manager")
        window = of_kind(manager, "SlidingWindowConversationManager")
        size = window.option("window_size", default=DEFAULT_WINDOW) if window else DEFAULT_WINDOW
        if (manager is not None and not window) or not isinstance(size, int):
            return messages
        return latest(messages, size - size % 2, (window or self).place)


class StrandsDraft(FrameworkDraft):
    takes_points = True

    def __init__(self, call: Call, agent: Agent) -> None:
        given = agent.option_or_unknown("model")
        is_object = isinstance(given, LibraryObject)
        self.model = given if isinstance(given, LibraryObject) else LibraryObject("BedrockModel", Call(agent.place))
        arguments = copied(self.model.option("params"), call.place)
        name = self.model.option_or_unknown("model_id") if is_object else given
        arguments.items["model"], arguments.rest = name or call.text(DEFAULT_MODEL), None
        url = entry(self.model.option("client_args"), "base_url")
        host = host_of(url) if self.model.kind.startswith("OpenAI") else Host.MAKER
        super().__init__(call, API, RELEASES, arguments, Host.OTHER if self.model.kind == "OllamaModel" else host)
        self.own_advice = POINT_ADVICE
        self.request.platform = BEDROCK if self.model.kind == "BedrockModel" else ""
        if self.model.kind in _CLAUDES and (self.request.model is None or "arn:" in self.request.model):
            self.request.family = Family.CLAUDE
        self.config = of_kind(self.model.option("cache_config"), "CacheConfig")
        self.add_tools(definitions(agent.option("tools"), self.place), agent.span_of("tools"))
        self.add_system(agent.option_or_unknown("system_prompt"), agent.span_of("system_prompt"))
        self.add_messages(agent.option("messages"), call.span, lifts_system="none")

    def read_marker(self, holder: Value) -> Marker | None:
        if type(entry(holder, KEY)) is Dict and self.model.kind in _CLAUDES:
            self.drop(self.span_of(KEY, holder), f"Strands drops `{KEY}`", f"add a `{POINT}` entry after the block")
        return None

    def read_point(self, holder: Dict) -> Marker | None:
        marker = super().read_point(holder) if self.takes_cache_control else None
        inherited = self.config and known(self.config.option("ttl"))
        is_open = entry(holder.items[POINT], "ttl") is MISSING
        return marker._replace(ttl=inherited) if marker and inherited and is_open else marker

    def add_markers(self) -> None:
        if not self.takes_cache_control:
            return
        super().add_markers()
        for name, section in (("cache_tools", Section.TOOLS), ("cache_prompt", Section.SYSTEM)):
            if not self.model.is_on(name):
                continue
            if name == "cache_prompt" and self.model.kind == "AnthropicModel":
                self.drop(self.model.span_of(name), f"`AnthropicModel` ignores `{name}`", "set `cache_config`")
            else:
                self.mark_last(section, None, self.model.span_of(name))
        if self.config:
            self._follow(self.config)
        self.keep_within_limits()

    def _follow(self, config: LibraryObject) -> None:
        span = config.place.span
        is_profile = "application-inference-profile" in (self.request.model or "")
        if is_profile and known(config.option("strategy", default=self.call.text("auto"))) == "auto":
            problem = "Strands cannot tell the model of an inference profile, and sets no marker"
            self.drop(span, problem, 'set `strategy="anthropic"`')
            return
        for section, name in _LIFETIMES.items():
            if config.option(name) is False or (section is Section.TOOLS and "nova" in (self.request.model or "")):
                continue
            if section is Section.MESSAGES:
                self.unmark(self._is_in_earlier_message)
            if not any(block.marker for block in self.sections[section]):
                self.mark_last(section, config.option(name if known(config.option(name)) else "ttl"), span)

    def _is_in_earlier_message(self, block: Block) -> bool:
        return block.section is Section.MESSAGES and block.message < self.sections[Section.MESSAGES][-1].message


@library_call(PACKAGE, "Agent")
def _agent(_kind: str, call: Call) -> Value:
    return Agent(call)


@library_call(PACKAGE, "SystemContentBlock", "ContentBlock", "CachePoint", "Message")
def _typed_dict(_kind: str, call: Call) -> Value:
    return copied(call.keywords, call.place)


@model("strands.tool", "strands.tools.tool", "strands.tools.decorator.tool")
def _tool(call: Call) -> Value:
    return decorating(call, lambda function: Tool(function, call))


@matcher("agent", "invoke_async", "stream_async")
def _unseen_agent(callee: Unknown, call: Call) -> Value | Missing:
    agent = callee if callee.name.endswith("agent") else callee.parent
    if agent is None or not is_unseen_agent(agent, "strands", call):
        return MISSING
    return Agent(Call(call.place, keywords=Dict(rest=agent))).call(call)
