"""Which project each named path belongs to."""

import os
from collections.abc import Iterable
from pathlib import Path

from prefixlint.errors import UserError
from prefixlint.project.asides import EXAMPLE_FOLDERS, first_aside
from prefixlint.project.repository import upward
from prefixlint.project.settings import FILE_NAMES


def group_by_root(
    paths: Iterable[Path], *, force_exclude: bool = False, unsaved: Path | None = None
) -> dict[Path, list[Path]]:
    """Resolve the paths, and sort them by the root of their outermost project. Only `unsaved` need not exist."""
    cwd = Path.cwd()
    resolved = (path.resolve() if path == unsaved else _resolve(path) for path in paths)
    folders = {path: path if os.path.isdir(path) else path.parent for path in resolved}
    marked = {folder: _root(_start(folder, cwd) if force_exclude else folder, cwd) for folder in {*folders.values()}}
    loose = [folder for folder, root in marked.items() if root is None]
    common = cwd if all(folder.is_relative_to(cwd) for folder in loose) else Path(os.path.commonpath(loose))
    groups: dict[Path, list[Path]] = {}
    for path, folder in folders.items():
        root = marked[folder] or common
        groups.setdefault(root if force_exclude else _example_root(root, folder) or root, []).append(path)
    return groups


def _resolve(path: Path) -> Path:
    try:
        return path.resolve(strict=True)
    except FileNotFoundError:
        raise UserError(f"`{path}` does not exist") from None
    except OSError as error:
        raise UserError(f"`{path}` cannot be opened: {error.strerror}") from error


def _start(folder: Path, cwd: Path) -> Path:
    """The hook must leave out what `check .` does, even an example that has a `pyproject.toml` of its own."""
    aside = first_aside(cwd, folder) if folder.is_relative_to(cwd) else None
    return aside.parent if aside else folder


def _root(folder: Path, cwd: Path) -> Path | None:
    """A package of a monorepo is read with the whole, as `check .` reads it, so that the hook agrees with CI."""
    nearest, own = _marked_root(folder), _marked_root(cwd)
    if nearest and own and own in upward(nearest) and not first_aside(own, nearest):
        return own
    return nearest


def _marked_root(folder: Path) -> Path | None:
    marks = (*FILE_NAMES, ".git")
    return next((above for above in upward(folder) if any(os.path.exists(above / mark) for mark in marks)), None)


def _example_root(root: Path, folder: Path) -> Path | None:
    """Each folder in `examples/` is a program of its own, whose module names may repeat its neighbours'."""
    aside = first_aside(root, folder)
    if aside is None or aside.name not in EXAMPLE_FOLDERS:
        return None
    return aside.joinpath(*folder.relative_to(aside).parts[:1])
