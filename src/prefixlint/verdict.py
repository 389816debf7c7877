"""From the analyses to the result: which findings are shown, and which of those fail the run."""

import os
from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import NamedTuple

from prefixlint.baseline import LEVELS, Entry, level_of, match
from prefixlint.finding import Finding, Notice, RequestSite, Skipped
from prefixlint.identity import identify, surroundings
from prefixlint.project.notebooks import SUFFIX as NOTEBOOK
from prefixlint.project.notebooks import is_of_cell
from prefixlint.project.walk import CODE_SUFFIXES
from prefixlint.ranking import by_loss, by_position
from prefixlint.result import Result
from prefixlint.scope import Scope
from prefixlint.span import Span
from prefixlint.suppressions import WORD, Suppressions, Use
lazy from prefixlint.analysis import Analysis
lazy from prefixlint.project.project import Project
lazy from prefixlint.prompt_files import resting_on
lazy from prefixlint.rules.breakpoint_removed import Sender, compare, senders

_NOT_LOADED = "not a .py file or a notebook, and no code was seen to load it"


class Earlier(NamedTuple):
    """What a check of the commit of `--since` found."""

    ref: str
    findings: list[Entry]
    senders: list[Sender]


class Checked:
    """One project with its analysis, less what an inner project speaks for."""

    def __init__(self, scope: Scope, project: Project, analysis: Analysis) -> None:
        self.scope = scope
        self.project = project
        self.analysis = analysis
        self.suppressions = Suppressions(project.lines)
        self.findings = [finding for finding in analysis.findings if not scope.leaves_to_inner(finding)]
        self.sites: list[RequestSite] = [site for site in analysis.sites if self._owns(site.span.path)]
        self._shows_everything = False

    @property
    def skipped(self) -> set[Skipped]:
        return {*self.project.skipped, *self.analysis.skipped}

    def senders(self) -> list[Sender]:
        analysis = self.analysis
        return senders(self.sites, analysis.traces, analysis.findings, lambda span: surroundings(span, self.project)[0])

    def compare_with(self, earlier: Earlier) -> list[Notice]:
        """Adds a finding for each marker that was lost."""
        paths = {sender.site.span.path for sender in earlier.senders}
        own = {path for path in paths if self._owns(path) and (self.scope.holds(path) or self._has_read(path))}
        before = [sender for sender in earlier.senders if sender.site.span.path in own]
        changes = list(compare(before, self.senders(), earlier.ref))
        self.findings += (change for change in changes if isinstance(change, Finding))
        # The hook names the edited files. What is new is their doing, though no trail leads to a flag or a lost marker.
        self._shows_everything = not all(map(os.path.isdir, self.scope.named))
        return [change for change in changes if isinstance(change, Notice)]

    def unused_comments(self, uses: set[Use]) -> Iterator[Finding]:
        project, sites = self.project, self.analysis.sites
        code = (path for path in project.mentioning(WORD.encode()) if project.source(path))
        texts = (path for path in project.texts_read() if not path.endswith(CODE_SUFFIXES))
        # What was not understood may hold the very fault that a comment is about.
        has_gaps = self.analysis.errors or self.skipped or not all(site.is_fully_understood for site in sites)
        return self.suppressions.unused(
            filter(self._owns, (*code, *texts)), uses, is_certain=bool(sites and not has_gaps)
        )

    def touches(self, finding: Finding) -> bool:
        return self._shows_everything or self.scope.touches(finding) or finding in self._resting_on_named_texts

    def can_judge(self, entry: Entry) -> bool:
        """Whether this check would have shown the entry's finding, were it still there."""
        path = entry.identity.path
        is_read = self._has_read(path) or not os.path.exists(path)
        is_skipped = any(file.path == path for file in self.skipped)
        return self.scope.holds(path) and self._owns(path) and self.scope.names(path) and is_read and not is_skipped

    @cached_property
    def _resting_on_named_texts(self) -> set[Finding]:
        return resting_on(set(filter(self.scope.names, self.project.texts_read())), self.analysis)

    def _owns(self, path: str) -> bool:
        return self.scope.nearest(path) is self.scope

    def _has_read(self, path: str) -> bool:
        return path in self.project.contents or path in self.project.texts_read()


