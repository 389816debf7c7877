"""Deciding tests. A test on an unknown is settled once, and comes out the same way ever after."""

import ast
import re
from collections.abc import Hashable
from enum import IntEnum
from typing import NamedTuple

from prefixlint.evaluate.frames import Frame, Place
from prefixlint.evaluate.run import Run
from prefixlint.evaluate.symbols import key_of, origins_of
from prefixlint.evaluate.values import (
    HISTORY,
    MISSING,
    OUTSIDE,
    Claim,
    Dict,
    Function,
    Instance,
    Seq,
    Text,
    Unknown,
    Value,
    is_new_each_pass,
    known,
    number,
)
from prefixlint.request import Happening, Kind, Origin
lazy from prefixlint.evaluate.arguments import Call
lazy from prefixlint.evaluate.expressions import evaluate

SMALL_COUNT = 4
"""A size above this is a threshold that is seldom passed, not a check for a few items."""
_LARGE_COUNT = 1000
_CONTENT = re.compile(r"(?:content|text|parts|blocks|role|\(\))$")
_COMMAND = re.compile(r"[/!:\\]\w")
_YES_OR_COMMAND = re.compile(rf"y$|yes$|approve|{_COMMAND.pattern}")
_APPROVAL = re.compile(r"approv|confirm", re.IGNORECASE)
_GIVEN_EACH_TIME = ("session_id", "conversation_id", "thread_id", "chat_id")
_IS_FULL = re.compile(
    r"(?:(?:needs|should)_(?:compact|compress|summar|truncat)|is_full|too_long|exceeds|overflow"
    r"|(?:over|near)_(?:limit|budget))\w*\(\)$|context_full$|compact\w*\.is_set\(\)$"
)
_HAS_ROOM = re.compile(r"\bfits\w*\(\)$|(?:remaining_tokens|tokens_(?:remaining|left))(?:\(\))?$")
_NAME_END = 36
"""Characters. Only the end of a long name is searched, as every open test is."""
_WHOLE_CONTEXT = 50_000
"""A size that only a whole conversation reaches."""
_ANSWER = re.compile(r"(?:text|message\.content)(?:\.(?:lower|upper|casefold)\(\))?$")


class Strength(IntEnum):
    OPEN = 0
    """Either way will do, and another run tries the other."""
    STEADY = 1
    """Always this way, unless a default says otherwise."""
    LURED = 2
    """This way, whatever a default says: it sets a marker, or stays in the loop."""
    FIRM = 3
    """This way, whatever was assumed before: the road goes here."""


class Wish(NamedTuple):
    outcome: bool
    strength: Strength = Strength.OPEN

    def opposite(self) -> Wish:
        return Wish(not self.outcome, self.strength)


PRESENT = Wish(outcome=True)
ASSUMED = Wish(outcome=True, strength=Strength.STEADY)


def known_truth(value: Value) -> bool | None:
    if value is None or isinstance(value, (int, float)):
        return bool(value)
    if type(value) is Text:
        if any(part.text for part in value.parts):
            return True
        return None if value.known is None else False
    if type(value) is Seq:
        return bool(value.items) or value.kind == "iterator"
    if type(value) is Dict:
        return bool(value.items) or value.rest is not None
    return None if type(value) is Unknown else True


def decide(test: ast.expr, frame: Frame, wish: Wish) -> bool:
    if type(test) is ast.UnaryOp and type(test.op) is ast.Not:
        return not decide(test.operand, frame, wish.opposite())
    if type(test) is ast.BoolOp:
        decisive = type(test.op) is ast.Or
        if any(decide(operand, frame, wish) is decisive for operand in test.values):
            return decisive
        return not decisive
    return truth(evaluate(test, frame), Place(frame, test), wish)


def truth(value: Value, place: Place, wish: Wish = PRESENT) -> bool:
    if type(value) is Instance and not value.is_stand_in:
        tests = (test for name in ("__bool__", "__len__") if type(test := value.cls.find(name)) is Function)
        value = next((Call(place).invoke(test, value) for test in tests), value)
    outcome = known_truth(value)
    if outcome is not None:
        return outcome
    claim = value.claim if type(value) is Unknown else None
    if claim and claim.is_negated:
        return not _settle(value, claim, place, wish.opposite())
    return _settle(value, claim, place, wish)


def _settle(value: Value, claim: Claim | None, place: Place, wish: Wish) -> bool:
    run = place.run
    if claim and claim.test == "truth":
        return truth(claim.subject, place, wish)
    run.guesses += 1
    fact: Hashable = key_of(value)
    outcome = _implied(claim, run) if claim else None
    if outcome is None:
        outcome = run.facts.get(fact)
    if outcome is None or (wish.strength is Strength.FIRM and outcome != wish.outcome):
        outcome = run.facts[fact] = _choose(value, claim, place, wish)
        _learn(claim, place, outcome=outcome)
        if outcome != bool(claim and claim.test == "none"):
            note_setting(value, fact, run)
    if outcome and run.requests and type(value) is Unknown and _is_approval(value):
        _note_approval(place)
    return outcome


