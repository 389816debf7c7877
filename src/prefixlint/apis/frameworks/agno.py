"""Agno's agents and teams."""

import re

from prefixlint.apis.clients import as_coroutine, host_of
from prefixlint.apis.frameworks.framework_draft import FrameworkDraft, is_unseen_agent
from prefixlint.apis.frameworks.histories import kept_history, latest
from prefixlint.apis.frameworks.tools import (
    Tool,
    acting_as,
    agent_loop,
    definitions,
    run_tools,
    serve,
    tool_list,
    tool_result,
)
from prefixlint.apis.frameworks.versions import Releases
from prefixlint.apis.hosts import Host
from prefixlint.apis.objects import (
    LibraryObject,
    chat_message,
    decorating,
    is_function,
    library_call,
    listed,
    of_kind,
    parameter_names,
    plain_objects,
)
from prefixlint.cache.models import BEDROCK
from prefixlint.evaluate.arguments import Call
from prefixlint.evaluate.attributes import get_attribute
from prefixlint.evaluate.decisions import truth
from prefixlint.evaluate.formats import substitute
from prefixlint.evaluate.frames import Place
from prefixlint.evaluate.mappings import copied, dict_of, update
from prefixlint.evaluate.printing import to_text
from prefixlint.evaluate.registry import MODELS, matcher, model
from prefixlint.evaluate.symbols import slot_of
from prefixlint.evaluate.text import concatenate
from prefixlint.evaluate.values import MISSING, Dict, Missing, Seq, Text, Unknown, Value, known, literal
from prefixlint.request import Advice, Family, Kind, Section
from prefixlint.span import Step

API = "agno"
PACKAGE = "agno."
RELEASES = Releases(("agno",), (3,), (4,))
DEFAULT_RUNS = 3
_DEFAULT_MODELS = {
    "Claude": "claude-sonnet-5-5",
    "OpenAIChat": "gpt-5.4-mini",
    "OpenAIResponses": "gpt-5.4-mini",
    "Gemini": "gemini-3.7-flash",
}
_HOSTS = {
    "DeepSeek": Host.DEEPSEEK,
    "OpenRouter": Host.OPENROUTER,
    "LiteLLM": Host.UNSEEN,
    "AzureOpenAI": Host.MAKER,
    **dict.fromkeys(("OpenAILike", "Ollama", "Groq", "MistralChat", "xAI"), Host.OTHER),
}
_ADDS_TEXT = ("knowledge", "skills", "members", "output_schema", "add_memories_to_context", "update_memory_on_run")
"""Options that add system text of the library's own."""
_PLACEHOLDER = re.compile(r"\{(\w+)\}")
_ADVICE = Advice("`cache_system_prompt=True`, or a `SystemPromptBlock`,", "in a `SystemPromptBlock` with `cache=False`")

plain_objects(PACKAGE, SystemPromptBlock=())


class Agent(LibraryObject):
    def method_run(self, call: Call) -> Value:
        return AgentRun(self, call).result()

    def method_arun(self, call: Call) -> Value:
        with as_coroutine(call):
            return self.method_run(call)

    def method_cli_app(self, call: Call) -> Value:
        return serve(lambda question: self.method_run(Call(call.place, [question])), call)

    method_print_response = method_aprint_response = method_run
    method_acli_app = method_cli_app


