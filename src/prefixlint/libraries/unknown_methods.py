"""Methods whose name says what they do, even when the receiver is unknown."""

from prefixlint.evaluate.arguments import Call
from prefixlint.evaluate.comparisons import claim
from prefixlint.evaluate.copies import shallow_copy
from prefixlint.evaluate.iteration import is_history, samples_of
from prefixlint.evaluate.mappings import copied
from prefixlint.evaluate.printing import to_text
from prefixlint.evaluate.registry import METHODS, Method, method
from prefixlint.evaluate.symbols import extend_name, member_of, slot_of, write_member
from prefixlint.evaluate.text import concatenate
from prefixlint.evaluate.values import Text, Unknown, Value, known, literal
from prefixlint.libraries import sequences, strings

assert sequences, "its methods must be in the registry before they are borrowed"

_SAME_TEXT = ("strip", "lstrip", "rstrip", "encode", "decode")


def _as_list(name: str) -> Method:
    return lambda owner, call: METHODS["list", name](samples_of(owner, call.place), call)


def _as_text(name: str) -> Method:
    def transform(owner: Unknown, call: Call) -> Value:
        result = call.derived(owner, kind="list" if "split" in name or "partition" in name else "str")
        result.name = extend_name(owner.name, f".{name}()")
        if name in {"lower", "upper", "casefold"}:
            result.roles = owner.roles
        return result

    return transform


def _question(test: str) -> Method:
    return lambda owner, call: claim(test, owner, call.get(0), call.place)


METHODS.update({("unknown", name): _as_list(name) for name in ("append", "extend", "insert", "sort", "reverse")})
METHODS.update({("unknown", name): _as_text(name) for name in (*strings.RESHAPERS, "hex", "hexdigest", "digest")})
METHODS.update({("unknown", name): _question("starts") for name in ("startswith", "endswith")})
METHODS.update({("unknown", name): _question("other") for name in strings.TESTS})
METHODS.update({("unknown", name): lambda owner, _call: owner for name in _SAME_TEXT})


@method("unknown", "format", "replace")
def _fill(template: Unknown, call: Call) -> Value:
    """Whether an unknown template uses a value cannot be told, so only the template's own changes carry over."""
    result = call.derived(template, kind="str")
    result.origins, result.name, result.reason = template.origins, template.name, template.reason
    return result


@method("unknown", "join")
def _join(separator: Unknown, call: Call) -> Value:
    if not call.args:
        return None
    return concatenate(
        [to_text(METHODS["str", "join"](literal(""), call), call.place), to_text(separator, call.place)], None
    )


@method("unknown", "get")
def _get(owner: Unknown, call: Call) -> Value:
    """A default that is spelled out stands for a setting that the user has left alone."""
    slot = slot_of(call.get(0))
    default = call.get(1, "default")
    is_written = bool(owner.written and slot in owner.written)
    if type(default) is Text and known(default) and not (owner.origins or owner.roles or is_written):
        return default
    member = member_of(owner, slot)
    if isinstance(default, bool) and type(member) is Unknown and not owner.origins:
        member.default = default
    return member


@method("unknown", "pop")
def _pop(owner: Unknown, call: Call) -> Value:
    if not call.args or isinstance(call.args[0], int):
        return METHODS["list", "pop"](samples_of(owner, call.place), call)
    value = _get(owner, call)
    write_member(owner, slot_of(call.get(0)), None, call.span)
    return value


@method("unknown", "setdefault")
def _setdefault(owner: Unknown, call: Call) -> Value:
    slot = slot_of(call.get(0))
    if not (owner.written and slot in owner.written):
        write_member(owner, slot, call.get(1), call.span)
    return member_of(owner, slot)


@method("unknown", "update")
def _update(owner: Unknown, call: Call) -> Value:
    for source in (call.get(0), call.keywords):
        for slot, value in copied(source, call.place).items.items():
            write_member(owner, slot, value, call.span)
    return None


@method("unknown", "copy", "model_copy", "model_dump", "to_dict", "dict")
def _copy(owner: Unknown, call: Call) -> Value:
    if is_history(owner):
        samples_of(owner, call.place)
    copy = shallow_copy(owner)
    _update(copy, Call(call.place, [call.get(None, "update")]))
    return copy
