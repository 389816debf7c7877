"""What a run reads and what it reports: the flags and the settings, applied to the named paths."""

import os
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from prefixlint.finding import Finding, Severity
from prefixlint.options import Options, disabled_rules, excludes, per_file_ignores, settings_for
from prefixlint.project.asides import first_aside, is_test_file
from prefixlint.project.patterns import is_ignored
from prefixlint.project.repository import find_repository
from prefixlint.project.roots import group_by_root
from prefixlint.project.settings import FAIL_LEVELS, FILE_NAMES, has_settings
from prefixlint.project.walk import CODE_SUFFIXES, find_files


class Scope:
    """One project, and the part of it that the user asked about.

    A folder with settings of its own is an inner project. The outer one reads it too, to follow values across the
    border, and leaves to it the verdict on whatever stands there.
    """

    def __init__(self, root: Path, named: Sequence[Path], options: Options) -> None:
        self.root = root
        self.named = named
        self.settings = settings = settings_for(root, options)
        self.is_pedantic = settings.pedantic if options.pedantic is None else options.pedantic
        self.baseline = None if options.no_baseline else options.baseline or settings.baseline
        self._failing_levels = FAIL_LEVELS[: FAIL_LEVELS.index(options.fail_on or settings.fail_on) + 1]
        self._disabled_rules = disabled_rules(settings, options)
        self._force_exclude = options.force_exclude
        self.boundary = find_repository(root) or settings.home or root
        self._excludes = excludes(root, settings, options)
        self._per_file_ignores = list(per_file_ignores(root, settings, options))
        libraries = [Path(each) for each in settings.knowledge.source_roots if not Path(each).is_relative_to(root)]
        unsaved = options.stdin_filename and options.stdin_filename.resolve()
        self.files = find_files(
            root,
            [path for path in named if path != unsaved or os.path.exists(path)],
            libraries=libraries,
            boundary=self.boundary,
            excludes=self._excludes,
            force_exclude=options.force_exclude,
            respect_gitignore=options.respect_gitignore,
        )
        if unsaved and unsaved in named and not os.path.exists(unsaved) and self._would_count(unsaved):
            self.files.counted.add(str(unsaved))
        self.named_sources = [path for path in named if str(path) in self.files.counted]
        deciding = {*(root / name for name in FILE_NAMES), settings.path, self.baseline and self.baseline.resolve()}
        self._asked_for = {
            root if path in deciding else path
            for path in named
            if path.suffix not in CODE_SUFFIXES or str(path) in self.files.counted or os.path.isdir(path)
        }
        texts = (path for path in named if path.suffix not in CODE_SUFFIXES and path.name not in FILE_NAMES)
        # The hook names every text that was edited, so there one that no code loads is no surprise.
        self.named_texts = [] if options.force_exclude else [str(path) for path in texts if not os.path.isdir(path)]
        self.inner = [] if options.config or options.isolated else list(self._inner_scopes(options))

    def _would_count(self, path: Path) -> bool:
        is_aside = first_aside(self.root, path.parent) or is_test_file(str(path), path.name, in_package=False)
        is_left_out = is_aside or is_ignored(self._excludes, str(path))
        return path.suffix in CODE_SUFFIXES and not (self._force_exclude and is_left_out)

    def _inner_scopes(self, options: Options) -> Iterator[Scope]:
        roots = {folder for folder in self.files.marked_folders if folder != self.root and has_settings(folder)}
        for root in sorted(root for root in roots if roots.isdisjoint(root.parents)):
            named = [path for path in self.named if path.is_relative_to(root)]
            scope = Scope(root, [root, *named] if self.names(str(root)) else named, options)
            self.files.counted -= {path for path in self.files.counted if scope.holds(path)} - scope.files.counted
            yield scope

    @property
    def is_empty(self) -> bool:
        """Every path that was named is left out or skipped."""
        return not self._asked_for

    def family(self) -> Iterator[Scope]:
        """Itself and all the projects inside it."""
        yield self
        for scope in self.inner:
            yield from scope.family()

    def holds(self, path: str) -> bool:
        return path.startswith(os.path.join(self.root, ""))

    def nearest(self, path: str) -> Scope:
        """The project whose settings apply to a file."""
        return next((scope.nearest(path) for scope in self.inner if scope.holds(path)), self)

    def leaves_to_inner(self, finding: Finding) -> bool:
        return any(all(map(scope.holds, _paths(finding))) for scope in self.inner)

    def wants(self, finding: Finding) -> bool:
        """Whether its rule is on for the file in which it stands, and that file is not excluded."""
        if finding.rule in self._disabled_rules or (finding.is_pedantic and not self.is_pedantic):
            return False
        path = finding.span.path
        if any(finding.rule in rules and patterns.verdict(path) for patterns, rules in self._per_file_ignores):
            return False
        if path in self.files.counted or not is_ignored(self._excludes, path):
            return True
        # Excluded, unless it was named itself or lies in an excluded folder that was.
        return not self._force_exclude and any(
            Path(path) == named or not is_ignored([layer.sparing(named) for layer in self._excludes], path)
            for named in self._asked_for
            if Path(path).is_relative_to(named)
        )

    def is_failing_level(self, severity: Severity) -> bool:
        return severity in self._failing_levels

    def names(self, path: str) -> bool:
        """Whether it is, or lies in, something that was named. Naming the settings or the baseline names everything."""
        return self.root in self._asked_for or not self._asked_for.isdisjoint((Path(path), *Path(path).parents))

    def touches(self, finding: Finding) -> bool:
        return any(map(self.names, _paths(finding)))


def find_scopes(paths: Iterable[Path], options: Options) -> list[Scope]:
    """One for each project that the paths lie in or hold. The innermost that holds them all comes first."""
    paths = list(paths)
    groups = group_by_root(paths, force_exclude=options.force_exclude, unsaved=options.stdin_filename)
    scopes = [each for root, named in sorted(groups.items()) for each in Scope(root, named, options).family()]
    common = Path(os.path.commonpath([path.resolve() for path in paths] or [Path()]))
    return sorted(scopes, key=lambda scope: -len(scope.root.parts) if common.is_relative_to(scope.root) else 0)


def _paths(finding: Finding) -> set[str]:
    return {finding.span.path, *(step.span.path for step in finding.trail)}
