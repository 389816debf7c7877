"""A replay as a `Result`, which every output format of `check` can show."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from prefixlint.check import Options, Result, model_table
from prefixlint.finding import Finding, Severity
from prefixlint.options import disabled_rules
from prefixlint.project.settings import load_settings
from prefixlint.suppressions import Suppressions
from prefixlint.traffic.findings import cause_finding, refusal_finding
from prefixlint.traffic.logs.files import Entry
from prefixlint.traffic.misses.causes import Cause
from prefixlint.traffic.replay import Replay
lazy from prefixlint.traffic.source import SourceMap


class Wishes(NamedTuple):
    source: Path | None = None
    """The project that sent the requests."""
    shows_text: bool = False
    keeps_rows: bool = False
    options: Options = Options()


@dataclass
class Review:
    replay: Replay
    wishes: Wishes
    result: Result = field(default_factory=Result)
    causes: dict[Finding, Cause] = field(default_factory=dict)
    """For the findings that are about misses."""


def review(entries: Iterable[Entry], wishes: Wishes) -> Review:
    # The project comes first, so that a wrong path or rule is reported before a long log is read.
    code = SourceMap(wishes.source) if wishes.source else None
    settings = code.settings if code else load_settings(Path.cwd())
    disabled = disabled_rules(settings, wishes.options)
    replay = Replay(entries, model_table(settings), keeps_rows=wishes.keeps_rows, keeps_requests=code is not None)

    reviewed = Review(replay, wishes)
    findings = []
    for refusal in replay.refusals.found.values():
        finding = refusal_finding(refusal)
        findings.append(code.place(finding, refusal.request, None) if code else finding)
    for cause in sorted(replay.causes.found(), key=lambda each: -replay.bill.share(each.waste, each.dollars)):
        finding = cause_finding(cause, replay.bill, shows_text=wishes.shows_text)
        findings.append(code.place(finding, cause.request, cause.first) if code and cause.request else finding)
        reviewed.causes[findings[-1]] = cause

    result = reviewed.result
    result.sources = code.lines if code else {}
    suppressions = Suppressions(lambda path: result.sources.get(path, ()))
    wanted = [finding for finding in findings if finding.rule not in disabled]
    result.findings = [finding for finding in wanted if not suppressions.covers(finding)]
    result.suppressed = len(wanted) - len(result.findings)
    result.failing = sum(finding.severity is not Severity.INFO for finding in result.findings)
    result.requests = [row.site for row in replay.rows]
    result.skipped = replay.bad_entries.skipped()
    return reviewed
