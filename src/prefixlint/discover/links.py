"""Carries a prompt that holds a changing value to a provider's method, which then decides where the markers fall."""

from collections.abc import Iterable
from typing import NamedTuple

from prefixlint.apis.draft import Draft
from prefixlint.discover.callers import Callers
from prefixlint.discover.entries import Start, entry_of
from prefixlint.discover.leads import Lead, watch
from prefixlint.discover.prompts import PromptSite
from prefixlint.discover.purses import Purse
from prefixlint.discover.runs import Runner
from prefixlint.discover.tree import RoadNode
from prefixlint.evaluate.arguments import Call
from prefixlint.evaluate.calls import call_value
from prefixlint.evaluate.frames import Place
from prefixlint.evaluate.iteration import sample, samples_of
from prefixlint.evaluate.mappings import dict_of
from prefixlint.evaluate.road import Road
from prefixlint.evaluate.run import ArrivedError
from prefixlint.evaluate.symbols import root_of, write_member
from prefixlint.evaluate.values import HISTORY, Dict, Seq, Text, Unknown, Value, make_key
from prefixlint.request import NO_CALLER, Advice, Family, Request, Section, Trace
from prefixlint.span import Span

LINKING_STEPS = 20_000
"""For a package's leads."""
FREE_STEPS = 400
_SENDS = 3


class Slot(NamedTuple):
    """A parameter whose value a road puts ahead of a marker."""

    road: Road
    parameter: str
    is_history: bool
    """It takes a list of messages, of which the first is the system prompt."""


class Links:
    def __init__(self, runner: Runner, callers: Callers, nodes: list[RoadNode], traces: list[Trace]) -> None:
        self._runner = runner
        self._callers = callers
        self._purse = Purse(runner, steps=LINKING_STEPS, free=FREE_STEPS)
        self._slots = {section: _find_slot(nodes, section) for section in (Section.TOOLS, Section.SYSTEM)}
        self._caches_unasked = not nodes or any(node.request.family is not Family.CLAUDE for node in nodes)
        self._has_tools = any(node.has_tools for node in nodes)
        sent = (request for trace in traces for request in trace.requests)
        self._judged = _origin_spans(each for each in sent if each.family is not Family.CLAUDE or any(each.markers()))

    def traces(self, leads: Iterable[Lead]) -> list[Trace]:
        found: list[Trace] = []
        for lead in leads:
            path = lead.site.hop.source.path
            if not lead.changing <= self._judged and self._purse.affords(path):
                with self._purse.paying(path):
                    found += self._link(lead)
        return found

    def _link(self, lead: Lead) -> list[Trace]:
        slot = self._slots[lead.site.section]
        ways: list[Slot | None] = [slot] if slot else []
        if self._caches_unasked:
            ways.append(None)
        for way in ways:
            requests = self._runner.recall(_send, lead, way, self._has_tools and lead.site.is_built)
            if _origin_spans(requests) & (lead.changing - self._judged):
                self._judged |= lead.changing
                return [Trace(requests, has_callers=bool(self._callers.of(lead.road[0])))]
        return []


def _origin_spans(requests: Iterable[Request]) -> set[Span]:
    parts = (part for request in requests for block in request.blocks for part in block.parts)
    return {origin.span for part in parts for origin in part.origins}


def _find_slot(nodes: list[RoadNode], section: Section) -> Slot | None:
    for node in sorted((node for node in nodes if node.is_marked), key=lambda node: len(node.road)):
        for part in (part for block in node.request.section(section) for part in block.parts):
            name = root_of(part.name)
            is_whole = section is Section.TOOLS or part.reason == HISTORY or "." not in part.name.partition(".strip")[0]
            if part.reason in {NO_CALLER, HISTORY} and name in node.road[0].parameters and is_whole:
                return Slot(node.road, name, part.reason == HISTORY)
    return None


def _send(runner: Runner, lead: Lead, slot: Slot | None, has_tools: bool) -> list[Request]:
    site = lead.site
    linked: list[Request] = []

    def carry(value: Value, place: Place) -> None:
        run, first = place.run, len(place.run.requests)
        if run.loops or all(request.entry_pass != run.entry_pass for request in linked):
            if slot:
                _hand_over(value, site, slot, place)
            else:
                _send_anywhere(value, site, place, has_tools=has_tools)
            linked.extend(run.requests[first:])
        if len(linked) >= _SENDS:
            raise ArrivedError

    passes = 1 if lead.is_kept else _SENDS
    watch(runner, Start(lead.road, beyond=slot.road if slot else ()), carry, passes=passes, is_forced=lead.is_forced)
    for request in linked:
        request.is_linked = True
    return linked


def _hand_over(value: Value, site: PromptSite, slot: Slot, place: Place) -> None:
    if slot.is_history:
        history = Unknown(make_key(slot.parameter), "messages", NO_CALLER)
        messages, message = samples_of(history, place).items, sample(history, -1, place)
        write_member(message, "content", value, place.span)
        messages[int(not site.is_first) : 1] = [message]
        value = history
    elif not site.is_first:
        return
    arguments = dict_of({slot.parameter: value}, place.span)
    call_value(entry_of(Start(slot.road), place.run), Call(place, keywords=arguments), is_from_outside=True)


def _send_anywhere(value: Value, site: PromptSite, place: Place, *, has_tools: bool) -> None:
    """With no request to link to, only what holds for every provider applies."""
    if isinstance(value, (Text, Unknown, Seq, Dict)):
        draft = Draft(Call(place), "prompt", Family.UNKNOWN)
        draft.advice = Advice(after_marker="in the last user message")
        (draft.add_tools if site.section is Section.TOOLS else draft.add_system)(value, place.span)
        if site.section is Section.TOOLS:
            draft.add_system(place.unknown(NO_CALLER, "system_prompt"), place.span)
        elif has_tools:
            # They count toward the minimum, which an agent's own prompt may be under.
            draft.add_tools(place.unknown(NO_CALLER, "tools"), place.span)
        draft.send()
