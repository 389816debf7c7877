"""The `sarif` format: SARIF 2.1.0, with each trail as a code flow."""

import json
import os
from urllib.parse import quote

from prefixlint import __version__
from prefixlint.check import Result
from prefixlint.finding import Finding, Severity
from prefixlint.report.ci import fingerprints, headline, region, remarks, repository_path
from prefixlint.report.excerpt import escape
from prefixlint.report.json import Json
from prefixlint.report.places import Sources, whole_trail
from prefixlint.rules.pages import page, rule_names, summary
from prefixlint.span import Span

_SCHEMA = "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json"
_LEVELS = {Severity.ERROR: "error", Severity.WARNING: "warning", Severity.INFO: "note"}
_REGION_KEYS = ("startLine", "startColumn", "endLine", "endColumn")


def render_sarif(result: Result, *, calls_per_day: int | None = None) -> str:
    sources, prints = result.sources, fingerprints(result)
    rules = sorted({finding.rule for finding in result.findings})
    notifications = [
        *(_notification("error", f"internal error: {text}", span, sources) for span, text in result.errors),
        *(_notification("warning", f"skipped: {why}", Span(path, 0), sources) for path, why in result.skipped),
        *(_notification("note", f"{kind}: {text}", span, sources) for span, kind, text in result.notices),
    ]
    run = {
        "tool": {"driver": {"name": "prefixlint", "version": __version__, "rules": list(map(_rule, rules))}},
        "invocations": [{"executionSuccessful": not result.errors, "toolExecutionNotifications": notifications}],
        "columnKind": "unicodeCodePoints",
        "results": [
            {
                "ruleId": finding.rule,
                "ruleIndex": rules.index(finding.rule),
                "partialFingerprints": {"prefixlint/v1": prints[finding]},
                **_result(finding, sources, calls_per_day),
            }
            for finding in result.findings
        ],
    }
    return json.dumps({"$schema": _SCHEMA, "version": "2.1.0", "runs": [run]}, indent=2) + "\n"


def _rule(name: str) -> Json:
    if name not in rule_names():
        return {"id": name}
    return {
        "id": name,
        "shortDescription": {"text": summary(name)},
        "fullDescription": {"text": summary(name)},
        "help": {"text": f"{summary(name)} More: prefixlint rule {name}", "markdown": page(name)},
        "properties": {"tags": ["performance", "prompt-caching"]},
    }


def _result(finding: Finding, sources: Sources, calls_per_day: int | None) -> Json:
    fields: Json = {
        "level": _LEVELS[finding.severity],
        "message": _message("\n".join([headline(finding, sources), *remarks(finding, calls_per_day)])),
        "locations": [_location(finding.span, sources)],
        "properties": {"certain": finding.is_certain},
    }
    if finding.trail:
        steps = [
            {"location": _location(span, sources) | {"message": _message(escape(note) or "passes through here")}}
            for span, note in whole_trail(finding)
        ]
        fields["codeFlows"] = [{"threadFlows": [{"locations": steps}]}]
    return fields


def _notification(level: str, text: str, span: Span, sources: Sources) -> Json:
    return {"level": level, "message": _message(escape(text)), "locations": [_location(span, sources)]}


def _location(span: Span, sources: Sources) -> Json:
    place: Json = {
        "artifactLocation": {"uri": quote(os.fsencode(repository_path(span.path))), "uriBaseId": "%SRCROOT%"}
    }
    if span.line:
        place["region"] = {key: value for key, value in zip(_REGION_KEYS, region(sources, span), strict=True) if value}
    return {"physicalLocation": place}


def _message(text: str) -> Json:
    """In SARIF, `{0}` is a placeholder and `[text](target)` a link."""
    if "](" in text:
        text = text.replace("\\", "\\\\").replace("[", "\\[").replace("]", "\\]")
    return {"text": text.replace("{", "{{").replace("}", "}}")}
