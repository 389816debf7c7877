"""What the requests of all frameworks share: any model, markers placed by switches, and a release to check."""

from dataclasses import replace

from prefixlint.apis.frameworks.versions import Releases, Version
from prefixlint.apis.hosts import Host
from prefixlint.apis.markers import read_marker
from prefixlint.apis.objects import cache_control
from prefixlint.apis.openai import ChatDraft
from prefixlint.evaluate.arguments import Call
from prefixlint.evaluate.values import Dict, Value
from prefixlint.request import BadMarker, Marker, Section
from prefixlint.span import Span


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
        if not releases.covers(version_used(releases, call)):
            # How another release lays out the prompt is only presumed, and no finding on that fails the run.
            self.request.is_linked, self.request.is_certain = True, False

    def marker(self, ttl: Value, span: Span) -> Marker | None:
        return self.checked(read_marker(cache_control(ttl, span), span))

    def mark_last(self, section: Section, ttl: Value, span: Span) -> None:
        self.mark_block(section, len(self.sections[section]) - 1, self.marker(ttl, span))

    def mark_block(self, section: Section, index: int, marker: Marker | None) -> None:
        blocks = self.sections[section]
        if marker and 0 <= index < len(blocks) and not blocks[index].marker:
            blocks[index] = replace(blocks[index], marker=marker)

    def set_markers(self, markers: list[Marker | None]) -> None:
        """One for each block, in order."""
        remaining = iter(markers)
        for blocks in self.sections.values():
            blocks[:] = [replace(block, marker=next(remaining)) for block in blocks]

    def drop(self, span: Span, problem: str, remedy: str) -> None:
        """The framework loses a marker. That costs nothing on a model that caches by itself."""
        if self.takes_cache_control:
            self.reject(BadMarker(span, problem, remedy, refused=False))
