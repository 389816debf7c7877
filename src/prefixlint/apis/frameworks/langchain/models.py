"""LangChain's chat models, and the requests that they send."""

import re

from prefixlint.apis.clients import host_of, is_mentioned
from prefixlint.apis.frameworks.framework_draft import MOST_MARKERS, FrameworkDraft
from prefixlint.apis.frameworks.langchain.messages import PACKAGES, Message, PromptValue, to_messages
from prefixlint.apis.frameworks.langchain.runnables import Runnable
from prefixlint.apis.frameworks.tools import definitions, schema_tool
from prefixlint.apis.frameworks.versions import Releases
from prefixlint.apis.hosts import HOSTS_BY_PROVIDER, Host
from prefixlint.apis.markers import KEY, POINT, POINT_ADVICE
from prefixlint.apis.objects import chat_message, library_call, listed
from prefixlint.cache.models import BEDROCK
from prefixlint.evaluate.arguments import Call
from prefixlint.evaluate.attributes import get_attribute
from prefixlint.evaluate.frames import Place
from prefixlint.evaluate.mappings import copied, dict_of, entry, update
from prefixlint.evaluate.registry import matcher
from prefixlint.evaluate.values import MISSING, Dict, Missing, Seq, Unknown, Value, known
from prefixlint.request import Family, Section
from prefixlint.span import Span

API = "langchain"
RELEASES = Releases(("langchain-core", "langchain"), (1,), (2,))
_PROVIDERS = {
    "ChatAnthropic": "anthropic",
    "ChatAnthropicVertex": "google_anthropic_vertex",
    "ChatAnthropicBedrock": "bedrock",
    "ChatBedrock": "bedrock",
    "ChatBedrockConverse": "bedrock_converse",
    "ChatOpenAI": "openai",
    "AzureChatOpenAI": "azure_openai",
    "ChatGoogleGenerativeAI": "google_genai",
    "ChatVertexAI": "google_vertexai",
    "ChatDeepSeek": "deepseek",
    "ChatOpenRouter": "openrouter",
    "ChatLiteLLM": "litellm",
    **{f"Chat{name}": name.lower() for name in ("Ollama", "Groq", "MistralAI", "XAI", "Fireworks", "Together")},
}
"""By class, the name that `init_chat_model` knows it by."""
_MAKERS = ("anthropic", "google", "bedrock", "openai", "azure")
_SETTINGS = ("thinking", "reasoning", "reasoning_effort", "extra_body", "prompt_cache_key", "prompt_cache_options", KEY)
_A_MODEL = re.compile(r"(?:llm|model|chain|agent|graph|runnable|executor)\w*(?:\(\))?$", re.IGNORECASE)


class ChatModel(Runnable):
    def __init__(self, provider: str, call: Call) -> None:
        super().__init__("BaseChatModel", call, "model")
        self.provider = provider
        self.type_names = ("BaseChatModel", *(kind for kind, name in _PROVIDERS.items() if name == provider))
        self.bound = Dict()
        self.lost_marker: Span | None = None
        """Where a marker was bound that a later `bind_tools` dropped."""

    def method_bind(self, call: Call) -> Value:
        return self.rebound(self.bound, call.keywords)

    def method_bind_tools(self, call: Call) -> Value:
        return self.with_tools(call.get(0, "tools"), call)

    def method_with_structured_output(self, call: Call) -> Value:
        return self.with_tools(Seq([schema_tool(call.get(0, "schema"), call.place)]), call)

    def method_create_cache_point(self, call: Call) -> Value:
        return _cache_point(call)

    def with_tools(self, tools: Value, call: Call) -> ChatModel:
        """This starts again from the bare model."""
        model = self.rebound(call.keywords, dict_of({"tools": tools}, call.span))
        if type(entry(self.bound, KEY)) is Dict:
            model.lost_marker = self.bound.spans[KEY]
        return model

    def rebound(self, *settings: Dict) -> ChatModel:
        model = ChatModel(self.provider, Call(self.place, keywords=self.options))
        model.lost_marker = self.lost_marker
        for each in settings:
            update(model.bound, each, self.place)
        return model

    def run(self, value: Value, call: Call) -> Value:
        return self.ask(to_messages(value, call.place), call.keywords, call)

    def ask(self, messages: list[Value], settings: Dict, call: Call, *, is_certain: bool = True) -> Unknown:
        arguments = Dict(
            {name: self.option(name) for name in _SETTINGS if self.option(name)}, self.options.spans.copy()
        )
        for each in (self.option("model_kwargs"), self.bound, settings):
            update(arguments, each, call.place)
        arguments.rest = None
        arguments.items["model"] = self.option_or_unknown("model", "model_name", "model_id")
        draft = LangChainDraft(call, self, arguments)
        draft.request.is_certain &= is_certain
        draft.fill(messages)
        return draft.send()

    @property
    def host(self) -> Host:
        if self.provider == "openai":
            return host_of(self.option("base_url", "openai_api_base"))
        return HOSTS_BY_PROVIDER.get(self.provider, Host.MAKER if self.provider.startswith(_MAKERS) else Host.OTHER)


