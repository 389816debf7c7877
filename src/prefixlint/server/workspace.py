"""The editor's buffers and their projects. Changes are only noted, until `check` applies them all at once."""

import os
from collections import ChainMap
from collections.abc import Iterable, Iterator
from pathlib import Path, PurePath

from pygls.uris import from_fs_path, to_fs_path

from prefixlint.check import Result
from prefixlint.finding import Finding
from prefixlint.project.settings import FILE_NAMES
from prefixlint.report.places import Sources
from prefixlint.server.buffers import Buffer, saved_text
from prefixlint.server.projects import Home, OpenProject, home_of

_TOOL_FOLDERS = frozenset({
    ".git", ".hypothesis", ".mypy_cache", ".nox", ".pytest_cache", ".ruff_cache", ".tox", ".venv", "__pycache__",
    "node_modules", "site-packages",
})  # fmt: skip


def path_of(uri: str) -> str | None:
    """With links resolved, as in a check. None for what is no file, such as an untitled buffer."""
    path = to_fs_path(uri) if uri.startswith("file:") else None
    return path and os.path.realpath(path)


class Workspace:
    def __init__(self) -> None:
        self.buffers: dict[str, Buffer] = {}
        self.projects: dict[Home, OpenProject] = {}
        self._folders: dict[Path, Path] = {}
        """By its real path, each folder as the editor spells it."""
        self._overlays: dict[str, str] = {}
        self._edited: set[str] = set()
        self._changed_on_disk: set[str] = set()
        self._must_look_at_disk = False

    def set_folders(self, uris: Iterable[str]) -> None:
        self._folders = {Path(path).resolve(): Path(path) for uri in uris if (path := to_fs_path(uri))}
        self.projects = {
            home: project
            for home, project in self.projects.items()
            if any(home.root.is_relative_to(folder) or folder.is_relative_to(home.root) for folder in self._folders)
        }
        self._must_look_at_disk = True

    def change(self, uri: str, text: str, version: int) -> None:
        if (path := path_of(uri)) is None or path.endswith(".ipynb"):
            return
        if path not in self.buffers:
            self.buffers[path] = Buffer(path, uri)
            self._must_look_at_disk = True
        self.buffers[path].change(text, version)
        self._edited.add(path)

    def close(self, uri: str) -> None:
        if (path := path_of(uri)) and self.buffers.pop(path, None):
            self._overlays.pop(path, None)
            self._edited.discard(path)
            self._changed_on_disk.add(path)

    def save(self) -> None:
        self._must_look_at_disk = True

    def notice(self, uri: str, *, is_added_or_removed: bool) -> None:
        """Something changed on disk."""
        if (path := path_of(uri)) is None or self._belongs_to_a_tool(Path(path)):
            return
        self._changed_on_disk.add(path)
        file = PurePath(path)
        self._must_look_at_disk |= is_added_or_removed or file.name in (*FILE_NAMES, ".gitignore")
        if is_added_or_removed:
            # A program may list a folder of prompts.
            self._changed_on_disk.update(map(str, file.parents))

    def check(self) -> bool:
        """Whether any project has a new result."""
        for path in self._take_changes():
            for project in self.projects.values():
                project.reread(path)
        if self._must_look_at_disk:
            self._must_look_at_disk = False
            self._look_at_disk()
        are_new = [project.check() for project in self.projects.values()]
        return any(are_new)

    def results(self) -> list[Result]:
        return [project.result for project in self.projects.values()]

    def findings(self) -> dict[Finding, OpenProject]:
        """Each once, though one project may lie inside another."""
        return {finding: project for project in self.projects.values() for finding in project.result.findings}

    def sources(self) -> Sources:
        return ChainMap(*(result.sources for result in self.results()))

    def text_of(self, path: str) -> str:
        """As the user sees it."""
        return self.buffers[path].text if path in self.buffers else saved_text(path)

    def is_half_typed(self, path: str) -> bool:
        return path in self.buffers and self.buffers[path].text != self.buffers[path].checked

    def uri_of(self, path: str) -> str:
        """Editors take two spellings of one file for two files, so links are put back."""
        if path in self.buffers:
            return self.buffers[path].uri
        for real, spelled in self._folders.items():
            if Path(path).is_relative_to(real):
                path = str(spelled / Path(path).relative_to(real))
                break
        return from_fs_path(path) or path

    def _take_changes(self) -> Iterator[str]:
        """The files whose text for the analysis is no longer what it was."""
        yield from self._changed_on_disk - self._overlays.keys()
        self._changed_on_disk.clear()
        while self._edited:
            buffer = self.buffers[self._edited.pop()]
            buffer.settle()
            if self._overlays.get(buffer.path) != buffer.checked:
                self._overlays[buffer.path] = buffer.checked
                yield buffer.path

    def _look_at_disk(self) -> None:
        homes = {home for path in self.buffers if (home := home_of(Path(path), self._folders))}
        # Those with no buffer stay open, since browsing opens and closes buffers all the time.
        homes.update(filter(self._is_still_a_home, self.projects))
        known, self.projects = self.projects, {}
        for home in sorted(homes):
            # An outer project, which comes first, checks those inside it that have settings of their own.
            if not any(scope.root == home.root for outer in self.projects.values() for scope, _ in outer.pairs):
                self.projects[home] = known.get(home) or OpenProject(home, self._overlays)
                self.projects[home].look_at_disk()

    def _is_still_a_home(self, home: Home) -> bool:
        return home_of(home.root / "__init__.py", [home.working_directory, home.root]) == home

    def _belongs_to_a_tool(self, path: Path) -> bool:
        inside = (path.relative_to(folder) for folder in self._folders if path.is_relative_to(folder))
        return not _TOOL_FOLDERS.isdisjoint(next(inside, path).parts)