class AgentRun:
    def __init__(self, agent: Agent, call: Call) -> None:
        self.agent, self.call = agent, call
        self.options = LibraryObject("Agent", Call(agent.place, keywords=agent.options))
        """The agent's, with what the run overrides."""
        update(self.options.options, call.keywords, call.place)
        self.state = self._session_state()
        update(self.state, call.get(None, "session_state"), call.place)
        self.dependencies = copied(self.options.option("dependencies"), call.place)
        self.dependencies.items = {name: self._called(each) for name, each in self.dependencies.items.items()}

    def result(self) -> Value:
        call, options = self.call, self.options
        runs = kept_history(options.option("db"), options.option("session_id", default=self.agent), call.place)
        size = options.option("num_history_runs", "num_history_messages", default=DEFAULT_RUNS)
        has_history = options.option("db") is not None and options.is_on("add_history_to_context")
        shown = latest(runs, size, self.agent.place) if has_history and isinstance(size, int) else runs
        earlier = [message for run in shown for message in listed(run)] if has_history else []
        turns = Seq([chat_message("user", call.get(0, "input"), call.span)])
        system = self._system_text()

        def ask() -> Unknown:
            reply = AgnoDraft(call, self.agent, system, earlier + turns.items).send()
            turns.items.append(chat_message("assistant", reply, call.span))
            return reply

        def answer(reply: Unknown) -> None:
            turns.items.append(chat_message("tool", tool_result(reply), call.span))

        runs.append(turns)
        reply = agent_loop(self.agent.option("tools"), ask, answer)
        if options.option("db") is not None and self.state.items:
            run_tools(self.agent.option("tools"), self._context(), call)
        for member in listed(self.agent.option("members")):
            if isinstance(member, Agent) and Step(member.place.span) not in call.run.callers:
                with acting_as(member.place.span, call):
                    member.method_run(Call(call.place, [tool_result(reply)]))
        return reply

    def _session_state(self) -> Dict:
        """Only a database keeps it from one run to the next."""
        options, place = self.options, self.call.place
        fresh = copied(self.agent.option("session_state"), place)
        if (db := options.option("db")) is None:
            return fresh
        key = "session state", slot_of(db), slot_of(options.option("session_id", default=self.agent))
        kept: Dict = place.run.memory.setdefault(key, fresh)
        return kept

    def _context(self) -> Dict:
        given = {name: self.options.option(name) for name in ("user_id", "dependencies")}
        context = dict_of(given | {"session_state": self.state}, self.call.span)
        context.rest = self.call.place.unknown(name="run_context")
        return context

    def _called(self, value: Value) -> Value:
        if not is_function(value):
            return value
        context = self._context()
        offered = copied(context, self.call.place).items
        offered |= {"agent": self.agent, "team": self.agent, "run_context": context}
        given = {name: offered[name] for name in parameter_names(value) if name in offered}
        return self.call.invoke(value, keywords=dict_of(given, self.call.span))

    def _system_text(self) -> Value:
        agent, place = self.agent, self.agent.place
        if (own := agent.option("system_message")) is not None:
            return self._resolved(to_text(self._called(own), place))
        notes = [literal("Use markdown to format your answers.")] if agent.option("markdown") is True else []
        if agent.is_on("add_datetime_to_context"):
            notes.append(_between("The current time is ", self._now(), ".", place))
        opening = [
            _between("", agent.option("description"), "\n", place),
            _between("\n<your_role>\n", agent.option("role"), "\n</your_role>\n\n", place),
            _between("", self._instructions(), "\n\n", place),
            _between("<additional_information>\n", _bullets(notes, place), "\n</additional_information>\n\n", place),
        ]
        closing = [
            _between("<expected_output>\n", agent.option("expected_output"), "\n</expected_output>\n\n", place),
            _between("", agent.option("additional_context"), "\n", place),
            _between("", place.unknown(name="context") if agent.option(*_ADDS_TEXT) else None, "\n", place),
        ]
        if self.options.is_on("add_session_state_to_context"):
            state = copied(self.state, place)
            state.items["current_session_id"] = self.options.option("session_id") or place.unknown(name="session_id")
            state.items["current_run_id"] = self._switched_on(
                "add_session_state_to_context", place.changing(Kind.RANDOM)
            )
            closing.append(_between("\n<session_state>\n", state, "\n</session_state>\n\n", place))
        text = concatenate([self._resolved(concatenate(opening, None)), *closing], None)
        return self.call.invoke(get_attribute(text, "strip", place))

    def _instructions(self) -> Value:
        given = listed(self._called(self.agent.option_or_unknown("instructions")))
        return given[0] if len(given) == 1 else _bullets(given, self.agent.place)

    def _now(self) -> Value:
        place, shape = self.agent.place, self.agent.option("datetime_format")
        now = MODELS["datetime.datetime.now"](Call(place))
        if shape is not None:
            now = Call(place).invoke(get_attribute(now, "strftime", place), shape)
        return self._switched_on("add_datetime_to_context", now)

    def _switched_on(self, option: str, value: Value) -> Value:
        """The option is what the reader knows the value by."""
        if type(value) is Unknown:
            span = self.options.span_of(option)
            value.origins = tuple(origin._replace(label=f"{option}=True", span=span) for origin in value.origins)
        return value

    def _resolved(self, text: Text) -> Text:
        values = self.state.items | self.dependencies.items
        if (user := self.options.option("user_id")) is not None:
            values["user_id"] = user
        if not values or self.agent.option("resolve_in_context") is False:
            return text
        place = self.agent.place
        return substitute(text, _PLACEHOLDER, lambda m: to_text(values.get(m[1], literal(m[0])), place), place)


def _between(before: str, value: Value, after: str, place: Place) -> Text:
    return concatenate([] if value is None else [literal(before), to_text(value, place), literal(after)], None)


