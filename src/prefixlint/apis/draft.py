"""Builds a `Request` from the values that a call is given. Every API module fills one in."""

from collections.abc import Iterator
from copy import replace
from typing import Literal, NamedTuple

from prefixlint.apis.contents import (
    TEXT_TYPES,
    THINKING_TYPES,
    block_type,
    field_of,
    has_only_samples,
    is_from_reply,
    plain_data,
    role_of,
    spelt,
    why_unmarkable,
)
from prefixlint.apis.markers import KEY, POINT, misspelt_key, read_marker, read_point
from prefixlint.cache.models import BEDROCK, ModelTable
from prefixlint.evaluate import budget
from prefixlint.evaluate.arguments import Call
from prefixlint.evaluate.decisions import settled
from prefixlint.evaluate.iteration import items_of
from prefixlint.evaluate.mappings import entry
from prefixlint.evaluate.order import order_part
from prefixlint.evaluate.printing import Printer
from prefixlint.evaluate.symbols import member_of
from prefixlint.evaluate.text import filled_in, unknown_part
from prefixlint.evaluate.values import (
    HISTORY,
    MISSING,
    OVER_BUDGET,
    Dict,
    Missing,
    Seq,
    Text,
    Unknown,
    Value,
    known,
)
from prefixlint.request import Advice, BadMarker, Block, Family, Kind, Marker, Part, Request, Section, Setting
from prefixlint.span import Span

_TABLE = ModelTable()
_SYSTEM_ROLES = frozenset({"system", "developer"})


class MessageEnd(NamedTuple):
    role: str
    section: Section
    block: int
    """The index of the message's last block in its section."""


