"""The Python files and notebooks of a project."""

import os
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from prefixlint.finding import Skipped
from prefixlint.project.asides import holds_modules, is_aside_folder, is_test_file
from prefixlint.project.patterns import Patterns, is_ignored
from prefixlint.project.repository import upward
from prefixlint.project.settings import FILE_NAMES

CODE_SUFFIXES = (".py", ".ipynb")
_NEVER_SOURCE = frozenset({
    ".direnv", ".eggs", ".git", ".hg", ".ipynb_checkpoints", ".mypy_cache", ".nox", ".pixi", ".pytest_cache",
    ".ruff_cache", ".svn", ".tox", ".venv", "__pycache__", "__pypackages__", "node_modules", "site-packages",
})  # fmt: skip
_NOT_SOURCE_OUTSIDE_PACKAGES = frozenset({"_build", "build", "dist", "venv"})
_ENVIRONMENT_MARKS = ("pyvenv.cfg", "conda-meta")


@dataclass
class Files:
    """Absolute paths."""

    counted: set[str] = field(default_factory=set)
    left_out: set[str] = field(default_factory=set)
    """Tests, examples and docs."""
    skipped: set[Skipped] = field(default_factory=set)
    marked_folders: set[Path] = field(default_factory=set)
    """Those with a file that may hold settings."""


def find_files(
    root: Path,
    named: Sequence[Path] = (),
    *,
    libraries: Sequence[Path] = (),
    boundary: Path | None = None,
    excludes: Sequence[Patterns] = (),
    force_exclude: bool = False,
    respect_gitignore: bool = True,
) -> Files:
    """Walk the whole root and each library. What is named counts wherever it lies, unless `force_exclude` is set."""
    walker = _Walker(boundary or root, excludes, respect_gitignore=respect_gitignore)
    for library in libraries:
        walker.walk(library, is_asked_for=True)
    walker.files.marked_folders.clear()
    walker.walk(root, is_asked_for=not force_exclude)
    for path in named:
        if os.path.isdir(path):
            if path != root and not force_exclude:
                walker.walk(path, is_asked_for=True)
        elif path.suffix in CODE_SUFFIXES and not force_exclude and walker.is_readable(str(path)):
            walker.files.counted.add(str(path))
    walker.files.left_out -= walker.files.counted
    return walker.files


class _Walker:
    def __init__(self, boundary: Path, excludes: Sequence[Patterns], *, respect_gitignore: bool) -> None:
        self.files = Files()
        self._boundary = boundary
        self._excludes = excludes
        self._respect_gitignore = respect_gitignore

    def walk(self, top: Path, *, is_asked_for: bool) -> None:
        """Links to folders are not followed, so no loop of links can hold it."""
        excludes, inherited = self._excludes, self._ignores_above(top)
        if is_asked_for:
            excludes = [patterns.sparing(top) for patterns in excludes]
            inherited = [patterns.sparing(top) for patterns in inherited]
        pending = [(str(top), inherited, False, False)]
        while pending:
            folder, ignores, in_package, is_aside = pending.pop()
            entries = self._list(folder)
            if folder != str(top) and any(mark in entries for mark in _ENVIRONMENT_MARKS):
                continue
            if self._respect_gitignore and ".gitignore" in entries:
                ignores = [*ignores, Patterns.read(Path(folder, ".gitignore"), Path(folder))]
            if not is_aside and any(name in entries for name in FILE_NAMES):
                self.files.marked_folders.add(Path(folder))
            in_package = in_package or holds_modules(os.path.basename(folder), entries)
            for name, entry in entries.items():
                path, is_folder = entry.path, entry.is_dir(follow_symlinks=False)
                if not (_may_hold_source(name, in_package=in_package) if is_folder else name.endswith(CODE_SUFFIXES)):
                    continue
                if is_ignored(excludes, path, is_folder=is_folder) or is_ignored(ignores, path, is_folder=is_folder):
                    continue
                if is_folder:
                    aside = is_aside or is_aside_folder(path, name, in_package=in_package)
                    pending.append((path, ignores, in_package, aside))
                elif is_aside:
                    self.files.left_out.add(path)
                elif entry.is_file(follow_symlinks=False) or self.is_readable(path):
                    is_test = is_test_file(path, name, in_package=in_package)
                    (self.files.left_out if is_test else self.files.counted).add(path)

    def is_readable(self, path: str) -> bool:
        """If it is not, name it as skipped. Opening a named pipe would wait for ever."""
        if not os.path.exists(path):
            reason = "a link that leads nowhere"
        elif not os.path.isfile(path):
            reason = "not a regular file"
        elif not Path(path).resolve().is_relative_to(self._boundary):
            reason = "a link that leaves the repository"
        else:
            return True
        self.files.skipped.add(Skipped(path, reason))
        return False

    def _list(self, folder: str) -> dict[str, os.DirEntry[str]]:
        try:
            with os.scandir(folder) as entries:
                return {entry.name: entry for entry in entries}
        except OSError as error:
            self.files.skipped.add(Skipped(folder, f"cannot be listed: {error.strerror}"))
            return {}

    def _ignores_above(self, top: Path) -> list[Patterns]:
        if not self._respect_gitignore:
            return []
        above = [folder for folder in upward(top) if folder != top and folder.is_relative_to(self._boundary)]
        return [
            Patterns.read(self._boundary / ".git/info/exclude", self._boundary),
            *(Patterns.read(folder / ".gitignore", folder) for folder in reversed(above)),
        ]


def _may_hold_source(name: str, *, in_package: bool) -> bool:
    return name not in _NEVER_SOURCE and (in_package or name not in _NOT_SOURCE_OUTSIDE_PACKAGES)
