"""`match` statements."""

import ast
from collections.abc import Sequence

from prefixlint.evaluate.attributes import get_attribute
from prefixlint.evaluate.classes import Class
from prefixlint.evaluate.comparisons import equality, is_instance, membership
from prefixlint.evaluate.decisions import PRESENT, Strength, Wish, decide, truth
from prefixlint.evaluate.frames import Frame, Place
from prefixlint.evaluate.iteration import items_of
from prefixlint.evaluate.names import write_name
from prefixlint.evaluate.records import field_names
from prefixlint.evaluate.subscripts import get_item
from prefixlint.evaluate.syntax import Exit, block_contains
from prefixlint.evaluate.values import Dict, Seq, Unknown, Value
lazy from prefixlint.evaluate.expressions import evaluate
lazy from prefixlint.evaluate.statements import execute

_INTERPOLATION_FIELDS = ("value", "expression", "conversion", "format_spec")


def execute_match(node: ast.Match, frame: Frame) -> Exit | None:
    subject = evaluate(node.subject, frame)
    wanted = next((case for case in node.cases if frame.target and block_contains(case.body, frame.target)), None)
    for case in node.cases:
        wish = Wish(case is wanted, Strength.FIRM) if wanted else PRESENT
        fits = _matches(case.pattern, subject, frame, wish) and (not case.guard or decide(case.guard, frame, wish))
        if (case is wanted) if wanted and frame.run.choices.force else fits:
            return execute(case.body, frame)
    return None


def _matches(pattern: ast.pattern, subject: Value, frame: Frame, wish: Wish) -> bool:
    place = Place(frame, pattern)
    match pattern:
        case ast.MatchValue(value):
            return truth(equality(subject, evaluate(value, frame), place), place, wish)
        case ast.MatchSingleton(constant):
            return truth(equality(subject, constant, place), place, wish)
        case ast.MatchOr(options):
            return any(_matches(option, subject, frame, wish) for option in options)
        case ast.MatchAs(inner, name):
            fits = inner is None or _matches(inner, subject, frame, wish)
            if fits and name:
                write_name(name, subject, place)
            return fits
        case ast.MatchSequence(patterns):
            return _matches_sequence(patterns, subject, place, wish)
        case ast.MatchMapping():
            return _matches_mapping(pattern, subject, place, wish)
        case ast.MatchClass():
            return _matches_class(pattern, subject, place, wish)
        case _:
            return False


def _matches_sequence(patterns: list[ast.pattern], subject: Value, place: Place, wish: Wish) -> bool:
    if not isinstance(subject, (Seq, Unknown)):
        return False
    items = items_of(subject, place).items.copy()
    for index, pattern in enumerate(patterns):
        if isinstance(pattern, ast.MatchStar) and len(items) >= len(patterns) - 1:
            end = len(items) - len(patterns) + index + 1
            items[index:end] = [Seq(items[index:end])]
            write_name(pattern.name or "_", items[index], place)
    return len(items) == len(patterns) and all(
        isinstance(pattern, ast.MatchStar) or _matches(pattern, item, place.frame, wish)
        for pattern, item in zip(patterns, items, strict=True)
    )


def _matches_mapping(pattern: ast.MatchMapping, subject: Value, place: Place, wish: Wish) -> bool:
    if not isinstance(subject, (Dict, Unknown)):
        return False
    if pattern.rest:
        write_name(pattern.rest, subject, place)
    keys = [evaluate(key, place.frame) for key in pattern.keys]
    return all(
        membership(key, subject, place) is not False
        and _matches(inner, get_item(subject, key, place), place.frame, wish)
        for key, inner in zip(keys, pattern.patterns, strict=True)
    )


def _positional_names(cls: Value) -> Sequence[str]:
    """What `__match_args__` would hold. An empty name stands for the subject itself, as in `str(text)`."""
    if type(cls) is Class:
        return field_names(cls)
    return _INTERPOLATION_FIELDS if type(cls) is Unknown and cls.name.endswith("Interpolation") else ("",)


def _matches_class(pattern: ast.MatchClass, subject: Value, place: Place, wish: Wish) -> bool:
    cls = evaluate(pattern.cls, place.frame)
    if not truth(is_instance(subject, cls, place), place, wish):
        return False
    names = _positional_names(cls)
    pairs = [*zip(names, pattern.patterns, strict=False), *zip(pattern.kwd_attrs, pattern.kwd_patterns, strict=True)]
    return all(
        _matches(inner, get_attribute(subject, name, place) if name else subject, place.frame, wish)
        for name, inner in pairs
    )
