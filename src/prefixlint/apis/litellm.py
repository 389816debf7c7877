"""LiteLLM, which takes chat messages for any provider and can place markers itself."""

from dataclasses import replace

from prefixlint.apis.anthropic import add_settings
from prefixlint.apis.entrances import entrance
from prefixlint.apis.markers import KEY, read_marker
from prefixlint.apis.openai import ChatDraft
from prefixlint.evaluate.arguments import Call
from prefixlint.evaluate.iteration import items_of
from prefixlint.evaluate.mappings import copied, entry
from prefixlint.evaluate.names import external
from prefixlint.evaluate.registry import matcher, sender
from prefixlint.evaluate.values import MISSING, Dict, Missing, Seq, Unknown, Value, known
from prefixlint.request import BadMarker, Block, Family, Marker, Section
from prefixlint.span import Span

API = "litellm"
POINTS = "cache_control_injection_points"
_MOST_INJECTED = 4

entrance(b"litellm", rb"\b(?:a?completion|a?responses)(?=\s*[(,)])")


class LiteLLMDraft(ChatDraft):
    def __init__(self, call: Call, arguments: Dict) -> None:
        super().__init__(call, API, arguments)
        self.ends: list[tuple[str, Section, int]] = []
        """The role and last block of each message."""

    def mark_message(self, marker: Marker, content: Value, section: Section) -> None:
        if type(content) is Seq and self.request.family is Family.CLAUDE:
            problem = f"LiteLLM drops a `{KEY}` that stands beside list content"
            self.reject(BadMarker(marker.span, problem, "put it on the last block of `content`", refused=False))
        else:
            self.mark(section, marker)

    def _add_message(self, message: Value, role: str, section: Section, span: Span) -> None:
        super()._add_message(message, role, section, span)
        self.ends.append((role, section, len(self.sections[section]) - 1))

    def inject(self, points: Value) -> None:
        """Each point marks every message that it matches, oldest first, until there are four markers."""
        span = self.span_of(POINTS)
        for point in items_of(points, self.place).items if type(points) is Seq else ():
            control = entry(point, "control")
            marker = Marker(span) if control is MISSING else self.checked(read_marker(control, span))
            for section, index in self._places(point) if marker else ():
                blocks: list[Block] = self.sections[section]
                count = sum(bool(block.marker) for each in self.sections.values() for block in each)
                if index >= 0 and count < _MOST_INJECTED and not blocks[index].marker:
                    blocks[index] = replace(blocks[index], marker=marker)

    def _places(self, point: Value) -> list[tuple[Section, int]]:
        location, index = known(entry(point, "location")), entry(point, "index")
        if location == "tool_config":
            return [(Section.TOOLS, len(self.sections[Section.TOOLS]) - 1)]
        if location not in {"message", None}:
            problem = f"LiteLLM ignores the location `{location}`"
            self.reject(BadMarker(self.span_of(POINTS), problem, 'write `"location": "message"`', refused=False))
            return []
        if isinstance(index, int):
            return [end[1:] for end in self.ends[index : index + 1 or None]]
        return [end[1:] for end in self.ends if end[0] == known(entry(point, "role"))]


def _send(call: Call, *, is_responses: bool = False) -> Value:
    arguments = copied(call.keywords, call.place)
    arguments.items.update(zip(("model", "messages"), call.args, strict=False))
    draft = LiteLLMDraft(call, arguments)
    draft.add_responses() if is_responses else draft.add_chat()
    draft.inject(arguments.items.get(POINTS))
    switches = (
        entry(arguments, "enable_prompt_caching"),
        entry(external(API, call.run), "enable_anthropic_prompt_caching"),
    )
    is_marked = any(block.marker for blocks in draft.sections.values() for block in blocks)
    if True in switches and not is_marked and draft.request.family in {Family.CLAUDE, Family.UNKNOWN}:
        for section in (Section.SYSTEM, Section.MESSAGES):
            draft.mark(section, Marker(call.span, automatic=True))
    if draft.request.family in {Family.CLAUDE, Family.UNKNOWN}:
        draft.mark_automatically(entry(arguments, KEY), draft.span_of(KEY))
        add_settings(draft)
    return draft.send()


sender(API)(_send)


@matcher("completion", "acompletion", "responses", "aresponses")
def _call(callee: Unknown, call: Call) -> Value | Missing:
    """Applications often reach it through a lazy proxy or a router of their own."""
    given = call.keywords
    is_likely = b"litellm" in call.place.frame.source.data and (
        given.rest or {"messages", "input"} & given.items.keys()
    )
    if not callee.name.startswith("litellm.") and not is_likely:
        return MISSING
    return _send(call, is_responses=callee.name.endswith("responses"))
