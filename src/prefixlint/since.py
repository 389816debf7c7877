"""Checks an earlier commit, so that a run can report only what has changed since."""

import os
from collections.abc import Sequence
from contextlib import chdir
from pathlib import Path

from prefixlint.baseline import entry_of
from prefixlint.check import Progress, analyse_projects, open_project
from prefixlint.errors import UserError
from prefixlint.options import Options
from prefixlint.project.commits import copy_of_commit
from prefixlint.project.repository import find_repository
from prefixlint.result import Result
from prefixlint.scope import Scope, find_scopes
from prefixlint.verdict import Checked, Earlier, decide


def check_commit(ref: str, scopes: Sequence[Scope], options: Options, progress: Progress | None = None) -> Earlier:
    """Its paths are given as if it were the work tree."""
    earlier = Earlier(ref, [], [])
    inner = {each for scope in scopes for each in scope.inner}
    repositories = {scope: find_repository(scope.root) for scope in scopes if scope not in inner}
    for repository in dict.fromkeys(repositories.values()):
        own = [scope for scope in repositories if repositories[scope] == repository]
        if repository is None:
            raise UserError(f"`--since` needs a git repository, and `{os.path.relpath(own[0].root)}` is in none")
        with copy_of_commit(repository, ref) as copy:
            for scope in own:
                _add(earlier, scope, _Twin(repository, copy), options, progress)
    return earlier


class _Twin:
    """Between the paths of the work tree and those of the copy."""

    def __init__(self, repository: Path, copy: Path) -> None:
        self.repository = repository
        self.copy = copy

    def there(self, path: Path) -> Path | None:
        twin = self.copy / path.relative_to(self.repository) if path.is_relative_to(self.repository) else None
        return twin if twin and os.path.exists(twin) and twin.resolve().is_relative_to(self.copy) else None

    def here(self, path: str) -> str:
        return os.path.normpath(self.repository / os.path.relpath(path, self.copy))


def _add(earlier: Earlier, scope: Scope, twin: _Twin, options: Options, progress: Progress | None) -> None:
    root = twin.there(scope.root)
    if root is None or scope.is_empty:
        return
    named = [root, *filter(None, map(twin.there, scope.named))]
    config = options.config and (twin.there(options.config.resolve()) or options.config.resolve())
    options = options._replace(config=config, stdin_filename=None)
    with chdir(twin.there(Path.cwd()) or root):
        try:
            checks, result = _check(named, options, progress)
        except UserError:
            # Nobody can mend the settings of that commit now.
            checks, result = _check(named, options._replace(config=None, isolated=True), progress)
    for finding in result.findings:
        identity = result.identities[finding]
        earlier.findings.append(entry_of(finding, identity._replace(path=twin.here(identity.path))))
    for sender in (sender for each in checks for sender in each.senders()):
        span = sender.site.span._replace(path=twin.here(sender.site.span.path))
        earlier.senders.append(sender._replace(site=sender.site._replace(span=span)))


def _check(named: list[Path], options: Options, progress: Progress | None) -> tuple[list[Checked], Result]:
    scopes = find_scopes(named, options)
    checks = analyse_projects(((scope, open_project(scope)) for scope in scopes), options, progress)
    return checks, decide(scopes, checks, (), None, options.sort)