def _note_approval(place: Place) -> None:
    """Only the first can switch a mode. One that is asked for each tool call excuses no change."""
    key = "approval", place.node, place.run.entry_pass
    if key not in place.run.memory:
        place.run.memory[key] = True
        place.run.note(Happening.OCCASION, place.span)


def _implied(claim: Claim, run: Run) -> bool | None:
    """What earlier decisions already say of a claim."""
    subject = key_of(claim.subject)
    if claim.test == "none":
        return False if run.facts.get(subject) else None
    if claim.test == "equals" and subject in run.equal:
        return key_of(run.equal[subject]) == key_of(claim.other)
    if claim.test == "type" and subject in run.types:
        assert isinstance(claim.other, Seq)
        return key_of(run.types[subject]) in map(key_of, claim.other.items)
    return None


def _choose(value: Value, claim: Claim | None, place: Place, wish: Wish) -> bool:
    if wish.strength is Strength.FIRM:
        is_large = claim and _is_about_context(claim) and not is_fresh_text(value)
        if wish.outcome and (is_large or _says_it_is_full(value, claim)):
            place.run.note(Happening.OCCASION, place.span)
        return wish.outcome
    tested = _tested_for_absence(claim) if claim else value
    if _is_always_there(tested) or (claim and type(tested) is Unknown and place.run.facts.get(tested.key)):
        return claim is None
    if _says_there_is_room(value, claim):
        return True
    if _says_it_is_full(value, claim) or (claim and claim.test == "none" and _is_a_result(claim.subject)):
        return False
    if claim and claim.test == "exceeds" and _is_threshold(claim):
        if _measures_an_item(claim, place) or (place.frame.is_comprehension and wish.strength is Strength.STEADY):
            return wish.outcome
        return is_fresh_text(value) and place.run.choices.vary(place.span, key_of(value), usual=False)
    if wish.strength is Strength.LURED:
        return wish.outcome
    if type(value) is Unknown and value.default is not MISSING:
        return bool(known_truth(value.default))
    if type(value) is Unknown and not value.origins and "DEBUG" in value.name:
        return bool(claim and claim.test == "none")
    if claim and claim.test == "contains" and is_fresh_text(value):
        return place.run.choices.vary(place.span, key_of(value), usual=wish.outcome)
    if claim and claim.test in {"equals", "contains"} and _is_verdict(claim.subject):
        return place.run.choices.vary(place.span, key_of(value), usual=wish.outcome)
    if type(value) is Unknown and value.reason == HISTORY:
        return _of_plain_message(value, claim, wish)
    if wish.strength is Strength.STEADY:
        return wish.outcome
    usual = wish.outcome
    if claim and claim.test in {"none", "equals", "starts"}:
        usual = claim.test != "none" and not _is_command(claim)
    takes_other_way = not _is_kind_of_reply(claim) and place.run.choices.pick(place.span, 2) == 1
    return not usual if takes_other_way else usual


def _is_always_there(value: Value) -> bool:
    """A time, a new id, or the id by which a client goes on with its conversation."""
    if type(value) is Text:
        return any(map(_is_never_empty, origins_of([value])))
    if type(value) is not Unknown or value.claim or not value.origins:
        return False
    is_asked = value.name.endswith(_GIVEN_EACH_TIME) and value.comes_from(Kind.INPUT)
    return is_asked or any(map(_is_never_empty, value.origins))


def _is_a_result(value: Value) -> bool:
    """It may be empty or zero, but is not None."""
    if type(value) is not Unknown or not value.origins:
        return False
    is_text = _is_verdict(value) or (value.name.startswith("retrieved[") and value.name.endswith((".text", "content")))
    return is_text or any(origin.kind is Kind.RANDOM or origin.kind is Kind.STATE for origin in value.origins)


def _is_never_empty(origin: Origin) -> bool:
    return origin.kind in {Kind.CLOCK, Kind.PROCESS} or (origin.kind is Kind.RANDOM and not origin.options)


def _tested_for_absence(claim: Claim) -> Value:
    """The `x` of `x is None`, `x == ""` or `x in (None, "")`."""
    if claim.test == "none" or (claim.test == "equals" and known(claim.other) == ""):
        return claim.subject
    listed = claim.subject.items if claim.test == "other" and type(claim.subject) is Seq else []
    return claim.other if listed and all(item is None or known(item) == "" for item in listed) else None


def _says_there_is_room(value: Value, claim: Claim | None) -> bool:
    subject = value if claim is None else claim.subject if claim.test == "exceeds" else None
    return type(subject) is Unknown and _HAS_ROOM.search(subject.name[-_NAME_END:]) is not None


def _says_it_is_full(value: Value, claim: Claim | None) -> bool:
    """A test of the conversation's size that is made out of sight."""
    if claim and claim.test == "exceeds" and type(size := claim.subject) is Unknown:
        is_of_a_list = size.made_by is not None and type(size.made_by.get(0)) is Seq
        return (is_of_a_list and _is_threshold(claim)) or (number(claim.other) or 0) >= _WHOLE_CONTEXT
    if claim:
        return claim.test == "equals" and "context_window" in (known(claim.other) or "")
    return type(value) is Unknown and _IS_FULL.search(value.name[-_NAME_END:]) is not None


