"""Time `prefixlint server` from an edit to its diagnostics, and watch its memory.

    python benchmarks/editor.py FOLDER [--edits 1000]

It plays an editor over standard input and output, and writes nothing to the folder. Each edit types one more
character, into a file that is chosen at random with a fixed seed. Half the edits go into the text of a prompt file,
which is one that gives a request some text or has "prompt" in its path. Half go into a string in any other module.
The next edit follows as soon as the diagnostics come, so the server has no pause in which to tidy up.
"""

import ast
import asyncio
import random
import statistics
import sys
import time
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import NamedTuple

import click
import psutil
from lsprotocol import types
from pygls.lsp.client import LanguageClient

from prefixlint.check import Options, check

FILES_OF_EACH_KIND = 50
MEMORY_SAMPLES = 10
SLOWEST_FILES = 5


@dataclass
class Buffer:
    path: Path
    text: str
    cursor: int
    version: int = 1

    def type(self, character: str) -> None:
        self.text = self.text[: self.cursor] + character + self.text[self.cursor :]
        self.cursor += 1
        self.version += 1


class Edit(NamedTuple):
    kind: str
    path: Path
    seconds: float
    cpu_seconds: float
    """The server's, which other programs on the machine disturb less."""


class Editor(LanguageClient):
    def __init__(self) -> None:
        super().__init__("benchmark", "1")
        self._published = asyncio.Queue[types.PublishDiagnosticsParams]()
        self.feature(types.TEXT_DOCUMENT_PUBLISH_DIAGNOSTICS)(partial(self._published.put_nowait))
        self.feature(types.WINDOW_LOG_MESSAGE)(lambda params: None)
        self.feature(types.WINDOW_SHOW_MESSAGE)(lambda params: sys.exit(params.message))

    async def start(self, folder: Path) -> psutil.Process:
        await self.start_io(sys.executable, "-c", "from prefixlint.cli import main; main()", "server")
        await self.initialize_async(types.InitializeParams(types.ClientCapabilities(), root_uri=folder.as_uri()))
        self.initialized(types.InitializedParams())
        [server] = psutil.Process().children()
        return server

    async def open(self, buffer: Buffer) -> float:
        item = types.TextDocumentItem(buffer.path.as_uri(), "", buffer.version, buffer.text)
        started = time.perf_counter()
        self.text_document_did_open(types.DidOpenTextDocumentParams(item))
        return await self._seconds_to_diagnostics(buffer, started)

    async def change(self, buffer: Buffer) -> float:
        document = types.VersionedTextDocumentIdentifier(buffer.version, buffer.path.as_uri())
        change = types.TextDocumentContentChangeWholeDocument(buffer.text)
        started = time.perf_counter()
        self.text_document_did_change(types.DidChangeTextDocumentParams(document, [change]))
        return await self._seconds_to_diagnostics(buffer, started)

    async def _seconds_to_diagnostics(self, buffer: Buffer, started: float) -> float:
        while True:
            params = await self._published.get()
            if (params.uri, params.version) == (buffer.path.as_uri(), buffer.version):
                return time.perf_counter() - started


def choose_buffers(folder: Path, chance: random.Random) -> dict[str, list[Buffer]]:
    result = check([folder], Options(force_exclude=True))
    requests = [request for analysis in result.analyses for trace in analysis.traces for request in trace.requests]
    parts = [part for request in requests for block in request.blocks for part in block.parts]
    prompt_text = "\0".join({part.text for part in parts if part.text})
    found: dict[str, list[Buffer]] = {"prompt files": [], "other files": []}
    for path in sorted(path for path in folder.rglob("*") if path.suffix in (".py", ".md", ".txt", ".j2", ".jinja")):
        text = path.read_text(encoding="utf-8", errors="replace")
        lines = list(_lines_of_text(path, text))
        sent = [line for line in lines if line in prompt_text]
        is_prompt = sent or "prompt" in str(path.relative_to(folder))
        if lines and (is_prompt or path.suffix == ".py"):
            line = chance.choice(sent or lines)
            cursor = text.index(line) + line.rindex(" ")
            found["prompt files" if is_prompt else "other files"].append(Buffer(path, text, cursor))
    return {kind: chance.sample(all_, min(len(all_), FILES_OF_EACH_KIND)) for kind, all_ in found.items() if all_}


