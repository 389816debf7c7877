"""One project, kept open between checks."""

import os
from collections.abc import Collection, Iterable, Mapping
from contextlib import chdir, suppress
from pathlib import Path
from typing import NamedTuple

from prefixlint.check import Options, Result, check_projects, open_project
from prefixlint.errors import UserError
from prefixlint.finding import Finding
from prefixlint.fix import Fix
from prefixlint.project.project import Project
from prefixlint.project.roots import group_by_root
from prefixlint.project.settings import find_repository
from prefixlint.scope import Scope, find_scopes

HOOK_OPTIONS = Options(force_exclude=True)


class Home(NamedTuple):
    root: Path
    working_directory: Path
    """Where the hook would run. Which folders count as tests and examples depends on it."""


def home_of(path: Path, folders: Collection[Path]) -> Home | None:
    """None for a file that is none of the user's work, such as a library reached by going to a definition."""
    folder = next(parent for parent in path.parents if parent.is_dir())
    holders = [holder for holder in folders if path.is_relative_to(holder)]
    if not holders and (folders or path.suffix != ".py"):
        return None
    working_directory = find_repository(folder) or min(holders, default=folder)
    with chdir(working_directory):
        [root] = group_by_root([folder], force_exclude=True)
    return Home(root, working_directory)


class OpenProject:
    def __init__(self, home: Home, overlays: Mapping[str, str]) -> None:
        """`overlays` holds the text to check of each buffer, and the caller keeps it up to date."""
        self.home = home
        self.result = Result()
        self.problem = ""
        """Why it cannot be checked, such as a wrong setting. The last result stands meanwhile."""
        self.is_new = False
        """It has just been read and analysed whole."""
        self.pairs: list[tuple[Scope, Project]] = []
        self.fixes: dict[Finding, list[Fix]] = {}
        """Those that have been confirmed since the last check."""
        self._overlays = overlays
        self._stamps: dict[str, int] = {}
        self._is_stale = True

    def reread(self, path: str) -> None:
        self._is_stale |= self._tell(path, self._overlays.get(path))

    def look_at_disk(self, *, afresh: bool = False) -> None:
        """Catch up with the settings and the Python files. Not every editor tells of changes to them."""
        try:
            with chdir(self.home.working_directory):
                scopes = find_scopes([self.home.root], HOOK_OPTIONS)
        except (UserError, OSError) as error:
            self.problem = str(error)
            return
        self.problem = ""
        stamps = _stamps(path for scope in scopes for path in scope.files.counted)
        if afresh or list(map(_outline, scopes)) != [_outline(scope) for scope, _ in self.pairs]:
            self.pairs = [(scope, open_project(scope, _within(scope, self._overlays))) for scope in scopes]
            self._is_stale = self.is_new = True
        else:
            for path, _ in stamps.items() - self._stamps.items():
                if path not in self._overlays:
                    self.reread(path)
        self._stamps = stamps

    def check(self) -> None:
        if self._is_stale:
            self._is_stale = False
            self.fixes = {}
            try:
                self.result = check_projects(self.pairs, HOOK_OPTIONS)
            except UserError as error:
                self.problem = str(error)

    def try_out(self, texts: Mapping[str, str]) -> Result:
        """What a check would find if the files had these texts."""
        try:
            for path, text in texts.items():
                self._tell(path, text)
            return check_projects(self.pairs, HOOK_OPTIONS)
        finally:
            for path in texts:
                self._tell(path, self._overlays.get(path))

    def _tell(self, path: str, text: str | None) -> bool:
        """Whether the file is one that the project may read."""
        holders = [project for _, project in self.pairs if project.holds(path)]
        for project in holders:
            project.edit(path, text)
        return bool(holders)


def _outline(scope: Scope) -> object:
    return scope.root, scope.settings, scope.files.counted


def _within(scope: Scope, overlays: Mapping[str, str]) -> dict[str, str]:
    return {path: text for path, text in overlays.items() if Path(path).is_relative_to(scope.boundary)}


def _stamps(paths: Iterable[str]) -> dict[str, int]:
    stamps = {}
    for path in paths:
        with suppress(OSError):
            stamps[path] = os.stat(path).st_mtime_ns
    return stamps
