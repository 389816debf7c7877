"""Settings from the environment and from files. Each has its default, which a user may change."""

import re
from pathlib import PurePath

from prefixlint.evaluate.arguments import Call
from prefixlint.evaluate.frames import Place
from prefixlint.evaluate.modules import globals_of
from prefixlint.evaluate.registry import constant, model
from prefixlint.evaluate.values import MISSING, OUTSIDE, Missing, Native, Unknown, Value, known, make_key

_SETS_VARIABLE = re.compile(rb"""environ(?:\[|\.setdefault\()\s*["'](\w+)["'](?:\] *=[^=]|,)""")


def setting(name: str, default: Value | Missing, place: Place) -> Value:
    """A switch can be turned on, and a blank filled in. Any other default holds."""
    if default is not MISSING and default is not None and known(default) != "" and not isinstance(default, bool):
        return default
    value = Unknown(make_key("setting", name), name, OUTSIDE, place.span)
    value.default = default if isinstance(default, bool) else MISSING
    return value


class Settings(Native):
    """An object on which a user may have set any name."""

    def declared(self, name: str, place: Place) -> Value | Missing:
        return MISSING

    def get(self, name: str, default: Value | Missing, place: Place) -> Value:
        value = self.declared(name, place)
        return setting(name, default, place) if value is MISSING else value

    def attribute(self, name: str, place: Place) -> Value:
        return self.get(name, MISSING, place)


def _name(call: Call) -> str:
    return known(call.get(0, "key")) or call.place.label


@model("decouple.config", "environs.Env()", "environs.env")
@model(*(f"{env}.{kind}" for env in ("environ.Env()", "environs.Env()", "environs.env") for kind in ("str", "bool")))
def _getenv(call: Call) -> Value:
    return setting(_name(call), call.find(1, "default"), call.place)


@model("os.getenv", "os.environ.get")
def _environment_variable(call: Call) -> Value:
    """The default says nothing of a variable that the program itself sets."""
    name = _name(call)
    sources = (call.place.frame.source, *(hop.source for hop in call.run.route.road))
    if call.find(1, "default") is not MISSING and any(name in source.scan(_variables_set) for source in sources):
        return setting(name, MISSING, call.place)
    return _getenv(call)


@model("os.environ.setdefault")
def _set_once(call: Call) -> Value:
    value: Value = call.run.memory.setdefault(("environ", _name(call)), _getenv(call))
    return value


def _variables_set(data: bytes) -> frozenset[str]:
    return frozenset(map(bytes.decode, _SETS_VARIABLE.findall(data)))


@model("environ.Env()", "starlette.config.Config()")
def _getenv_with_cast(call: Call) -> Value:
    return setting(_name(call), call.find(2, "default"), call.place)


class DjangoSettings(Settings):
    def declared(self, name: str, place: Place) -> Value | Missing:
        """Where several settings modules set a name, there is no telling which is in use."""
        project = place.run.project
        paths = (path for path in project.mentioning(name.encode()) if _is_settings_module(PurePath(path)))
        modules = (globals_of(source, place.run) for source in map(project.source, paths) if source)
        values = [names.get(name) for names in modules if name in names.writers]
        if len(values) != 1 or values[0] is MISSING:
            return setting(name, MISSING, place) if values else MISSING
        return setting(name, values[0], place)


def _is_settings_module(path: PurePath) -> bool:
    return "settings" in path.stem or path.parent.name == "settings"


@constant("django.conf.settings")
def _django_settings(_place: Place) -> Value:
    return DjangoSettings()
