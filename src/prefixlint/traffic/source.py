"""From a miss in a log to the line of code that made the text.

A request that was rebuilt from source is a template: known text with holes. Laid over the recorded request, it shows
which hole the difference falls in, and that hole carries its trail.
"""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import NamedTuple

from prefixlint.check import check_whole
from prefixlint.finding import Finding
from prefixlint.report.places import whole_trail
from prefixlint.request import Block, Kind, Part, Request, Section
from prefixlint.rules.wording import marker_steps, next_marker, trail_to
from prefixlint.span import Span, Step
from prefixlint.traffic.misses.looks import Look
from prefixlint.traffic.misses.miss import Miss
from prefixlint.traffic.sent import block_text

_TELLING = 12
"""Characters. Shorter text is found in any prompt."""
_NEARLY = 0.9
_BETWEEN_MEMBERS = re.compile(r'[{}]|, (?=")')
_KIN = (
    {"clock-in-prefix", "random-in-prefix", "process-value-in-prefix", "request-data-in-prefix"},
    {"request-data-in-prefix", "changing-state-in-prefix", "breakpoint-after-changing-content", "history-rewritten"},
    {"history-rewritten", "clock-in-prefix", "random-in-prefix"},
    {"unsorted-json", "unordered-text", "unordered-tools"},
    {"unordered-tools", "tools-change"},
)
"""Rules whose faults can look the same in a log."""
_KINDS = frozendict({Look.TIME: Kind.CLOCK, Look.ID: Kind.RANDOM, Look.ORDER: Kind.ORDER})


class _Culprit(NamedTuple):
    fit: tuple[bool, int, bool]
    """Greater is better."""
    part: Part
    block: Block
    request: Request

    @property
    def steps(self) -> list[Step]:
        made = [Step(origin.made_at, "a set is made") for origin in self.part.origins if origin.made_at]
        return [*made, *(Step(origin.span, "made here") for origin in self.part.origins), *self.part.trail]


class SourceMap:
    def __init__(self, folder: Path) -> None:
        checked = check_whole([folder])
        analysis = checked.analysis
        self.settings = checked.scope.settings
        self.lines: dict[str, Sequence[str]] = {}
        """Of each file that a finding was traced to. A log is never among them, since it holds the prompts."""
        self._project = checked.project
        self._requests = [request for trace in analysis.traces for request in trace.requests]
        self._findings = [finding for finding in analysis.findings if not finding.is_pedantic]

    def place(self, finding: Finding, recorded: Request, miss: Miss | None) -> Finding:
        """The finding, moved to the code. Its lines in the log stay at the end of the trail."""
        placed = self._placed(finding, recorded, miss)
        paths = {step.span.path for step in whole_trail(placed)} - {step.span.path for step in finding.trail}
        self.lines |= {path: self._project.lines(path) for path in paths - self.lines.keys()}
        return placed

    def _placed(self, finding: Finding, recorded: Request, miss: Miss | None) -> Finding:
        senders = self._senders(recorded)
        if not senders:
            return replace(finding, notes=(*finding.notes, "no request in the source resembles this one"))
        culprit = _culprit(senders, recorded, miss) if miss else None
        if known := self._known_fault(finding.rule, senders, culprit):
            rule = known.rule if known.rule == "process-value-in-prefix" else finding.rule
            trail = (*known.trail, *finding.trail)
            return replace(finding, rule=rule, span=known.span, label=known.label, help=known.help, trail=trail)
        if culprit:
            request, steps = culprit.request, culprit.steps
            span = culprit.part.origins[0].span if culprit.part.origins else steps[0].span
            steps += [Step(culprit.block.span, f"becomes {culprit.block.label}")] if culprit.block.span else []
            label = "makes the text that differs"
        else:
            request = senders[0]
            span, steps, label = _handed_over(request, recorded, miss), [], ""
        return replace(finding, span=span, label=label, trail=(*trail_to(request, steps, span), *finding.trail))

    def _senders(self, recorded: Request) -> list[Request]:
        """The requests of the source that have the most known text in common with a recorded one, best first."""
        text = "\n".join(map(block_text, recorded.blocks))
        is_sent = cache(text.__contains__)

        def likeness(request: Request) -> float:
            pieces = {piece for block in request.blocks for piece in _known_pieces(block)}
            sizes = [len(each) * (1 if is_sent(each) else -0.25) for each in pieces if len(each) >= _TELLING]
            return sum(sizes) + (request.model is not None and request.model == recorded.model)

        ranked = sorted(((likeness(request), request) for request in self._requests), key=lambda each: -each[0])
        return [request for score, request in ranked if score > 0 and score >= _NEARLY * ranked[0][0]]

    def _known_fault(self, rule: str, senders: Sequence[Request], culprit: _Culprit | None) -> Finding | None:
        """What `check` reports of the same request, if it agrees with the log."""
        kin = {rule}.union(*(rules for rules in _KIN if rule in rules))
        sites = _lines(request.span for request in senders)
        suspects = _lines(step.span for step in culprit.steps) if culprit else set()
        is_sure = bool(culprit and culprit.fit[0])
        fitting = []
        for finding in self._findings:
            lines = _lines((finding.span, *(step.span for step in finding.trail)))
            is_on_trail = not suspects.isdisjoint(lines - sites) or finding.span[:2] in suspects
            if finding.rule in kin and not sites.isdisjoint(lines) and (is_on_trail or not is_sure):
                fitting.append(((is_on_trail, finding.rule == rule), finding))
        return max(fitting, key=lambda each: each[0])[1] if fitting else None


