"""Whether a proposed fix may be kept, judged by a new analysis of the changed text."""

from collections import Counter
from collections.abc import Iterable, Sequence

from prefixlint.check import Result
from prefixlint.finding import Finding
from prefixlint.fix.proposal import Fix
from prefixlint.project.project import Project


def mends(findings: Sequence[Finding], before: Result, after: Result) -> bool:
    """The findings are gone, none is added, and no request has slipped out of sight."""
    is_pedantic = any(finding.is_pedantic for finding in findings)
    left = _comparable(after, is_pedantic=is_pedantic)
    for finding in findings:
        if sibling := next((each for each in left if _was_hidden(each, finding, before, after)), None):
            left.remove(sibling)
    allowed = _tally(_comparable(before, is_pedantic=is_pedantic)) - _tally(findings)
    return (
        _tally(left) <= allowed
        and len(after.requests) >= len(before.requests)
        and _understood(after) >= _understood(before)
        and len(after.errors) <= len(before.errors)
    )


def is_safe(fix: Fix, projects: Iterable[Project]) -> bool:
    """A collection that another file so much as names may hold things that cannot be sorted."""
    return fix.is_safe and all(
        set(project.mentioning(name.encode())) <= fix.edits.keys() for project in projects for name in fix.shared_names
    )


def _comparable(result: Result, *, is_pedantic: bool) -> list[Finding]:
    """Hidden findings count too, or a fix could pass by moving its fault under a comment or into the baseline."""
    findings = {finding for analysis in result.analyses for finding in analysis.findings}
    return [finding for finding in findings if is_pedantic or not finding.is_pedantic]


def _was_hidden(other: Finding, mended: Finding, before: Result, after: Result) -> bool:
    """A line gets one finding of a kind, so mending it can show a second fault that stood beside the first."""
    is_same_kind = other.rule == mended.rule or all(each.rule.endswith("-in-prefix") for each in (other, mended))
    if not is_same_kind or other.span[:2] != mended.span[:2]:
        return False
    old_line, old = _code(mended, before)
    _, new = _code(other, after)
    return new in old_line and new not in old and old not in new


def _code(finding: Finding, result: Result) -> tuple[bytes, bytes]:
    """Its first line, and its own part of that."""
    span = finding.span
    line = result.sources[span.path][span.line - 1].encode(errors="surrogatepass")
    return line, line[span.column : span.end_column if span.end_line == span.line else None]


def _tally(findings: Iterable[Finding]) -> Counter[tuple[str, str]]:
    return Counter((finding.rule, finding.span.path) for finding in findings)


def _understood(result: Result) -> int:
    return sum(site.is_fully_understood for site in result.requests)
