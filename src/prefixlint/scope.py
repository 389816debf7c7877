"""What a run reads and what it reports: the flags and the settings, applied to the named paths."""

import os
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

from prefixlint.errors import UserError, unknown
from prefixlint.finding import Finding
from prefixlint.project.patterns import Patterns, is_ignored
from prefixlint.project.roots import group_by_root
from prefixlint.project.settings import FILE_NAMES, Settings, find_repository, load_settings, settings_error
from prefixlint.project.walk import find_files
from prefixlint.rules.pages import rule_names


class Options(NamedTuple):
    """The flags of a run. They win over the settings, and None leaves a setting as it is."""

    select: tuple[str, ...] | None = None
    extend_select: tuple[str, ...] = ()
    ignore: tuple[str, ...] = ()
    exclude: tuple[str, ...] | None = None
    extend_exclude: tuple[str, ...] = ()
    force_exclude: bool = False
    respect_gitignore: bool = True
    pedantic: bool | None = None
    exact: bool = False
    """Count tokens with the provider's own counter, over the network."""
    sort: str = "position"
    """Or `loss`."""


class Scope:
    """One project, and the part of it that the user asked about."""

    def __init__(self, root: Path, named: Sequence[Path], options: Options) -> None:
        self.root = root
        self.settings = settings = load_settings(root)
        self.is_pedantic = settings.pedantic if options.pedantic is None else options.pedantic
        self._disabled_rules = disabled_rules(settings, options)
        home = settings.path.parent if settings.path else root
        self.boundary = find_repository(root) or home
        own = settings.exclude if options.exclude is None else ()
        flagged = (*(options.exclude or ()), *options.extend_exclude)
        cwd = Path.cwd()
        self._excludes = [
            Patterns(home, (pattern.removeprefix("./") for pattern in (*own, *settings.extend_exclude))),
            Patterns(cwd if root.is_relative_to(cwd) else root, (_anchor(pattern, cwd, root) for pattern in flagged)),
        ]
        self.files = find_files(
            root,
            named,
            boundary=self.boundary,
            excludes=self._excludes,
            force_exclude=options.force_exclude,
            respect_gitignore=options.respect_gitignore,
        )
        self.named_sources = [path for path in named if str(path) in self.files.counted]
        self._asked_for = {
            root if path.name in FILE_NAMES and path.parent == root else path
            for path in named
            if path.suffix != ".py" or str(path) in self.files.counted or os.path.isdir(path)
        }
        self._force_exclude = options.force_exclude

    @property
    def is_empty(self) -> bool:
        """Every path that was named is left out or skipped."""
        return not self._asked_for

    def wants(self, finding: Finding) -> bool:
        """Whether its rule is on, and the file in which it stands is not excluded."""
        if finding.rule in self._disabled_rules or (finding.is_pedantic and not self.is_pedantic):
            return False
        path = finding.span.path
        if path in self.files.counted or not is_ignored(self._excludes, path):
            return True
        # Excluded, unless it was named itself or lies in an excluded folder that was.
        return not self._force_exclude and any(
            Path(path) == named or not is_ignored([layer.sparing(named) for layer in self._excludes], path)
            for named in self._asked_for
            if Path(path).is_relative_to(named)
        )

    def touches(self, finding: Finding) -> bool:
        """Whether it passes through something that was named. Changed settings touch everything."""
        if self.root in self._asked_for:
            return True
        paths = {Path(span.path) for span in (finding.span, *(step.span for step in finding.trail))}
        return any(not self._asked_for.isdisjoint((path, *path.parents)) for path in paths)


def disabled_rules(settings: Settings, options: Options) -> frozenset[str]:
    enabled = rule_names()
    if settings.select is not None:
        enabled = _rules("select", settings.select, settings)
    enabled |= _rules("extend-select", settings.extend_select, settings)
    enabled -= _rules("ignore", settings.ignore, settings)
    if options.select is not None:
        enabled = _rules("--select", options.select, settings)
    enabled |= _rules("--extend-select", options.extend_select, settings)
    return rule_names() - (enabled - _rules("--ignore", options.ignore, settings))


def _rules(key: str, names: Sequence[str], settings: Settings) -> frozenset[str]:
    for name in names:
        if name != "ALL" and name not in rule_names():
            problem = f"in `{key}`: {unknown('rule', name, rule_names())}"
            file = None if key.startswith("--") else settings.path
            raise settings_error(file, problem) if file else UserError(problem)
    return rule_names() if "ALL" in names else frozenset(names)


def find_scopes(paths: Iterable[Path], options: Options) -> list[Scope]:
    """One for each project that the paths lie in."""
    groups = group_by_root(paths, force_exclude=options.force_exclude)
    return [Scope(root, named, options) for root, named in sorted(groups.items())]


def _anchor(pattern: str, cwd: Path, root: Path) -> str:
    """A flag's pattern with a `/` inside is a path from the working directory, which may lie below the root."""
    if "/" not in pattern.rstrip("/") or pattern.startswith(("**", "!")):
        return pattern
    base = cwd if root.is_relative_to(cwd) else root
    return "/" + Path(os.path.relpath(cwd / pattern, base)).as_posix()
