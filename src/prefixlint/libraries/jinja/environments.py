"""The objects that Python code holds: environments and templates."""

from collections.abc import Hashable

from prefixlint.evaluate.arguments import Call
from prefixlint.evaluate.frames import Place
from prefixlint.evaluate.mappings import copied, update
from prefixlint.evaluate.printing import to_text
from prefixlint.evaluate.registry import CONSTANTS, model
from prefixlint.evaluate.symbols import derived
from prefixlint.evaluate.values import MISSING, Dict, Missing, Native, Seq, Text, Unknown, Value, known
from prefixlint.libraries.dicts import new_dict
from prefixlint.libraries.jinja.loaders import beside_code, load
lazy from prefixlint.libraries.jinja.composition import render_template


class Environment(Native):
    type_names = ("Environment",)

    def __init__(self, options: dict[Hashable, Value]) -> None:
        self.globals, self.filters, self.tests = Dict(), Dict(), Dict()
        self.options = options | {"globals": self.globals, "filters": self.filters, "tests": self.tests}

    @property
    def is_strict(self) -> bool:
        """Whether printing a missing variable is an error."""
        undefined = self.options.get("undefined")
        return type(undefined) is Unknown and undefined.name.endswith("StrictUndefined")

    def attribute(self, name: str, place: Place) -> Value | Missing:
        return self.options[name] if name in self.options else super().attribute(name, place)

    def assign(self, name: str, value: Value) -> None:
        self.options[name] = value
        if name in {"globals", "filters", "tests"} and type(value) is Dict:
            setattr(self, name, value)

    def find(self, names: Value, place: Place) -> Template | None:
        """The first of the named templates that exists."""
        for name in names.items if type(names) is Seq else [names]:
            if isinstance(name, Template):
                return name
            spelled = known(to_text(name, place))
            text = _unseen(name, place) if spelled is None else load(self.options.get("loader"), spelled, place)
            if text is not None:
                return Template(to_text(text, place), self)
        return None

    def method_from_string(self, call: Call) -> Template:
        return Template(to_text(call.get(0, "source"), call.place), self, call.get(1, "globals"))

    def method_get_template(self, call: Call) -> Template:
        name = call.get(0, "name", call.get(None, "names"))
        template = self.find(name, call.place) or Template(to_text(_unseen(name, call.place), call.place), self)
        return Template(template.text, self, call.get(2, "globals"))

    method_select_template = method_get_or_select_template = method_get_template

    def method_overlay(self, call: Call) -> Value:
        overlay = Environment({})
        for name, value in (self.options | call.keywords.items).items():
            overlay.assign(str(name), value)
        return overlay


def _unseen(name: Value, place: Place) -> Unknown:
    template = derived("template", [name], place.span, "str")
    template.origins = ()
    return template


class Template(Native):
    type_names = ("Template",)

    def __init__(self, text: Text, environment: Environment, own_globals: Value = None) -> None:
        self.text = text
        self.environment = environment
        self.globals = own_globals if type(own_globals) is Dict else Dict()

    def field_globals(self, _place: Place) -> Value:
        return self.globals

    def field_environment(self, _place: Place) -> Value:
        return self.environment

    def render(self, variables: Dict, place: Place) -> Text:
        given = copied(self.globals, place)
        update(given, variables, place)
        return render_template(self, given, place)

    def method_render(self, call: Call) -> Value:
        return self.render(new_dict(call), call.place)

    method_render_async = method_render

    def method_generate(self, call: Call) -> Value:
        return Seq([self.method_render(call)], "iterator", call.span)


def render(template: Text, variables: Dict, place: Place) -> Text:
    """For frameworks that render Jinja themselves, with its default options."""
    return Template(template, Environment({})).render(variables, place)


@model(
    *("jinja2.Environment", "jinja2.environment.Environment"),
    *("jinja2.sandbox.SandboxedEnvironment", "jinja2.sandbox.ImmutableSandboxedEnvironment"),
)
def _environment(call: Call) -> Value:
    return Environment(call.keywords.items)


@model("jinja2.Template", "jinja2.environment.Template")
def _template(call: Call) -> Value:
    return Template(to_text(call.get(0, "source"), call.place), Environment(call.keywords.items))


def _flask_environment(place: Place) -> Environment:
    environment = Environment({"loader": beside_code(place)})
    if (request := CONSTANTS.get("flask.request", MISSING)) is not MISSING:
        environment.globals.items["request"] = request(place)
    # Context processors may add any name.
    environment.globals.rest = place.unknown(name="context")
    return environment


@model("flask.render_template", "quart.render_template")
def _flask_file(call: Call) -> Value:
    template = _flask_environment(call.place).method_get_template(Call(call.place, call.args[:1]))
    return template.render(call.keywords, call.place)


@model("flask.render_template_string", "quart.render_template_string")
def _flask_string(call: Call) -> Value:
    template = _flask_environment(call.place).method_from_string(Call(call.place, [call.get(0, "source")]))
    return template.render(call.keywords, call.place)
