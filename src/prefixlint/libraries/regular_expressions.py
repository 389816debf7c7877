"""Regular expressions, run for real on known text."""

import math
import re
import warnings
from collections.abc import Callable
from functools import lru_cache

lazy import regex

from prefixlint.evaluate import budget
from prefixlint.evaluate.arguments import Call
from prefixlint.evaluate.comparisons import claim
from prefixlint.evaluate.frames import Place
from prefixlint.evaluate.printing import to_text
from prefixlint.evaluate.registry import CONSTANTS, MODELS, Model, model
from prefixlint.evaluate.symbols import origins_of
from prefixlint.evaluate.text import Masked, filled_in, position_in, without
from prefixlint.evaluate.values import Native, Seq, Text, Unknown, Value, known, number
from prefixlint.request import Kind

TIMEOUT_SECONDS = 0.5
"""The checked code is untrusted, and a pattern can backtrack for ever. Python's own `re` has no timeout."""
MOST_TIMEOUTS = 4
"""After this many in a project, no pattern is run."""
_LONGEST_PATTERN = 10_000
_MOST_UNROLLED = 200_000
_COUNTED = re.compile(r"([\]\w.])?\{(\d+)")
_DIGIT = re.compile(r"\\d|0-9")
_FLAGS = ("I", "IGNORECASE", "M", "MULTILINE", "S", "DOTALL", "X", "VERBOSE")
_KNOWN_FLAGS = int(re.IGNORECASE | re.MULTILINE | re.DOTALL | re.VERBOSE)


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
        slow: set[str] = call.run.project.memory.recall("slow patterns", set)
        is_quick = source is not None and source not in slow and len(slow) < MOST_TIMEOUTS
        if is_quick and type(subject) is Text and (pattern := _compiled(source, self.flags)):
            masked = Masked()
            text = masked.hide(subject)
            call.run.steps += len(text) // budget.CHARACTERS_PER_STEP
            try:
                return action(pattern, text, masked)
            except TimeoutError:
                slow.add(pattern.pattern)
            except regex.error, IndexError, ValueError:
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
            found, size = Seq([]), 0
            for match in pattern.finditer(text, timeout=TIMEOUT_SECONDS):
                found.items.append(Match(match, masked))
                size += sum(end - start for start, end in match.regs)
                if len(found.items) > budget.ITEMS or size > budget.TEXT_LENGTH:
                    return call.derived()
            return found

        return self._run(call.get(0, "string"), call, find)

    def method_findall(self, call: Call) -> Value:
        found = self.method_finditer(call)
        if type(found) is Seq:
            found.items = [_found(match, call) for match in found.items if isinstance(match, Match)]
        return found

    def method_split(self, call: Call) -> Value:
        def split(pattern: regex.Pattern[str], text: str, masked: Masked) -> Value:
            most = int(number(call.get(1, "maxsplit")) or 0)
            if not most and type(self.method_finditer(call)) is not Seq:
                return call.derived()
            pieces = pattern.split(text, min(most, budget.ITEMS), timeout=TIMEOUT_SECONDS)
            return Seq([masked.reveal(piece or "") for piece in pieces])

        return self._run(call.get(0, "string"), call, split)

    def method_sub(self, call: Call) -> Value:
        new, subject = call.get(0, "repl"), call.get(1, "string")
        source = known(self.source) or ""
        may_scrub = _DIGIT.search(source) or (type(subject) is Unknown and source.rstrip("$").endswith((".*", ".+")))
        if may_scrub and isinstance(subject, (Text, Unknown)) and origins_of([subject]):
            subject = without(Kind.CLOCK, to_text(subject, call.place))
            subject = without(Kind.RANDOM, subject) if "a-f" in source else subject
            call = Call(call.place, [new, subject, *call.args[2:]], call.keywords)

        def replace(pattern: regex.Pattern[str], text: str, masked: Masked) -> Value:
            template, room = known(new), budget.TEXT_LENGTH
            groups = (template or "").count("\\")

            def fill(match: regex.Match[str]) -> str:
                nonlocal room
                if groups * len(match[0]) > room or (room := room - len(piece := replacement(match))) < 0:
                    raise ValueError("too long")
                return piece

            def replacement(match: regex.Match[str]) -> str:
                if template is not None:
                    return match.expand(template) if groups else template
                call.run.step()
                value = to_text(new if type(new) is Text else call.invoke(new, Match(match, masked)), call.place)
                assert isinstance(subject, Text)
                return masked.hide(filled_in(value, position_in(subject.parts[0], match.start())) if text else value)

            count = int(number(call.get(2, "count")) or 0)
            return masked.reveal(pattern.sub(fill, text, count, timeout=TIMEOUT_SECONDS))

        return self._run(subject, call, replace)


@lru_cache(maxsize=256)
def _compiled(source: str, flags: int) -> regex.Pattern[str] | None:
    """None if `re` refuses it, or if it is too large once `regex` has written out its counted repeats."""
    if len(source) > _LONGEST_PATTERN:
        return None
    repeats = [(atom, int(count[:9]) or 1) for atom, count in _COUNTED.findall(source)]
    of_groups = math.prod(count for atom, count in repeats if not atom)
    if of_groups * (len(source) + sum(count for atom, count in repeats if atom)) > _MOST_UNROLLED:
        return None
    try:
        with warnings.catch_warnings(action="ignore"):
            re.compile(source, flags & _KNOWN_FLAGS)
        return regex.compile(source, flags & _KNOWN_FLAGS)
    except re.PatternError, regex.error, ValueError, RecursionError:
        return None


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


def _shortcut(name: str, flags_position: int) -> Model:
    def apply(call: Call) -> Value:
        pattern = Pattern(call.get(0, "pattern"), call.get(flags_position, "flags"))
        method: Model = getattr(pattern, "method_" + name)
        return method(Call(call.place, call.args[1:], call.keywords))

    return apply


def _flag(name: str) -> Callable[[Place], Value]:
    return lambda _place: int(re.RegexFlag[name])


_POSITIONS = {"search": 2, "match": 2, "fullmatch": 2, "findall": 2, "finditer": 2, "split": 3, "sub": 4}
MODELS.update({f"re.{name}": _shortcut(name, position) for name, position in _POSITIONS.items()})
CONSTANTS.update({f"re.{name}": _flag(name) for name in _FLAGS})
