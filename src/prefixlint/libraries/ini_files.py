"""`configparser`. What the project's own file says is a default, as a user may edit it."""

lazy import configparser

from prefixlint.evaluate.arguments import Call
from prefixlint.evaluate.frames import Place
from prefixlint.evaluate.registry import model
from prefixlint.evaluate.values import OUTSIDE, Dict, Native, Seq, Value, known, literal
from prefixlint.libraries.data_formats import MAX_DOCUMENT
from prefixlint.libraries.files import joined
from prefixlint.libraries.settings import setting
from prefixlint.span import Span


@model("configparser.ConfigParser", "configparser.RawConfigParser")
class IniFile(Native):
    def __init__(self, _call: Call) -> None:
        self.sections: dict[str, Dict] = {}

    def item(self, index: Value, place: Place) -> Dict:
        name = known(index) or place.label
        return self.sections.setdefault(name, Dict(rest=place.unknown(OUTSIDE, name)))

    def method_read(self, call: Call) -> Value:
        given = call.get(0, "filenames")
        for file in given.items if type(given) is Seq else [given]:
            path = joined([file], call.place).located(call.place)
            if path and (text := call.run.project.text_in(path, "utf-8")) and len(text) <= MAX_DOCUMENT:
                for section, name, value in _options_in(text):
                    # One that refers to another, or may end in a comment, depends on how the parser was set up.
                    is_plain = value and set(value).isdisjoint("%$#;")
                    option = literal(value, Span(path, 1)) if is_plain else call.place.unknown(OUTSIDE, name)
                    self.item(literal(section), call.place).items[name] = option
        return call.unknown()

    def method_set(self, call: Call) -> Value:
        name = (known(call.get(1, "option")) or "").lower()
        self.item(call.get(0, "section"), call.place).items[name] = call.get(2, "value")
        return None

    def method_get(self, call: Call) -> Value:
        options = self.item(call.get(0, "section"), call.place).items
        name = (known(call.get(1, "option")) or "").lower()
        return options[name] if name in options else self.method_getboolean(call)

    def method_getboolean(self, call: Call) -> Value:
        """A switch may be on or off, whatever the file says."""
        name = ".".join(known(call.get(*each)) or call.place.label for each in enumerate(("section", "option")))
        return setting(name, call.find(None, "fallback"), call.place)


def _options_in(text: str) -> list[tuple[str, str, str]]:
    parser = configparser.RawConfigParser(strict=False)
    try:
        parser.read_string(text)
    except configparser.Error:
        return []
    return [(section, name, value) for section in parser for name, value in parser[section].items()]