def _of_plain_message(value: Unknown, claim: Claim | None, wish: Wish) -> bool:
    """The messages of a history that cannot be seen are taken to be plain text, on every run."""
    subject = claim.subject if claim else value
    name = subject.name if type(subject) is Unknown else ""
    is_extra = type(subject) is Unknown and bool(subject.parent and subject.parent.roles) and not _CONTENT.search(name)
    if claim is None or claim.test == "none":
        return is_extra if claim else not is_extra
    if claim.test == "type" and type(claim.other) is Seq and name.endswith(("content", "text")):
        return any(getattr(option, "name", "") == "str" for option in claim.other.items)
    return wish.outcome


def _is_verdict(value: Value) -> bool:
    """The text of a model's answer, which can be another one each time."""
    return type(value) is Unknown and value.comes_from(Kind.REPLY) and _ANSWER.search(value.name) is not None


def _is_kind_of_reply(claim: Claim | None) -> bool:
    """A test such as `block.type == "tool_use"`. The blocks of other kinds are of no interest."""
    subject = claim and claim.subject
    return type(subject) is Unknown and subject.comes_from(Kind.REPLY) and subject.name.endswith(".type")


def _is_threshold(claim: Claim) -> bool:
    size = number(claim.other)
    return size is None or size > SMALL_COUNT or (isinstance(size, float) and _is_about_context(claim))


def _is_about_context(claim: Claim) -> bool:
    """Whether it says that a conversation has grown large."""
    is_in_tokens = "token" in getattr(claim.subject, "name", "") and claim.other != 0
    return claim.test == "exceeds" and (is_in_tokens or (number(claim.other) or 0) >= _LARGE_COUNT)


def _measures_an_item(claim: Claim, place: Place) -> bool:
    """A test such as `len(block["content"]) > 500` in a pass over the history, which long results do meet."""
    loops, length = place.run.loops, claim.subject
    is_unknown_text = type(length) is Unknown and length.default is MISSING
    match place.node:
        case ast.Compare(ast.Call(ast.Name("len"))):
            return is_unknown_text and bool(loops) and not loops[-1].has_sent(place.run)
        case _:
            return False


def note_setting(value: Value, choice: Hashable, run: Run) -> None:
    """If the value is a setting, this run goes a way that a user must ask for."""
    if type(value) is Unknown and not value.origins and (value.reason == OUTSIDE or value.name.startswith("os.env")):
        run.opt_ins |= {choice}


def is_fresh_text(value: Value) -> bool:
    """Whether a value comes from what a user wrote."""
    if type(value) is not Unknown or value.reason == HISTORY:
        return False
    kinds = {origin.kind for origin in value.origins}
    return Kind.REPLY not in kinds and (is_new_each_pass(value.key) or not kinds.isdisjoint({Kind.INPUT, Kind.ITEM}))


def _learn(claim: Claim | None, place: Place, *, outcome: bool) -> None:
    run = place.run
    if claim is None or not outcome:
        return
    subject = key_of(claim.subject)
    if claim.test == "none":
        run.facts[subject] = False
    elif claim.test == "type" and isinstance(claim.other, Seq) and claim.other.items:
        run.types[subject] = claim.other.items[0]
    elif claim.test == "equals" and known_truth(claim.other) is not None:
        run.equal[subject] = claim.other
    if _is_command(claim):
        run.note(Happening.OCCASION, place.span)


def _is_approval(value: Unknown) -> bool:
    """Such as `click.confirm(...)`, or `answer in ("y", "yes")`."""
    match value.claim:
        case None:
            return _APPROVAL.search(value.name) is not None
        case Claim("other", Seq(words), answer):
            return is_fresh_text(answer) and any(_YES_OR_COMMAND.match(known(word) or "") for word in words)
        case _:
            return False


def _is_command(claim: Claim) -> bool:
    """Whether a user asks for this branch in so many words, as with `/compact` or `yes`."""
    if claim.test == "other" and isinstance(claim.subject, (Seq, Dict)):
        listed = claim.subject.items
        words = [slot for slot in (map(known, listed) if isinstance(listed, list) else listed) if isinstance(slot, str)]
        is_typed = is_fresh_text(claim.other) and getattr(claim.other, "name", "").startswith("input")
        return is_typed and bool(words) and not {"y", "yes"} & set(words)
    word, subject = known(claim.other), claim.subject
    if word is None or not is_fresh_text(subject):
        return False
    assert isinstance(subject, Unknown)
    is_field = "." in subject.name.partition(".lower")[0] and not subject.comes_from(Kind.INPUT)
    return bool(_COMMAND.match(word)) or (claim.test == "equals" and not is_field)


def settled(value: Value, run: Run) -> Value:
    """What an unknown was decided to equal, else the value itself."""
    return run.equal.get(value.key, value) if type(value) is Unknown else value
