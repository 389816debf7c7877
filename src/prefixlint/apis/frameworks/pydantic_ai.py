"""Pydantic AI's agents."""

from dataclasses import dataclass

from prefixlint.apis.clients import as_coroutine, host_of
from prefixlint.apis.entrances import entrance
from prefixlint.apis.frameworks.framework_draft import is_unseen_agent
from prefixlint.apis.frameworks.pydantic_ai_draft import PACKAGE, Instructions, PydanticDraft
from prefixlint.apis.frameworks.tools import (
    Tool,
    agent_loop,
    run_tools,
    schema_tool,
    serve,
    tool_list,
    tool_result,
    with_members,
)
from prefixlint.apis.objects import (
    LibraryObject,
    decorating,
    is_function,
    library_call,
    listed,
    of_kind,
    parameter_names,
    plain_objects,
)
from prefixlint.evaluate.arguments import Call
from prefixlint.evaluate.iteration import items_of
from prefixlint.evaluate.mappings import copied, dict_of, update
from prefixlint.evaluate.registry import matcher
from prefixlint.evaluate.values import MISSING, Builtin, Dict, Missing, Seq, Unknown, Value, known, literal
from prefixlint.request import Kind

_PROVIDERS = ("Anthropic", "OpenAI", "OpenAIChat", "OpenAIResponses", "Google", "OpenRouter", "Bedrock")
_MODELS = (*(f"{name}Model" for name in _PROVIDERS), "BedrockConverseModel")

entrance(b"pydantic_ai.direct", rb"\bmodel_request(?:_sync|_stream\w*)?(?=\()")
plain_objects(PACKAGE, **dict.fromkeys(_MODELS, ("model_name",)))
plain_objects(PACKAGE, OpenAIProvider=("base_url",), DeepSeekProvider=(), CachePoint=("ttl",), Caching=("retention",))
plain_objects(PACKAGE, ProcessHistory=("processor",), PrepareTools=("prepare_func",), Hooks=())
plain_objects(PACKAGE, ModelRequest=("parts",), ModelResponse=("parts",))
plain_objects(PACKAGE, **dict.fromkeys(("SystemPromptPart", "UserPromptPart", "TextPart"), ("content",)))


@library_call(PACKAGE, "CacheConfig", "ModelSettings", *(f"{name}ModelSettings" for name in _PROVIDERS))
def _typed_dict(_kind: str, call: Call) -> Value:
    return copied(call.keywords, call.place)


@library_call(PACKAGE, "Tool")
def _tool(_kind: str, call: Call) -> Value:
    return Tool(call.get(0, "function"), call)


@dataclass(eq=False)
class PromptFunction:
    function: Value
    is_flagged: bool = False
    """A system prompt with `dynamic=True`, or instructions with `on_change="append"`."""

    def text(self, context: Value, call: Call) -> Value:
        return call.invoke(self.function, *[context][: len(parameter_names(self.function))])


class Agent(LibraryObject):
    def __init__(self, call: Call) -> None:
        super().__init__("Agent", call, "model")
        self.tools = tool_list(self.option("tools"), call.place)
        self.tools.items += listed(self.option("toolsets"))
        self.system_functions: list[PromptFunction] = []
        self.instruction_functions: list[PromptFunction] = []

    def method_system_prompt(self, call: Call) -> Value:
        is_dynamic = call.get(None, "dynamic") is True
        return decorating(call, lambda function: _add(self.system_functions, function, is_flagged=is_dynamic))

    def method_instructions(self, call: Call) -> Value:
        appends = known(call.get(None, "on_change")) == "append" and call.get(None, "name") is not None
        return decorating(call, lambda function: _add(self.instruction_functions, function, is_flagged=appends))

    def method_tool(self, call: Call) -> Value:
        def register(function: Value) -> Value:
            self.tools.items.append(Tool(function, call))
            return function

        return decorating(call, register)

    def method_run_sync(self, call: Call) -> Value:
        return AgentRun(self, call).result()

    def method_run(self, call: Call) -> Value:
        with as_coroutine(call):
            return self.method_run_sync(call)

    def method_to_web(self, call: Call) -> Value:
        given = dict_of({name: call.get(None, name) for name in ("deps", "model_settings")}, call.span)

        def ask(question: Value) -> None:
            run = AgentRun(self, Call(call.place, [question], given))
            run.result()
            given.items["message_history"] = Seq(run.history)

        return serve(ask, call)

    method_to_a2a = method_to_ag_ui = method_to_cli = method_to_cli_sync = method_to_web
    method_tool_plain = method_tool
    method_run_stream = method_run_stream_sync = method_run_stream_events = method_iter = method_run_sync