def _known_pieces(block: Block) -> list[str]:
    """JSON is cut into its members, since a recorded block has its fields sorted."""
    texts = [part.text for part in block.parts if part.text]
    is_json = block.section is Section.TOOLS or not block.type.endswith("text")
    return [piece for text in texts for piece in _BETWEEN_MEMBERS.split(text)] if is_json else texts


def _culprit(senders: Sequence[Request], recorded: Request, miss: Miss) -> _Culprit | None:
    if miss.difference is None or miss.difference.look in (Look.SETTING, Look.DROPPED, Look.ADDED, Look.REMOVED):
        return None
    sent, kind = recorded.blocks[miss.index], _KINDS.get(miss.difference.look)
    text, found = block_text(sent), []
    for request in senders:
        for block in request.section(sent.section):
            is_in_place = block.label == sent.label
            matched, parts = _parts_at(block, text, miss.difference.offset)
            if kind is Kind.ORDER:
                parts = [part for part in block.parts if _is_of(part, kind)] or parts
            elif matched < _TELLING and not is_in_place:
                continue
            found += [
                _Culprit((_is_of(part, kind), matched + is_in_place, bool(part.origins)), part, block, request)
                for part in parts
                if (part.trail or part.origins) and (is_in_place or matched >= _TELLING or _is_of(part, kind))
            ]
    return max(found, key=lambda culprit: culprit.fit, default=None)


def _is_of(part: Part, kind: Kind | None) -> bool:
    return any(origin.kind is kind for origin in part.origins)


def _parts_at(block: Block, text: str, offset: int) -> tuple[int, list[Part]]:
    """How many characters of the block are found in the text, and its parts that may lie at the offset."""
    matched, suspects = 0, list[Part]()
    for start, end, parts, is_found in _laid_over(block.parts, text):
        matched += end - start if is_found else 0
        if start <= offset < end + (not is_found) and not suspects:
            suspects = parts
    return matched, suspects


def _laid_over(parts: Iterable[Part], text: str) -> Iterator[tuple[int, int, list[Part], bool]]:
    """Each stretch of the text with its parts: one known part that is found there, or those that fill a gap."""
    cursor, gap = 0, list[Part]()
    for part in parts:
        known = part.text or ""
        start = text.find(known, cursor) if gap or len(known) >= _TELLING else cursor
        if not known or start < 0 or not text.startswith(known, start):
            gap.append(part)
            continue
        if gap:
            yield cursor, start, gap, False
        cursor, gap = start + len(known), []
        yield start, cursor, [part], True
    if gap:
        yield cursor, len(text), gap, False


def _handed_over(request: Request, recorded: Request, miss: Miss | None) -> Span:
    """Where the argument at fault is given to the SDK."""
    if miss is None:
        return request.span
    if setting := request.settings.get(miss.place):
        return setting.span
    if miss.difference:
        section = Section.TOOLS if miss.place.startswith(Section.TOOLS) else recorded.blocks[miss.index].section
        return request.arguments.get(section, request.span)
    steps = marker_steps(next_marker(request, min(miss.index, len(request.blocks) - 1))[1])
    return steps[0].span if steps else request.span


def _lines(spans: Iterable[Span]) -> set[tuple[str, int]]:
    return {(span.path, span.line) for span in spans}
