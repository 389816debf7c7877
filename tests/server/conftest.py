import asyncio
import sys
from contextlib import AsyncExitStack
from pathlib import Path

import pytest
import pytest_asyncio
from lsprotocol import types
from pytest_lsp import client_capabilities, make_test_lsp_client

APP = """
    import anthropic
    from prompts import system

    def ask(question):
        return anthropic.Anthropic().messages.create(
            model="claude-sonnet-4-5",
            system=[{"type": "text", "text": system(), "cache_control": {"type": "ephemeral"}}],
            messages=[{"role": "user", "content": question}],
        )
"""
PROMPTS = """
    from datetime import datetime
    from pathlib import Path

    POLICY = Path(__file__).with_name("policy.md").read_text()

    def system():
        return f"{POLICY} Be brief."
"""


class Editor:
    """A real client, with the little that an editor adds to one: buffers and their versions."""

    def __init__(self, client, root, encoding):
        self.client = client
        self.root = root
        self.encoding = encoding
        self.texts = {}
        self.versions = {}

    def uri(self, name):
        return (self.root / name).as_uri()

    def document(self, name):
        return types.TextDocumentIdentifier(self.uri(name))

    def open(self, name, text=None):
        self.texts[name] = (self.root / name).read_bytes().decode() if text is None else text
        self.versions[name] = 1
        item = types.TextDocumentItem(self.uri(name), "python", 1, self.texts[name])
        self.client.text_document_did_open(types.DidOpenTextDocumentParams(item))

    def change(self, name, text):
        self.texts[name] = text
        self.versions[name] += 1
        document = types.VersionedTextDocumentIdentifier(self.versions[name], self.uri(name))
        change = types.TextDocumentContentChangeWholeDocument(text)
        self.client.text_document_did_change(types.DidChangeTextDocumentParams(document, [change]))

    def replace(self, name, old, new):
        assert old in self.texts[name]
        self.change(name, self.texts[name].replace(old, new))

    def save(self, name):
        (self.root / name).write_bytes(self.texts[name].encode())
        self.client.text_document_did_save(types.DidSaveTextDocumentParams(self.document(name)))

    def close(self, name):
        self.client.text_document_did_close(types.DidCloseTextDocumentParams(self.document(name)))

    def notice(self, name, kind):
        event = types.FileEvent(self.uri(name), types.FileChangeType[kind])
        self.client.workspace_did_change_watched_files(types.DidChangeWatchedFilesParams([event]))

    async def lenses(self, name):
        return list(await self.client.text_document_code_lens_async(types.CodeLensParams(self.document(name))))

    async def diagnostics(self, name):
        # The server answers a request only once it has caught up, so nothing here waits for a time.
        await self.lenses(name)
        return self.client.diagnostics.get(self.uri(name), [])

    async def rules(self, name):
        return [diagnostic.code for diagnostic in await self.diagnostics(name)]

    async def actions(self, name, place, only=None):
        params = types.CodeActionParams(self.document(name), place, types.CodeActionContext([], only))
        return list(await self.client.text_document_code_action_async(params))

    def apply(self, action):
        for change in action.edit.document_changes:
            name = Path.from_uri(change.text_document.uri).relative_to(self.root).as_posix()
            assert change.text_document.version == self.versions.get(name)
            if name not in self.texts:
                self.open(name)
            text = self.texts[name]
            for edit in reversed(change.edits):
                start, end = self._offset(text, edit.range.start), self._offset(text, edit.range.end)
                text = text[:start] + edit.new_text + text[end:]
            self.change(name, text)

    def text_at(self, name, place):
        text = self.texts.get(name) or (self.root / name).read_text(encoding="utf-8")
        return text[self._offset(text, place.start) : self._offset(text, place.end)]

    def _offset(self, text, position):
        lines = text.split("\n")
        codec, width = {"utf-8": ("utf-8", 1), "utf-16": ("utf-16-le", 2)}[self.encoding]
        before = lines[position.line].encode(codec)[: position.character * width].decode(codec)
        return sum(len(line) + 1 for line in lines[: position.line]) + len(before)


@pytest.fixture
def project(write, handbook):
    """One cached request, with no fault."""
    return write({"pyproject.toml": "", "app.py": APP, "prompts.py": PROMPTS, "policy.md": handbook})


@pytest_asyncio.fixture
async def start(project, repository):
    """Start `prefixlint server` as an editor does, in a folder that is not the project's."""

    async def start(root=project, encoding="utf-16"):
        client = make_test_lsp_client()
        client.feature(types.CLIENT_REGISTER_CAPABILITY)(lambda params: None)
        client.feature(types.WORKSPACE_CODE_LENS_REFRESH)(lambda params: None)
        await client.start_io(sys.executable, "-c", "from prefixlint.cli import main; main()", "server", cwd=repository)
        capabilities = client_capabilities("visual-studio-code")
        capabilities.general.position_encodings = [encoding]
        folders = [types.WorkspaceFolder(root.as_uri(), root.name)]
        await client.initialize_session(types.InitializeParams(capabilities, workspace_folders=folders))
        stack.push_async_callback(stop, client)
        return Editor(client, root, encoding)

    async def stop(client):
        await asyncio.wait_for(client.shutdown_session(), 60)
        await client.stop()
        assert client._server.returncode == 0

    async with AsyncExitStack() as stack:
        yield start


@pytest_asyncio.fixture
async def editor(start):
    return await start()
