"""LiteLLM's `cache_control_injection_points`, which frameworks pass on to it too."""

from copy import replace

from prefixlint.apis.draft import MessageEnd
from prefixlint.apis.markers import read_marker
from prefixlint.apis.openai import ChatDraft
from prefixlint.evaluate.mappings import entry
from prefixlint.evaluate.values import MISSING, Seq, Value, known
from prefixlint.request import BadMarker, Marker, Section

POINTS = "cache_control_injection_points"
_MOST_INJECTED = 4


def inject_markers(draft: ChatDraft) -> None:
    """Each point marks every message that it matches, oldest first, until there are four markers."""
    points, span = draft.arguments.items.get(POINTS), draft.span_of(POINTS)
    for point in points.items if type(points) is Seq and draft.takes_cache_control else ():
        control = entry(point, "control")
        marker = Marker(span) if control is MISSING else draft.checked(read_marker(control, span))
        for _, section, index in _places(draft, point) if marker else ():
            blocks = draft.sections[section]
            count = sum(bool(block.marker) for block in draft.blocks)
            if index >= 0 and count < _MOST_INJECTED and not blocks[index].marker:
                blocks[index] = replace(blocks[index], marker=marker)


def _places(draft: ChatDraft, point: Value) -> list[MessageEnd]:
    location, index, ends = known(entry(point, "location")), entry(point, "index"), draft.ends
    if location == "tool_config":
        return [MessageEnd("", Section.TOOLS, len(draft.sections[Section.TOOLS]) - 1)]
    if location not in {"message", None}:
        problem = f"LiteLLM ignores the location `{location}`"
        draft.reject(BadMarker(draft.span_of(POINTS), problem, 'write `"location": "message"`', refused=False))
        return []
    if (system := draft.sections[Section.SYSTEM]) and all(end.section is not Section.SYSTEM for end in ends):
        # A framework's instructions become the first message.
        ends = [MessageEnd("system", Section.SYSTEM, len(system) - 1), *ends]
    if isinstance(index, int):
        return ends[index : index + 1 or None]
    return [end for end in ends if end.role == known(entry(point, "role"))]
