"""Findings as an editor shows them."""

from collections import defaultdict

from lsprotocol import types

from prefixlint.finding import Finding, Severity
from prefixlint.report.ci import headline, remarks
from prefixlint.report.excerpt import escape
from prefixlint.server.positions import Ruler
from prefixlint.server.workspace import Workspace

SOURCE = "prefixlint"
_SEVERITIES = {
    Severity.ERROR: types.DiagnosticSeverity.Error,
    Severity.WARNING: types.DiagnosticSeverity.Warning,
    Severity.INFO: types.DiagnosticSeverity.Information,
}


class Publisher:
    """Remembers what the editor was told, so that only news is sent."""

    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self._told: dict[str, types.PublishDiagnosticsParams] = {}

    def forget(self, uri: str) -> None:
        """An editor that reloads a file drops its diagnostics, and may open it again with the same version."""
        self._told.pop(uri, None)

    def news(self, ruler: Ruler) -> list[types.PublishDiagnosticsParams]:
        workspace = self._workspace
        by_uri = defaultdict[str, list[types.Diagnostic]](list)
        for finding in workspace.findings():
            by_uri[workspace.uri_of(finding.span.path)].append(diagnostic(finding, workspace, ruler))
        # Each version of a buffer gets an answer, even one that says the same as the last.
        versions = {buffer.uri: buffer.version for buffer in workspace.buffers.values()}
        told, self._told = self._told, {}
        for uri in sorted({*by_uri, *versions}):
            self._told[uri] = types.PublishDiagnosticsParams(uri, by_uri[uri], versions.get(uri))
        # Cleared first, since an editor may take two spellings of a URI for the same.
        cleared = [types.PublishDiagnosticsParams(uri, []) for uri in told if uri not in self._told]
        return [*cleared, *(params for uri, params in self._told.items() if params != told.get(uri))]


def diagnostic(finding: Finding, workspace: Workspace, ruler: Ruler) -> types.Diagnostic:
    return types.Diagnostic(
        range=ruler.range(finding.span),
        message="\n".join([headline(finding, workspace.sources()), *remarks(finding, None)]),
        severity=_SEVERITIES[finding.severity],
        code=finding.rule,
        source=SOURCE,
        related_information=[
            types.DiagnosticRelatedInformation(
                types.Location(workspace.uri_of(span.path), ruler.range(span)), escape(note) or "passes through here"
            )
            for span, note in dict.fromkeys(finding.trail)
            if span != finding.span
        ],
    )
