"""In a template, `a.b` and `a["b"]` each fall back on the other, and what is missing is undefined."""

from prefixlint.evaluate.attributes import find_attribute, get_attribute
from prefixlint.evaluate.frames import Place
from prefixlint.evaluate.mappings import look_up
from prefixlint.evaluate.subscripts import get_item
from prefixlint.evaluate.values import MISSING, Dict, Function, Instance, Seq, Value, known, literal
from prefixlint.libraries.jinja.scopes import UNDEFINED

GROUP = "group"
"""The kind of the pairs that `groupby` makes, whose items also have names."""
_GROUP_FIELDS = ("grouper", "list")


def attribute_of(owner: Value, name: str, place: Place) -> Value:
    if owner is None or owner is UNDEFINED:
        return UNDEFINED
    if type(owner) is Seq and owner.kind == GROUP and name in _GROUP_FIELDS:
        return owner.items[_GROUP_FIELDS.index(name)]
    if type(owner) is not Dict:
        return get_attribute(owner, name, place)
    found = find_attribute(owner, name, place)
    return item_of(owner, literal(name), place) if found is MISSING else found


def item_of(owner: Value, index: Value, place: Place) -> Value:
    if owner is None or owner is UNDEFINED:
        return UNDEFINED
    if type(owner) is Dict and owner.factory is None:
        if (found := look_up(owner, index, place)) is not MISSING:
            return found
        return place.unknown() if owner.has_escaped else UNDEFINED
    if type(owner) is Instance and (name := known(index)) and type(owner.cls.find("__getitem__")) is not Function:
        return get_attribute(owner, name, place)
    if type(owner) is Seq and not owner.items and not owner.has_escaped:
        return UNDEFINED
    return get_item(owner, index, place)


def along(owner: Value, path: Value, place: Place) -> Value:
    """The `attribute` argument of a filter, such as `author.name`. With none, the item itself."""
    if path is None:
        return owner
    if (spelled := known(path)) is None:
        return item_of(owner, path, place)
    for step in spelled.split("."):
        owner = item_of(owner, int(step[:9]) if step.isdecimal() else literal(step), place)
    return owner