def _lines_of_text(path: Path, text: str) -> Iterator[str]:
    """Of Python, only strings that are values: an edit to a comment or a docstring would be too easy to dismiss."""
    strings = [text]
    if path.suffix == ".py":
        try:
            nodes = list(ast.walk(ast.parse(text)))
        except SyntaxError:
            return
        docstrings = {node.value for node in nodes if isinstance(node, ast.Expr)}
        constants = (node for node in nodes if isinstance(node, ast.Constant) and node not in docstrings)
        strings = [node.value for node in constants if isinstance(node.value, str)]
    for string in strings:
        yield from (line for line in string.split("\n") if len(line.split(" ")) > 5 and text.count(line) == 1)


async def measure(folder: Path, edits: int) -> None:
    chance = random.Random(0)
    buffers = choose_buffers(folder, chance)
    if not buffers:
        raise click.ClickException(f"{folder} has no text to edit")
    editor = Editor()
    server = await editor.start(folder)
    opening = [await editor.open(buffer) for group in buffers.values() for buffer in group]
    print(f"first diagnostics: {opening[0]:.2f} s; each further file that is opened: {_percentiles(opening[1:])}")

    made: list[Edit] = []
    memory = {0: server.memory_info().rss}
    for number in range(1, edits + 1):
        kind = list(buffers)[number % len(buffers)]
        buffer = chance.choice(buffers[kind])
        buffer.type(chance.choice("abcdefgh "))
        cpu_before = sum(server.cpu_times()[:2])
        seconds = await editor.change(buffer)
        made.append(Edit(kind, buffer.path.relative_to(folder), seconds, sum(server.cpu_times()[:2]) - cpu_before))
        if number % max(edits // MEMORY_SAMPLES, 1) == 0:
            memory[number] = server.memory_info().rss

    _report(made)
    print("resident MB, by edits made:", ", ".join(f"{count}: {size / 1e6:.0f}" for count, size in memory.items()))
    await editor.shutdown_async(None)
    editor.exit(None)
    await editor.stop()


def _report(edits: list[Edit]) -> None:
    kinds = {kind: [edit for edit in edits if edit.kind == kind] for kind in sorted({edit.kind for edit in edits})}
    for kind, group in (kinds | {"files in all": edits}).items():
        print(f"{len(group)} edits to {len({edit.path for edit in group})} {kind}")
        print(f"  to diagnostics: {_percentiles([edit.seconds for edit in group])}")
        print(f"  server's CPU:   {_percentiles([edit.cpu_seconds for edit in group])}")
    paths = {edit.path for edit in edits}
    medians = {path: statistics.median(edit.cpu_seconds for edit in edits if edit.path == path) for path in paths}
    print("the slowest files, by median CPU time:")
    for path in sorted(medians, key=medians.__getitem__, reverse=True)[:SLOWEST_FILES]:
        print(f"  {1000 * medians[path]:.0f} ms  {path}")


def _percentiles(seconds: list[float]) -> str:
    if len(seconds) < 2:
        return "too few to tell"
    p95 = statistics.quantiles(seconds, n=20, method="inclusive")[-1]
    return f"median {1000 * statistics.median(seconds):.0f} ms, 95th percentile {1000 * p95:.0f} ms"


@click.command(help=__doc__)
@click.argument("folder", type=click.Path(exists=True, file_okay=False, resolve_path=True, path_type=Path))
@click.option("--edits", type=click.IntRange(1), default=1000, show_default=True)
def main(folder: Path, edits: int) -> None:
    asyncio.run(measure(folder, edits))


if __name__ == "__main__":
    main()
