"""LlamaIndex's models, and the agents that call them."""

from prefixlint.apis.clients import as_coroutine, host_of
from prefixlint.apis.frameworks.framework_draft import FrameworkDraft
from prefixlint.apis.frameworks.tools import Tool, agent_loop, definitions, schema_tool, tool_result
from prefixlint.apis.frameworks.versions import Releases
from prefixlint.apis.hosts import Host
from prefixlint.apis.markers import KEY, read_marker
from prefixlint.apis.objects import LibraryObject, joined, library_call, listed, of_kind, plain_objects
from prefixlint.cache.model_ids import parse_id
from prefixlint.cache.models import BEDROCK
from prefixlint.evaluate.arguments import Call
from prefixlint.evaluate.formats import brace_format
from prefixlint.evaluate.iteration import items_of
from prefixlint.evaluate.mappings import copied, dict_of, entry, update
from prefixlint.evaluate.registry import matcher
from prefixlint.evaluate.values import MISSING, Dict, Missing, Seq, Text, Unknown, Value, known
from prefixlint.request import Advice, Family, Section

API = "llama-index"
PACKAGE = "llama_index."
RELEASES = Releases(("llama-index-core", "llama-index"), (0, 14), (1,))
_HOSTS = {
    **dict.fromkeys(("Anthropic", "BedrockConverse", "OpenAI", "OpenAIResponses", "AzureOpenAI", "GoogleGenAI")),
    "DeepSeek": Host.DEEPSEEK,
    "OpenRouter": Host.OPENROUTER,
    **dict.fromkeys(("OpenAILike", "Ollama", "Groq", "MistralAI"), Host.OTHER),
}
_WITHOUT_CACHE_IDX = frozenset({"claude-sonnet-4-6", "claude-opus-4-6", "claude-opus-4-7", "claude-opus-4-8"})
"""Models that the package's own list of those that cache leaves out."""
_ADVICE = Advice("a `CachePoint` block, in a user message,", "in a `TextBlock` after the `CachePoint`")

plain_objects(PACKAGE, ChatMessage=("content",), TextBlock=(), CachePoint=())


class Template(LibraryObject):
    """A string, or messages, with placeholders."""

    def method_partial_format(self, call: Call) -> Value:
        return Template(self.kind, Call(self.place, keywords=self._variables(call)))

    def method_format(self, call: Call) -> Value:
        return self._filled(self.option("template"), call)

    def method_format_messages(self, call: Call) -> Value:
        if self.kind != "ChatPromptTemplate":
            return Seq([_message("user", self.method_format(call), call)])
        messages: list[Value] = []
        for each in listed(self.option("message_templates")):
            given = of_kind(each, "ChatMessage")
            role, text = (
                (_role(given), given.option("content")) if given else (known(listed(each)[0]), listed(each)[-1])
            )
            messages.append(_message(role or "user", self._filled(text, call), Call(self.place)) if text else each)
        return Seq(messages)

    def _variables(self, call: Call) -> Dict:
        variables = copied(self.options, call.place)
        update(variables, call.keywords, call.place)
        return variables

    def _filled(self, text: Value, call: Call) -> Value:
        return brace_format(text, [], self._variables(call), call.place) if type(text) is Text else text


