"""The one check that the command line, the hook and the editor all run."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from prefixlint.errors import UserError
from prefixlint.finding import Finding, Notice, Report, Severity
from prefixlint.identity import Identity, identify
from prefixlint.project.settings import Settings, settings_error
from prefixlint.ranking import by_loss, by_position
from prefixlint.scope import Options, Scope, find_scopes
from prefixlint.suppressions import Suppressions
lazy from prefixlint.analysis import Analysis, analyse
lazy from prefixlint.cache.models import ModelSettingError, ModelTable
lazy from prefixlint.cache.tokens import ExactCountError, TokenCounter
lazy from prefixlint.project.project import Project

__all__ = ["Options", "Result", "analyse_paths", "check", "check_projects", "model_table", "open_project"]


@dataclass
class Result(Report):
    """A report, with the verdict and what is needed to show it."""

    failing: int = 0
    """How many of the findings fail the run."""
    suppressed: int = 0
    elsewhere: int = 0
    """Findings that touch none of the named paths."""
    notices: list[Notice] = field(default_factory=list)
    identities: dict[Finding, Identity] = field(default_factory=dict, repr=False)
    """Of every finding, shown or not."""
    sources: dict[str, Sequence[str]] = field(default_factory=dict)
    """The lines of each file that the report points into."""
    analyses: list[Analysis] = field(default_factory=list, repr=False)


def check(paths: Iterable[Path], options: Options = Options(), *, overlays: Mapping[str, str] = frozendict()) -> Result:
    """Read the whole project of each path, and report the findings that touch one of the paths.

    `overlays` holds unsaved buffers by absolute path. Bad paths, rule names and settings raise `UserError`.
    """
    return check_projects(((scope, open_project(scope, overlays)) for scope in find_scopes(paths, options)), options)


def check_projects(projects: Iterable[tuple[Scope, Project]], options: Options = Options()) -> Result:
    """For a caller that keeps its projects open between checks, and tells them of each edit."""
    result = Result()
    counted: set[str] = set()
    left_out: set[str] = set()
    # Sets, since one project may lie inside another.
    fails: dict[Finding, bool] = {}
    suppressed: set[Finding] = set()
    elsewhere: set[Finding] = set()
    for scope, project in projects:
        left_out |= scope.files.left_out
        result.skipped += scope.files.skipped
        if scope.is_empty:
            continue
        counted |= scope.files.counted
        analysis = _analyse(scope, project, options)
        suppressions = Suppressions(project.lines)
        for finding in filter(scope.wants, analysis.findings):
            if suppressions.covers(finding):
                suppressed.add(finding)
            elif scope.touches(finding):
                fails[finding] = finding.severity is not Severity.INFO and (finding.is_certain or scope.is_pedantic)
            else:
                elsewhere.add(finding)
        result.identities |= {finding: identify(finding, project) for finding in analysis.findings}
        result.sources |= {path: project.lines(path) for path in _paths_in(analysis)}
        result.requests += analysis.sites
        result.errors += analysis.errors
        result.skipped += project.skipped
        result.analyses.append(analysis)
    result.findings = sorted(fails, key=by_loss if options.sort == "loss" else by_position)
    result.requests = sorted(set(result.requests))
    result.errors = sorted(set(result.errors))
    result.skipped = sorted(set(result.skipped))
    result.files_checked = len(counted - {file.path for file in result.skipped})
    result.files_left_out = len(left_out - counted)
    result.failing = sum(fails.values())
    result.suppressed = len(suppressed)
    result.elsewhere = len(elsewhere - fails.keys())
    return result


def analyse_paths(paths: Iterable[Path], options: Options = Options()) -> Analysis:
    """The analysis of the whole project that the paths lie in, with nothing filtered out."""
    scopes = find_scopes(list(paths) or [Path()], options)
    if len(scopes) > 1:
        raise UserError(f"the paths lie in different projects, `{scopes[0].root}` and `{scopes[1].root}`")
    return _analyse(scopes[0], open_project(scopes[0]), options)


def model_table(settings: Settings) -> ModelTable:
    """The table of models, with the user's overrides."""
    try:
        return ModelTable(settings.models)
    except ModelSettingError as error:
        if settings.path is None:
            raise
        raise settings_error(settings.path, f"in `models`: {error}") from error


def open_project(scope: Scope, overlays: Mapping[str, str] = frozendict()) -> Project:
    return Project(
        scope.root,
        [Path(path) for path in sorted(scope.files.counted)],
        scope.settings.knowledge,
        named=scope.named_sources,
        boundary=scope.boundary,
        overlays=overlays,
    )


def _analyse(scope: Scope, project: Project, options: Options) -> Analysis:
    try:
        return analyse(project, model_table(scope.settings), TokenCounter(exact=options.exact))
    except ExactCountError as error:
        raise UserError(str(error)) from error


def _paths_in(analysis: Analysis) -> set[str]:
    return {
        *(finding.span.path for finding in analysis.findings),
        *(step.span.path for finding in analysis.findings for step in finding.trail),
        *(error.span.path for error in analysis.errors),
    }
