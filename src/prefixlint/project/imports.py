"""Which file an import names, in flat, `src/` and namespace layouts."""

import os
import sys
from collections.abc import Collection, Iterator, Sequence


class Imports:
    """A module goes by its stem: its path without `.py` or `/__init__.py`."""

    def __init__(self, files: Collection[str], roots: Sequence[str]) -> None:
        self._files = files
        self._roots = [folder for root in roots for folder in (root, os.path.join(root, "src"))]
        self._folders: set[str] = set()
        for file in files:
            folder = os.path.dirname(file)
            while folder not in self._folders:
                self._folders.add(folder)
                folder = os.path.dirname(folder)
        self._packages: dict[str, str] = {}
        self._found: dict[tuple[str, str], str | None] = {}

    def file(self, stem: str) -> str | None:
        """None for a namespace package."""
        return next((path for path in (os.path.join(stem, "__init__.py"), stem + ".py") if path in self._files), None)

    def child(self, stem: str, dotted: str) -> str | None:
        child = os.path.join(stem, *dotted.split(".")) if dotted else stem
        return child if child in self._folders or child + ".py" in self._files else None

    def resolve(self, importer: str, dotted: str, level: int = 0) -> str | None:
        """The stem of a module of the project, or None if it comes from elsewhere."""
        folder = os.path.dirname(importer)
        if level:
            return self.child(os.path.normpath(os.path.join(folder, *[".."] * (level - 1))), dotted)
        if (folder, dotted) not in self._found:
            self._found[folder, dotted] = self._search(folder, dotted)
        stem = self._found[folder, dotted]
        # `import anthropic` in `providers/anthropic.py` means the library.
        return None if stem is not None and stem + ".py" == importer else stem

    def dotted_name(self, path: str) -> str:
        package = self.package_of(path)
        above = os.path.dirname(package) if self._is_package(package) else package
        return os.path.relpath(stem_of(path), above).replace(os.sep, ".")

    def package_of(self, path: str) -> str:
        """The top-level package that a file belongs to, else its folder."""
        if path not in self._packages:
            folder = os.path.dirname(path)
            while self._is_package(folder) and self._is_package(above := os.path.dirname(folder)) and above != folder:
                folder = above
            self._packages[path] = folder
        return self._packages[path]

    def _is_package(self, folder: str) -> bool:
        return os.path.join(folder, "__init__.py") in self._files

    def _search(self, folder: str, dotted: str) -> str | None:
        top = dotted.partition(".")[0]
        if top in sys.stdlib_module_names:
            return None
        for root in self._search_path(folder):
            if stem := self.child(root, dotted):
                return stem
        return self._sibling_package(top, dotted)

    def _search_path(self, folder: str) -> Iterator[str]:
        """The folders above the importer that could be on `sys.path`, nearest first, then the roots."""
        while folder in self._folders and len(folder) >= len(self._roots[0]):
            if not self._is_package(folder):
                yield folder
            folder = os.path.dirname(folder)
        yield from self._roots
        if self._is_package(self._roots[0]):
            yield os.path.dirname(self._roots[0])

    def _sibling_package(self, top: str, dotted: str) -> str | None:
        """In a monorepo, the one other top-level package of this name that lies in a `src` folder."""
        ending = os.path.join(os.sep + "src", top)
        parents = [os.path.dirname(folder) for folder in self._folders if folder.endswith(ending)]
        return self.child(parents[0], dotted) if len(parents) == 1 else None


def stem_of(path: str) -> str:
    return path.removesuffix(".py").removesuffix(os.sep + "__init__")
