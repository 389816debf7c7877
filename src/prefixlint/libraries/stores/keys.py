"""Redis, and other stores of values by key."""

import re
from collections.abc import Callable, Hashable

from prefixlint.evaluate.arguments import Call
from prefixlint.evaluate.copies import deep_copy
from prefixlint.evaluate.iteration import collected, samples_of
from prefixlint.evaluate.mappings import look_up, put, update
from prefixlint.evaluate.printing import to_text
from prefixlint.evaluate.symbols import key_of, slot_of
from prefixlint.evaluate.values import MISSING, OUTSIDE, Dict, Missing, Seq, Unknown, Value, make_key
from prefixlint.evaluate.windows import narrowed
from prefixlint.request import Happening, Kind

_OWNER = re.compile(
    r"user|session|thread|chat|conv|channel|room|tenant|account|customer|sender|phone|\b[sc]?id$", re.IGNORECASE
)
_PER_MESSAGE = re.compile(r"(?:message|msg|text|input|query|question|prompt|content)(?:_id)?\W*$", re.IGNORECASE)


class Entry:
    """What is filed under one key. Each command uses the one field that suits its type."""

    def __init__(self, unseen: Unknown, call: Call) -> None:
        self.unseen = unseen
        self.value: Value = unseen
        self.fields = Dict(span=call.span, rest=unseen)
        self.items = samples_of(unseen, call.place).items.copy()
        self.is_pushed = False
        self.grows_left = False


def run_command(command: str, call: Call) -> Value | Missing:
    slot = "key", _identity(call)
    if slot not in call.run.memory:
        call.run.memory[slot] = Entry(Unknown(make_key(slot), call.place.label, OUTSIDE, call.span), call)
    return _COMMANDS[command](call.run.memory[slot], call)


def _identity(call: Call) -> Hashable:
    """The same user or thread comes back. A key that is made from the question, as for a cached answer, does not."""
    key = to_text(call.get(0), call.place)
    names = [part.name for part in key.parts if part.text is None]
    return slot_of(key) if all(_OWNER.search(name) and not _PER_MESSAGE.search(name) for name in names) else key_of(key)


def _get(entry: Entry, call: Call) -> Value:
    return deep_copy(entry.value, call.run)


def _setter(position: int) -> Callable[[Entry, Call], Missing]:
    def set_value(entry: Entry, call: Call) -> Missing:
        if not call.get(None, "nx"):
            entry.value = deep_copy(call.get(position, "value"), call.run)
        return MISSING

    return set_value


def _delete(entry: Entry, call: Call) -> Missing:
    entry.value, entry.fields, entry.items, entry.is_pushed = None, Dict(span=call.span), [], True
    return MISSING


def _count(entry: Entry, call: Call) -> Value:
    entry.value = call.place.changing(Kind.STATE)
    return entry.value


def _push_right(entry: Entry, call: Call) -> Missing:
    entry.items += call.args[1:]
    entry.is_pushed = True
    return MISSING


def _push_left(entry: Entry, call: Call) -> Missing:
    entry.items[:0] = call.args[:0:-1]
    entry.is_pushed = entry.grows_left = True
    return MISSING


def _popper(index: int) -> Callable[[Entry, Call], Missing]:
    def pop(entry: Entry, call: Call) -> Missing:
        if entry.items:
            del entry.items[index]
            call.run.note(Happening.CUT, call.span)
        return MISSING

    return pop


def _between(entry: Entry, call: Call) -> list[Value]:
    """Both ends count. The newest items of a list that grows are a sliding window."""
    start, end, items = call.get(1, "start"), call.get(2, "end"), entry.items
    if not isinstance(start, int) or not isinstance(end, int):
        return items.copy()
    if start == 0 and end >= 0:
        newest = narrowed(slice(-end - 1, None), Seq(items), call.place)
        kept = items[: -newest.start if entry.grows_left else end + 1]
    else:
        kept = items[narrowed(slice(start, end + 1 or None), Seq(items), call.place)]
    if len(kept) < len(items) and entry.is_pushed:
        call.run.note(Happening.CUT, call.span)
    return kept


def _range(entry: Entry, call: Call) -> Value:
    if not entry.is_pushed:
        unseen = Unknown(entry.unseen.key, entry.unseen.name, OUTSIDE, call.span)
        unseen.samples = Seq(_between(entry, call), span=call.span)
        return unseen
    if call.run.facts.get(entry.unseen.key) is False:
        entry.items = [item for item in entry.items if getattr(item, "parent", None) is not entry.unseen]
    return Seq(_between(entry, call), span=call.span)


def _trim(entry: Entry, call: Call) -> Missing:
    entry.items = _between(entry, call)
    return MISSING


def _set_fields(entry: Entry, call: Call) -> Missing:
    if (name := call.get(1, "key")) is not None:
        put(entry.fields, name, call.get(2, "value"), call.span, call.run)
    update(entry.fields, call.get(3, "mapping"), call.place)
    return MISSING


def _count_field(entry: Entry, call: Call) -> Value:
    put(entry.fields, call.get(1, "key"), counter := call.place.changing(Kind.STATE), call.span, call.run)
    return counter


_COMMANDS: dict[str, Callable[[Entry, Call], Value | Missing]] = {
    "get": _get,
    "set": _setter(1),
    "setex": _setter(2),
    "delete": _delete,
    **dict.fromkeys(("incr", "incrby", "decr", "decrby"), _count),
    "rpush": _push_right,
    "lpush": _push_left,
    "lpop": _popper(0),
    "rpop": _popper(-1),
    "lrange": _range,
    "ltrim": _trim,
    "hset": _set_fields,
    "hincrby": _count_field,
    "hget": lambda entry, call: look_up(entry.fields, call.get(1, "key"), call.place),
    "hgetall": lambda entry, call: deep_copy(entry.fields, call.run) if entry.fields.items else entry.unseen,
    "smembers": lambda entry, call: collected(entry.unseen, call.place, "set"),
}