class Model(LibraryObject):
    def method_chat(self, call: Call) -> Value:
        return self.ask(call.items(0, "messages"), None, call)

    def method_achat(self, call: Call) -> Value:
        with as_coroutine(call):
            return self.method_chat(call)

    def method_complete(self, call: Call) -> Value:
        return self.ask([_message("user", call.get(0, "prompt"), call)], None, call)

    def method_chat_with_tools(self, call: Call) -> Value:
        messages = list(call.items(2, "chat_history"))
        if (asked := call.get(1, "user_msg")) is not None:
            messages.append(of_kind(asked, "ChatMessage") or _message("user", asked, call))
        return self.ask(messages, call.get(0, "tools"), call)

    def method_predict(self, call: Call) -> Value:
        return self._predict(call.get(0, "prompt"), None, call)

    def method_structured_predict(self, call: Call) -> Value:
        return self._predict(call.get(1, "prompt"), Seq([schema_tool(call.get(0, "output_cls"), call.place)]), call)

    def method_as_structured_llm(self, call: Call) -> Value:
        model = Model(self.kind, Call(self.place, keywords=self.options))
        model.assign("tools", Seq([schema_tool(call.get(0, "output_cls"), call.place)]))
        return model

    def _predict(self, prompt: Value, tools: Value, call: Call) -> Value:
        messages = prompt.method_format_messages(call) if isinstance(prompt, Template) else call.unknown()
        return self.ask(listed(messages), tools, Call(call.place))

    method_apredict = method_stream = method_astream = method_predict
    method_astructured_predict = method_structured_predict
    method_stream_chat = method_astream_chat = method_chat
    method_acomplete = method_stream_complete = method_astream_complete = method_complete
    method_achat_with_tools = method_chat_with_tools

    def ask(self, messages: list[Value], tools: Value, call: Call) -> Unknown:
        arguments = copied(self.option("additional_kwargs"), call.place)
        update(arguments, call.keywords, call.place)
        arguments.items["model"], arguments.rest = self.option_or_unknown("model"), None
        draft = LlamaDraft(call, self, arguments)
        draft.add_tools(definitions(tools or self.option("tools"), call.place), call.span)
        draft.fill(messages)
        return draft.send()


class Agent(LibraryObject):
    def method_run(self, call: Call) -> Value:
        llm, prompt = self.option("llm"), self.option("system_prompt")
        model = llm if isinstance(llm, Model) else Model("", Call(call.place))
        messages: list[Value] = [] if prompt is None else [_message("system", prompt, Call(self.place))]
        messages += [*call.items(1, "chat_history"), _message("user", call.get(0, "user_msg"), call)]

        def answer(reply: Unknown) -> None:
            messages.extend([_message("assistant", reply, call), _message("user", tool_result(reply), call)])

        tools = self.option("tools")
        return agent_loop(tools, lambda: model.ask(messages, tools, Call(call.place)), answer)


