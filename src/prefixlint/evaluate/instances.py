"""Making instances: by a call that is seen, or as a stand-in for one that is not."""

from collections.abc import Hashable

from prefixlint.evaluate.arguments import Call
from prefixlint.evaluate.classes import Class
from prefixlint.evaluate.fields import LazyFields, is_long
from prefixlint.evaluate.frames import Place
from prefixlint.evaluate.records import AFTER_INIT, fill_record, member_with, typed_dict
from prefixlint.evaluate.syntax import contains
from prefixlint.evaluate.values import Function, Instance, Value, make_key
lazy from prefixlint.evaluate.binding import frame_from_outside


def construct(cls: Class, call: Call) -> Value:
    if cls.is_enum:
        return member_with(cls, call)
    run = call.run
    run.step()
    init = cls.find("__init__")
    if "TypedDict" in cls.base_names or ("dict" in cls.base_names and type(init) is not Function):
        return typed_dict(call)
    instance = Instance(cls, make_key(cls.span, run.fresh()))
    if run.setting_up:
        instance.lazy = LazyFields()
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