def _add(functions: list[PromptFunction], function: Value, *, is_flagged: bool) -> Value:
    functions.append(PromptFunction(function, is_flagged))
    return function


class AgentRun:
    def __init__(self, agent: Agent, call: Call) -> None:
        self.agent, self.call = agent, call
        self.context = dict_of({"deps": call.get(None, "deps"), "prompt": call.get(0, "user_prompt")}, call.span)
        self.context.rest = call.place.unknown(name="ctx")
        self.capabilities = [*listed(agent.option("capabilities")), *listed(call.get(None, "capabilities"))]
        self.history = list(items_of(call.get(None, "message_history"), call.place).items)
        self.earlier, self.steps = len(self.history), 0
        self.first_texts: dict[PromptFunction, Value] = {}
        given = [*listed(agent.option_or_unknown("instructions")), *listed(call.get(None, "instructions"))]
        self.literals = [each for each in given if not is_function(each)]
        self.functions = [PromptFunction(each) for each in given if is_function(each)] + agent.instruction_functions
        self.processors = [*listed(agent.option("history_processors")), *self._hooks("ProcessHistory", "processor")]
        self.processors += self._hooks("Hooks", "process_history")
        self.preparers = [*listed(agent.option("prepare_tools")), *self._hooks("PrepareTools", "prepare_func")]

    def result(self) -> Value:
        call = self.call
        parts = self._system_parts()
        if (prompt := call.get(0, "user_prompt")) is not None:
            parts.append(self._object("UserPromptPart", content=prompt))
        if parts:
            self.history.append(self._object("ModelRequest", parts=Seq(parts)))
        reply = agent_loop(self.agent.tools, self._ask, self._answer)
        return with_members(
            reply,
            all_messages=Builtin(lambda _: Seq(self.history.copy())),
            new_messages=Builtin(lambda _: Seq(self.history[self.earlier :])),
        )

    def _system_parts(self) -> list[Value]:
        """System prompts are made once, and then travel in the history. Dynamic ones are made again for each run."""
        agent, call = self.agent, self.call
        if not self.history:
            parts: list[Value] = [self._object("SystemPromptPart", content=text) for text in self._fixed_prompts()]
            for each in agent.system_functions:
                part = self._object("SystemPromptPart", content=each.text(self.context, call))
                part.assign("dynamic_ref", each.function if each.is_flagged else None)
                parts.append(part)
            return parts
        first = of_kind(self.history[0], "ModelRequest")
        for item in listed(first and first.option("parts")):
            if (stored := of_kind(item, "SystemPromptPart")) and is_function(function := stored.option("dynamic_ref")):
                stored.assign("content", PromptFunction(function).text(self.context, call))
        if type(self.history[0]) is Unknown:
            texts = self._fixed_prompts() + [
                each.text(self.context, call) if each.is_flagged else call.place.unknown(name="system prompt")
                for each in agent.system_functions
            ]
            restored: list[Value] = [self._object("SystemPromptPart", content=text) for text in texts]
            self.history.insert(0, self._object("ModelRequest", parts=Seq(restored)))
            self.earlier += 1
        return []

    def _fixed_prompts(self) -> list[Value]:
        return listed(self.agent.option("system_prompt"))

    def _ask(self) -> Unknown:
        agent, call = self.agent, self.call
        for processor in self.processors:
            # What a processor returns replaces the history, so what it adds is kept.
            messages = Seq(self.history.copy())
            args: list[Value] = [self.context, messages] if len(parameter_names(processor)) > 1 else [messages]
            self.history = list(items_of(call.invoke(processor, *args), call.place).items)
        self._count_step()
        tools: Value = self._prepared(agent.tools)
        for preparer in self.preparers:
            described: list[Value] = [
                Tool(t, call) if is_function(t) else t for t in tool_list(tools, call.place).items
            ]
            tools = call.invoke(preparer, self.context, Seq(described))
        tools = tool_list(tools, call.place)
        output = call.get(None, "output_type", agent.option("output_type"))
        if output is not None and getattr(output, "name", "") != "str":
            tools.items.append(schema_tool(output, agent.place))
        model = call.get(None, "model") or agent.option_or_unknown("model")
        draft = _draft(call, model, self._settings(model))
        draft.fill(tools, self._instructions(), self.history)
        reply = draft.send()
        self.history.append(self._object("ModelResponse", parts=Seq([self._object("TextPart", content=reply)])))
        return reply

    def _count_step(self) -> None:
        self.steps += 1
        spent = self.call.place.changing(Kind.STATE)
        spent.name = "ctx.usage"
        spent.origins = tuple(origin._replace(label=spent.name) for origin in spent.origins)
        usage = Dict({"requests": self.steps - 1, "tool_calls": self.steps - 1}, rest=spent)
        self.context.items |= {"run_step": self.steps, "usage": usage, "messages": Seq(self.history.copy())}

    def _prepared(self, tools: Seq) -> Seq:
        """A tool's own `prepare` function leaves it out by returning nothing."""
        kept = tool_list(tools, self.call.place)
        for tool in tools.items:
            prepare = tool.option("prepare") if isinstance(tool, Tool) else None
            if is_function(prepare) and self.call.invoke(prepare, self.context, tool) is None:
                kept.items.remove(tool)
        return kept

    def _answer(self, reply: Unknown) -> None:
        is_prepared = any(isinstance(tool, Tool) and tool.option("prepare") for tool in self.agent.tools.items)
        if self.functions or self.preparers or is_prepared:
            run_tools(self.agent.tools, self.context, self.call)
        part = self._object("ToolReturnPart", content=tool_result(reply))
        self.history.append(self._object("ModelRequest", parts=Seq([part])))

    def _instructions(self) -> Instructions:
        """Instructions that append their changes keep, in the prefix, the text that they had first."""
        found = Instructions(self.literals, [], [])
        for each in self.functions:
            if not each.is_flagged:
                found.changing.append(each.text(self.context, self.call))
                continue
            if each not in self.first_texts:
                kept = self.call.run.memory.setdefault(("first instructions", self.history[0]), {})
                self.first_texts[each] = kept.setdefault(each, each.text(self.context, self.call))
            found.appending.append(self.first_texts[each])
        return found

    def _settings(self, model: Value) -> Dict:
        place, settings = self.call.place, Dict()
        update(settings, model.option("settings") if isinstance(model, LibraryObject) else None, place)
        update(settings, self.agent.option("model_settings"), place)
        for caching in filter(None, (of_kind(each, "Caching") for each in self.capabilities)):
            retention = caching.option("retention", default=True)
            config = dict_of({"retention": retention, "messages": caching.option("messages")}, caching.place.span)
            update(settings, dict_of({"cache": retention is not False and config}, caching.place.span), place)
        update(settings, self.call.get(None, "model_settings"), place)
        return settings

    def _hooks(self, kind: str, name: str) -> list[Value]:
        capabilities = filter(None, (of_kind(each, kind) for each in self.capabilities))
        return [hook for each in capabilities if (hook := each.option(name)) is not None]

    def _object(self, kind: str, **fields: Value) -> LibraryObject:
        return LibraryObject(kind, Call(self.call.place, keywords=dict_of(fields, self.call.span)))


