"""Parameters with no caller whose name says what they are. A finding that rests on one says "may"."""

import ast

from prefixlint.evaluate.frames import Place
from prefixlint.evaluate.registry import parameter
from prefixlint.evaluate.values import MISSING, Function, Missing, Value
from prefixlint.libraries import command_lines, handlers
from prefixlint.request import Kind

assert command_lines, "what a framework declares is asked first"

_CLOCKS = frozenset({"timestamp", "now", "current_time"})
_INPUTS = frozenset(
    {
        *("request_id", "trace_id", "message_id", "correlation_id", "run_id"),
        *("user_id", "user_name", "username", "session_id", "conversation_id"),
        *("question", "user_question", "user_query", "user_message", "user_input"),
    }
)


@parameter
def _telling_name(_function: Function, arg: ast.arg, place: Place) -> Value | Missing:
    if arg.arg in _INPUTS:
        return handlers.arrival(arg.arg, place, guessed=True)
    if arg.arg not in _CLOCKS:
        return MISSING
    moment = place.changing(Kind.CLOCK)
    moment.origins = (moment.origins[0]._replace(label=arg.arg, guessed=True),)
    return moment
