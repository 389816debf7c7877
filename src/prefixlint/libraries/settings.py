"""Settings: environment variables and command-line options. Each has its default, which a user may change."""

import ast

from prefixlint.evaluate.arguments import Call
from prefixlint.evaluate.expressions import evaluate
from prefixlint.evaluate.registry import model, parameter
from prefixlint.evaluate.run import Place
from prefixlint.evaluate.syntax import last_name
from prefixlint.evaluate.values import MISSING, OUTSIDE, Function, Missing, Native, Unknown, Value, known, make_key


def setting(name: str, default: Value | Missing, place: Place) -> Value:
    """A switch can be turned on, and a blank filled in. Any other default holds."""
    if default is not MISSING and default is not None and known(default) != "" and not isinstance(default, bool):
        return default
    value = Unknown(make_key("setting", name), name, OUTSIDE, place.span)
    value.default = default if isinstance(default, bool) else MISSING
    return value


@model("os.getenv", "os.environ.get", "os.environ.setdefault", "decouple.config")
def _getenv(call: Call) -> Value:
    return setting(known(call.get(0, "key")) or call.place.label, call.find(1, "default"), call.place)


def _destination(names: list[str]) -> str:
    name = next((name for name in names if not name.startswith("-")), None) or max(names, key=len, default="")
    return name.partition("/")[0].lstrip("-").replace("-", "_")


class Parser(Native):
    """An `argparse` parser, any group or subparser of it, and the namespace that it returns."""

    def __init__(self) -> None:
        self.values: dict[str, Value] = {}

    def attribute(self, name: str, place: Place) -> Value:
        if name in self.values:
            return self.values[name]
        member = super().attribute(name, place)
        return setting(name, MISSING, place) if member is MISSING else member

    def assign(self, name: str, value: Value) -> None:
        self.values[name] = value

    def method_add_argument(self, call: Call) -> Value:
        name = known(call.get(None, "dest")) or _destination([known(flag) or "" for flag in call.args])
        implied = {"store_true": False, "store_false": True}.get(known(call.get(None, "action")) or "")
        self.values[name] = setting(name, call.get(None, "default", implied), call.place)
        return None

    def method_parse_args(self, _call: Call) -> Value:
        return self

    method_add_subparsers = method_add_parser = method_parse_args
    method_add_argument_group = method_add_mutually_exclusive_group = method_parse_args


@model("argparse.ArgumentParser", "configargparse.ArgumentParser")
def _parser(_call: Call) -> Value:
    return Parser()


@model("typer.Option", "typer.Argument")
def _typer_option(call: Call) -> Value:
    default = call.get(0, "default")
    return setting(call.place.label, None if known(default) == "Ellipsis" else default, call.place)


@parameter
def _click_option(function: Function, arg: ast.arg, place: Place) -> Value | Missing:
    for decorator in getattr(function.node, "decorator_list", ()):
        if isinstance(decorator, ast.Call) and last_name(decorator) in {"option", "argument"}:
            names = [str(flag.value) for flag in decorator.args if isinstance(flag, ast.Constant)]
            if _destination(names) == arg.arg:
                options = {keyword.arg: keyword.value for keyword in decorator.keywords}
                default = evaluate(options["default"], function.closure) if "default" in options else None
                return setting(arg.arg, False if default is None and "is_flag" in options else default, place)
    return MISSING