def _bullets(items: list[Value] | list[Text], place: Place) -> Text | None:
    """Items of several lines are paragraphs."""
    texts = [to_text(item, place) for item in items]
    is_long = ["\n" in "".join(part.text or "x" for part in text.parts).strip() for text in texts]
    gap = "\n\n" if any(is_long) else "\n"
    pieces = (_between((gap if i else "") + ("" if is_long[i] else "- "), t, "", place) for i, t in enumerate(texts))
    return concatenate(pieces, None) if texts else None


class AgnoDraft(FrameworkDraft):
    def __init__(self, call: Call, agent: Agent, system: Value, messages: list[Value]) -> None:
        given = agent.option_or_unknown("model")
        self.model = given if isinstance(given, LibraryObject) else LibraryObject("", Call(agent.place, [given]), "id")
        arguments = copied(self.model.option("request_params"), call.place)
        default = _DEFAULT_MODELS.get(self.model.kind)
        arguments.items["model"] = self.model.option_or_unknown("id") or (call.text(default) if default else None)
        arguments.items.setdefault("extra_body", self.model.option("extra_body"))
        arguments.rest = None
        host = _HOSTS.get(self.model.kind) or host_of(self.model.option("base_url"))
        super().__init__(call, API, RELEASES, arguments, host)
        self.own_advice = _ADVICE
        if self.model.kind == "Claude":
            self.request.family = Family.CLAUDE
            self.request.platform = known(self.model.option("platform")) or ""
        tools = tool_list(agent.option("tools"), self.place)
        if all(type(tool) is not Unknown for tool in tools.items):
            # Agno sorts them by name, so their order cannot change.
            tools = definitions(tools, self.place)
            tools = Seq(sorted(tools.items, key=lambda tool: known(get_attribute(tool, "name", self.place)) or ""))
        self.add_tools(Seq(definitions(tools, self.place).items), agent.span_of("tools"))
        if self.model.is_on("cache_tools"):
            self.mark_last(Section.TOOLS, None, self.model.span_of("cache_tools"))
        self._add_system_blocks(system, agent)
        self.add_messages(Seq(messages), call.span, lifts_system="none")

    def _add_system_blocks(self, system: Value, agent: Agent) -> None:
        model = self.model
        ttl = literal("1h") if model.is_on("extended_cache_time") else None
        if known(system) != "":
            self.add_system(system, agent.span_of("instructions"))
            if model.is_on("cache_system_prompt"):
                switch = "extended_cache_time" if ttl else "cache_system_prompt"
                self.mark_last(Section.SYSTEM, ttl, model.span_of(switch))
        blocks = model.option("system_prompt_blocks")
        for each in listed(self.call.invoke(blocks) if is_function(blocks) else blocks):
            block = of_kind(each, "SystemPromptBlock")
            self.add_system(block.option("text") if block else each, (block or model).place.span)
            if block and truth(block.option("cache", default=True), self.place):
                self.mark_last(Section.SYSTEM, block.option("ttl", default=ttl), block.place.span)


@library_call(PACKAGE, "Agent", "Team")
def _agent(kind: str, call: Call) -> Value:
    return Agent(kind, call, "members")


@library_call(PACKAGE, "AgentOS")
def _server(_kind: str, call: Call) -> Value:
    for agent in (*listed(call.get(None, "agents")), *listed(call.get(None, "teams"))):
        if isinstance(agent, Agent):
            with acting_as(agent.span_of("model"), call):
                agent.method_cli_app(call)
    return call.unknown()


@matcher(*_DEFAULT_MODELS, *_HOSTS)
def _model(callee: Unknown, call: Call) -> Value | Missing:
    if not callee.name.startswith("agno.models."):
        return MISSING
    made = LibraryObject(callee.name.rpartition(".")[2], call, "id")
    if ".aws." in callee.name:
        made.assign("platform", literal(BEDROCK))
        made.assign("id", made.option("id", default=call.place.unknown(name="id")))
    return made


@model("agno.tools.tool", "agno.tools.decorator.tool")
def _tool(call: Call) -> Value:
    return decorating(call, lambda function: Tool(function, call))


@matcher("run", "arun", "print_response", "aprint_response")
def _unseen_agent(callee: Unknown, call: Call) -> Value | Missing:
    if callee.parent is None or not is_unseen_agent(callee.parent, "agno", call):
        return MISSING
    return Agent("Agent", Call(call.place, keywords=Dict(rest=callee.parent))).method_run(call)
