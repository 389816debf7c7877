"""`create_agent` with its middleware, and LangGraph's `create_react_agent`."""

from collections.abc import Callable

from prefixlint.apis.frameworks.langchain.graphs import Stateful, snapshot
from prefixlint.apis.frameworks.langchain.messages import PACKAGES, Message, message, to_messages
from prefixlint.apis.frameworks.langchain.models import as_model
from prefixlint.apis.frameworks.langchain.runnables import Runnable, injected, run_step
from prefixlint.apis.frameworks.tools import (
    Tool,
    agent_loop,
    definitions,
    is_site,
    schema_tool,
    serve,
    tool_list,
    tool_result,
)
from prefixlint.apis.markers import KEY
from prefixlint.apis.objects import (
    LibraryObject,
    cache_control,
    decorating,
    is_function,
    library_call,
    listed,
    marked,
    of_kind,
    plain_objects,
)
from prefixlint.evaluate.arguments import Call
from prefixlint.evaluate.attributes import find_attribute
from prefixlint.evaluate.frames import Place
from prefixlint.evaluate.mappings import copied, entry, update
from prefixlint.evaluate.registry import model
from prefixlint.evaluate.values import MISSING, Builtin, Dict, Seq, Unknown, Value, known, number

_HOOKS = ("dynamic_prompt", "wrap_model_call", "before_model", "before_agent", "after_model")
_CACHING = {"AnthropicPromptCachingMiddleware": "anthropic", "BedrockPromptCachingMiddleware": "bedrock"}
"""The provider that each acts on."""

plain_objects(PACKAGES, **dict.fromkeys((*_CACHING, "LLMToolSelectorMiddleware"), ()))


class LangChainTool(Tool):
    def method_invoke(self, call: Call) -> Value:
        """Given a model's call, it answers with a message."""
        given = call.get(0, "input")
        is_call = type(given) is Unknown and "tool_calls" in given.name and not given.name.endswith("args")
        return message("tool", call.derived(), call.place) if is_call else call.derived()

    method_ainvoke = method_invoke


@model(*(f"{module}.tool" for module in ("langchain.tools", "langchain_core.tools", "langchain.agents")))
def _tool(call: Call) -> Value:
    options = copied(call.keywords, call.place)
    options.items.setdefault("name", None if is_function(call.get(0)) else call.get(0))
    return decorating(call, lambda function: LangChainTool(function, Call(call.place, keywords=options)))


@library_call(PACKAGES, "from_function", "StructuredTool", "Tool")
def _tool_from_function(name: str, call: Call) -> Value:
    return LangChainTool(call.get(0 if name == "from_function" else None, "func"), call)


def _hook_decorator(hook: str) -> Callable[[Call], Value]:
    return lambda call: decorating(call, lambda function: LibraryObject(hook, Call(call.place, [function]), hook))


for _hook in _HOOKS:
    model(f"langchain.agents.middleware.{_hook}", f"langchain.agents.middleware.types.{_hook}")(_hook_decorator(_hook))


class ModelRequest(LibraryObject):
    """What each middleware hands to the next."""

    def __init__(self, fields: Dict, place: Place) -> None:
        super().__init__("ModelRequest", Call(place, keywords=fields))

    def assign(self, name: str, value: Value) -> None:
        if name == "system_prompt":
            is_text = value is not None and not isinstance(value, Message)
            name, value = "system_message", message("system", value, self.place) if is_text else value
        super().assign(name, value)

    def field_system_prompt(self, place: Place) -> Value:
        system = self.option("system_message")
        return system.field_text(place) if isinstance(system, Message) else system

    def method_override(self, call: Call) -> Value:
        return self.changed(call.place, **{str(name): value for name, value in call.keywords.items.items()})

    def changed(self, place: Place, **fields: Value) -> ModelRequest:
        request = ModelRequest(self.options, place)
        for name, value in fields.items():
            request.assign(name, value)
            request.options.spans[name] = place.span
        return request


