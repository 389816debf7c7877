"""What arrives with each web request, task or chat message."""

import ast

from prefixlint.evaluate.annotations import annotated
from prefixlint.evaluate.arguments import Call
from prefixlint.evaluate.registry import constant, model, parameter
from prefixlint.evaluate.run import Place
from prefixlint.evaluate.symbols import member_of
from prefixlint.evaluate.syntax import SELVES, last_name
from prefixlint.evaluate.values import MISSING, OUTSIDE, Function, Missing, Unknown, Value, make_key
from prefixlint.request import Kind, Origin

_ROUTES = frozenset({"route", "get", "post", "put", "patch", "delete", "websocket", "api_route"})
_CALLBACKS = frozenset(
    {
        *("api_view", "csrf_exempt", "require_POST", "require_GET", "require_http_methods", "login_required"),
        *("task", "shared_task", "actor", "job", "subscriber", "consumer"),
        *("event", "listener", "listen", "message", "message_handler", "on_message", "edited_message"),
    }
)
_HANDLER_TYPES = frozenset({"HttpRequest", "Request", "WebSocket", "Update", "Interaction"})
_VIEW_METHODS = frozenset({"get", "post", "put", "patch", "create", "do_POST"})
_INJECTED = ("Depends", "Security", "BackgroundTasks", "Session", "Context", "Settings")
_TOOLS_OF_THE_TRADE = frozenset({"context", "ctx", "say", "client", "ack", "respond", "logger", "bot", "db", "app"})
_SHARED_STATE = ("app", "state")


def arrival(name: str, place: Place, *, guessed: bool = False) -> Unknown:
    """Data that is new on each call of the entry."""
    epoch = place.run.entry_pass + 1
    place.run.is_served |= not guessed
    origin = Origin(Kind.INPUT, name, place.span, place.frame.scope, epoch, guessed=guessed)
    value = Unknown(make_key(place.span.path, name, epoch=epoch), name, OUTSIDE, place.span, (origin,))
    for field in _SHARED_STATE:
        if type(member := member_of(value, field)) is Unknown:
            member.origins, member.key = (), make_key(name, field)
    return value


@constant("flask.request", "quart.request", "bottle.request")
def _flask_request(place: Place) -> Value:
    return arrival("request", place)


@model("input", "sys.stdin.readline", "click.prompt", "typer.prompt", "rich.prompt.Prompt.ask", "streamlit.chat_input")
def _typed(call: Call) -> Value:
    line = call.place.changing(Kind.INPUT)
    line.type, line.name = "str", "input"
    return line


def _is_handler(function: Function) -> bool:
    node = function.node
    for decorator in getattr(node, "decorator_list", ()):
        name = last_name(decorator)
        is_method = isinstance(getattr(decorator, "func", decorator), ast.Attribute)
        if (name in _ROUTES and is_method) or (name in _CALLBACKS and (is_method or "_" in name)):
            return True
    names = [arg.arg for arg in node.args.args if arg.arg not in SELVES]
    if names[:2] in (["event", "context"], ["update", "context"]):
        return True
    if names[:1] == ["request"] and b"django" in function.closure.source.data:
        return function.owner is None or function.name in _VIEW_METHODS
    is_web = any(word in function.closure.source.data for word in (b"fastapi", b"starlette", b"aiohttp", b"discord"))
    has_request = any(arg.annotation and last_name(arg.annotation) in _HANDLER_TYPES for arg in node.args.args)
    return is_web and (has_request or function.name == "on_message")


def _is_injected(function: Function, arg: ast.arg) -> bool:
    args = function.node.args
    defaults = dict(zip(args.args[::-1], args.defaults[::-1], strict=False))
    defaults |= {each: default for each, default in zip(args.kwonlyargs, args.kw_defaults, strict=True) if default}
    spelled = " ".join(ast.unparse(node) for node in (arg.annotation, defaults.get(arg)) if node)
    return arg.arg in _TOOLS_OF_THE_TRADE or any(word in spelled for word in _INJECTED) or spelled.endswith("Dep")


@parameter
def _handler_argument(function: Function, arg: ast.arg, place: Place) -> Value | Missing:
    if not _is_handler(function) or arg.arg in SELVES:
        return MISSING
    if _is_injected(function, arg):
        return annotated(place.unknown(OUTSIDE, arg.arg), arg.annotation, place)
    return arrival(arg.arg, place)
