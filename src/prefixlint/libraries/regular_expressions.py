"""Regular expressions, run for real on known text."""

import re
from collections.abc import Callable

lazy import regex

from prefixlint.evaluate.arguments import Call
from prefixlint.evaluate.comparisons import claim
from prefixlint.evaluate.printing import to_text
from prefixlint.evaluate.registry import CONSTANTS, MODELS, model
from prefixlint.evaluate.run import Place
from prefixlint.evaluate.text import Masked, filled_in, position_in
from prefixlint.evaluate.values import Native, Seq, Text, Value, known, number

TIMEOUT_SECONDS = 1.0
"""The checked code is untrusted, and a pattern can backtrack for ever. Python's own `re` has no timeout."""
_FLAGS = ("I", "IGNORECASE", "M", "MULTILINE", "S", "DOTALL", "X", "VERBOSE")


class Match(Native):
    def __init__(self, match: regex.Match[str], masked: Masked) -> None:
        self.match = match
        self.masked = masked

    def item(self, index: Value, place: Place) -> Value:
        name = index if isinstance(index, int) else known(index)
        try:
            text = self.match[name or 0]
        except IndexError:
            return place.unknown()
        return None if text is None else self.masked.reveal(text)

    def method_group(self, call: Call) -> Value:
        return self.item(call.get(0, default=0), call.place)

    def method_groups(self, call: Call) -> Value:
        return Seq([self.item(index + 1, call.place) for index in range(len(self.match.groups()))], "tuple")

    def method_start(self, _call: Call) -> Value:
        return self.match.start()

    def method_end(self, _call: Call) -> Value:
        return self.match.end()


class Pattern(Native):
    def __init__(self, source: Value, flags: Value) -> None:
        self.source = source
        self.flags = int(number(flags) or 0)

    def _run(self, subject: Value, call: Call, action: Callable[[regex.Pattern[str], str, Masked], Value]) -> Value:
        source = known(self.source)
        if source is not None and type(subject) is Text:
            masked = Masked()
            try:
                return action(regex.compile(source, self.flags), masked.hide(subject), masked)
            except regex.error, TimeoutError, IndexError, ValueError:
                pass
        return call.derived()

    def _first(self, name: str, call: Call) -> Value:
        subject = call.get(0, "string")
        if known(subject) is None:
            return claim("contains", subject, self.source, call.place, usually=False if type(subject) is Text else None)

        def find(pattern: regex.Pattern[str], text: str, masked: Masked) -> Value:
            match = getattr(pattern, name)(text, timeout=TIMEOUT_SECONDS)
            return match and Match(match, masked)

        return self._run(subject, call, find)

    def method_search(self, call: Call) -> Value:
        return self._first("search", call)

    def method_match(self, call: Call) -> Value:
        return self._first("match", call)

    def method_fullmatch(self, call: Call) -> Value:
        return self._first("fullmatch", call)

    def method_finditer(self, call: Call) -> Value:
        def find(pattern: regex.Pattern[str], text: str, masked: Masked) -> Value:
            return Seq([Match(match, masked) for match in pattern.finditer(text, timeout=TIMEOUT_SECONDS)])

        return self._run(call.get(0, "string"), call, find)

    def method_findall(self, call: Call) -> Value:
        found = self.method_finditer(call)
        if type(found) is Seq:
            found.items = [_found(match, call) for match in found.items if isinstance(match, Match)]
        return found

    def method_split(self, call: Call) -> Value:
        def split(pattern: regex.Pattern[str], text: str, masked: Masked) -> Value:
            most = int(number(call.get(1, "maxsplit")) or 0)
            return Seq([masked.reveal(piece or "") for piece in pattern.split(text, most, timeout=TIMEOUT_SECONDS)])

        return self._run(call.get(0, "string"), call, split)

    def method_sub(self, call: Call) -> Value:
        new, subject = call.get(0, "repl"), call.get(1, "string")

        def replace(pattern: regex.Pattern[str], text: str, masked: Masked) -> Value:
            def fill(match: regex.Match[str]) -> str:
                call.run.step()
                if type(new) is Text and new.known is not None:
                    return match.expand(new.known)
                value = to_text(new if type(new) is Text else call.invoke(new, Match(match, masked)), call.place)
                assert isinstance(subject, Text)
                return masked.hide(filled_in(value, position_in(subject.parts[0], match.start())) if text else value)

            count = int(number(call.get(2, "count")) or 0)
            return masked.reveal(pattern.sub(fill, text, count, timeout=TIMEOUT_SECONDS))

        return self._run(subject, call, replace)


def _found(match: Match, call: Call) -> Value:
    groups = len(match.match.groups())
    return match.method_groups(call) if groups > 1 else match.item(groups, call.place)


@model("re.compile")
def _compile(call: Call) -> Value:
    return Pattern(call.get(0, "pattern"), call.get(1, "flags"))


@model("re.escape")
def _escape(call: Call) -> Value:
    text = known(call.get(0))
    return call.derived(kind="str") if text is None else call.text(re.escape(text))


def _shortcut(name: str, flags_position: int) -> Callable[[Call], Value]:
    def apply(call: Call) -> Value:
        pattern = Pattern(call.get(0, "pattern"), call.get(flags_position, "flags"))
        return getattr(pattern, "method_" + name)(Call(call.place, call.args[1:], call.keywords))  # type: ignore[no-any-return]

    return apply


def _flag(name: str) -> Callable[[Place], Value]:
    return lambda _place: int(re.RegexFlag[name])


_POSITIONS = {"search": 2, "match": 2, "fullmatch": 2, "findall": 2, "finditer": 2, "split": 3, "sub": 4}
MODELS.update({f"re.{name}": _shortcut(name, position) for name, position in _POSITIONS.items()})
CONSTANTS.update({f"re.{name}": _flag(name) for name in _FLAGS})
