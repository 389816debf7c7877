"""Assigning to names, attributes, items and tuples of them."""

import ast

from prefixlint.evaluate.annotations import annotated
from prefixlint.evaluate.attributes import get_attribute, set_attribute
from prefixlint.evaluate.frames import Frame, Place
from prefixlint.evaluate.iteration import is_history, items_of, rebuilt, sample
from prefixlint.evaluate.names import read_name, write_name
from prefixlint.evaluate.operators import operate_in_place
from prefixlint.evaluate.subscripts import delete_item, get_item, set_item, set_slice
from prefixlint.evaluate.symbols import member_of
from prefixlint.evaluate.values import MISSING, Seq, Unknown, Value
from prefixlint.evaluate.windows import note_answer, note_cut
lazy from prefixlint.evaluate.expressions import evaluate, evaluate_bounds


def assign(target: ast.expr, value: Value, frame: Frame) -> None:
    place = Place(frame, target)
    if type(target) is ast.Name:
        write_name(target.id, value, place)
    elif type(target) is ast.Attribute:
        set_attribute(evaluate(target.value, frame), target.attr, value, place)
    elif type(target) is ast.Subscript:
        owner = evaluate(target.value, frame)
        if type(target.slice) is ast.Slice:
            set_slice(owner, evaluate_bounds(target.slice, frame), value, place)
        else:
            set_item(owner, evaluate(target.slice, frame), value, place)
    elif isinstance(target, (ast.Tuple, ast.List)):
        for element, item in zip(target.elts, _unpacked(target.elts, value, place), strict=True):
            assign(element.value if type(element) is ast.Starred else element, item, frame)


def _unpacked(targets: list[ast.expr], value: Value, place: Place) -> list[Value]:
    count = len(targets)
    star = next((index for index, target in enumerate(targets) if type(target) is ast.Starred), None)
    if type(value) is Unknown and not value.samples and not is_history(value):
        if star is None:
            return [member_of(value, index) for index in range(count)]
        value = Seq([sample(value, index, place) for index in range(count + 1)])
    sequence = items_of(value, place)
    items = sequence.items.copy()
    if star is not None and len(items) >= count - 1:
        end = len(items) - count + star + 1
        items[star:end] = [rebuilt(sequence, items[star:end], place)]
        if star:
            note_cut(sequence, place)
    return items if len(items) == count else [Place(place.frame, target).unknown() for target in targets]


def execute_assign(node: ast.Assign, frame: Frame) -> None:
    value = evaluate(node.value, frame)
    note_answer(node.value, value, frame)
    for target in node.targets:
        if frame.run.unordered and type(target) is ast.Name and _reads(node.value, target.id):
            write_name(target.id, value, Place(frame, target), is_update=True)
        else:
            assign(target, value, frame)


def _reads(expression: ast.expr, name: str) -> bool:
    return any(type(node) is ast.Name and node.id == name for node in ast.walk(expression))


def execute_annotated(node: ast.AnnAssign, frame: Frame) -> None:
    if node.value:
        value = evaluate(node.value, frame)
        if type(value) is Unknown and not value.annotation:
            value = annotated(value, node.annotation, Place(frame, node.value))
        assign(node.target, value, frame)


def execute_augmented(node: ast.AugAssign, frame: Frame) -> None:
    place, target = Place(frame, node), node.target

    def updated(old: Value) -> Value:
        return operate_in_place(type(node.op), old, evaluate(node.value, frame), place)

    if isinstance(target, ast.Name):
        write_name(target.id, updated(read_name(target.id, frame)), place, is_update=True)
    elif isinstance(target, ast.Attribute):
        owner = evaluate(target.value, frame)
        set_attribute(owner, target.attr, updated(get_attribute(owner, target.attr, place)), place)
    else:
        owner, index = evaluate(target.value, frame), evaluate(target.slice, frame)
        set_item(owner, index, updated(get_item(owner, index, place)), place)


def execute_delete(node: ast.Delete, frame: Frame) -> None:
    for target in node.targets:
        if isinstance(target, ast.Subscript):
            owner, place = evaluate(target.value, frame), Place(frame, target)
            if isinstance(target.slice, ast.Slice):
                set_slice(owner, evaluate_bounds(target.slice, frame), MISSING, place)
            else:
                delete_item(owner, evaluate(target.slice, frame), place)
