"""The `gitlab` format: a Code Quality report."""

import json

from prefixlint.check import Result
from prefixlint.finding import Severity
from prefixlint.report.ci import fingerprints, headline, region, repository_path

_LEVELS = {Severity.ERROR: "critical", Severity.WARNING: "major", Severity.INFO: "info"}


def render_gitlab(result: Result) -> str:
    prints = fingerprints(result)
    issues = [
        {
            "check_name": finding.rule,
            "description": headline(finding, result.sources),
            "severity": _LEVELS[finding.severity]
            if finding.is_certain or finding.severity is Severity.INFO
            else "minor",
            "fingerprint": prints[finding],
            "location": {
                "path": repository_path(finding.span.path),
                "lines": {"begin": region(result.sources, finding.span).line},
            },
        }
        for finding in result.findings
    ]
    return json.dumps(issues, indent=2) + "\n"
