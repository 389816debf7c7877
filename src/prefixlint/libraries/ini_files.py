"""`configparser`. What the project's own file says is a default, as a user may edit it."""

lazy import configparser

from prefixlint.evaluate.arguments import Call
from prefixlint.evaluate.frames import Place
from prefixlint.evaluate.registry import model
from prefixlint.evaluate.values import MISSING, Missing, Native, Seq, Value, known, literal
from prefixlint.libraries.data_formats import MAX_DOCUMENT
from prefixlint.libraries.files import joined
from prefixlint.libraries.settings import setting
from prefixlint.span import Span


@model("configparser.ConfigParser", "configparser.RawConfigParser")
class IniFile(Native):
    def __init__(self, _call: Call) -> None:
        self.options: dict[tuple[str, str], Value] = {}

    def method_read(self, call: Call) -> Value:
        given = call.get(0, "filenames")
        for name in given.items if type(given) is Seq else [given]:
            path = joined([name], call.place).located(call.place)
            if path and (text := call.run.project.text_in(path, "utf-8")) and len(text) <= MAX_DOCUMENT:
                self.options |= _options_in(text, Span(path, 1))
        return call.unknown()

    def option(self, section: Value, name: Value, fallback: Value | Missing, place: Place) -> Value:
        heading, key = known(section) or place.label, known(name) or place.label
        return setting(f"{heading}.{key}", self.options.get((heading, key.lower()), fallback), place)

    def method_get(self, call: Call) -> Value:
        return self.option(call.get(0, "section"), call.get(1, "option"), call.find(None, "fallback"), call.place)

    def method_getboolean(self, call: Call) -> Value:
        name = ".".join(known(call.get(*each)) or call.place.label for each in enumerate(("section", "option")))
        return setting(name, call.find(None, "fallback"), call.place)

    def item(self, index: Value, place: Place) -> Value:
        return IniSection(self, index)


class IniSection(Native):
    def __init__(self, file: IniFile, name: Value) -> None:
        self.file = file
        self.name = name

    def method_get(self, call: Call) -> Value:
        return self.file.option(self.name, call.get(0, "option"), call.find(1, "fallback"), call.place)

    def item(self, index: Value, place: Place) -> Value:
        return self.file.option(self.name, index, MISSING, place)


def _options_in(text: str, span: Span) -> dict[tuple[str, str], Value]:
    """A value that refers to another, or may end in a comment, depends on how the parser was set up."""
    parser = configparser.RawConfigParser(strict=False)
    try:
        parser.read_string(text)
    except configparser.Error:
        return {}
    return {
        (section, name): literal(value, span) if set(value).isdisjoint("%$#;") else None
        for section in parser
        for name, value in parser[section].items()
    }
