"""One project, kept open between checks."""

import os
from collections.abc import Collection, Mapping
from contextlib import chdir
from pathlib import Path
from typing import NamedTuple

from prefixlint.check import Options, Result, check_projects, open_project
from prefixlint.errors import UserError
from prefixlint.finding import Finding
from prefixlint.fix import Fix
from prefixlint.project.project import Project
from prefixlint.project.repository import find_repository
from prefixlint.project.roots import group_by_root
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
        self._stamps: dict[str, int | None] = {}
        """When each file that the checks rest on was last written."""
        self._is_stale = True

    def reread(self, path: str) -> None:
        self._is_stale |= self._tell(path, self._overlays.get(path)) or path in self._baselines()

    def look_at_disk(self) -> None:
        """Catch up with the settings and the files. Not every editor tells of changes to them."""
        try:
            with chdir(self.home.working_directory):
                scopes = find_scopes([self.home.root], HOOK_OPTIONS)
        except (UserError, OSError) as error:
            self.problem = str(error)
            return
        self.problem = ""
        if list(map(_outline, scopes)) != [_outline(scope) for scope, _ in self.pairs]:
            self._stamps = {path: _stamp(path) for scope in scopes for path in scope.files.counted}
            self.pairs = [(scope, open_project(scope, _within(scope, self._overlays))) for scope in scopes]
            self._is_stale = self.is_new = True
            return
        for path, known in self._stamps.items():
            if (stamp := _stamp(path)) != known:
                self._stamps[path] = stamp
                self.reread(path)

    def check(self) -> bool:
        """Whether there is a new result."""
        if not self._is_stale:
            return False
        self.fixes = {}
        try:
            self.result = check_projects(self.pairs, HOOK_OPTIONS)
        except UserError as error:
            self.problem = str(error)
            return False
        self._is_stale = False
        reads = self._baselines().union(*(project.memory.reads for _, project in self.pairs))
        self._stamps |= {read: _stamp(read) for read in reads - self._stamps.keys() if isinstance(read, str)}
        return True

    def try_out(self, texts: Mapping[str, str]) -> Result:
        """What a check would find if the files had these texts."""
        try:
            for path, text in texts.items():
                self._tell(path, text)
            return check_projects(self.pairs, HOOK_OPTIONS)
        finally:
            for path in texts:
                self._tell(path, self._overlays.get(path))

    def _baselines(self) -> set[str]:
        return {str(scope.baseline) for scope, _ in self.pairs if scope.baseline}

    def _tell(self, path: str, text: str | None) -> bool:
        """Whether it can change the result."""
        matters = [project.edit(path, text) for _, project in self.pairs if project.holds(path)]
        return any(matters)


def _outline(scope: Scope) -> object:
    return scope.root, scope.settings, scope.files.counted


def _within(scope: Scope, overlays: Mapping[str, str]) -> dict[str, str]:
    return {path: text for path, text in overlays.items() if Path(path).is_relative_to(scope.boundary)}


def _stamp(path: str) -> int | None:
    try:
        return os.stat(path).st_mtime_ns
    except OSError, ValueError:
        return None
