"""The tree of scouted roads. Each root is a request site, and above each road are those through its callers."""

from dataclasses import dataclass, field
from functools import cached_property

from prefixlint.discover.entries import Manner, Start
from prefixlint.evaluate.road import Road
from prefixlint.evaluate.symbols import root_of
from prefixlint.evaluate.syntax import DEFS
from prefixlint.evaluate.values import HISTORY, OVER_BUDGET
from prefixlint.request import NO_CALLER, Family, Kind, Request, Section

_SHORT_PROMPT = 1_000
"""Characters."""
_BARE_PROMPT = 400
"""Characters. With fewer, a function has no prompt of its own."""


@dataclass(eq=False)
class RoadNode:
    """A road that leads to a request, with what its scout saw there."""

    start: Start
    request: Request
    manner: Manner
    steps: int
    above: list[RoadNode] = field(default_factory=list)
    """Longer roads, which say more about the same request."""
    has_callers: bool = False
    """Some caller was not followed."""
    may_be_marked: bool = False
    """It is marked, or a caller may well hand it a marker."""
    idle_hops: int = 0
    """How many hops, from the start of the road, hand nothing on."""

    @property
    def road(self) -> Road:
        return self.start.road

    @cached_property
    def is_left_to_subclasses(self) -> bool:
        """Whether the tools or the system text come from a method or a constant that a subclass gives."""
        classes = self.road[0].classes
        shared = (block for block in self.request.blocks if block.section is not Section.MESSAGES or block.marker)
        names = {part.name.partition("(")[0] for block in shared for part in block.parts if part.text is None}
        methods = (node for cls in classes[-1:] for node in cls.body if isinstance(node, DEFS))
        return any(method.name in names for method in methods) or any(name.startswith("self.") for name in names)

    @cached_property
    def is_marked(self) -> bool:
        return bool(self.request.own_markers())

    @property
    def is_cached(self) -> bool:
        return self.is_marked or self.request.family is not Family.CLAUDE

    @cached_property
    def is_open(self) -> bool:
        """Whether a caller supplies more than the question."""
        blocks = self.request.blocks
        return any(
            part.reason == HISTORY or (part.reason == NO_CALLER and (block.role != "user" or block.marker is not None))
            for block in blocks
            for part in block.parts
        )

    @cached_property
    def takes_parameter(self) -> bool:
        """Whether the road's first function is handed the history, or some of the tools or the system text."""
        parts = (p for block in self.request.blocks for p in block.parts if block.role != "user" or block.marker)
        names = {root_of(part.name) for part in parts if part.reason in {NO_CALLER, HISTORY}}
        function = self.road[0].function
        rest = [function.args.kwarg.arg] if function and function.args.kwarg else []
        return not names.isdisjoint([*self.road[0].parameters, *rest])

    @cached_property
    def is_suspect(self) -> bool:
        """Whether a changing value is already in sight in the tools or the system text."""
        shared = (block for block in self.request.blocks if block.section is not Section.MESSAGES)
        origins = (origin for block in shared for part in block.parts for origin in part.origins)
        return any(origin.kind is not Kind.ITEM and not origin.is_daily and not origin.guessed for origin in origins)

    @cached_property
    def is_agent(self) -> bool:
        """Whether tools go with it, or it stands in a loop. That is the conversation in which most is at stake."""
        return self.has_tools or any(hop.is_in_loop for hop in self.road)

    @property
    def has_tools(self) -> bool:
        return any(not part.may_be_absent for block in self.request.section(Section.TOOLS) for part in block.parts)

    @property
    def may_lose(self) -> bool:
        """False for a short request with no marker, such as the test of a key."""
        is_cut_short = any(part.reason == OVER_BUDGET for block in self.request.blocks for part in block.parts)
        return self.is_marked or self.is_open or self.is_suspect or is_cut_short or self.known_length > _SHORT_PROMPT

    @property
    def is_bare(self) -> bool:
        """Whether it only hands on the prompt that it is given."""
        return self.takes_parameter and not self.is_suspect and self.known_length < _BARE_PROMPT

    @property
    def needs_a_maker(self) -> bool:
        """Whether it starts in a method that nothing calls."""
        hop = self.road[0]
        return bool(hop.classes and hop.function and hop.function.name != "__init__" and not self.has_callers)

    def and_above(self) -> list[RoadNode]:
        return [self, *(each for above in self.above for each in above.and_above())]

    @cached_property
    def known_length(self) -> int:
        return sum(len(part.text or "") for block in self.request.blocks for part in block.parts)
