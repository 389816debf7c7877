"""What the server does for each message of the Language Server Protocol."""

import sys
from contextlib import redirect_stdout
from functools import partial

from lsprotocol import types

from prefixlint.server.actions import FIX_ALL, QUICK_FIX, Actions
from prefixlint.server.connection import Connection
from prefixlint.server.markers import marker_notes
from prefixlint.server.positions import overlap
from prefixlint.server.workspace import path_of


def serve() -> int:
    """Until the editor says to exit, or goes away. Returns the exit code."""
    server = Connection()
    server.feature(types.INITIALIZED)(_initialized)
    server.feature(types.SHUTDOWN)(_shutdown)
    server.feature(types.WORKSPACE_DID_CHANGE_WORKSPACE_FOLDERS)(_folders_changed)
    server.feature(types.WORKSPACE_DID_CHANGE_WATCHED_FILES)(_files_changed)
    server.feature(types.TEXT_DOCUMENT_DID_OPEN)(_opened)
    server.feature(types.TEXT_DOCUMENT_DID_CHANGE)(_changed)
    server.feature(types.TEXT_DOCUMENT_DID_SAVE)(_saved)
    server.feature(types.TEXT_DOCUMENT_DID_CLOSE)(_closed)
    server.feature(types.TEXT_DOCUMENT_HOVER)(_hover)
    server.feature(types.TEXT_DOCUMENT_CODE_LENS)(_code_lenses)
    server.feature(types.TEXT_DOCUMENT_CODE_ACTION, types.CodeActionOptions([QUICK_FIX, FIX_ALL]))(_code_actions)
    # pygls closes the stream that it is given, and a stray `print` must not land among the messages.
    with open(sys.stdout.fileno(), "wb", closefd=False) as output, redirect_stdout(sys.stderr):
        server.start_io(stdout=output)
    return 0 if server.is_shut_down else 1


def _initialized(ls: Connection, params: types.InitializedParams) -> None:
    uris = [folder.uri for folder in ls.workspace.folders.values()] or list(filter(None, [ls.workspace.root_uri]))
    ls.worker.note(partial(ls.files.set_folders, uris))
    if ls.supports("workspace.did_change_watched_files.dynamic_registration"):
        # Everything, since a folder that is moved or removed is reported without its files.
        options = types.DidChangeWatchedFilesRegistrationOptions([types.FileSystemWatcher("**/*")])
        watch = types.Registration("watch", types.WORKSPACE_DID_CHANGE_WATCHED_FILES, options)
        ls.client_register_capability(types.RegistrationParams([watch]))


def _shutdown(ls: Connection, params: None) -> None:
    ls.is_shut_down = True


def _folders_changed(ls: Connection, params: types.DidChangeWorkspaceFoldersParams) -> None:
    ls.worker.note(partial(ls.files.set_folders, [folder.uri for folder in ls.workspace.folders.values()]))


def _files_changed(ls: Connection, params: types.DidChangeWatchedFilesParams) -> None:
    def notice() -> None:
        for change in params.changes:
            ls.files.notice(change.uri, is_added_or_removed=change.type != types.FileChangeType.Changed)

    ls.worker.note(notice)


def _opened(ls: Connection, params: types.DidOpenTextDocumentParams) -> None:
    document = params.text_document
    ls.worker.note(partial(ls.publisher.forget, document.uri))
    ls.worker.note(partial(ls.files.change, document.uri, document.text, document.version))


def _changed(ls: Connection, params: types.DidChangeTextDocumentParams) -> None:
    document = params.text_document
    text = ls.workspace.get_text_document(document.uri).source
    ls.worker.note(partial(ls.files.change, document.uri, text, document.version))


def _saved(ls: Connection, params: types.DidSaveTextDocumentParams) -> None:
    ls.worker.note(ls.files.save)


def _closed(ls: Connection, params: types.DidCloseTextDocumentParams) -> None:
    ls.worker.note(partial(ls.files.close, params.text_document.uri))


async def _hover(ls: Connection, params: types.HoverParams) -> types.Hover | None:
    for place, notes in await ls.worker.ask(partial(_markers, ls, params.text_document.uri)):
        if overlap(place, types.Range(params.position, params.position)):
            # Not Markdown, since the name of a model is the user's text.
            return types.Hover(types.MarkupContent(types.MarkupKind.PlainText, "\n".join(notes)), place)
    return None


async def _code_lenses(ls: Connection, params: types.CodeLensParams) -> list[types.CodeLens]:
    markers = await ls.worker.ask(partial(_markers, ls, params.text_document.uri))
    return [
        # VS Code draws `$(name)` as an icon.
        types.CodeLens(place, types.Command(note.replace("$(", "$ ("), ""))
        for place, notes in markers
        for note in notes
    ]


async def _code_actions(ls: Connection, params: types.CodeActionParams) -> list[types.CodeAction]:
    return await ls.worker.ask(lambda: list(Actions(ls).offer(params)))


def _markers(ls: Connection, uri: str) -> list[tuple[types.Range, list[str]]]:
    path, ruler = path_of(uri) or "", ls.ruler()
    notes = {
        span: notes for project in ls.files.projects.values() for span, notes in marker_notes(project, path).items()
    }
    return [(ruler.range(span), notes[span]) for span in notes]