def decide(
    scopes: Sequence[Scope], checks: Sequence[Checked], baseline: Sequence[Entry], earlier: Earlier | None, sort: str
) -> Result:
    """`scopes` includes those in which nothing was asked for, and which have no check."""
    result = Result(analyses=[each.analysis for each in checks])
    uses = {use for each in checks for use in each.suppressions.uses(each.analysis.findings)}
    for each in checks:
        each.findings += each.unused_comments(uses)
        result.notices += each.compare_with(earlier) if earlier else ()
    found = _one_for_each_place(checks)
    result.identities = {finding: identify(finding, each.project) for finding, each in found.items()}
    suppressed = {finding for finding, each in found.items() if each.suppressions.covers(finding)}
    standing = {finding: identity for finding, identity in result.identities.items() if finding not in suppressed}
    baselined, unmatched = match(baseline, standing)
    older, _ = match(earlier.findings if earlier else (), standing)
    for finding, each in found.items():
        scope = each.scope.nearest(finding.span.path)
        if not scope.wants(finding):
            continue
        if finding in suppressed:
            result.suppressed += 1
        elif finding in baselined:
            result.baselined += 1
        elif finding in older:
            result.older += 1
        elif not each.touches(finding):
            result.elsewhere += 1
        else:
            result.findings.append(finding)
            if scope.is_failing_level(finding.severity):
                result.failing += finding.is_certain or scope.is_pedantic
                result.uncertain += not (finding.is_certain or scope.is_pedantic)
    result.findings.sort(key=by_loss if sort == "loss" else by_position)
    result.stale = sorted(entry for entry in unmatched if any(each.can_judge(entry) for each in checks))
    result.notices += map(_stale_notice, result.stale)
    _add_coverage(result, scopes, checks)
    return result


def _one_for_each_place(checks: Sequence[Checked]) -> dict[Finding, Checked]:
    """Projects may overlap. Of two findings about one place, the graver stays."""
    pairs = [(finding, each) for each in checks for finding in each.findings]
    pairs.sort(key=lambda pair: LEVELS.index(level_of(pair[0])))
    return dict(
        {(finding.span, finding.rule, finding.is_pedantic): (finding, each) for finding, each in pairs}.values()
    )


def _stale_notice(entry: Entry) -> Notice:
    rule, path, symbol, _ = entry.identity
    where = f" in `{symbol}`" if symbol else ""
    return Notice(Span(path, 0), "stale baseline entry", f"`{rule}`{where} is gone; `--write-baseline` drops it")


def _add_coverage(result: Result, scopes: Sequence[Scope], checks: Sequence[Checked]) -> None:
    # An inner project has the last word on its own requests, if it was checked.
    sites = [
        *(site for each in checks for site in each.analysis.sites),
        *(site for each in checks for site in each.sites),
    ]
    result.requests = sorted({site.span: site for site in sites}.values())
    result.errors = sorted({error for each in checks for error in each.analysis.errors})
    result.skipped = sorted({
        *(file for scope in scopes for file in scope.files.skipped),
        *(file for each in checks for file in each.skipped),
    })  # fmt: skip
    result.skipped += (Skipped(path, _NOT_LOADED) for path in sorted(_unread_texts(result, scopes, checks)))
    counted = {path for each in checks for path in each.scope.files.counted}
    result.files_checked = len(counted - {file.path for file in result.skipped if not is_of_cell(file.reason)})
    result.files_left_out = len({path for scope in scopes for path in scope.files.left_out} - counted)
    for each in checks:
        result.sources |= {path: each.project.lines(path) for path in _paths_shown(each)}


def _unread_texts(result: Result, scopes: Sequence[Scope], checks: Sequence[Checked]) -> set[str]:
    """Files that were named and that nothing read. Silence would pass them as clean."""
    return {path for scope in scopes for path in scope.named_texts}.difference(
        (file.path for file in result.skipped),
        (path for each in checks for path in each.project.texts_read()),
        (str(file.resolve()) for scope in scopes for file in (scope.settings.path, scope.baseline) if file),
    )


def _paths_shown(check: Checked) -> set[str]:
    findings = [*check.findings, *check.analysis.findings]
    return {
        *(finding.span.path for finding in findings),
        *(step.span.path for finding in findings for step in finding.trail),
        *(error.span.path for error in check.analysis.errors),
        *(site.span.path for site in check.analysis.sites if site.span.path.endswith(NOTEBOOK)),
    }
