"""What `prefixlint check` does around the check itself: standard input, `--since`, fixes and the baseline."""

import sys
from collections import Counter
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import NamedTuple

from prefixlint.baseline import entry_of, read_baseline, write_baseline
from prefixlint.check import Options, Progress, Result, check_projects, open_project
from prefixlint.errors import UserError
from prefixlint.project.encoding import decode, encode
from prefixlint.project.reading import MAX_FILE_BYTES
from prefixlint.report.excerpt import escape
from prefixlint.report.places import shown_path
from prefixlint.report.summary import count
from prefixlint.scope import find_scopes
lazy from prefixlint.fix.apply import Mender
lazy from prefixlint.since import check_commit


class Extras(NamedTuple):
    since: str | None = None
    write_baseline: Path | None = None
    fix: bool = False
    diff: bool = False
    unsafe_fixes: bool = False


class Outcome(NamedTuple):
    result: Result
    remarks: Sequence[str] = ()
    """What was written, for standard error."""
    output: bytes | None = None
    """A diff, or fixed source that came from standard input. It takes the report's place on standard output."""


def run_check(paths: Sequence[Path], options: Options, extras: Extras, progress: Progress | None) -> Outcome:
    scopes = find_scopes(paths, options)
    known = read_baseline(extras.write_baseline, to_replace=True) if extras.write_baseline else None
    piped = _read_standard_input() if options.stdin_filename else b""
    overlays = {str(options.stdin_filename.resolve()): decode(piped)} if options.stdin_filename else {}
    earlier = check_commit(extras.since, scopes, options, progress) if extras.since else None
    projects = [(scope, open_project(scope, overlays)) for scope in scopes]
    check = partial(check_projects, projects, options, baseline=known, earlier=earlier, progress=progress)
    result = check()
    if extras.write_baseline and known is not None and not result.errors:
        # Entries for files that this run was not asked about stay as they are.
        entries = Counter(known) - Counter(result.stale)
        entries.update(entry_of(finding, result.identities[finding]) for finding in result.findings)
        write_baseline(extras.write_baseline, entries.elements())
        remark = f"Wrote {count(entries.total(), 'finding')} to {escape(shown_path(str(extras.write_baseline)))}."
        return Outcome(check(baseline=list(entries.elements())), [remark])
    if not (extras.fix or extras.diff):
        return Outcome(result)
    mender = Mender(projects, result, check, allows_unsafe=extras.unsafe_fixes)
    mender.mend()
    remarks = _fix_remarks(mender, "Would fix" if extras.diff else "Fixed")
    if extras.diff:
        return Outcome(result, remarks, mender.diff())
    if overlays:
        [path] = overlays
        return Outcome(mender.result, remarks, encode(mender.texts[path]) if path in mender.texts else piped)
    mender.write()
    return Outcome(mender.result, remarks)


def _read_standard_input() -> bytes:
    data = sys.stdin.buffer.read(MAX_FILE_BYTES + 1) if sys.stdin else b""
    if len(data) > MAX_FILE_BYTES:
        raise UserError(f"standard input is larger than {MAX_FILE_BYTES // 1_000_000} MB")
    return data


def _fix_remarks(mender: Mender, verb: str) -> list[str]:
    remarks = [
        escape(f"{shown_path(finding.span.path)}:{finding.span.line}: {finding.rule}: {fix.title}")
        for finding, fix in mender.done
    ]
    withheld = mender.count_withheld()
    more = f"; --unsafe-fixes would fix {withheld:,} more" if withheld else ""
    return [*remarks, f"{verb} {count(len(mender.done), 'finding')}{more}."]
