"""The OpenAI Agents SDK."""

from prefixlint.apis.clients import as_coroutine, host_of
from prefixlint.apis.frameworks.framework_draft import FrameworkDraft
from prefixlint.apis.frameworks.histories import kept_history
from prefixlint.apis.frameworks.tools import (
    Tool,
    acting_as,
    agent_loop,
    definitions,
    run_tools,
    serve,
    tool_list,
    tool_result,
    with_members,
)
from prefixlint.apis.frameworks.versions import Releases
from prefixlint.apis.hosts import Host
from prefixlint.apis.objects import (
    LibraryObject,
    chat_message,
    decorating,
    is_function,
    joined,
    library_call,
    listed,
    of_kind,
    plain_objects,
)
from prefixlint.apis.openai import PREVIOUS
from prefixlint.evaluate.arguments import Call
from prefixlint.evaluate.iteration import is_history, items_of
from prefixlint.evaluate.mappings import copied, dict_of, entry, update
from prefixlint.evaluate.registry import matcher, model
from prefixlint.evaluate.values import HISTORY, MISSING, Builtin, Dict, Missing, Seq, Unknown, Value, known
from prefixlint.request import Advice, Family, Kind

API = "openai-agents"
PACKAGE = "agents."
RELEASES = Releases(("openai-agents",), (0, 30), (1,))
DEFAULT_MODEL = "gpt-5.6-luna"
_MOST_AGENTS = 8
_CACHE_KEY = "prompt_cache_key"
_REDIRECTS = (b"set_default_openai_client", b"OPENAI_BASE_URL", b"model_provider")
"""Ways to send elsewhere than to OpenAI that cannot be seen from the agent."""
_MODELS = ("OpenAIResponsesModel", "OpenAIChatCompletionsModel", "LitellmModel")
_ADVICE = Advice(
    "the fixed text in a `developer` item of the input, and `prompt_cache_breakpoint`", "in the input of `Runner.run`"
)

plain_objects(PACKAGE, RunConfig=(), **dict.fromkeys(_MODELS, ("model", "openai_client")))
plain_objects(PACKAGE, SQLiteSession=("session_id",))


class Agent(LibraryObject):
    def __init__(self, call: Call) -> None:
        super().__init__("Agent", call, "name")
        for name in ("tools", "handoffs"):
            self.options.items.setdefault(name, Seq([]))

    def method_clone(self, call: Call) -> Value:
        options = copied(self.options, call.place)
        update(options, call.keywords, call.place)
        return Agent(Call(call.place, keywords=options))

    def method_as_tool(self, call: Call) -> Value:
        tool = Tool(self, call)
        tool.assign("name", call.get(0, "tool_name", call.text("agent")))
        tool.assign("description", call.get(1, "tool_description", call.text("agent")))
        return tool

    @property
    def delegates(self) -> list[Agent]:
        """The agents that it hands off to, or calls as tools."""
        others = [*listed(self.option("handoffs")), *(getattr(t, "function", t) for t in listed(self.option("tools")))]
        return [other for other in others if isinstance(other, Agent)]