class LlamaDraft(FrameworkDraft):
    def __init__(self, call: Call, model: Model, arguments: Dict) -> None:
        url = model.option("api_base") if model.kind.startswith("OpenAI") else None
        super().__init__(call, API, RELEASES, arguments, _HOSTS.get(model.kind) or host_of(url))
        self.model, self.own_advice = model, _ADVICE
        self.request.platform = BEDROCK if model.kind == "BedrockConverse" else ""
        if model.kind == "Anthropic":
            self.request.family = Family.CLAUDE

    def fill(self, messages: list[Value]) -> None:
        """For Claude, all system messages become one plain string, wherever they stand."""
        is_joined, texts = self.model.kind == "Anthropic", []
        for index, each in enumerate(messages):
            message = of_kind(each, "ChatMessage")
            if message is None:
                self.add_messages(Seq([each]), self.call.span, lifts_system="none")
            elif _role(message) == "system" and is_joined:
                texts += self._system_texts(message)
            else:
                self._add_turn(message, index)
        if texts:
            self.add_system(joined(texts, "\n", self.place), self.call.span)
        for name, section in (("tool_caching", Section.TOOLS), ("system_prompt_caching", Section.SYSTEM)):
            if self.model.is_on(name):
                self.mark_last(section, None, self.model.span_of(name))
        if self.model.option("cache_idx") is not None and not any(block.marker for block in self.blocks):
            self._explain_cache_idx()

    def _system_texts(self, message: LibraryObject) -> list[Value]:
        extras, blocks = message.option("additional_kwargs"), _blocks(message)
        spans = [point.place.span for block in blocks if (point := of_kind(block, "CachePoint"))]
        for span in [self.span_of(KEY, extras)] if entry(extras, KEY) is not MISSING else spans:
            remedy = "put the `CachePoint` in the first user message, after text that stays the same"
            self.drop(span, "LlamaIndex drops a marker on a system message", remedy)
        return [_text(block) for block in blocks if not of_kind(block, "CachePoint")]

    def _add_turn(self, message: LibraryObject, index: int) -> None:
        role, blocks, span = _role(message), _blocks(message), message.place.span
        is_leading = role == "system" and not self.sections[Section.MESSAGES]
        section = Section.SYSTEM if is_leading else Section.MESSAGES
        position = len(self.sections[section])
        content = Seq([_text(block) for block in blocks if not of_kind(block, "CachePoint")])
        if is_leading:
            self.add_system(content, span)
        else:
            self.add_turn(role, content, span)
        if not self.takes_cache_control:
            return
        for block in blocks:
            if point := of_kind(block, "CachePoint"):
                self.mark_block(section, position - 1, self.marker(entry(point.option(KEY), "ttl"), point.place.span))
            else:
                position += 1
        extras, last = message.option("additional_kwargs"), self.model.option("cache_idx")
        self.mark_block(section, position - 1, self.checked(read_marker(entry(extras, KEY), self.span_of(KEY, extras))))
        if isinstance(last, int) and (last == -1 or index <= last) and not self._lacks_cache_idx():
            self.mark_last(section, None, self.model.span_of("cache_idx"))

    def _lacks_cache_idx(self) -> bool:
        return parse_id(self.request.model or "").name in _WITHOUT_CACHE_IDX

    def _explain_cache_idx(self) -> None:
        span, remedy = self.model.span_of("cache_idx"), "put a `CachePoint` block in a user message"
        if self._lacks_cache_idx():
            self.drop(span, f"LlamaIndex ignores `cache_idx` for {self.request.model}", remedy)
        elif isinstance(self.model.option("cache_idx"), int) and not any(block.is_opaque for block in self.blocks):
            self.drop(span, "`cache_idx` reaches only system messages, whose markers LlamaIndex drops", remedy)


def _message(role: str, content: Value, call: Call) -> LibraryObject:
    fields = dict_of({"role": call.text(role), "content": content}, call.span)
    return LibraryObject("ChatMessage", Call(call.place, keywords=fields))


def _role(message: LibraryObject) -> str:
    role = message.option("role")
    return role.name.rpartition(".")[2].lower() if type(role) is Unknown else known(role) or "user"


def _blocks(message: LibraryObject) -> list[Value]:
    given = message.option("blocks", "content")
    return items_of(given, message.place).items if type(given) is Seq else listed(given)


def _text(block: Value) -> Value:
    return text.option("text") if (text := of_kind(block, "TextBlock")) else block


@matcher(*_HOSTS)
def _model(callee: Unknown, call: Call) -> Value | Missing:
    is_model = callee.name.startswith("llama_index.llms.")
    return Model(callee.name.rpartition(".")[2], call, "model") if is_model else MISSING


@library_call(PACKAGE, "FunctionAgent")
def _agent(kind: str, call: Call) -> Value:
    return Agent(kind, call)


@library_call(PACKAGE, "PromptTemplate", "ChatPromptTemplate")
def _template(kind: str, call: Call) -> Value:
    return Template(kind, call, "template" if kind == "PromptTemplate" else "message_templates")


@library_call(PACKAGE, "CacheControl")
def _control(_kind: str, call: Call) -> Value:
    return copied(call.keywords, call.place)


@matcher("from_defaults", "from_str")
def _from(callee: Unknown, call: Call) -> Value | Missing:
    if callee.name.startswith(PACKAGE) and callee.name.endswith("FunctionTool.from_defaults"):
        return Tool(call.get(0, "fn"), call)
    is_message = callee.name.startswith(PACKAGE) and callee.name.endswith("ChatMessage.from_str")
    return LibraryObject("ChatMessage", call, "content", "role") if is_message else MISSING
