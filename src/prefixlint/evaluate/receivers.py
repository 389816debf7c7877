"""Which class an object is taken to be of, when it was made out of sight."""

from prefixlint.evaluate.annotations import class_of
from prefixlint.evaluate.classes import Class
from prefixlint.evaluate.frames import Place
from prefixlint.evaluate.instances import stand_in
from prefixlint.evaluate.modules import globals_of
from prefixlint.evaluate.road import Hop, Road
from prefixlint.evaluate.values import (
    EPOCH_BITS,
    MISSING,
    Instance,
    Unknown,
    Value,
)
from prefixlint.project.subclasses import subclasses


def class_around(hop: Hop, place: Place) -> Value:
    """The class whose method a hop stands in."""
    outermost, *inner = hop.classes
    cls = globals_of(hop.source, place.run).get(outermost.name)
    for node in inner:
        cls = cls.find(node.name) if type(cls) is Class else None
    return None if cls is MISSING else cls


def most_derived(cls: Class, road: Road, place: Place) -> Class:
    """A base class's method may be on the road only by way of one subclass's."""
    for hop in road:
        if hop.classes and hop.classes[-1].bases and type(option := class_around(hop, place)) is Class:
            cls = option if cls in option.mro else cls
    return cls


def receiver_on_road(owner: Value, hop: Hop, place: Place) -> Value:
    """A receiver that a factory or a setting picks is taken to be of the class that the road leads to."""
    cls = class_around(hop, place)
    if type(cls) is not Class:
        return owner
    if type(owner) is not Instance or owner.is_stand_in:
        cls = most_derived(cls, place.run.route.road[place.run.route.road.index(hop) :], place)
    if type(owner) is Unknown and not (owner.is_external and owner.made_by is None):
        declared = declared_class(owner, place)
        if type(declared) is Class and cls in declared.mro:
            cls = declared
        elif type(declared) is Class and not _may_stand_for(cls, declared):
            return owner
        return stand_in(cls, owner.key >> EPOCH_BITS, place)
    if type(owner) is Instance and cls not in owner.cls.mro:
        is_base = owner.is_stand_in and owner.cls in cls.mro
        is_sibling = place.run.choices.force and _may_stand_for(cls, owner.cls)
        if is_base or is_sibling:
            return stand_in(cls, owner.key, place)
    return stand_in(cls, None, place) if owner is None else owner


def _may_stand_for(cls: Class, other: Class) -> bool:
    return "Protocol" in other.base_names or not set(cls.mro).isdisjoint(other.mro)


def declared_class(value: Unknown, place: Place) -> Value:
    narrowed = place.run.types.get(value.key)
    return narrowed if type(narrowed) is Class or not value.annotation else class_of(*value.annotation)


def subclass_with(cls: Class, name: str) -> Class | None:
    """A base class may leave a constant, such as its prompts, for each subclass to set. The largest stands for all."""
    if cls.external_bases and not cls.base_names <= {"ABC", "Generic"}:
        return None
    run = cls.frame.run
    options = subclasses(run.project, cls.node, mentioning=b"\n    %b = " % name.encode())
    for source, node in sorted(options, key=lambda option: -option[0].kilobytes):
        found = globals_of(source, run).get(node.name)
        if type(found) is Class and cls in found.mro and name in found.namespace.writers:
            return found
    return None