class AgentRun:
    def __init__(self, call: Call, key: Value = None) -> None:
        self.call, place = call, call.place
        given = call.get(0, "starting_agent")
        unseen = given if type(given) is Unknown else call.unknown()
        self.agent = given if isinstance(given, Agent) else Agent(Call(place, keywords=Dict(rest=unseen)))
        self.config = of_kind(call.get(None, "run_config"), "RunConfig") or LibraryObject("RunConfig", Call(place))
        self.context = Dict({"context": call.get(None, "context")}, rest=place.unknown(name="wrapper"))
        self.session = call.get(None, "session")
        stored = of_kind(self.session, "SQLiteSession")
        identity = stored.option("session_id") if stored else self.session
        self.history = [] if self.session is None else kept_history(None, identity, place)
        self.history += self._input_items(call.get(1, "input"))
        self.model = self.config.option("model") or self.agent.option_or_unknown("model") or call.text(DEFAULT_MODEL)
        is_grouped = self.session or call.get(None, "conversation_id") or self.config.option("group_id")
        self.own_key = key or (place.unknown(name="session") if is_grouped else place.changing(Kind.RANDOM))

    def result(self) -> Value:
        reply = agent_loop(self.agent.option("tools"), self._ask, self._answer)
        self._delegate({self.agent})
        return with_members(reply, to_input_list=Builtin(lambda _: Seq(self.history.copy())), last_agent=self.agent)

    def _delegate(self, seen: set[Agent]) -> None:
        """Each agent has a prefix of its own, so its requests are not compared with those before the handoff."""
        for other in self.agent.delegates:
            if other not in seen and len(seen) < _MOST_AGENTS:
                seen.add(other)
                keywords = copied(self.call.keywords, self.call.place)
                keywords.items.pop("session", None)
                task = self.call.place.unknown(HISTORY, "messages")
                with acting_as(other.place.span, self.call):
                    run = AgentRun(Call(self.call.place, [other, task], keywords), self.own_key)
                    run._ask()
                    run._delegate(seen)

    def _input_items(self, given: Value) -> list[Value]:
        if type(given) is Seq or (type(given) is Unknown and (is_history(given) or given.samples)):
            return items_of(given, self.call.place).items
        return [chat_message("user", given, self.call.span)]

    def _ask(self) -> Unknown:
        agent, call = self.agent, self.call
        instructions = agent.option_or_unknown("instructions")
        tools = tool_list(agent.option("tools"), call.place)
        others = [*listed(agent.option("handoffs")), *listed(agent.option("mcp_servers"))]
        tools.items += [agent.place.unknown(name="handoffs")] if others else []
        host, arguments = self._host(), self._settings()
        arguments.spans |= {name: agent.span_of(name) for name in ("instructions", "tools")}
        arguments.items |= {
            "model": self.model.option("model") if isinstance(self.model, LibraryObject) else self.model,
            "instructions": call.invoke(instructions, self.context, agent)
            if is_function(instructions)
            else instructions,
            "tools": definitions(tools, call.place),
            "input": Seq(self.history.copy()),
            "conversation": call.get(None, "conversation_id"),
        }
        if (previous := call.find(None, PREVIOUS)) is not MISSING:
            arguments.items[PREVIOUS] = previous
        has_key = arguments.rest or entry(entry(arguments, "extra_body"), _CACHE_KEY) is not MISSING
        if host is Host.MAKER and not (has_key or agent.options.rest):
            arguments.items.setdefault(_CACHE_KEY, self.own_key)
        draft = AgentsDraft(call, API, RELEASES, arguments, host)
        draft.add_responses()
        reply = draft.send()
        self.history.append(chat_message("assistant", reply, call.span))
        return reply

    def _answer(self, reply: Unknown) -> None:
        if is_function(self.agent.option("instructions")):
            run_tools(self.agent.option("tools"), self.context, self.call)
        self.history.append(chat_message("tool", tool_result(reply), self.call.span))

    def _settings(self) -> Dict:
        settings, place = Dict(), self.call.place
        for holder in (self.agent, self.config):
            update(settings, holder.option("model_settings"), place)
        update(settings, settings.items.pop("extra_args", None), place)
        if type(self.call.get(None, "run_config")) is Unknown:
            settings.rest = place.unknown(name="run_config")
        return settings

    def _host(self) -> Host:
        if of_kind(self.model, "LitellmModel") or (known(self.model) or "").startswith("litellm/"):
            return Host.UNSEEN
        client = self.model.option("openai_client") if isinstance(self.model, LibraryObject) else None
        if type(client) is Unknown:
            return host_of(client.made_by.find(None, "base_url")) if client.made_by else Host.UNSEEN
        is_redirected = any(map(self.call.run.project.mentioning, _REDIRECTS))
        return Host.UNSEEN if is_redirected or type(self.model) is Unknown else Host.MAKER


class AgentsDraft(FrameworkDraft):
    def choose_advice(self) -> Advice:
        key = f'set `ModelSettings(extra_args={{"{_CACHE_KEY}": ...}})` to one key for the agent'
        general = _ADVICE if self.request.family is Family.OPENAI_BREAKPOINTS else super().choose_advice()
        return general._replace(after_marker=_ADVICE.after_marker, cache_key=key)


@library_call(PACKAGE, "Agent")
def _agent(_kind: str, call: Call) -> Value:
    return Agent(call)


@library_call(PACKAGE, "ModelSettings")
def _settings(_kind: str, call: Call) -> Value:
    return copied(call.keywords, call.place)


@model("agents.function_tool", "agents.tool.function_tool")
def _tool(call: Call) -> Value:
    return decorating(call, lambda function: Tool(function, call))


@library_call(PACKAGE, "handoff")
def _handoff(_name: str, call: Call) -> Value:
    return call.get(0, "agent")


@library_call(PACKAGE, "prompt_with_handoff_instructions")
def _with_handoff_instructions(_name: str, call: Call) -> Value:
    return joined([call.place.unknown(name="RECOMMENDED_PROMPT_PREFIX"), call.get(0, "prompt")], "\n\n", call.place)


@library_call(PACKAGE, "run_demo_loop")
def _console(_name: str, call: Call) -> Value:
    keywords = dict_of({"session": call.unknown(), "context": call.get(None, "context")}, call.span)
    return serve(lambda question: AgentRun(Call(call.place, [call.get(0, "agent"), question], keywords)).result(), call)


@matcher("run", "run_sync", "run_streamed")
def _run(callee: Unknown, call: Call) -> Value | Missing:
    if not (callee.name.startswith(PACKAGE) and "Runner" in callee.name):
        return MISSING
    with as_coroutine(call, is_async=callee.name.endswith("run")):
        return AgentRun(call).result()
