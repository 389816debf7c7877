"""What everything with an `invoke` method shares, and the pipe that joins them."""

import ast

from prefixlint.apis.clients import as_coroutine, send_together
from prefixlint.apis.frameworks.langchain.messages import PromptValue
from prefixlint.apis.frameworks.tools import acting_as
from prefixlint.apis.objects import LibraryObject, parameter_names
from prefixlint.evaluate.arguments import Call
from prefixlint.evaluate.frames import Place
from prefixlint.evaluate.mappings import dict_of, entry
from prefixlint.evaluate.symbols import derived
from prefixlint.evaluate.values import MISSING, Dict, Missing, Seq, Unknown, Value
lazy from prefixlint.apis.frameworks.langchain.models import as_model

_FOLLOW_THEIR_INPUT = ("parser", "retriever")


class Runnable(LibraryObject):
    def run(self, value: Value, call: Call) -> Value:
        """`call` is the one that started it all, and holds the config."""
        raise NotImplementedError

    def operate(self, operator: type[ast.operator], other: Value, place: Place, *, is_left: bool) -> Value | Missing:
        return Pipe([self, other] if is_left else [other, self], place) if operator is ast.BitOr else MISSING

    def method_pipe(self, call: Call) -> Value:
        return Pipe([self, *call.args], call.place)

    def method_invoke(self, call: Call) -> Value:
        return self.run(call.get(0, "input"), call)

    def method_ainvoke(self, call: Call) -> Value:
        with as_coroutine(call):
            return self.method_invoke(call)

    def method_stream(self, call: Call) -> Value:
        result = self.method_invoke(call)
        return result if type(result) is Unknown else call.unknown()

    def method_batch(self, call: Call) -> Value:
        """The inputs are run in threads, all at once."""
        results, firsts = [], []
        for value in call.items(0, "inputs"):
            sent_before = len(call.run.requests)
            results.append(self.run(value, call))
            firsts += call.run.requests[sent_before : sent_before + 1]
        if entry(call.get(1, "config"), "max_concurrency") != 1:
            send_together(firsts, call)
        return Seq(results)

    def method_with_config(self, _call: Call) -> Value:
        return self

    method_astream = method_astream_events = method_stream
    method_abatch = method_batch
    method_with_retry = method_with_fallbacks = method_with_types = method_with_listeners = method_with_config
    method_configurable_fields = method_configurable_alternatives = method_with_config


class Pipe(Runnable):
    def __init__(self, steps: list[Value], place: Place) -> None:
        super().__init__("RunnableSequence", Call(place))
        self.steps = steps

    def run(self, value: Value, call: Call) -> Value:
        inner = Call(call.place, keywords=dict_of({"config": call.get(1, "config")}, call.span))
        for step in self.steps:
            with acting_as(step.place.span if isinstance(step, Pipe) else self.place.span, call):
                value = run_step(step, value, inner)
        return value


def run_step(step: Value, value: Value, call: Call) -> Value:
    """A dict, a function or an unknown may stand where a runnable does."""
    if isinstance(step, Runnable):
        return step.run(value, call)
    if type(step) is Dict:
        results = {}
        for name, each in step.items.items():
            with acting_as(step.spans.get(name) or call.span, call):
                results[str(name)] = run_step(each, value, call)
        return dict_of(results, call.span)
    if type(step) is not Unknown:
        return call.invoke(step, value, *(injected(name, call) for name in parameter_names(step)[1:]))
    if any(word in step.name.lower() for word in _FOLLOW_THEIR_INPUT):
        return derived(step.name, [value], call.span)
    return as_model(step, call.place).run(value, call) if isinstance(value, PromptValue) else call.unknown()


def injected(name: str, call: Call) -> Value:
    """What LangGraph hands to a function's further parameter."""
    if name == "runtime":
        return Dict({"context": call.get(None, "context")}, rest=call.place.unknown(name=name))
    return (call.get(1, "config") if name == "config" else None) or call.place.unknown(name=name)


def configured(name: str, call: Call) -> Value:
    value = entry(entry(call.get(1, "config"), "configurable"), name)
    return None if value is MISSING else value
