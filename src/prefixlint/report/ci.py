"""What the formats for CI services share: paths from the top of the repository, fingerprints and plain wording."""

import hashlib
import json
import os
from collections import Counter
from pathlib import Path
from typing import NamedTuple

from prefixlint.check import Result
from prefixlint.finding import Finding
from prefixlint.identity import Identity
from prefixlint.project.notebooks import Notebook
from prefixlint.project.repository import find_repository
from prefixlint.ranking import by_position
from prefixlint.report.excerpt import escape
from prefixlint.report.places import Sources, end_column, shown_line, start_column
from prefixlint.report.text import cost
from prefixlint.span import Span


class Region(NamedTuple):
    """A place in the file as the service stores it, which for a notebook is the JSON."""

    line: int
    column: int | None = None
    end_line: int | None = None
    end_column: int | None = None


def region(sources: Sources, span: Span) -> Region:
    if isinstance(lines := sources.get(span.path), Notebook):
        return Region(lines.place(span.line).stored_at)
    if not span.end_line:
        return Region(max(span.line, 1))
    return Region(span.line, start_column(sources, span), span.end_line, end_column(sources, span))


def repository_path(path: str) -> str:
    cwd = Path.cwd()
    return os.path.relpath(path, find_repository(cwd) or cwd).replace(os.sep, "/")


def fingerprints(result: Result) -> dict[Finding, str]:
    """Each is unique, since a service shows only one of the findings that share a fingerprint."""
    seen: Counter[Identity] = Counter()
    prints = {}
    for finding in sorted(result.findings, key=by_position):
        identity = result.identities.get(finding) or Identity(finding.rule, finding.span.path)
        seen[identity] += 1
        key = json.dumps([*identity._replace(path=repository_path(identity.path)), seen[identity]])
        prints[finding] = hashlib.sha256(key.encode()).hexdigest()[:32]
    return prints


def headline(finding: Finding, sources: Sources) -> str:
    is_in_cell = isinstance(sources.get(finding.span.path), Notebook)
    return (f"{shown_line(sources, finding.span)}: " if is_in_cell else "") + escape(finding.message)


def remarks(finding: Finding, calls_per_day: int | None) -> list[str]:
    """The lines that follow the headline."""
    named = [("cost", cost(finding.loss, calls_per_day))] if finding.loss else []
    named += [*(("note", note) for note in finding.notes), ("fix", finding.help)]
    return [escape(line) for name, text in named if text for line in f"{name}: {text}".split("\n")]
