"""LangGraph: nodes that update a state in turn, and a checkpointer that keeps it."""

import ast
from collections import Counter, deque
from itertools import pairwise

from prefixlint.apis.frameworks.histories import kept_history
from prefixlint.apis.frameworks.langchain.chains import Step
from prefixlint.apis.frameworks.langchain.messages import PACKAGES, add_messages, message
from prefixlint.apis.frameworks.langchain.runnables import Runnable, configured, run_step
from prefixlint.apis.frameworks.tools import acting_as, tool_result
from prefixlint.apis.objects import LibraryObject, library_call, listed, of_kind, plain_objects
from prefixlint.evaluate.arguments import Call
from prefixlint.evaluate.attributes import get_attribute
from prefixlint.evaluate.classes import Class
from prefixlint.evaluate.frames import Place
from prefixlint.evaluate.iteration import items_of
from prefixlint.evaluate.mappings import copied, dict_of, entry
from prefixlint.evaluate.records import fields_of
from prefixlint.evaluate.values import MISSING, Dict, Instance, Seq, Unknown, Value, known
from prefixlint.span import Span

_START = "__start__"
_MOST_VISITS = 3
"""Of one node in one run: enough to show a trend."""

plain_objects(PACKAGES, Command=())


class Stateful(Runnable):
    """A compiled graph or an agent."""

    schema: Value = None

    def opening_state(self, given: Value, call: Call) -> Dict:
        state = Dict()
        if self.option("checkpointer") is not None:
            saved = kept_history(self, configured("thread_id", call), call.place)
            saved += [] if saved else [state]
            state = saved[0] if type(saved[0]) is Dict else state
        if type(given) is Unknown:
            state.rest = given
        self.apply(state, given, call)
        return state

    def apply(self, state: Dict, change: Value, call: Call) -> None:
        change = fields_of(change, call.place) if type(change) is Instance else change
        for name, value in copied(change, call.place).items.items():
            state.items[name] = self._reduced(str(name), listed(state.items.get(name)), value, call.place)

    def _reduced(self, name: str, before: list[Value], value: Value, place: Place) -> Value:
        reducer = self._reducer(name)
        if reducer == "add_messages":
            return Seq(add_messages(before, value, place))
        if reducer == "add" and type(value) is Seq:
            return Seq(before + items_of(value, place).items)
        return place.unknown(name=name) if reducer else value

    def _reducer(self, name: str) -> str:
        declared = self.schema.declarations.get(name) if type(self.schema) is Class else None
        if declared is None:
            return "add_messages" if name == "messages" else ""
        match declared[0].annotation:
            case ast.Subscript(slice=ast.Tuple([_, ast.Name(reducer) | ast.Attribute(attr=reducer)])):
                return reducer
            case _:
                return ""


def snapshot(state: Dict, call: Call) -> Dict:
    """What a node is handed."""
    copy = copied(state, call.place)
    if type(messages := entry(copy, "messages")) is Seq:
        copy.items["messages"] = Seq(messages.items.copy())
    return copy


class Builder(LibraryObject):
    def __init__(self, call: Call) -> None:
        super().__init__("StateGraph", call, "state_schema")
        self.nodes: dict[str, tuple[Value, Span]] = {}
        self.edges: dict[str, list[Call | str]] = {}
        """By node, the names of the next ones, and the calls that added a router."""

    def method_add_node(self, call: Call) -> Value:
        action = call.get(1, "action", call.get(0, "node"))
        name = known(call.get(0, "node")) or known(get_attribute(action, "__name__", call.place))
        self.nodes[name or "tools"] = action, call.span
        return self

    def method_add_sequence(self, call: Call) -> Value:
        names = []
        for node in call.items(0, "nodes"):
            self.method_add_node(Call(call.place, listed(node)))
            names.append(next(reversed(self.nodes)))
        for source, target in pairwise(names):
            self.edges.setdefault(source, []).append(target)
        return self

    def method_add_edge(self, call: Call) -> Value:
        for source in listed(call.get(0, "start_key"))[-1:]:
            self.edges.setdefault(_name(source), []).append(_name(call.get(1, "end_key")))
        return self

    def method_add_conditional_edges(self, call: Call) -> Value:
        self.edges.setdefault(_name(call.get(0, "source")), []).append(call)
        return self

    def method_set_entry_point(self, call: Call) -> Value:
        return self.method_add_edge(Call(call.place, [call.text(_START), call.get(0, "key")]))

    def method_compile(self, call: Call) -> Value:
        return Graph(self, call)


class Graph(Stateful):
    def __init__(self, builder: Builder, call: Call) -> None:
        super().__init__("CompiledStateGraph", call, "checkpointer")
        self.builder, self.schema = builder, builder.option("state_schema")

    def run(self, value: Value, call: Call) -> Value:
        state, visits = self.opening_state(value, call), Counter[str]()
        waiting = deque(self._after(_START, state, call))
        while waiting:
            name = waiting.popleft()
            visits[name] += 1
            if name not in self.builder.nodes or visits[name] > _MOST_VISITS:
                continue
            call.run.step()
            action, span = self.builder.nodes[name]
            with acting_as(span, call):
                change = run_step(action, self._as_declared(state, call), call)
            if command := of_kind(change, "Command"):
                change = command.option("update")
                waiting += map(_name, listed(command.option("goto")))
            self.apply(state, change, call)
            waiting += (each for each in self._after(name, state, call) if each not in waiting)
        return snapshot(state, call)

    def _as_declared(self, state: Dict, call: Call) -> Value:
        """A dataclass or a pydantic model fills in its defaults."""
        seen, schema = snapshot(state, call), self.schema
        is_record = type(schema) is Class and schema.is_record and "TypedDict" not in schema.base_names
        return call.invoke(schema, keywords=seen) if is_record else seen

    def _after(self, name: str, state: Dict, call: Call) -> list[str]:
        names: list[str] = []
        for edge in self.builder.edges.get(name, ()):
            if isinstance(edge, str):
                names.append(edge)
                continue
            router = edge.get(1, "path")
            is_stock = type(router) is Unknown and router.name.endswith("tools_condition")
            for choice in listed(
                call.text("tools") if is_stock else run_step(router, self._as_declared(state, call), call)
            ):
                mapped = entry(edge.get(2, "path_map"), _name(choice))
                names.append(_name(choice if mapped is MISSING else mapped))
        return names


def _name(node: Value) -> str:
    return _START if type(node) is Unknown and node.name.endswith(".START") else known(node) or ""


@library_call(PACKAGES, "StateGraph")
def _builder(_kind: str, call: Call) -> Value:
    return Builder(call)


@library_call(PACKAGES, "ToolNode")
def _tool_node(_kind: str, made: Call) -> Value:
    def answer(state: Value, call: Call) -> Value:
        asking = next(reversed(listed(entry(state, "messages"))), None)
        result = tool_result(asking) if type(asking) is Unknown else call.unknown()
        return dict_of({"messages": Seq([message("tool", result, call.place)])}, call.span)

    return Step(answer, made)
