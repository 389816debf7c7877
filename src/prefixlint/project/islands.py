"""The groups of packages that no import joins. In a very large project, each is checked by itself."""

import codecs
import os
import re
from bisect import bisect_left
from collections.abc import Iterator

from prefixlint.project.project import Project

_IMPORT = re.compile(rb"\n[ \t]*(?:from (\.*)(\w*)|import ([\w., ]+))")


def islands(project: Project) -> list[tuple[str, ...]]:
    """The files of each group, in order."""
    paths, imports = list(project.contents), project.imports
    groups = {package: {package} for package in map(imports.package_of, paths)}
    links = {
        (imports.package_of(path), stem)
        for path in paths
        for name, level in project.recall_of(path, islands, _imported)
        if (stem := imports.resolve(path, name, level))
    }
    for package, stem in links:
        for other in set(map(imports.package_of, _files_of(stem, paths, project))):
            if groups[package] is not groups[other]:
                smaller, larger = sorted((groups[package], groups[other]), key=len)
                larger |= smaller
                groups |= dict.fromkeys(smaller, larger)
    found: dict[int, list[str]] = {}
    for path in paths:
        found.setdefault(id(groups[imports.package_of(path)]), []).append(path)
    return list(map(tuple, found.values()))


def _imported(data: bytes) -> set[tuple[str, int]]:
    """The first name of each import, and how many dots stand before it."""
    found = set()
    for dots, name, names in set(_IMPORT.findall(b"\n" + data.removeprefix(codecs.BOM_UTF8))):
        firsts = re.findall(rb"(?:^|,) *(\w+)", names) if names else [name]
        found |= {(first.decode(), len(dots)) for first in firsts if first or dots}
    return found


def _files_of(stem: str, paths: list[str], project: Project) -> Iterator[str]:
    """Importing a folder gives a way to all that is below it."""
    if file := project.imports.file(stem):
        yield file
    yield from paths[bisect_left(paths, stem + os.sep) : bisect_left(paths, stem + chr(ord(os.sep) + 1))]
