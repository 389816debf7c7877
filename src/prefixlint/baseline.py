"""Findings that are already known, and the file that lists them."""

import os
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from itertools import batched
from pathlib import Path
from typing import Any, NamedTuple
lazy import json

from prefixlint.atomic import write_atomically
from prefixlint.errors import UserError
from prefixlint.finding import Finding, Severity
from prefixlint.identity import Identity

FORMAT = "prefixlint-baseline"
VERSION = 1
LEVELS = ("info", "uncertain", "warning", "error")
_MAX_BYTES = 32_000_000
_MAX_COUNT = 1000


class Entry(NamedTuple):
    identity: Identity
    level: str
    """It does not cover a finding that has grown graver."""


def entry_of(finding: Finding, identity: Identity) -> Entry:
    return Entry(identity, level_of(finding))


def level_of(finding: Finding) -> str:
    return finding.severity.value if finding.is_certain or finding.severity is Severity.INFO else "uncertain"


def match(entries: Iterable[Entry], findings: Mapping[Finding, Identity]) -> tuple[set[Finding], list[Entry]]:
    """The findings that an entry covers, and the entries that are left. Each covers one finding."""
    pool: dict[Identity, list[Entry]] = defaultdict(list)
    present = {identity.path for identity in findings.values()}
    for entry in sorted(entries, key=_rank):
        # The findings of a file that is gone may have moved with it.
        is_there = entry.identity.path in present or os.path.exists(entry.identity.path)
        pool[entry.identity if is_there else entry.identity._replace(path="")].append(entry)
    known = set()
    # The gravest choose first, or a milder twin could take the only entry that covers them.
    for finding in sorted(findings, key=lambda finding: (-LEVELS.index(level_of(finding)), finding.span)):
        own = entry_of(finding, findings[finding])
        for waiting in (pool[own.identity], pool[own.identity._replace(path="")]):
            if cover := next((entry for entry in waiting if _rank(entry) >= _rank(own)), None):
                waiting.remove(cover)
                known.add(finding)
                break
    return known, [entry for waiting in pool.values() for entry in waiting]


def _rank(entry: Entry) -> int:
    return LEVELS.index(entry.level)


def write_baseline(file: Path, entries: Iterable[Entry]) -> None:
    folder = file.resolve().parent
    counts = Counter((os.path.relpath(it.path, folder).replace(os.sep, "/"), it, level) for it, level in entries)
    rows = [
        {"path": path, "rule": it.rule, "symbol": it.symbol, "names": it.names, "level": level, "count": len(some)}
        for (path, it, level), count in sorted(counts.items())
        for some in batched(range(count), _MAX_COUNT, strict=False)
    ]
    text = json.dumps({"format": FORMAT, "version": VERSION, "findings": rows}, indent=2)
    write_atomically(file, f"{text}\n".encode())


def read_baseline(file: Path, *, to_replace: bool = False) -> list[Entry]:
    """One that is about to be replaced may be missing or damaged, but must not be some other file."""
    name = os.path.relpath(file)
    if os.path.exists(file) and not os.path.isfile(file):
        raise UserError(f"the baseline `{name}` is not a regular file")
    if not os.path.exists(file):
        if to_replace:
            return []
        raise UserError(f"the baseline `{name}` does not exist; make it with `--write-baseline {name}`")
    try:
        with file.open("rb") as stream:
            data = stream.read(_MAX_BYTES + 1)
    except OSError as error:
        raise UserError(f"the baseline `{name}` cannot be read: {error.strerror}") from error
    if len(data) > _MAX_BYTES:
        raise UserError(f"the baseline `{name}` is larger than {_MAX_BYTES // 1_000_000} MB")
    try:
        return _entries(json.loads(data), file.resolve().parent, name)
    except (ValueError, RecursionError) as error:
        is_ours = FORMAT.encode() in data or not data.strip()
        if to_replace and is_ours:
            return []
        if to_replace:
            raise UserError(f"`{name}` is not a baseline, so it was not replaced") from error
        cause = "it holds a merge conflict" if b"<<<<<<<" in data else error
        raise UserError(f"the baseline `{name}` is damaged: {cause}; `--write-baseline` makes a new one") from error


def _entries(document: object, folder: Path, name: str) -> list[Entry]:
    match document:
        case {"format": kind, "version": int(version)} if kind == FORMAT and version > VERSION:
            raise UserError(f"the baseline `{name}` is of version {version}, which needs a later prefixlint")
        case {"format": kind, "version": version, "findings": list(rows)} if (kind, version) == (FORMAT, VERSION):
            return [entry for number, row in enumerate(rows, 1) for entry in _row(row, number, folder)]
    raise ValueError("`format`, `version` or `findings` is missing or wrong")


def _row(row: Any, number: int, folder: Path) -> list[Entry]:
    match row:
        case {
            "path": str(path),
            "rule": str(rule),
            "symbol": str(symbol),
            "names": str(names),
            "count": int(count),
        } if row.get("level") in LEVELS and 0 < count <= _MAX_COUNT:
            return [Entry(Identity(rule, os.path.normpath(folder / path), symbol, names), row["level"])] * count
    raise ValueError(f"entry {number} lacks a key or has a wrong value")
