"""The last line: what was found, and how much was looked at."""

from collections import Counter

from prefixlint.check import Result
from prefixlint.finding import Severity


def summary(result: Result) -> str:
    return " ".join(sentence for sentence in (_found(result), _covered(result)) if sentence)


def _found(result: Result) -> str:
    levels = Counter(finding.severity for finding in result.findings)
    counts = [count(levels[level], level) for level in (Severity.ERROR, Severity.WARNING) if levels[level]]
    if levels[Severity.INFO]:
        counts.append(f"{levels[Severity.INFO]:,} info")
    if result.errors:
        counts.append(count(len(result.errors), "internal error"))
    remarks = [
        f"{number:,} {remark}"
        for number, remark in (
            (result.uncertain, "uncertain, failing only under --pedantic"),
            (result.suppressed, "suppressed"),
            (result.baselined, "in the baseline"),
            (result.older, "older than --since"),
            (result.elsewhere, "in other files"),
        )
        if number
    ]
    # With no request found, "No findings" would read as a pass.
    if not (counts or remarks or result.requests):
        return ""
    return (", ".join(counts) or "No findings") + (f" ({'; '.join(remarks)})." if remarks else ".")


def _covered(result: Result) -> str:
    files, total = count(result.files_checked, "file"), len(result.requests)
    if total:
        fully = sum(site.is_fully_understood for site in result.requests)
        partly = f", {total - fully:,} only in part" if fully < total else ""
        clauses = [f"Checked {files} and {count(total, 'request')} ({fully:,} fully understood{partly})"]
    elif result.files_checked:
        clauses = [f"Found no request to a model in {files}, so no request was checked"]
    else:
        clauses = ["Found no Python file to read, so nothing was checked"]
    if result.files_left_out:
        clauses.append(f"left out {count(result.files_left_out, 'file')} of tests, examples and docs")
    clauses.append(f"skipped {count(len(result.skipped), 'file') if result.skipped else 'nothing'}")
    return "; ".join(clauses) + "."


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"