class Draft:
    """Add tools, system text and messages in any order; they are laid out as the cache reads them."""

    marker_key = KEY
    takes_points = False
    """A `cachePoint` entry marks the block before it."""

    def __init__(self, call: Call, api: str, family: Family, arguments: Dict | None = None) -> None:
        self.call = call
        self.place = call.place
        self.arguments = call.keywords if arguments is None else arguments
        self.request = Request(api, call.span, family, (), is_certain=not self.arguments.has_escaped)
        self.sections: dict[Section, list[Block]] = {section: [] for section in Section}
        self.advice = Advice()
        self.ends: list[MessageEnd] = []
        self._bad_markers: list[BadMarker] = []
        self._messages = 0
        self._room = budget.ITEMS
        """For messages, blocks and tools."""

    def argument(self, name: str) -> Value:
        """An argument of the call. Where `**kwargs` are unknown, any that is not seen may be among them."""
        value = self.arguments.items.get(name, MISSING)
        if value is MISSING:
            return self.arguments.rest and member_of(self.arguments.rest, name)
        return value

    def span_of(self, name: str, mapping: Value = None) -> Span:
        spans = mapping.written if type(mapping) is Unknown else getattr(mapping or self.arguments, "spans", None)
        return (spans or {}).get(name) or self.call.span

    def set_model(self, value: Value) -> None:
        value, request = spelt(settled(value, self.call.run), self.place), self.request
        request.model = known(value) or self.call.run.project.knowledge.default_model
        if type(value) is Text and value.known and value.parts[-1].trail:
            request.model_span = value.parts[-1].trail[0].span
            request.is_model_assumed = request.model_span in self.call.run.assumed
        self.set("model", value, self.span_of("model"))

    def set(self, name: str, value: Value | Missing, span: Span) -> None:
        """A setting that is part of the cache's key."""
        if value is not None and value is not MISSING:
            text = value if type(value) is Text else Printer(self.place, as_json=True, sort_keys=True).text(value)
            self.request.settings[name] = Setting(text.parts, span)

    def reject(self, marker: BadMarker) -> None:
        self._bad_markers.append(marker)

    def add_tools(self, tools: Value, span: Span) -> None:
        self.request.arguments[Section.TOOLS] = span
        for index, (tool, order) in enumerate(self._items(tools, span)):
            block = self._block(tool, Section.TOOLS, f"tools[{index}]", span)
            if entry(tool, "defer_loading") is not True:
                self._add(block, order)
            elif block.marker:
                problem = "the marker is on a tool with `defer_loading`"
                self.reject(BadMarker(block.marker.span, problem, "mark the last tool that is not deferred"))

    def add_system(self, content: Value, span: Span) -> None:
        self.request.arguments.setdefault(Section.SYSTEM, span)
        for item, order in self._items(content, span):
            label = f"system[{len(self.sections[Section.SYSTEM])}]"
            self._add(self._block(item, Section.SYSTEM, label, span), order)

    def add_messages(
        self, messages: Value, span: Span, *, lifts_system: Literal["leading", "all", "none"] = "leading"
    ) -> None:
        """`lifts_system` says which system messages become system text."""
        self.request.arguments[Section.MESSAGES] = span
        if type(messages) is Text or (type(messages) is Unknown and messages.type == "str"):
            self.add_turn("user", messages, span)
            return
        if type(messages) is Unknown:
            messages = items_of(messages, self.place)
        for message, order in self._items(messages, span):
            role = role_of(message, self.place)
            is_lifted = lifts_system == "all" or (lifts_system == "leading" and not self._messages)
            section = Section.SYSTEM if role in _SYSTEM_ROLES and is_lifted else Section.MESSAGES
            first = len(self.sections[section])
            self._add_message(message, role, section, span)
            if order and first < len(self.sections[section]):
                block = self.sections[section][first]
                self.sections[section][first] = replace(block, parts=(*order, *block.parts))

    def add_turn(self, role: str, content: Value, span: Span, *, is_opaque: bool = False) -> None:
        for index, (item, order) in enumerate(self._items(content, span)):
            label = f"messages[{self._messages}]" + (f".content[{index}]" if type(content) is Seq else "")
            is_last = type(content) is Seq and item is content.items[-1]
            block = self._block(item, Section.MESSAGES, label, span, is_last=is_last)
            is_hidden = is_opaque or any(part.reason == HISTORY for part in block.parts)
            self._add(replace(block, role=role, message=self._messages, is_opaque=is_hidden), order)
        self._messages += 1

    def mark(self, section: Section, marker: Marker) -> None:
        """Put a marker on the last block of a section, unless it has one."""
        blocks = self.sections[section]
        if blocks and not blocks[-1].marker:
            blocks[-1] = replace(blocks[-1], marker=marker)

    def mark_automatically(self, control: Value | Missing, span: Span) -> None:
        """A request-wide `cache_control`, which goes to the last block that can carry it."""
        marker = self.checked(read_marker(control, span))
        if not marker:
            return
        places = [(blocks, index) for blocks in self.sections.values() for index in range(len(blocks))]
        for blocks, index in reversed(places):
            block = blocks[index]
            if block.marker and block.marker.ttl and marker.ttl and block.marker.ttl != marker.ttl:
                problem = f"the request's ttl of {marker.ttl} differs from the {block.marker.ttl} of its last block"
                self.reject(BadMarker(span, problem, "give both the same `ttl`", is_about_ttl=True))
            if not why_unmarkable(block):
                blocks[index] = replace(block, marker=block.marker or marker._replace(automatic=True))
                return

    def checked(self, marker: Marker | BadMarker | None) -> Marker | None:
        if isinstance(marker, BadMarker):
            self.reject(marker)
            return None
        self.request.is_certain &= marker is None or marker.ttl is not None
        return marker

    def read_marker(self, holder: Value) -> Marker | None:
        """The marker on a block, a tool or a message."""
        if type(holder) is Dict and self.marker_key == KEY and (key := misspelt_key(holder.items)):
            self.reject(BadMarker(self.span_of(key, holder), f"`{key}` is not a marker", f"spell it `{KEY}`"))
        return self.checked(read_marker(entry(holder, self.marker_key), self.span_of(self.marker_key, holder)))

    def read_point(self, holder: Dict) -> Marker | None:
        return self.checked(read_point(holder.items[POINT], self.span_of(POINT, holder)))

    def mark_message(self, marker: Marker, content: Value, section: Section) -> None:
        """A marker that stands beside a message's content, and not on one of its blocks."""
        problem = f"`{self.marker_key}` is on the message, where only a content block can have it"
        self.reject(BadMarker(marker.span, problem, "make `content` a list of blocks, and mark the last one"))

    def send(self) -> Unknown:
        """Record the request, and return its reply."""
        self._check_lifetimes()
        reply = self.place.changing(Kind.REPLY)
        reply.name = "response"
        self.call.run.send(
            replace(
                self.request,
                blocks=tuple(block for blocks in self.sections.values() for block in blocks),
                bad_markers=tuple(self._bad_markers),
                advice=self.advice,
                reply=reply.origins[0].instance,
            )
        )
        return reply

    def _check_lifetimes(self) -> None:
        """Bedrock refuses the longer lifetime on a model that has only the shorter one."""
        request = self.request
        model = _TABLE.lookup(request.model, BEDROCK) if request.model and request.platform == BEDROCK else None
        if model and not model.is_disputed and not request.is_model_assumed and [*model.write_multipliers] == ["5m"]:
            for marker in (block.marker for blocks in self.sections.values() for block in blocks):
                if marker and marker.ttl == "1h":
                    self.reject(BadMarker(marker.span, f"{model.id} has no 1h lifetime on Bedrock", "drop the `ttl`"))

    def _add(self, block: Block, order: tuple[Part, ...]) -> None:
        if block.type != POINT:
            self.sections[block.section].append(replace(block, parts=(*order, *block.parts)) if order else block)
            return
        sections = list(self.sections.values())[: list(Section).index(block.section) + 1]
        before = next((blocks for blocks in reversed(sections) if blocks), None)
        if before and block.marker:
            if problem := why_unmarkable(before[-1]):
                self.reject(BadMarker(block.marker.span, f"the `{POINT}` follows {problem}", "move it further up"))
            else:
                before[-1] = replace(before[-1], marker=before[-1].marker or block.marker)

    def _items(self, value: Value, span: Span) -> Iterator[tuple[Value, tuple[Part, ...]]]:
        """Each item, with a mark on the first whose place can change. One string or unknown is one item."""
        value = plain_data(value, self.place)
        if type(value) is Unknown and value.samples and not has_only_samples(value):
            value = value.samples
        if type(value) is not Seq:
            if value is not None:
                yield value, ()
            return
        sequence = items_of(value, self.place)
        self.request.is_certain &= not value.has_escaped
        for index, item in enumerate(sequence.items):
            self._room -= 1
            if self._room < 0 or self.call.run.total_steps > budget.RUN_STEPS:
                self.request.is_certain = False
                yield self.place.unknown(OVER_BUDGET), ()
                return
            is_first = sequence.order and index == min(sequence.order_start, len(sequence.items) - 1)
            yield (
                plain_data(item, self.place),
                (order_part(sequence.order, span),) if sequence.order and is_first else (),
            )

    def _add_message(self, message: Value, role: str, section: Section, span: Span) -> None:
        content = field_of(message, "content")
        span = self.span_of("content", message) if entry(message, "content") is not MISSING else span
        if section is Section.SYSTEM:
            self.add_system(content, span)
        elif type(message) is Dict and not role and content is None:
            self.add_turn("", message, span)
        else:
            is_opaque = type(message) is not Dict and role != "assistant"
            calls = entry(message, "tool_calls")
            if calls is not MISSING and calls is not None:
                content = Seq([*(item for item, _ in self._items(content, span)), calls])
            self.add_turn(role, content, span, is_opaque=is_opaque)
        self.ends.append(MessageEnd(role, section, len(self.sections[section]) - 1))
        self.request.is_certain &= not (type(message) is Dict and message.has_escaped)
        if marker := self.read_marker(message):
            self.mark_message(marker, content, section)

    def _block(self, value: Value, section: Section, label: str, span: Span, *, is_last: bool = False) -> Block:
        kind = block_type(value)
        text = entry(value, "text") if kind in TEXT_TYPES else MISSING
        marked = value.samples.items[-1] if type(value) is Unknown and value.samples and value.samples.items else value
        marker = self.read_marker(marked) if isinstance(value, (Dict, Unknown)) else None
        self.request.is_certain &= not (marker and type(value) is Dict and value.has_escaped)
        if self.takes_points and type(value) is Dict and POINT in value.items:
            marker = self.read_point(value)
            if len(value.items) == 1:
                return Block(section, label, (), span, marker, POINT)
        if text is not MISSING:
            span = self.span_of("text", value)
        elif type(value) is Dict:
            span = value.spans.get("content") or value.span or span
        block = Block(section, label, self._parts(value if text is MISSING else text, span), span, marker, kind)
        if is_last and kind in THINKING_TYPES and is_from_reply(block):
            # The samples of a reply are all of the first kind that is tested for. A real one ends in text or a call.
            block = replace(block, type="text")
        if problem := marker and why_unmarkable(block):
            self.reject(BadMarker(marker.span, f"the marker is on {problem}", "mark a block before it"))
            return replace(block, marker=None)
        return self._with_inner_marker(block, entry(value, "content")) if kind == "tool_result" else block

    def _with_inner_marker(self, block: Block, content: Value | Missing) -> Block:
        inner = content.items if type(content) is Seq else []
        markers = [self.read_marker(item) for item in inner]
        for marker in filter(None, markers[:-1]):
            problem = "the marker is inside the content of a `tool_result`"
            self.reject(BadMarker(marker.span, problem, "put it on the `tool_result` block itself"))
        return replace(block, marker=block.marker or markers[-1]) if markers else block

    def _parts(self, value: Value, span: Span) -> tuple[Part, ...]:
        if type(value) is Dict and value.rest and value.items.keys() <= {self.marker_key}:
            value = value.rest
        value = plain_data(value, self.place)
        if type(value) is Unknown:
            return (unknown_part(value, span, None),)
        if type(value) is Text:
            return filled_in(value, span).parts
        printer = Printer(self.place, as_json=True, skip=self.marker_key, span=span)
        parts = printer.text(value).parts
        self.request.is_certain &= not printer.has_escaped
        return parts