class Agent(Stateful):
    def __init__(self, call: Call) -> None:
        super().__init__("Agent", call, "model", "tools")
        self.middleware = listed(self.option("middleware"))

    def run(self, value: Value, call: Call) -> Value:
        state = self.opening_state(value, call)
        self._run_hooks("before_agent", state, call)

        def answer(reply: Unknown) -> None:
            self.apply(state, Dict({"messages": message("tool", tool_result(reply), call.place)}), call)

        agent_loop(self.option("tools"), lambda: self._ask(state, call), answer)
        return snapshot(state, call)

    def _run_hooks(self, name: str, state: Dict, call: Call) -> None:
        for each in self.middleware:
            if hook := _hook_of(each, name, call.place):
                self.apply(state, call.invoke(hook, snapshot(state, call), injected("runtime", call)), call)

    def _ask(self, state: Dict, call: Call) -> Unknown:
        self._run_hooks("before_model", state, call)
        reply = self._handle(self._request(state, call), 0, call)
        self.apply(state, Dict({"messages": Seq([reply])}), call)
        self._run_hooks("after_model", state, call)
        return reply

    def _request(self, state: Dict, call: Call) -> ModelRequest:
        seen = snapshot(state, call)
        if hook := self.option("pre_model_hook"):
            change = copied(run_step(hook, seen, call), call.place)
            unstored = change.items.pop("llm_input_messages", None)
            self.apply(state, change, call)
            seen = snapshot(state, call)
            seen.items["messages"] = unstored or seen.items.get("messages")
        prompt = self.option_or_unknown("system_prompt", "prompt", "state_modifier")
        messages = seen.items.get("messages", call.place.unknown(name="messages"))
        if is_function(prompt) or isinstance(prompt, Runnable):
            prompt, messages = None, run_step(prompt, seen, call)
        tools = tool_list(self.option("tools"), call.place)
        if (schema := self.option("response_format")) is not None:
            tools.items.append(schema_tool(schema, self.place))
        fields = Dict({"model": as_model(self.option_or_unknown("model"), self.place), "tools": tools, "state": seen})
        fields.items |= {"runtime": injected("runtime", call), "model_settings": Dict()}
        return ModelRequest(fields, self.place).changed(
            self.place, system_prompt=prompt, messages=Seq(to_messages(messages, call.place))
        )

    def _handle(self, request: ModelRequest, index: int, call: Call) -> Unknown:
        """Middleware runs in the order of the list, each around the rest."""
        if index == len(self.middleware):
            return self._send(request, call)
        each, replies = self.middleware[index], []

        def handler(use: Call) -> Value:
            given = use.get(0, "request")
            replies.append(self._handle(given if isinstance(given, ModelRequest) else request, index + 1, call))
            return replies[-1]

        if hook := _hook_of(each, "wrap_model_call", call.place):
            call.invoke(hook, request, Builtin(handler))
        return replies[-1] if replies else self._handle(_passed_through(each, request, call), index + 1, call)

    def _send(self, request: ModelRequest, call: Call) -> Unknown:
        chat, tools = as_model(request.option("model"), self.place), request.option("tools")
        if listed(tools):
            chat = chat.with_tools(tools, Call(self.place))
            chat.bound.spans["tools"] = request.span_of("tools")
        messages = [*listed(request.option("system_message")), *to_messages(request.option("messages"), call.place)]
        is_certain = not any(type(each) is Unknown for each in self.middleware)
        return chat.ask(messages, copied(request.option("model_settings"), call.place), call, is_certain=is_certain)


def _hook_of(middleware: Value, name: str, place: Place) -> Value:
    if isinstance(middleware, LibraryObject):
        return middleware.option(name)
    found = (find_attribute(middleware, spelling, place) for spelling in (name, "a" + name))
    return next((hook for hook in found if hook is not MISSING and is_function(hook)), None)


def _passed_through(middleware: Value, request: ModelRequest, call: Call) -> ModelRequest:
    if dynamic := of_kind(middleware, "dynamic_prompt"):
        return request.changed(dynamic.place, system_prompt=call.invoke(dynamic.option("dynamic_prompt"), request))
    if caching := of_kind(middleware, *_CACHING):
        return _with_markers(request, caching)
    tools = tool_list(request.option("tools"), call.place).items
    if (selector := of_kind(middleware, "LLMToolSelectorMiddleware")) and len(tools) > 1:
        # It picks by the latest question, so each turn is given another choice.
        turn = sum(bool(of_kind(each, "HumanMessage")) for each in listed(request.option("messages")))
        return request.changed(selector.place, tools=Seq([t for i, t in enumerate(tools) if i != turn % len(tools)]))
    if type(middleware) is Unknown:
        # It may add tools or fixed text, so the size of the prefix is open.
        return request.changed(request.place, tools=Seq([middleware, *tools])) if tools else request
    return request


def _with_markers(request: ModelRequest, caching: LibraryObject) -> ModelRequest:
    place, system = caching.place, request.option("system_message")
    provider = as_model(request.option("model"), place).provider
    count = len(listed(request.option("messages"))) + (system is not None)
    is_other = provider and not provider.startswith(_CACHING[caching.kind])
    if is_other or count < (number(caching.option("min_messages_to_cache")) or 0):
        return request
    control = cache_control(caching.option("ttl"), place.span)
    settings = Dict({KEY: control}, {KEY: place.span})
    update(settings, request.option("model_settings"), place)
    settings.items[KEY] = control
    request = request.changed(place, model_settings=settings)
    if provider.startswith("bedrock"):
        return request
    tools = definitions(request.option("tools"), place)
    if tools.items and type(tools.items[-1]) is not Unknown and entry(tools.items[-1], "defer_loading") is not True:
        tools.items[-1] = marked(tools.items[-1], control, place.span)
    request.assign("tools", tools)
    if isinstance(system, Message) and (blocks := listed(system.option("content"))) and known(blocks[-1]) != "":
        blocks[-1] = marked(blocks[-1], control, place.span)
        request.assign("system_message", message("system", Seq(blocks), system.place))
    return request


@library_call(PACKAGES, "create_agent", "create_react_agent")
def _agent(_name: str, call: Call) -> Value:
    agent = Agent(call)
    if is_site(call):
        # The project only exports it, to a server that keeps its threads.
        served = Agent(call)
        served.assign("checkpointer", call.unknown())
        serve(lambda question: served.run(Dict({"messages": question}), Call(call.place)), call)
    return agent
