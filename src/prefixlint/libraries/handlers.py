"""What arrives with each web request, task or chat message."""

import ast
import re
from collections.abc import Mapping, Set
from itertools import accumulate

from prefixlint.evaluate.annotations import annotated
from prefixlint.evaluate.arguments import Call
from prefixlint.evaluate.attributes import get_attribute
from prefixlint.evaluate.definitions import make_function
from prefixlint.evaluate.expressions import evaluate
from prefixlint.evaluate.frames import Place
from prefixlint.evaluate.modules import globals_of
from prefixlint.evaluate.names import external
from prefixlint.evaluate.registry import constant, matcher, model, parameter
from prefixlint.evaluate.run import Run
from prefixlint.evaluate.symbols import member_of, write_member
from prefixlint.evaluate.syntax import DEFS, SELVES, Def, last_name, statements_in
from prefixlint.evaluate.values import (
    MISSING,
    OUTSIDE,
    Dict,
    Function,
    FunctionNode,
    Missing,
    Native,
    Seq,
    Text,
    Unknown,
    Value,
    known,
    make_key,
)
from prefixlint.project.source import Source, remembered
from prefixlint.request import Kind, Origin

_ROUTES = frozenset({"route", "get", "post", "put", "patch", "delete", "websocket", "api_route"})
_CALLBACKS = frozenset(
    {
        *("api_view", "csrf_exempt", "require_POST", "require_GET", "require_http_methods", "login_required"),
        *("task", "shared_task", "actor", "job", "subscriber", "consumer"),
        *("event", "listener", "listen", "message", "message_handler", "on_message", "edited_message"),
    }
)
_OWN_DECORATORS = {
    "celery": {"task"},
    "discord": {"command", "hybrid_command", "slash_command"},
    "django.tasks": {"task"},
    "dramatiq": {"actor"},
    "fastmcp": {"tool"},
    "flask_socketio": {"on"},
    "functions_framework": {"http", "cloud_event"},
    "litestar": _ROUTES,
    "mcp": {"tool"},
    "rest_framework": {"action"},
    "rq": {"job"},
    "slack_bolt": {"command", "action", "shortcut", "view"},
    "socketio": {"on"},
    "telethon": {"on"},
    "temporalio": {"defn"},
}
"""Names too common to mean a handler, except in a file that imports the framework."""
_OWN_METHODS = {"channels": {"receive", "receive_json"}, "discord": {"on_message"}, "tornado": {"on_message"}}
_OWN_TYPES = {
    "aiohttp.web": {"Request"},
    "discord": {"Interaction"},
    "fastapi": {"Request", "WebSocket"},
    "starlette": {"Request", "WebSocket"},
    "telegram": {"Update"},
}
_HOOKS = frozenset({"before_request", "middleware"})
_VIEW_METHODS = frozenset({"get", "post", "put", "patch", "create", "do_POST"})
_INJECTED = ("Depends", "Security", "BackgroundTasks", "Session", "Context", "Settings")
_TOOLS_OF_THE_TRADE = frozenset({"context", "ctx", "say", "client", "ack", "respond", "logger", "bot", "db", "app"})
_QUEUE = re.compile(r"(?:queue|inbox|\bq|jobs)(?:\(\))?$", re.IGNORECASE)
_DEEPEST_DEPENDENCY = 3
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
    if name == "request" and type(session := member_of(value, "session")) is Unknown:
        _carry_over(session, place.run)
    return value


def _carry_over(session: Unknown, run: Run) -> None:
    """What one request writes to `request.session` is there for the next."""
    last: Unknown = run.memory.get("request.session", session)
    for name, span in (last.written or {}).items():
        write_member(session, name, member_of(last, name), span)
    run.memory["request.session"] = session


@constant("flask.request", "quart.request", "bottle.request")
def _flask_request(_place: Place) -> Value:
    return CurrentRequest()


@constant("flask.session", "quart.session")
def _flask_session(place: Place) -> Value:
    """One client's, from request to request."""
    session: Dict = place.run.memory.setdefault("session", Dict(rest=place.unknown(OUTSIDE, "session")))
    return session


def opens_session(script: Source, run: Run) -> bool:
    """Streamlit runs its script again for each message, and keeps `session_state` in between."""
    if "streamlit" not in _imports(script, script.tree):
        return False
    streamlit = external("streamlit", run)
    streamlit.members = (streamlit.members or {}) | {"session_state": Dict()}
    return True


