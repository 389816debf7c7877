"""Command-line options of argparse, click and typer. Each is a setting with a default."""

import ast
from collections.abc import Iterator

from prefixlint.evaluate.arguments import Call
from prefixlint.evaluate.calls import call_value
from prefixlint.evaluate.expressions import evaluate
from prefixlint.evaluate.frames import Place
from prefixlint.evaluate.mappings import dict_of
from prefixlint.evaluate.registry import model, parameter
from prefixlint.evaluate.symbols import key_of
from prefixlint.evaluate.syntax import last_name
from prefixlint.evaluate.values import MISSING, Builtin, Dict, Function, Missing, Native, Seq, Value, known
from prefixlint.libraries.settings import Settings, setting


def _destination(names: list[str]) -> str:
    name = next((name for name in names if not name.startswith("-")), None) or max(names, key=len, default="")
    return name.partition("/")[0].lstrip("-").replace("-", "_")


class Options(Settings):
    """The namespace that an `argparse` parser returns."""

    def __init__(self, values: Dict) -> None:
        self.values = values

    def declared(self, name: str, place: Place) -> Value | Missing:
        return self.values.items.get(name, MISSING)

    def assign(self, name: str, value: Value) -> None:
        self.values.items[name] = value

    def plain(self) -> Dict:
        return self.values


class Parser(Native):
    """An `argparse` parser, or a group of its arguments."""

    def __init__(self, call: Call) -> None:
        self.defaults: dict[str, Value] = {}
        self.commands: list[Parser] = []
        for parent in call.items(None, "parents"):
            self.defaults |= parent.defaults if isinstance(parent, Parser) else {}

    def method_add_argument(self, call: Call) -> Value:
        name = known(call.get(None, "dest")) or _destination([known(flag) or "" for flag in call.args])
        action = known(call.get(None, "action")) or ""
        default = call.get(None, "default", {"store_true": False, "store_false": True}.get(action))
        if known(default) and (convert := call.get(None, "type")) is not None:
            default = call.invoke(convert, default)
        # An empty list is a blank that the user fills in.
        is_blank = default is None or (type(default) is Seq and not default.items)
        self.defaults[name] = self.defaults.get(name) if is_blank else default
        return None

    def method_set_defaults(self, call: Call) -> Value:
        self.defaults |= {str(name): value for name, value in call.keywords.items.items()}
        return None

    def method_add_parser(self, call: Call) -> Value:
        self.commands.append(Parser(call))
        return self.commands[-1]

    def method_add_subparsers(self, _call: Call) -> Value:
        return self

    method_add_argument_group = method_add_mutually_exclusive_group = method_add_subparsers

    def _all_defaults(self) -> Iterator[tuple[str, Value]]:
        yield from self.defaults.items()
        for command in self.commands:
            yield from command._all_defaults()

    def method_parse_args(self, call: Call) -> Value:
        """A name on whose default the subcommands disagree has none."""
        agreed: dict[str, Value] = {}
        for name, default in self._all_defaults():
            agreed[name] = default if key_of(agreed.get(name, default)) == key_of(default) else None
        return Options(dict_of({name: setting(name, value, call.place) for name, value in agreed.items()}, call.span))

    def method_parse_known_args(self, call: Call) -> Value:
        return Seq([self.method_parse_args(call), call.unknown()], "tuple")


model("argparse.ArgumentParser", "configargparse.ArgumentParser")(Parser)


@model("typer.Option", "typer.Argument")
def _typer_option(call: Call) -> Value:
    default = call.get(0, "default")
    return setting(call.place.label, None if known(default) == "Ellipsis" else default, call.place)


@model("click.command")
def _click_command(call: Call) -> Value:
    """Calling a command leaves its parameters to the command line."""
    function = call.get(0)
    if type(function) is not Function:
        return Builtin(_click_command)
    return Builtin(lambda use: call_value(function, Call(use.place), is_from_outside=True))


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