def _draft(call: Call, model: Value, settings: Dict) -> PydanticDraft:
    if not isinstance(model, LibraryObject):
        return PydanticDraft(call, model, (known(model) or "").partition(":")[0], settings)
    provider = model.option("provider")
    url = provider.option("base_url") if isinstance(provider, LibraryObject) else None
    if of_kind(provider, "DeepSeekProvider") or known(provider) == "deepseek":
        url = literal("deepseek.com")
    return PydanticDraft(call, model.option("model_name"), model.kind.lower(), settings, host_of(url))


@library_call(PACKAGE, "Agent")
def _agent(_kind: str, call: Call) -> Value:
    return Agent(call)


@library_call(PACKAGE, "FallbackModel")
def _first_model(_kind: str, call: Call) -> Value:
    return call.get(0, "default_model")


@library_call(PACKAGE, "dispatch_request")
def _dispatch(_name: str, call: Call) -> Value:
    agent = call.get(None, "agent")
    return agent.method_to_web(call) if isinstance(agent, Agent) else call.unknown()


@matcher("run", "run_sync", "run_stream", "iter")
def _unseen_agent(callee: Unknown, call: Call) -> Value | Missing:
    receiver = callee.parent
    if receiver is None or not is_unseen_agent(receiver, "pydantic_ai", call):
        return MISSING
    return Agent(Call(call.place, keywords=Dict(rest=receiver))).method_run_sync(call)


@library_call(PACKAGE, "model_request", "model_request_sync", "model_request_stream", "model_request_stream_sync")
def _direct_request(_name: str, call: Call) -> Value:
    history = call.items(1, "messages")
    last = of_kind(history[-1], "ModelRequest") if history else None
    draft = _draft(call, call.get(0, "model"), copied(call.get(None, "model_settings"), call.place))
    draft.fill(None, Instructions(listed(last and last.option("instructions")), [], []), history)
    return draft.send()
