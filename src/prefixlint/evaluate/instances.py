"""Making instances: by a call that is seen, or as a stand-in for one that is not."""

from collections.abc import Hashable

from prefixlint.evaluate.arguments import Call
from prefixlint.evaluate.classes import Class
from prefixlint.evaluate.fields import LazyFields, is_long
from prefixlint.evaluate.frames import Place
from prefixlint.evaluate.iteration import collected
from prefixlint.evaluate.records import AFTER_INIT, fill_record, member_with, typed_dict
from prefixlint.evaluate.symbols import slot_of
from prefixlint.evaluate.syntax import contains
from prefixlint.evaluate.values import Function, Instance, Missing, Value, make_key
lazy from prefixlint.evaluate.binding import frame_from_outside


def construct(cls: Class, call: Call) -> Value:
    if cls.is_enum:
        return member_with(cls, call)
    run = call.run
    run.step()
    init = cls.find("__init__")
    if cls.external_bases in (["list"], ["dict"]) and _only_adds_methods(cls, call):
        return _container(cls, init, call)
    if "TypedDict" in cls.base_names or ("dict" in cls.base_names and type(init) is not Function):
        return typed_dict(call)
    instance = Instance(cls, make_key(cls.span, run.fresh()))
    if run.setting_up:
        instance.lazy = LazyFields()
    if cls.is_singleton or cls.shares_instance:
        first: Instance = run.memory.setdefault((cls, *map(slot_of, call.values)), instance)
        if first is not instance and (cls.is_singleton or first.lazy):
            return first
        instance = first
    if call.place.frame.target is not None and contains(call.place.node, run.route.road[0].node):
        run.made.append(instance)
    if type(init) is Function and not (cls.is_record and init.owner is not cls and cls.node.decorator_list):
        if is_long(init) and init.node not in run.route.targets:
            instance.lazy = LazyFields(defers=True)
        call.invoke(init, instance, *call.args, keywords=call.keywords)
    elif cls.is_record:
        fill_record(instance, call)
        for hook in map(cls.find, AFTER_INIT):
            if type(hook) is Function:
                call.invoke(hook, instance)
    elif cls.external_bases:
        instance.fields.update({str(name): value for name, value in call.keywords.items.items()})
    return instance


def _only_adds_methods(cls: Class, call: Call) -> bool:
    """With no special method but `__init__` and no request of its own, it is used as a plain list or dict is."""
    special = {name for each in cls.mro for name in each.namespace.writers if name.startswith("__")}
    is_on_road = any(each.name.encode() in call.run.route.class_names for each in cls.mro)
    return special <= {"__init__", "__slots__"} and not is_on_road and not cls.is_record


def _container(cls: Class, init: Value | Missing, call: Call) -> Value:
    given = Call(call.place) if type(init) is Function else call
    container = collected(given.get(0), call.place) if "list" in cls.base_names else typed_dict(given)
    container.extras = Instance(cls, make_key(cls.span, call.run.fresh()))
    if type(init) is Function:
        call.invoke(init, container, *call.args, keywords=call.keywords)
    return container


def stand_in(cls: Class, identity: Hashable, place: Place) -> Instance:
    """An instance that was made somewhere out of sight. Its fields are worked out as they are read."""
    run = place.run
    instance = run.stand_ins.get((cls, identity))
    if instance is None:
        lazy = LazyFields(defers=True)
        instance = Instance(cls, make_key(cls.span, identity), lazy=lazy, is_stand_in=True)
        run.stand_ins[cls, identity] = instance
        for method in map(cls.find, ("__init__", *AFTER_INIT)):
            if type(method) is Function:
                lazy.defer(frame_from_outside(method, instance))
    return instance
