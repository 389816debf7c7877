"""The one check that the command line, the hook and the editor all run."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path

from prefixlint.baseline import Entry, read_baseline
from prefixlint.errors import UserError, unknown
from prefixlint.options import Options
from prefixlint.project.settings import Settings
from prefixlint.project.tables import settings_error
from prefixlint.result import Result
from prefixlint.scope import Scope, find_scopes
from prefixlint.verdict import Checked, Earlier, decide
lazy from prefixlint.analysis import Analysis, analyse
lazy from prefixlint.cache.models import ModelSettingError, ModelTable
lazy from prefixlint.cache.tokens import ExactCountError, TokenCounter
lazy from prefixlint.project.project import Project

__all__ = [
    "Options",
    "Result",
    "analyse_paths",
    "check",
    "check_projects",
    "check_whole",
    "model_table",
    "open_project",
]

type Progress = Callable[[int, int], None]
"""Told how many requests have been followed, and how many there are."""


def check(paths: Iterable[Path], options: Options = Options(), *, overlays: Mapping[str, str] = frozendict()) -> Result:
    """Read the whole project of each path, and report the findings that touch one of the paths.

    `overlays` holds unsaved buffers by absolute path. Bad paths, rule names and settings raise `UserError`.
    """
    return check_projects([(scope, open_project(scope, overlays)) for scope in find_scopes(paths, options)], options)


def check_projects(
    projects: Sequence[tuple[Scope, Project]],
    options: Options = Options(),
    *,
    baseline: Sequence[Entry] | None = None,
    earlier: Earlier | None = None,
    progress: Progress | None = None,
) -> Result:
    """For a caller that keeps its projects open between checks, and tells them of each edit.

    `baseline` stands in for the files that the flags and settings name.
    """
    scopes = [scope for scope, _ in projects]
    if baseline is None:
        files = dict.fromkeys(scope.baseline.resolve() for scope in scopes if scope.baseline)
        baseline = [entry for file in files for entry in read_baseline(file)]
    return decide(scopes, analyse_projects(projects, options, progress), baseline, earlier, options.sort)


def analyse_projects(
    projects: Iterable[tuple[Scope, Project]], options: Options, progress: Progress | None = None
) -> list[Checked]:
    return [
        Checked(scope, project, _analyse(scope, project, options, progress))
        for scope, project in projects
        if not scope.is_empty
    ]


def analyse_paths(paths: Iterable[Path], options: Options = Options()) -> Analysis:
    return check_whole(paths, options).analysis


def check_whole(paths: Iterable[Path], options: Options = Options()) -> Checked:
    """The whole project that the paths lie in, with nothing filtered out."""
    scope, *others = find_scopes(list(paths) or [Path()], options)
    for stranger in others:
        if stranger.named and stranger not in scope.family() and scope not in stranger.family():
            raise UserError(f"the paths lie in different projects, `{scope.root}` and `{stranger.root}`")
    project = open_project(scope)
    return Checked(scope, project, _analyse(scope, project, options))


def model_table(settings: Settings) -> ModelTable:
    """The table of models, with the user's overrides."""
    try:
        table = ModelTable(settings.models)
    except ModelSettingError as error:
        if settings.path is None:
            raise
        raise settings_error(settings.path, f"in `models`: {error}") from error
    if settings.path and (name := settings.knowledge.default_model) and not table.lookup(name):
        problem = unknown("model", name, (model.id for model in table.matching()))
        raise settings_error(settings.path, f"in `default-model`: {problem}")
    return table


def open_project(scope: Scope, overlays: Mapping[str, str] = frozendict()) -> Project:
    return Project(
        scope.root,
        [] if scope.is_empty else [Path(path) for path in sorted(scope.files.counted)],
        scope.settings.knowledge,
        named=scope.named_sources,
        boundary=scope.boundary,
        overlays=overlays,
    )


def _analyse(scope: Scope, project: Project, options: Options, progress: Progress | None = None) -> Analysis:
    try:
        return analyse(project, model_table(scope.settings), TokenCounter(exact=options.exact), progress)
    except ExactCountError as error:
        raise UserError(str(error)) from error
