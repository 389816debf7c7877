"""The small runnables that chains are made of, and the classic chains and executors."""

from collections.abc import Callable

from prefixlint.apis.frameworks.histories import kept_history
from prefixlint.apis.frameworks.langchain.messages import PACKAGES, message, to_messages, trimmed
from prefixlint.apis.frameworks.langchain.models import as_model
from prefixlint.apis.frameworks.langchain.runnables import Pipe, Runnable, configured, run_step
from prefixlint.apis.frameworks.tools import agent_loop, tool_result
from prefixlint.apis.objects import library_call
from prefixlint.evaluate.arguments import Call
from prefixlint.evaluate.mappings import copied, update
from prefixlint.evaluate.subscripts import get_item
from prefixlint.evaluate.symbols import derived
from prefixlint.evaluate.values import Dict, Seq, Unknown, Value, known


class Step(Runnable):
    def __init__(self, action: Callable[[Value, Call], Value], call: Call) -> None:
        super().__init__("Runnable", call)
        self.action = action

    def run(self, value: Value, call: Call) -> Value:
        return self.action(value, call)

    def method_assign(self, call: Call) -> Value:
        return Pipe([self, _assigning(call)], call.place)


def _assigning(made: Call) -> Step:
    def assign(value: Value, call: Call) -> Value:
        merged = copied(value, call.place)
        update(merged, run_step(made.keywords, value, call), call.place)
        return merged

    return Step(assign, made)


@library_call(PACKAGES, "RunnablePassthrough", "assign")
def _passthrough(name: str, made: Call) -> Value:
    return _assigning(made) if name == "assign" else Step(lambda value, _call: value, made)


@library_call(PACKAGES, "RunnableLambda", "RunnableParallel", "RunnableMap", "RunnableSequence")
def _wrapper(_kind: str, made: Call) -> Value:
    return Pipe(list(made.args) or [made.get(None, "func", made.keywords)], made.place)


@library_call(PACKAGES, "trim_messages")
def _trim(_name: str, made: Call) -> Value:
    messages = made.get(0, "messages")
    return Step(lambda value, _call: trimmed(value, made), made) if messages is None else trimmed(messages, made)


@library_call(PACKAGES, "RunnableWithMessageHistory")
def _with_history(_kind: str, made: Call) -> Value:
    def converse(value: Value, call: Call) -> Value:
        history = kept_history(made.get(1, "get_session_history"), configured("session_id", call), call.place)
        asked_key, history_key = (made.get(None, f"{name}_messages_key") for name in ("input", "history"))
        asked = to_messages(get_item(value, asked_key, call.place) if asked_key else value, call.place)
        given: Value = Seq(history + asked)
        if name := known(history_key) or known(asked_key):
            given = copied(value, call.place)
            given.items[name] = Seq(history.copy() if history_key else history + asked)
        reply = run_step(made.get(0, "runnable"), given, call)
        history += [*asked, message("ai", reply, call.place)]
        return reply

    return Step(converse, made)


@library_call(PACKAGES, "LLMChain")
def _chain(_kind: str, made: Call) -> Value:
    return Pipe([made.get(None, "prompt"), made.get(None, "llm")], made.place)


@library_call(PACKAGES, "create_stuff_documents_chain")
def _documents_chain(_name: str, made: Call) -> Value:
    return Pipe([made.get(1, "prompt"), made.get(0, "llm")], made.place)


@library_call(PACKAGES, "create_retrieval_chain")
def _retrieval_chain(_name: str, made: Call) -> Value:
    def answer(value: Value, call: Call) -> Value:
        variables = copied(value, call.place)
        variables.items["context"] = found = derived(
            "context", [get_item(value, call.text("input"), call.place)], made.span
        )
        found.name = "retrieved context"
        variables.items["answer"] = run_step(made.get(1, "combine_docs_chain"), copied(variables, call.place), call)
        return variables

    return Step(answer, made)


@library_call(PACKAGES, "create_tool_calling_agent", "create_openai_tools_agent", "create_openai_functions_agent")
def _classic_agent(_name: str, made: Call) -> Value:
    model = as_model(made.get(0, "llm"), made.place).with_tools(made.get(1, "tools"), Call(made.place))
    return Pipe([made.get(2, "prompt"), model], made.place)


@library_call(PACKAGES, "AgentExecutor")
def _executor(_kind: str, made: Call) -> Value:
    def execute(value: Value, call: Call) -> Value:
        variables: Dict = copied(value, call.place)
        variables.items["agent_scratchpad"] = scratchpad = Seq([])

        def ask() -> Unknown:
            reply = run_step(made.get(None, "agent"), variables, call)
            return reply if type(reply) is Unknown else call.unknown()

        def answer(reply: Unknown) -> None:
            scratchpad.items += [reply, message("tool", tool_result(reply), call.place)]

        return agent_loop(made.get(None, "tools"), ask, answer)

    return Step(execute, made)