@matcher("button")
def _button(callee: Unknown, call: Call) -> Value | Missing:
    """It is pressed only now and then."""
    if not callee.name.startswith("streamlit."):
        return MISSING
    is_pressed = call.unknown(OUTSIDE)
    is_pressed.default = False
    return is_pressed


@constant("flask.g")
class RequestGlobals(Native):
    """Flask's `g`, which the `before_request` functions of the handler's module fill anew for each request."""

    def __init__(self, place: Place) -> None:
        self.run = place.run

    def _fields(self) -> Unknown:
        run, key = self.run, ("g", self.run.entry_pass)
        if key not in run.memory:
            run.memory[key] = Unknown(make_key("g"), "g", OUTSIDE)
            _run_hooks(run.route.road[0].source, run)
        fields: Unknown = run.memory[key]
        return fields

    def attribute(self, name: str, place: Place) -> Value:
        return get_attribute(self._fields(), name, place)

    def assign(self, name: str, value: Value) -> None:
        fields = self._fields()
        fields.members = (fields.members or {}) | {name: value}


@model("contextvars.ContextVar")
class ContextVariable(Native):
    def __init__(self, call: Call) -> None:
        self.home = call.place.frame.source
        self.value: Value = call.unknown()  # Code that is not on the road may have set it.
        self.set_on_pass = -1

    def method_set(self, call: Call) -> Value:
        token = Seq([self.value], "tuple")
        self.value, self.set_on_pass = call.get(0), call.run.entry_pass
        return token

    def method_reset(self, call: Call) -> Value:
        """Middleware resets it only after the handler has run."""
        function = call.place.frame.function
        is_in_hook = function and function.node in _hooks(call.place.frame.source, call.place.frame.source.tree)
        if type(token := call.get(0)) is Seq and token.items and not is_in_hook:
            self.value = token.items[0]
        return None

    def method_get(self, call: Call) -> Value:
        run = call.run
        if run.is_served and not run.setting_up and self.set_on_pass != run.entry_pass:
            _run_hooks(run.route.road[0].source, run)
            _run_hooks(self.home, run)
        return self.value


def _run_hooks(source: Source, run: Run) -> None:
    """Call a module's middleware and `before_request` functions, once for each request."""
    key = "hooks", source.path, run.entry_pass
    if key in run.memory:
        return
    run.memory[key] = True
    for node in _hooks(source, source.tree):
        place = Place(globals_of(source, run).frame, node)
        given = [arrival(a.arg, place) if a.arg == "request" else place.unknown(name=a.arg) for a in node.args.args]
        Call(place).invoke(make_function(node, place.frame), *given)


@remembered
def _hooks(_source: Source, tree: ast.Module) -> list[Def]:
    classes = (node for node in tree.body if type(node) is ast.ClassDef and node.name.endswith("Middleware"))
    methods = [node for cls in classes for node in cls.body if isinstance(node, DEFS) and node.name == "dispatch"]
    functions = (node for node in tree.body if isinstance(node, DEFS))
    return methods + [node for node in functions if not _HOOKS.isdisjoint(map(last_name, node.decorator_list))]


class CurrentRequest(Native):
    """It is imported once, and stands for another request on each call of the entry."""

    def attribute(self, name: str, place: Place) -> Value:
        request = place.run.memory.setdefault(("request", place.run.entry_pass), arrival("request", place))
        return get_attribute(request, name, place)


@matcher("receive_text", "receive_json", "receive_str", "recv")
def _received(_callee: Unknown, call: Call) -> Value:
    message = call.place.changing(Kind.INPUT)
    message.name = "input"
    return message


@matcher("get", "get_nowait", "dequeue", "lpop", "rpop", "blpop", "brpop")
def _taken_from_queue(callee: Unknown, call: Call) -> Value | Missing:
    queue, _, verb = callee.name.rpartition(".")
    if verb == "get" and (not _QUEUE.search(queue) or type(call.get(0)) in {Text, Unknown}):
        return MISSING
    item = call.place.changing(Kind.ITEM)
    item.reason = OUTSIDE
    return item


@model("input", "sys.stdin.readline", "click.prompt", "typer.prompt", "rich.prompt.Prompt.ask", "streamlit.chat_input")
def _typed(call: Call) -> Value:
    line = call.place.changing(Kind.INPUT)
    line.type, line.name = "str", "input"
    return line


@matcher("get_argument", "get_body_argument", "get_query_argument")
def _tornado_argument(callee: Unknown, call: Call) -> Value | Missing:
    name = known(call.get(0, "name"))
    return arrival(name, call.place) if name and callee.name.startswith("tornado.") else MISSING