class LangChainDraft(FrameworkDraft):
    def __init__(self, call: Call, model: ChatModel, arguments: Dict) -> None:
        super().__init__(call, API, RELEASES, arguments, model.host)
        self.model = model
        self.takes_points = model.provider.startswith(BEDROCK)
        self.request.platform = BEDROCK if self.takes_points else ""
        if model.provider == "bedrock_converse":
            self.own_advice = POINT_ADVICE
        if self.request.model is None and model.provider.startswith(("anthropic", BEDROCK)):
            self.request.family = Family.CLAUDE

    def fill(self, messages: list[Value]) -> None:
        if (name := self.model.option("cached_content")) is not None:
            self.add_system(self.place.unknown(name=getattr(name, "name", "cached_content")), self.call.span)
        self.add_tools(definitions(self.arguments.items.get("tools"), self.place), self.span_of("tools"))
        self.add_messages(Seq([self._as_chat(each) for each in messages]), self.call.span)
        if self.model.lost_marker and KEY not in self.arguments.items:
            problem = f"LangChain drops the bound `{KEY}` when tools are bound after it"
            self.drop(self.model.lost_marker, problem, "bind it after the tools, or set it in `model_kwargs`")

    def add_markers(self) -> None:
        control = entry(self.arguments, KEY)
        if not self.takes_points:
            super().add_markers()
        elif type(control) is Dict and self.takes_cache_control:
            self._mark_for_bedrock(control.items.get("ttl"), self.span_of(KEY))

    def _mark_for_bedrock(self, ttl: Value, span: Span) -> None:
        """Bedrock has no request-wide marker, so the library places its own, up to the limit."""
        if self.model.provider != "bedrock_converse":
            self.mark_last(Section.MESSAGES, ttl, span)
            return
        is_unmarked = not any(block.marker for block in self.blocks)
        is_nova = "nova" in (self.request.model or "")
        for section in (Section.SYSTEM, Section.MESSAGES, *(() if is_nova else (Section.TOOLS,))):
            is_free = section is Section.MESSAGES or not any(block.marker for block in self.sections[section])
            if is_free and sum(bool(block.marker) for block in self.blocks) < MOST_MARKERS:
                self.mark_last(section, ttl, span)
        turns = self.sections[Section.MESSAGES]
        if is_unmarked and not is_nova:
            earlier = sum(block.message < turns[-1].message for block in turns)
            self.mark_block(Section.MESSAGES, earlier - 1, self.marker(ttl, span))

    def _as_chat(self, each: Value) -> Value:
        if not isinstance(each, Message):
            return each
        extras = each.option("additional_kwargs")
        if type(entry(extras, KEY)) is Dict and self.model.provider == "anthropic":
            problem = f"LangChain drops a `{KEY}` that is on the message"
            self.drop(self.span_of(KEY, extras), problem, "make `content` a list of blocks, and mark the last one")
        chat = chat_message(each.role, each.option("content"), each.span_of("content"))
        chat.items["tool_calls"] = each.option("tool_calls")
        return chat


def as_model(value: Value, place: Place) -> ChatModel:
    """A model, its name with or without the provider's, or an unknown that is taken to be one."""
    if isinstance(value, ChatModel):
        return value
    if type(value) is Unknown or known(value) is None:
        name = get_attribute(value, "model", place) if type(value) is Unknown else value
        return ChatModel("", Call(place, [name]))
    return _by_name(Call(place, [value]))


def _by_name(call: Call) -> ChatModel:
    name = known(call.get(0, "model")) or ""
    guessed = "anthropic" if name.startswith("claude") else "openai" if name.startswith("gpt") else ""
    named = name.partition(":")[0] if name.partition(":")[0] in _PROVIDERS.values() else guessed
    return ChatModel(known(call.get(None, "model_provider")) or named, call)


@library_call(PACKAGES, "init_chat_model", *_PROVIDERS)
def _model(kind: str, call: Call) -> Value:
    return ChatModel(_PROVIDERS[kind], call) if kind in _PROVIDERS else _by_name(call)


def _cache_point(call: Call) -> Value:
    return dict_of({POINT: dict_of({"type": call.get(0, default=call.text("default"))}, call.span)}, call.span)


library_call(PACKAGES, "create_cache_point")(lambda _name, call: _cache_point(call))


@matcher("invoke", "ainvoke", "stream", "astream", "batch", "abatch", "bind_tools", "with_structured_output")
def _unseen(callee: Unknown, call: Call) -> Value | Missing:
    """A model or a chain that is passed in. Its callers are followed from here."""
    receiver, given = callee.parent, call.get(0, "input")
    if receiver is None or receiver.origins or given is None:
        return MISSING
    has_messages = any(isinstance(each, (Message, PromptValue)) for each in listed(given))
    is_likely = _A_MODEL.search(receiver.name) and (not receiver.is_external or receiver.name.startswith(PACKAGES))
    if not (has_messages or (is_likely and is_mentioned(b"langchain", call))):
        return MISSING
    if type(given) is Dict:
        # Where a chain puts its variables cannot be seen.
        call = Call(call.place, [call.unknown()], copied(call.keywords, call.place))
    method = get_attribute(as_model(receiver, call.place), callee.name.rpartition(".")[2], call.place)
    return call.invoke(method, *call.args, keywords=call.keywords)
