"""The pygls server that holds the workspace, checks it after each change, and tells the editor the news."""

import asyncio
import traceback
from collections.abc import Iterator
from functools import partial
from typing import Any, override

from lsprotocol import types
from pygls.lsp.server import LanguageServer
from pygls.protocol import LanguageServerProtocol

from prefixlint import __version__
from prefixlint.report.excerpt import escape
from prefixlint.server.diagnostics import Publisher
from prefixlint.server.heap import BUSY_SLACK, IDLE_SLACK, Collector
from prefixlint.server.positions import Ruler
from prefixlint.server.worker import Worker
from prefixlint.server.workspace import Workspace

PAUSE_SECONDS = 2
"""With no change for this long, the user has stopped typing."""


class _Protocol(LanguageServerProtocol):
    @override
    def handle_message(self, message: Any) -> None:
        super().handle_message(message)
        if not hasattr(message, "id"):
            # pygls 3.0 keeps a future for every notification that it has handled, which is a leak on each key press.
            futures = self._request_futures
            for key in [key for key, future in futures.items() if future.done() and isinstance(key, str)]:
                del futures[key]


class Connection(LanguageServer):
    def __init__(self) -> None:
        # Whole texts, since pygls applies a partial change to the wrong line after a form feed or a U+2028.
        super().__init__("prefixlint", __version__, types.TextDocumentSyncKind.Full, protocol_cls=_Protocol)
        self.files = Workspace()
        """Only for jobs that are given to the worker, like the publisher."""
        self.publisher = Publisher(self.files)
        self.worker = Worker(self._check)
        self.is_shut_down = False
        self._collector = Collector()
        self._pause: asyncio.TimerHandle | None = None
        self._said: set[str] = set()

    def supports(self, capability: str) -> bool:
        """The capability is a dotted path, any part of which an editor may leave out."""
        found: object = self.client_capabilities
        for name in capability.split("."):
            found = getattr(found, name, None)
        return bool(found)

    def ruler(self) -> Ruler:
        return Ruler(self.files, self.workspace.position_codec)

    async def _check(self) -> None:
        if self._pause:
            self._pause.cancel()
        try:
            has_results, news, problems, remarks = await self.worker.run(self._find_news)
        except Exception as error:
            has_results, news, remarks = False, [], [traceback.format_exc()]
            problems = [f"{error!r}; this is a bug in prefixlint {__version__}, and the log has the details"]
        if self.is_shut_down:
            return
        for params in news:
            # If the buffer has moved on, the next check is about to start, and these positions would only jump back.
            if params.version in (None, self.workspace.get_text_document(params.uri).version):
                self.text_document_publish_diagnostics(params)
        self._say(problems, remarks)
        if has_results and self.supports("workspace.code_lens.refresh_support"):
            self.workspace_code_lens_refresh(None)
        # Last, since a collection holds up the main thread too.
        self.worker.run(self._collect)
        sweep = partial(self._collector.sweep, IDLE_SLACK)
        self._pause = asyncio.get_running_loop().call_later(PAUSE_SECONDS, self.worker.run, sweep)

    def _find_news(self) -> tuple[bool, list[types.PublishDiagnosticsParams], list[str], list[str]]:
        has_results = self.files.check()
        problems = [project.problem for project in self.files.projects.values() if project.problem]
        return has_results, self.publisher.news(self.ruler()), problems, list(self._remarks())

    def _remarks(self) -> Iterator[str]:
        for result in self.files.results():
            for file in result.skipped:
                yield escape(f"{file.path}: skipped: {file.reason}")
            for span, message in result.errors:
                yield escape(f"{span.path}:{span.line}: internal error: {message}")

    def _say(self, problems: list[str], remarks: list[str]) -> None:
        """Each once, for as long as it holds."""
        said, self._said = self._said, {*problems, *remarks}
        for problem in sorted(set(problems) - said):
            # Some editors make a link of `[text](command:...)` in a message, and the text comes from the project.
            text = escape(problem).replace("](", "] (")
            self.window_show_message(types.ShowMessageParams(types.MessageType.Error, f"prefixlint: {text}"))
        for remark in sorted(set(remarks) - said):
            self.window_log_message(types.LogMessageParams(types.MessageType.Warning, remark))

    def _collect(self) -> None:
        opened = [project for project in self.files.projects.values() if project.is_new]
        for project in opened:
            project.is_new = False
        if opened:
            self._collector.set_aside()
        else:
            self._collector.sweep(BUSY_SLACK)