@remembered
def _imports(_source: Source, tree: ast.Module) -> set[str]:
    """Each dotted name that a file imports, and the packages above it."""
    names = [
        f"{statement.module}.{alias.name}" if isinstance(statement, ast.ImportFrom) else alias.name
        for statement in statements_in(tree.body)
        if isinstance(statement, (ast.Import, ast.ImportFrom))
        for alias in statement.names
    ]
    return {package for name in names for package in accumulate(name.split("."), "{}.{}".format)}


def _in_use(table: Mapping[str, Set[str]], imports: set[str]) -> set[str]:
    return {name for framework in imports & table.keys() for name in table[framework]}


@remembered
def _is_handler(source: Source, node: FunctionNode) -> bool:
    if isinstance(node, ast.Lambda):
        return False
    imports = _imports(source, source.tree)
    return any(_registers(each, imports) for each in node.decorator_list) or _has_a_handlers_signature(node, imports)


def _registers(decorator: ast.expr, imports: set[str]) -> bool:
    name = last_name(decorator)
    is_method = isinstance(getattr(decorator, "func", decorator), ast.Attribute)
    if (name in _ROUTES and is_method) or (name in _CALLBACKS and (is_method or "_" in name)):
        return True
    is_command_line = name == "command" and not imports.isdisjoint({"click", "typer"})
    return name in _in_use(_OWN_DECORATORS, imports) and not is_command_line


def _has_a_handlers_signature(node: Def, imports: set[str]) -> bool:
    args = node.args.args
    names = [arg.arg for arg in args if arg.arg not in SELVES]
    is_method, is_async = len(names) < len(args), isinstance(node, ast.AsyncFunctionDef)
    match names:
        case ["event" | "update", "context", *_]:
            return True
        case ["ctx", *_] if "arq" in imports:
            return is_async
        case ["request", *_] if not imports.isdisjoint({"django", "rest_framework"}):
            return not is_method or node.name in _VIEW_METHODS
        case ["request"] if is_async and not is_method and not args[0].annotation:
            return not imports.isdisjoint({"starlette", "aiohttp.web"})
        case _:
            types = {last_name(arg.annotation) for arg in args if arg.annotation}
            return node.name in _in_use(_OWN_METHODS, imports) or not types.isdisjoint(_in_use(_OWN_TYPES, imports))


def _declarations(function: Function, arg: ast.arg) -> list[ast.expr]:
    """A parameter's annotation and default."""
    args = function.node.args
    defaults = dict(zip(args.args[::-1], args.defaults[::-1], strict=False))
    defaults |= {each: default for each, default in zip(args.kwonlyargs, args.kw_defaults, strict=True) if default}
    return [node for node in (arg.annotation, defaults.get(arg)) if node]


def _is_injected(function: Function, arg: ast.arg) -> bool:
    spelled = " ".join(map(ast.unparse, _declarations(function, arg)))
    return arg.arg in _TOOLS_OF_THE_TRADE or any(word in spelled for word in _INJECTED) or spelled.endswith("Dep")


@parameter
def _handler_argument(function: Function, arg: ast.arg, place: Place) -> Value | Missing:
    if not _is_handler(function.closure.source, function.node) or arg.arg in SELVES:
        return MISSING
    return _argument(function, arg, place)


def _dependency(function: Function, arg: ast.arg, place: Place, depth: int) -> Value:
    """What FastAPI's `Depends(make)` gives. It calls `make` for each request, as it would a handler."""
    nodes = (inner for node in _declarations(function, arg) for inner in ast.walk(node))
    depends = next((n for n in nodes if isinstance(n, ast.Call) and last_name(n) == "Depends" and n.args), None)
    make = depends and evaluate(depends.args[0], function.closure)
    if type(make) is not Function or depth >= _DEEPEST_DEPENDENCY:
        return None
    given = [_argument(make, each, Place(make.closure, each), depth + 1) for each in make.node.args.args]
    made = Call(place).invoke(make, *given)
    return next(iter(made.items), None) if type(made) is Seq and made.kind == "iterator" else made


def _argument(function: Function, arg: ast.arg, place: Place, depth: int = 0) -> Value:
    if _is_injected(function, arg):
        made = _dependency(function, arg, place, depth)
        if made is not None and (type(made) is not Unknown or made.origins):
            return made
        helper = place.unknown(OUTSIDE, arg.arg)
        if arg.arg == "context":
            helper.members = {"aws_request_id": arrival("context.aws_request_id", place)}
        return annotated(helper, arg.annotation, place)
    return arrival(arg.arg, place)
