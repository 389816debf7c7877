"""Carries a prompt that holds a changing value to a provider's method, which then decides where the markers fall."""

import ast
from collections.abc import Callable, Iterable
from typing import NamedTuple

from prefixlint.apis.draft import Draft
from prefixlint.discover.callers import Callers
from prefixlint.discover.entries import Start, entry_of
from prefixlint.discover.prompts import PromptSite
from prefixlint.discover.purses import Purse
from prefixlint.discover.runs import Runner
from prefixlint.discover.scouting import Node
from prefixlint.evaluate.arguments import Call
from prefixlint.evaluate.calls import call_value
from prefixlint.evaluate.choices import Choices
from prefixlint.evaluate.iteration import samples_of
from prefixlint.evaluate.mappings import dict_of
from prefixlint.evaluate.road import Road
from prefixlint.evaluate.run import ArrivedError, Place
from prefixlint.evaluate.symbols import origins_of, write_member
from prefixlint.evaluate.values import HISTORY, NO_CALLER, Dict, Seq, Text, Unknown, Value, make_key
from prefixlint.request import Advice, Family, Kind, Origin, Request, Section, Trace
from prefixlint.span import Span

LONGEST_ROAD = 3
MOST_CALLERS = 3
FREE_STEPS = 100
PROMPT_STEPS = 120_000
"""For all the prompt sites of a package."""
_SENDS = 3


class Slot(NamedTuple):
    """A parameter whose value a road puts ahead of a marker."""

    road: Road
    parameter: str
    is_history: bool
    """It takes a list of messages, of which the first is the system prompt."""


class Glimpse(NamedTuple):
    """What a prompt was seen to hold."""

    origins: tuple[Origin, ...] = ()
    takes_parameter: bool = False


class Links:
    def __init__(self, runner: Runner, callers: Callers, nodes: list[Node], traces: list[Trace]) -> None:
        self._runner = runner
        self._callers = callers
        self._purse = Purse(runner, steps=PROMPT_STEPS, free=FREE_STEPS)
        self._slots = {section: _find_slot(nodes, section) for section in (Section.TOOLS, Section.SYSTEM)}
        self._caches_unasked = not nodes or any(node.request.family is not Family.CLAUDE for node in nodes)
        self._judged = {
            origin.span
            for trace in traces
            for request in trace.requests
            if request.family is not Family.CLAUDE or any(request.markers())
            for origin in _origins_in(request)
        }

    def traces(self, sites: Iterable[PromptSite]) -> list[Trace]:
        found: list[Trace] = []
        for site in sites if self._caches_unasked or any(self._slots.values()) else ():
            found += self._follow(site, (site.hop,))
        return found

    def _follow(self, site: PromptSite, road: Road) -> list[Trace]:
        if not self._purse.affords(site.hop):
            return []
        with self._purse.paying(site.hop):
            glimpse = self._runner.recall(_glimpse, road)
        callers = self._callers.of(road[0]) if glimpse.takes_parameter else []
        found: list[Trace] = []
        for caller in callers[:MOST_CALLERS] if len(road) < LONGEST_ROAD else ():
            found += self._follow(site, (caller, *road))
        changing = {origin.span for origin in glimpse.origins if _is_telling(origin, is_entry=not callers)}
        if changing := changing - self._judged:
            with self._purse.paying(site.hop):
                found += self._link(site, road, changing)
        return found

    def _link(self, site: PromptSite, road: Road, changing: set[Span]) -> list[Trace]:
        slot = self._slots[site.section]
        for way in [*([slot] if slot else []), *([None] if self._caches_unasked else [])]:
            requests = self._runner.recall(_send, road, site.section, way)
            if any(origin.span in changing for request in requests for origin in _origins_in(request)):
                self._judged |= changing
                return [Trace(requests, has_callers=bool(self._callers.of(road[0])))]
        return []


def _watch(runner: Runner, start: Start, watcher: Callable[[Value, Place], None], passes: int) -> None:
    """Evaluate only what the expression at the end of a road needs."""
    run = runner.prepare(start, Choices())
    run.is_probe, run.wanted = True, start.road[-1].node
    run.watched[run.wanted] = watcher
    runner.drive(start, run, passes)


def _glimpse(runner: Runner, road: Road) -> Glimpse:
    seen = Glimpse()

    def look(value: Value, _place: Place) -> None:
        nonlocal seen
        seen = Glimpse(tuple(origins_of([value])), _takes_parameter(value, road))
        raise ArrivedError

    _watch(runner, Start(road), look, passes=1)
    return seen


def _send(runner: Runner, road: Road, section: Section, slot: Slot | None) -> list[Request]:
    linked: list[Request] = []

    def carry(value: Value, place: Place) -> None:
        run, first = place.run, len(place.run.requests)
        if run.loops or all(request.entry_pass != run.entry_pass for request in linked):
            _hand_over(value, slot, place) if slot else _send_anywhere(value, section, place)
            linked.extend(run.requests[first:])
        if len(linked) >= _SENDS:
            raise ArrivedError

    _watch(runner, Start(road, beyond=slot.road if slot else ()), carry, passes=_SENDS)
    for request in linked:
        request.is_linked = True
    return linked


def _origins_in(request: Request) -> Iterable[Origin]:
    return (origin for block in request.blocks for part in block.parts for origin in part.origins)


def _is_telling(origin: Origin, *, is_entry: bool) -> bool:
    return origin.kind is not Kind.ITEM and not origin.is_daily and (is_entry or not origin.guessed)


def _takes_parameter(value: Value, road: Road) -> bool:
    """Whether a prompt holds what the first function of its road is handed."""
    function = road[0].function
    names = {arg.arg for arg in ast.walk(function.args) if isinstance(arg, ast.arg)} if function else set()
    unknowns = value.parts if type(value) is Text else [value] if type(value) is Unknown else ()
    return any(_root(unknown.name) in names for unknown in unknowns)


def _root(name: str) -> str:
    return name.partition(".")[0].partition("[")[0]


def _find_slot(nodes: list[Node], section: Section) -> Slot | None:
    for node in sorted((node for node in nodes if node.is_marked), key=lambda node: len(node.road)):
        function = node.road[0].function
        names = {arg.arg for arg in ast.walk(function.args) if isinstance(arg, ast.arg)} if function else set()
        for block in node.request.section(section):
            for part in block.parts:
                is_whole = (
                    section is Section.TOOLS or part.reason == HISTORY or "." not in part.name.partition(".strip")[0]
                )
                if part.reason in {NO_CALLER, HISTORY} and _root(part.name) in names - {"kwargs"} and is_whole:
                    return Slot(node.road, _root(part.name), part.reason == HISTORY)
    return None


def _hand_over(value: Value, slot: Slot, place: Place) -> None:
    if slot.is_history:
        history = Unknown(make_key(slot.parameter), "messages", NO_CALLER)
        opening = samples_of(history, place).items[0]
        assert isinstance(opening, Unknown)
        write_member(opening, "content", value, place.span)
        value = history
    arguments = dict_of({slot.parameter: value}, place.span)
    call_value(entry_of(Start(slot.road), place.run), Call(place, keywords=arguments), is_from_outside=True)


def _send_anywhere(value: Value, section: Section, place: Place) -> None:
    """With no request to link to, only what holds for every provider applies."""
    if isinstance(value, (Text, Unknown, Seq, Dict)):
        draft = Draft(Call(place), "prompt", Family.UNKNOWN)
        draft.advice = Advice(after_marker="in the last user message")
        (draft.add_tools if section is Section.TOOLS else draft.add_system)(value, place.span)
        draft.send()
