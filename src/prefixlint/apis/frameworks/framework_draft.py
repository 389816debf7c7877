"""What the requests of all frameworks share: any model, markers placed by switches, and a release to check."""

from collections.abc import Callable
from copy import replace

from prefixlint.apis.clients import is_mentioned
from prefixlint.apis.frameworks.versions import Releases, Version, spelled_version
from prefixlint.apis.hosts import Host
from prefixlint.apis.injection import inject_markers
from prefixlint.apis.markers import read_marker
from prefixlint.apis.objects import cache_control
from prefixlint.apis.openai import ChatDraft
from prefixlint.evaluate.arguments import Call
from prefixlint.evaluate.values import Dict, Missing, Unknown, Value
from prefixlint.request import BadMarker, Block, Marker, Section
from prefixlint.span import Span

MOST_MARKERS = 4


def is_unseen_agent(value: Unknown, package: str, call: Call) -> bool:
    """Whether an unknown is an agent that is passed in. It sends a request, so that its callers are followed."""
    if value.origins:
        return False
    if value.is_external:
        return value.name.startswith(package + ".") and value.name.endswith("Agent()")
    return value.name.lower().endswith("agent") and is_mentioned(b"from " + package.encode(), call)


def version_used(releases: Releases, call: Call) -> Version | None:
    memory = call.run.memory
    if releases not in memory:
        memory[releases] = releases.used_by(call.run.project)
    version: Version | None = memory[releases]
    return version


class FrameworkDraft(ChatDraft):
    """`arguments` holds the model, and any settings under the provider's own names."""

    def __init__(self, call: Call, api: str, releases: Releases, arguments: Dict, host: Host = Host.MAKER) -> None:
        super().__init__(call, api, arguments, host)
        if (version := version_used(releases, call)) and not releases.covers(version):
            # How another release lays out the prompt is only presumed, and no finding on that fails the run.
            self.request.is_linked, self.request.is_certain = True, False
            release = f"{releases.distributions[0]} {spelled_version(version)}"
            self.request.presumption = f"{release} is outside the tested releases, and may lay out the prompt otherwise"

    def add_markers(self) -> None:
        inject_markers(self)
        super().add_markers()

    def marker(self, ttl: Value | Missing, span: Span) -> Marker | None:
        return self.checked(read_marker(cache_control(ttl, span), span))

    def mark_last(self, section: Section, ttl: Value, span: Span) -> None:
        self.mark_block(section, len(self.sections[section]) - 1, self.marker(ttl, span))

    def mark_block(self, section: Section, index: int, marker: Marker | None) -> None:
        blocks = self.sections[section]
        if marker and 0 <= index < len(blocks) and not blocks[index].marker:
            blocks[index] = replace(blocks[index], marker=marker)

    def unmark(self, is_chosen: Callable[[Block], bool]) -> None:
        for blocks in self.sections.values():
            blocks[:] = [replace(block, marker=None) if is_chosen(block) else block for block in blocks]

    def keep_within_limits(self, *, raises_lifetimes: bool = True) -> None:
        """The oldest markers in the messages go, and a short lifetime before a long one is raised."""
        marked = [block for block in self.blocks if block.marker]
        spare = [block for block in marked if block.section is Section.MESSAGES][: max(len(marked) - MOST_MARKERS, 0)]
        self.unmark(lambda block: any(block is each for each in spare))
        is_long = False
        for blocks in reversed(self.sections.values()) if raises_lifetimes else ():
            for index, block in reversed(list(enumerate(blocks))):
                if block.marker and (is_long := is_long or block.marker.ttl == "1h"):
                    blocks[index] = replace(block, marker=block.marker._replace(ttl="1h"))

    def drop(self, span: Span, problem: str, remedy: str) -> None:
        """The framework loses a marker. That costs nothing on a model that caches by itself."""
        if self.takes_cache_control:
            self.reject(BadMarker(span, problem, remedy, refused=False))
