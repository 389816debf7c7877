"""Quick fixes, "ignore here" and "fix all"."""

import os
from collections.abc import Iterator, Mapping, Sequence

from lsprotocol import types

from prefixlint.finding import Finding
from prefixlint.report.excerpt import escape
from prefixlint.rules.unused_ignore import RULE as UNUSED_IGNORE
from prefixlint.server.connection import Connection
from prefixlint.server.diagnostics import diagnostic
from prefixlint.server.fixes import Fixes
from prefixlint.server.ignore_comments import with_ignore_comment
from prefixlint.server.positions import overlap
from prefixlint.server.workspace import path_of

FIX_ALL = "source.fixAll.prefixlint"
QUICK_FIX = types.CodeActionKind.QuickFix


class Actions:
    def __init__(self, server: Connection) -> None:
        self._workspace = server.files
        self._ruler = server.ruler()
        self._takes_versions = server.supports("workspace.workspace_edit.document_changes")

    def offer(self, params: types.CodeActionParams) -> Iterator[types.CodeAction]:
        workspace, path = self._workspace, path_of(params.text_document.uri) or ""
        here = {finding: project for finding, project in workspace.findings().items() if finding.span.path == path}
        kinds = params.context.only or [QUICK_FIX]
        if _is_asked_for(QUICK_FIX, kinds):
            for finding, project in here.items():
                if overlap(self._ruler.range(finding.span), params.range) and self._is_current(finding):
                    yield from self._quick_fixes(finding, Fixes(project, workspace.text_of))
        if _is_asked_for(FIX_ALL, kinds) and here and not workspace.is_half_typed(path):
            text = Fixes(next(iter(here.values())), workspace.text_of).all_safe(path)
            if text != workspace.text_of(path):
                yield types.CodeAction("Make all safe prefixlint fixes", FIX_ALL, edit=self._edit({path: text}))

    def _quick_fixes(self, finding: Finding, fixes: Fixes) -> Iterator[types.CodeAction]:
        shown = [diagnostic(finding, self._workspace, self._ruler)]
        for fix in fixes.of(finding):
            title = escape(fix.title) + ("" if fix.is_safe else " (unsafe)")
            yield types.CodeAction(title, QUICK_FIX, shown, is_preferred=fix.is_safe, edit=self._edit(fix.edits))
        if finding.rule != UNUSED_IGNORE and (ignored := with_ignore_comment(finding, self._workspace.text_of)):
            path, text = ignored
            where = "here" if path == finding.span.path else f"in {escape(os.path.basename(path))}"
            yield types.CodeAction(f"Ignore {finding.rule} {where}", QUICK_FIX, shown, edit=self._edit({path: text}))

    def _is_current(self, finding: Finding) -> bool:
        """Its places in a half-typed file are good enough to show, and not to edit."""
        spans = (finding.span, *(step.span for step in finding.trail))
        return not any(self._workspace.is_half_typed(span.path) for span in spans)

    def _edit(self, texts: Mapping[str, str]) -> types.WorkspaceEdit:
        workspace = self._workspace
        edits = {path: self._ruler.edits(path, text) for path, text in texts.items()}
        if not self._takes_versions:
            return types.WorkspaceEdit(changes={workspace.uri_of(path): edits[path] for path in edits})
        versions = {path: buffer.version for path, buffer in workspace.buffers.items()}
        return types.WorkspaceEdit(
            document_changes=[
                types.TextDocumentEdit(
                    types.OptionalVersionedTextDocumentIdentifier(workspace.uri_of(path), versions.get(path)),
                    edits[path],
                )
                for path in edits
            ]
        )


def _is_asked_for(kind: str, wanted: Sequence[str]) -> bool:
    """Kinds nest, so `source` asks for `source.fixAll` too."""
    return any(kind == prefix or kind.startswith(f"{prefix}.") for prefix in wanted)
