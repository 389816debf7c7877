"""The files of the checked project. Each is read once, and parsed only when a question needs it."""

import ast
import codecs
import os
from collections.abc import Callable, Collection, Hashable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import cached_property
from importlib.util import decode_source
from pathlib import Path
from typing import cast

from ahocorasick_rs import BytesAhoCorasick, Implementation

from prefixlint.finding import Skipped
from prefixlint.project import globs, notebooks
from prefixlint.project.encoding import encode
from prefixlint.project.imports import Imports
from prefixlint.project.knowledge import Knowledge
from prefixlint.project.memory import EVERYTHING, Memory, TextOf
from prefixlint.project.reading import read_bytes
from prefixlint.project.source import Source
lazy from prefixlint.project.retyping import retype

MAX_PARSED_BYTES = 8_000_000
"""A syntax tree takes over a hundred times the memory of its code."""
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
        if path not in self.contents:
            self.memory.forget(path)
        else:
            self._facts.pop(path, None)
            data = self.contents[path] = self._code(path) or b""
            self.memory.forget(TextOf(path), self._retype(path) or path)
            for word, paths in self._mentions.items():
                if (word in data) != (path in paths):
                    self._mentions[word] = sorted({*paths} ^ {path})
                    self.memory.forget(word)
        return path in self.contents or not self.memory.reads.isdisjoint((path, EVERYTHING))

    def _retype(self, path: str) -> ast.AST | None:
        """The one unit that changed in a file whose tree can be kept."""
        old = self._sources.pop(path, None)
        if old is None or path.endswith(notebooks.SUFFIX):
            return None
        new = self._parse(path)
        unit = retype(old, new) if new else None
        self._sources[path] = old if unit else new
        return unit

    def _is_unchanged(self, path: str) -> bool:
        if path in self.contents:
            # New output moves the code of a notebook to other lines of its file.
            return not path.endswith(notebooks.SUFFIX) and self._code(path) == self.contents[path]
        known = self._texts.pop(path, None)
        return known is not None and self.text(path) == known

    @contextmanager
    def part(self, paths: Sequence[str]) -> Iterator[Project]:
        """A project of some of the files. What it skips and reads is noted here, and its syntax trees go with it."""
        part = Project(Path(self.root), (), self.knowledge, boundary=Path(self._boundary), overlays=self._overlays)
        part.contents = {path: self.contents[path] for path in paths}
        part.size = sum(map(len, part.contents.values()))
        part.skipped, part._texts = self.skipped, self._texts
        yield part
        self.memory.reads.update(map(TextOf, paths), (read for read in part.memory.reads if isinstance(read, str)))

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

    def search_for(self, words: Collection[bytes]) -> None:
        """Answer `mentioning` ahead for many words, in one pass over the files."""
        if new := [word for word in dict.fromkeys(words) if word not in self._mentions]:
            automaton = BytesAhoCorasick(new, implementation=Implementation.DFA)
            self._mentions |= {word: [] for word in new}
            for path, data in self.contents.items():
                for index in {match[0] for match in automaton.find_matches_as_indexes(data, overlapping=True)}:
                    self._mentions[new[index]].append(path)

    def recall_of[Answer](self, path: str, question: Hashable, work_out: Callable[[bytes], Answer]) -> Answer:
        """A fact about one file's code, which is kept until that file is edited."""
        self.memory.reads.add(TextOf(path))
        facts = self._facts.setdefault(path, {})
        if question not in facts:
            facts[question] = work_out(self.contents[path])
        return cast("Answer", facts[question])

    def text(self, path: str) -> str | None:
        """The text of a prompt or settings file, or None if it is not there to be read."""
        self.memory.reads.add(path)
        if path not in self._texts:
            data = self.read(path) if self.is_file(path) else None
            self._texts[path] = None if data is None else _decoded(data, "utf-8-sig")
        return self._texts[path]

    def text_in(self, path: str, encoding: str) -> str | None:
        """The same, for code that names an encoding. An unsaved buffer is text already."""
        text = self.text(path)
        try:
            is_usual = encoding == "locale" or codecs.lookup(encoding).name.startswith("utf-8")
            if text is None or is_usual or path in self._overlays:
                return text
            return _decoded(self.read(path) or b"", encoding)
        except LookupError, ValueError:
            return None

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

    def glob(self, folder: str, pattern: str) -> list[str]:
        self.memory.reads.add(folder)
        return globs.glob(folder, pattern, self.is_folder)

    def read(self, path: str) -> bytes | None:
        if path in self._overlays:
            text = self._overlays[path]
            return encode(text) if path.endswith(".py") else text.encode(errors="replace")
        try:
            return read_bytes(path)
        except OSError as error:
            self.skipped.append(Skipped(path, f"cannot be read: {error.strerror}"))
            return None

    def _code(self, path: str) -> bytes | None:
        """With its line endings as Python reads them."""
        if not (data := self.read(path)):
            return data
        if b"\0" in data[:4]:  # No search would find a word in it, so it would never be parsed and named.
            self.skipped.append(Skipped(path, "saved as UTF-16 or UTF-32, which Python cannot run"))
            return None
        if not path.endswith(notebooks.SUFFIX):
            return data.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
        try:
            return notebooks.searchable_code(data)
        except ValueError as error:
            self.skipped.append(Skipped(path, str(error)))
            return None

    def _parse(self, path: str) -> Source | None:
        try:
            if len(self.contents[path]) > MAX_PARSED_BYTES:
                raise ValueError(f"more than {MAX_PARSED_BYTES // 1_000_000} MB of code")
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


def _decoded(data: bytes, encoding: str) -> str:
    return data.decode(encoding, "replace").replace("\r\n", "\n").replace("\r", "\n")
