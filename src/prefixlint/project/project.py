"""The files of the checked project. Each is read once, and parsed only when a question needs it."""

import os
from collections.abc import Callable, Collection, Hashable, Iterator, Mapping, Sequence
from functools import cached_property
from importlib.util import decode_source
from pathlib import Path
from typing import cast

from prefixlint.finding import Skipped
from prefixlint.project import notebooks
from prefixlint.project.encoding import encode
from prefixlint.project.imports import Imports
from prefixlint.project.knowledge import Knowledge
from prefixlint.project.memory import Memory
from prefixlint.project.source import Source

MAX_FILE_BYTES = 32_000_000
PARSE_ALL_BYTES = 100_000
"""Up to this size a project is parsed whole, since naming each broken file then costs next to nothing."""


class Project:
    def __init__(
        self,
        root: Path,
        paths: Sequence[Path],
        knowledge: Knowledge = Knowledge(),
        *,
        named: Collection[Path] = (),
        boundary: Path | None = None,
        overlays: Mapping[str, str] = frozendict(),
    ) -> None:
        self.root = str(root)
        self.knowledge = knowledge
        self.skipped: list[Skipped] = []
        self._boundary = os.path.realpath(boundary or root)
        self._overlays = dict(overlays)
        self._sources: dict[str, Source | None] = {}
        self._texts: dict[str, str | None] = {}
        self._facts: dict[str, dict[Hashable, object]] = {}
        self._mentions: dict[bytes, list[str]] = {}
        self._notebooks: dict[str, notebooks.Notebook] = {}
        self.memory = Memory()
        self.contents = {path: data for path in sorted(map(str, paths)) if (data := self._code(path)) is not None}
        self.size = sum(map(len, self.contents.values()))
        for path in self.contents if self.size <= PARSE_ALL_BYTES else map(str, named):
            self.source(path)

    def edit(self, path: str, text: str | None) -> bool:
        """Take a file's new text, or None to read it from disk again. The set of Python files stays as it is.

        Returns whether a new analysis could differ from the last.
        """
        if text is None:
            self._overlays.pop(path, None)
        else:
            self._overlays[path] = text
        if self._is_unchanged(path):
            return False
        self.skipped = [file for file in self.skipped if file.path != path]
        self._texts.pop(path, None)
        self.memory.forget(path)
        if path in self.contents:
            self._sources.pop(path, None)
            self._facts.pop(path, None)
            data = self.contents[path] = self._code(path) or b""
            for word, paths in self._mentions.items():
                if (word in data) != (path in paths):
                    self._mentions[word] = sorted({*paths} ^ {path})
                    self.memory.forget(word)
        return path in self.contents or path in self.memory.reads

    def _is_unchanged(self, path: str) -> bool:
        if path in self.contents:
            # New output moves the code of a notebook to other lines of its file.
            return not path.endswith(notebooks.SUFFIX) and self._code(path) == self.contents[path]
        known = self._texts.pop(path, None)
        return known is not None and self.text(path) == known

    @cached_property
    def imports(self) -> Imports:
        return Imports(self.contents, (self.root, *self.knowledge.source_roots))

    def source(self, path: str) -> Source | None:
        """The parsed file, or None if it is no Python file of the project or does not parse."""
        self.memory.reads.add(path)
        if path not in self._sources:
            self._sources[path] = self._parse(path) if path in self.contents else None
        return self._sources[path]

    def mentioning(self, word: bytes) -> list[str]:
        self.memory.reads.add(word)
        if word not in self._mentions:
            self._mentions[word] = [path for path, data in self.contents.items() if word in data]
        return self._mentions[word]

    def recall_of[Answer](self, path: str, question: Hashable, work_out: Callable[[bytes], Answer]) -> Answer:
        """A fact about one file's code, which is kept until that file is edited."""
        self.memory.reads.add(path)
        facts = self._facts.setdefault(path, {})
        if question not in facts:
            facts[question] = work_out(self.contents[path])
        return cast("Answer", facts[question])

    def text(self, path: str) -> str | None:
        """The text of a prompt or settings file, or None if it is not there to be read."""
        self.memory.reads.add(path)
        if path not in self._texts:
            data = self.read(path) if self.is_file(path) else None
            text = None if data is None else data.decode("utf-8-sig", "replace")
            self._texts[path] = text and text.replace("\r\n", "\n").replace("\r", "\n")
        return self._texts[path]

    def texts_read(self) -> list[str]:
        return [path for path, text in self._texts.items() if text is not None]

    def lines(self, path: str) -> Sequence[str]:
        if source := self.source(path):
            return self._notebooks[path] if path in self._notebooks else decode_source(source.data).split("\n")
        text = self.text(path)
        return text.split("\n") if text else ()

    def holds(self, path: str) -> bool:
        """Whether the path lies in the repository. Nothing outside it is read on the checked code's say-so."""
        return "\0" not in path and Path(os.path.realpath(path)).is_relative_to(self._boundary)

    def is_file(self, path: str) -> bool:
        self.memory.reads.add(path)
        return path in self._overlays or (os.path.isfile(path) and self.holds(path))

    def is_folder(self, path: str) -> bool:
        return os.path.isdir(path) and self.holds(path)

    def glob(self, folder: str, pattern: str) -> Iterator[str]:
        if pattern and ".." not in pattern and not os.path.isabs(pattern) and self.is_folder(folder):
            self.memory.reads.add(folder)
            yield from (str(path) for path in Path(folder).glob(pattern) if path.name != "__pycache__")

    def read(self, path: str) -> bytes | None:
        if path in self._overlays:
            text = self._overlays[path]
            return encode(text) if path.endswith(".py") else text.encode(errors="replace")
        try:
            with open(path, "rb") as file:
                if os.fstat(file.fileno()).st_size <= MAX_FILE_BYTES:
                    return file.read()
            reason = f"larger than {MAX_FILE_BYTES // 1_000_000} MB"
        except OSError as error:
            reason = f"cannot be read: {error.strerror}"
        self.skipped.append(Skipped(path, reason))
        return None

    def _code(self, path: str) -> bytes | None:
        """With its line endings as Python reads them."""
        if not (data := self.read(path)):
            return data
        if not path.endswith(notebooks.SUFFIX):
            return data.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
        try:
            return notebooks.searchable_code(data)
        except ValueError as error:
            self.skipped.append(Skipped(path, str(error)))
            return None

    def _parse(self, path: str) -> Source | None:
        try:
            if path.endswith(notebooks.SUFFIX) and self.contents[path]:
                notebook = self._notebooks[path] = notebooks.Notebook(self.read(path) or b"")
                self.skipped += [Skipped(path, problem) for problem in notebook.problems]
                return Source(path, notebook.code)
            return Source(path, self.contents[path])
        except SyntaxError as error:
            reason = f"syntax error on line {error.lineno}: {error.msg}" if error.lineno else error.msg
        except RecursionError, MemoryError:
            reason = "nested too deeply for Python's parser"
        except ValueError as error:
            reason = str(error)
        self.skipped.append(Skipped(path, reason))
        return None
