"""The flags of a run, and how they combine with the settings."""

import os
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from prefixlint.errors import UserError, unknown
from prefixlint.project.patterns import Patterns
from prefixlint.project.settings import Settings, load_config, load_settings
from prefixlint.project.tables import settings_error
from prefixlint.rules.pages import rule_names


class Options(NamedTuple):
    """The flags of a run. They win over the settings, and None leaves a setting as it is."""

    select: tuple[str, ...] | None = None
    extend_select: tuple[str, ...] = ()
    ignore: tuple[str, ...] = ()
    per_file_ignores: tuple[str, ...] | None = None
    """Each is `PATTERN:RULE`."""
    exclude: tuple[str, ...] | None = None
    extend_exclude: tuple[str, ...] = ()
    force_exclude: bool = False
    respect_gitignore: bool = True
    pedantic: bool | None = None
    fail_on: str | None = None
    config: Path | None = None
    isolated: bool = False
    baseline: Path | None = None
    no_baseline: bool = False
    stdin_filename: Path | None = None
    """A named file that need not exist, since its text comes as an overlay."""
    exact: bool = False
    """Count tokens with the provider's own counter, over the network."""
    sort: str = "position"
    """Or `loss`."""


def disabled_rules(settings: Settings, options: Options) -> frozenset[str]:
    enabled = rule_names()
    if settings.select is not None:
        enabled = _rules("select", settings.select, settings)
    enabled |= _rules("extend-select", settings.extend_select, settings)
    enabled -= _rules("ignore", settings.ignore, settings)
    if options.select == () and not options.extend_select:
        raise UserError("`--select` names no rule, so nothing would be reported")
    if options.select is not None:
        enabled = _rules("--select", options.select, settings)
    enabled |= _rules("--extend-select", options.extend_select, settings)
    return rule_names() - (enabled - _rules("--ignore", options.ignore, settings))


def settings_for(root: Path, options: Options) -> Settings:
    if options.isolated:
        return Settings()
    return load_config(options.config, root) if options.config else load_settings(root)


def excludes(root: Path, settings: Settings, options: Options) -> list[Patterns]:
    own = settings.exclude if options.exclude is None else ()
    return [
        _setting_patterns(settings.home or root, (*own, *settings.extend_exclude)),
        _flag_patterns(root, (*(options.exclude or ()), *options.extend_exclude)),
    ]


def per_file_ignores(root: Path, settings: Settings, options: Options) -> Iterator[tuple[Patterns, frozenset[str]]]:
    if options.per_file_ignores is None:
        for pattern, names in settings.per_file_ignores.items():
            yield _setting_patterns(settings.home or root, [pattern]), _rules("per-file-ignores", names, settings)
    for pair in options.per_file_ignores or ():
        pattern, _, name = pair.rpartition(":")
        if not pattern:
            raise UserError(f"`--per-file-ignores` takes `PATTERN:RULE`, not `{pair}`")
        yield _flag_patterns(root, [pattern]), _rules("--per-file-ignores", [name.strip()], settings)


def _rules(key: str, names: Sequence[str], settings: Settings) -> frozenset[str]:
    for name in names:
        if name != "ALL" and name not in rule_names():
            problem = f"in `{key}`: {unknown('rule', name, rule_names())}"
            file = None if key.startswith("--") else settings.path
            raise settings_error(file, problem) if file else UserError(problem)
    return rule_names() if "ALL" in names else frozenset(names)


def _setting_patterns(home: Path, patterns: Iterable[str]) -> Patterns:
    return Patterns(home, (pattern.removeprefix("./") for pattern in patterns))


def _flag_patterns(root: Path, patterns: Iterable[str]) -> Patterns:
    """One with a `/` inside is a path from the working directory, which may lie below the root."""
    cwd = Path.cwd()
    base = cwd if root.is_relative_to(cwd) else root

    def anchored(pattern: str) -> str:
        if "/" not in pattern.rstrip("/") or pattern.startswith(("**", "!")):
            return pattern
        return "/" + Path(os.path.relpath(cwd / pattern, base)).as_posix()

    return Patterns(base, map(anchored, patterns))
