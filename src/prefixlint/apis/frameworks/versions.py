"""The release of a framework that a project uses, from its lock file or its requirements."""

import os
import re
from typing import NamedTuple

from prefixlint.project.project import Project

type Version = tuple[int, ...]

_LOCKS = ("uv.lock", "poetry.lock", "pdm.lock", "pylock.toml", "Pipfile.lock")
_REQUIREMENTS = ("requirements.txt", "requirements/base.txt", "requirements.in", "pyproject.toml", "setup.cfg")
_NUMBER = r"(\d{1,9}(?:\.\d{1,9})*)"
_LOCKED = r'"(?:\r?\nversion = "|: \{[^{}]*"version": "==)' + _NUMBER
_REQUIRED = r"""(?:\[[^\[\]\n]*\])?(?:\s*=\s*(?:\{[^{}\n]*version\s*=\s*)?")?([\d \t.,*<>=~!^(]+)"""
"""What follows a name in a lock file, and in a list of requirements."""
_CLAUSE = re.compile(rf"([<>=~!^]{{0,3}})\s{{0,9}}{_NUMBER}(\.\*)?")
_LAST = 10**9


class Releases(NamedTuple):
    """The releases that a module was tested against."""

    distributions: tuple[str, ...]
    first: Version
    end: Version
    """The first that is taken to behave differently."""

    def used_by(self, project: Project) -> Version | None:
        """None where nothing holds it back, so that an install gets the latest."""
        for folder in _folders(project):
            for files, read in ((_LOCKS, _locked), (_REQUIREMENTS, _newest_allowed)):
                for text in filter(None, (project.text(os.path.join(folder, file)) for file in files)):
                    for name in self.distributions:
                        if version := read(name.replace("-", "[-_]"), text):
                            return version
        return None

    def covers(self, version: Version | None) -> bool:
        # A cap far above the tested releases still installs the latest, and is no sign of a newer one.
        return version is None or (self.first <= version and (version < self.end or version[-1] == _LAST))


def spelled_version(version: Version) -> str:
    return ".".join("x" if number == _LAST else str(number) for number in version)


def _folders(project: Project) -> list[str]:
    """A workspace keeps one lock file above its members."""
    folders = [project.root]
    while (above := os.path.dirname(folders[-1])) != folders[-1] and project.holds(above):
        folders.append(above)
    return folders


def _locked(name: str, text: str) -> Version | None:
    found = re.search(f'"{name}{_LOCKED}', text)
    return _parsed(found[1]) if found else None


def _newest_allowed(name: str, text: str) -> Version | None:
    text = re.sub(r"#.*", "", text)
    ranges = re.findall(rf"(?<![\w.-]){name}{_REQUIRED}", text, re.IGNORECASE)
    clauses = (clause for each in ranges for clause in _CLAUSE.findall(each))
    return min(filter(None, (_cap(sign, _parsed(number), star) for sign, number, star in clauses)), default=None)


def _cap(sign: str, version: Version, star: str) -> Version | None:
    if sign in {"", "==", "===", "<="}:
        return (*version, _LAST) if star else version
    if sign == "~=":
        return (*version[:-1], _LAST)
    if sign == "~":
        return (*version[:2], _LAST)
    if sign == "^":
        return (*version[: 1 if version[0] else 2], _LAST)
    if sign == "<" and any(version):
        while not version[-1]:
            version = version[:-1]
        return (*version[:-1], version[-1] - 1, _LAST)
    return None


def _parsed(number: str) -> Version:
    return tuple(map(int, number.split(".")))
