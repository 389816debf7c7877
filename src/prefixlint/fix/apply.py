"""Tries the fixes in memory, and writes those that a new analysis confirms."""

import difflib
import io
import os
from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path

from prefixlint.atomic import write_atomically
from prefixlint.errors import UserError
from prefixlint.finding import Finding
from prefixlint.fix import Fix, proposals
from prefixlint.fix.trial import is_safe, mends
from prefixlint.project.encoding import decode, encode
from prefixlint.project.project import Project
from prefixlint.result import Result
from prefixlint.scope import Scope

FEW = 8
"""Up to this many fixes are tried one by one. Each trial is an analysis, so more are tried together."""

type Pair = tuple[Finding, Fix]


class Mender:
    def __init__(
        self,
        projects: Sequence[tuple[Scope, Project]],
        result: Result,
        check_again: Callable[[], Result],
        *,
        allows_unsafe: bool,
    ) -> None:
        self.result = result
        """Of the text as it now stands in memory."""
        self.done: list[Pair] = []
        self.texts: dict[str, str] = {}
        """The new text of each file that has changed."""
        self._projects = projects
        self._check_again = check_again
        self._allows_unsafe = allows_unsafe
        self._originals: dict[str, bytes] = {}

    def mend(self) -> None:
        """Goes on until no fix holds, so that a second run changes nothing. One fix can open the way for another."""
        while self._mend_together(self._apart(allows_unsafe=self._allows_unsafe)) or self._mend_round():
            pass

    def count_withheld(self) -> int:
        """The findings that only an unsafe fix would mend."""
        if self._allows_unsafe:
            return 0
        held = {finding for finding, _ in self._holding(self._apart(allows_unsafe=True))}
        return sum(
            each in held or any(self._try([(each, fix)]) for fix in self._proposals(each))
            for each in self.result.findings
        )

    def write(self) -> None:
        for path in self.texts:
            if not os.path.isfile(path) or Path(path).read_bytes() != self._originals[path]:
                raise UserError(f"`{os.path.relpath(path)}` changed during the check, so no fix was written")
        for path, text in self.texts.items():
            write_atomically(Path(path), encode(text))

    def diff(self) -> bytes:
        return b"".join(
            line for path in sorted(self.texts) for line in _diff(path, self._originals[path], encode(self.texts[path]))
        )

    def _mend_round(self) -> bool:
        done_before = len(self.done)
        position = 0
        while position < len(self.result.findings):
            position += not self._mend(self.result.findings[position])
        return len(self.done) > done_before

    def _mend(self, finding: Finding) -> bool:
        for fix in self._proposals(finding):
            if (self._allows_unsafe or self._is_safe(fix)) and self._keep([(finding, fix)]):
                return True
        return False

    def _apart(self, *, allows_unsafe: bool) -> list[Pair]:
        """For each file, one fix that keeps to it. A new marker is left out, since it may make another needless."""
        found: dict[str, Pair] = {}
        for finding in self.result.findings if len(self.result.findings) > FEW else ():
            if (path := finding.span.path) not in found and finding.rule != "missing-breakpoint":
                best = next((fix for fix in self._proposals(finding) if allows_unsafe or self._is_safe(fix)), None)
                if best and best.edits.keys() == {path}:
                    found[path] = finding, best
        return list(found.values())

    def _holding(self, pairs: list[Pair]) -> list[Pair]:
        """Those that hold together, or as a half, or as a half of that."""
        if len(pairs) <= FEW:
            return []
        middle = len(pairs) // 2
        return pairs if self._try(pairs) else self._holding(pairs[:middle]) + self._holding(pairs[middle:])

    def _mend_together(self, pairs: list[Pair]) -> bool:
        holding = self._holding(pairs)
        return bool(holding) and self._keep(holding)

    def _keep(self, pairs: list[Pair]) -> bool:
        if after := self._try(pairs):
            self.texts |= _edits(pairs)
            self._tell(_edits(pairs))
            self.result = after
            self.done += pairs
        return after is not None

    def _is_safe(self, fix: Fix) -> bool:
        return is_safe(fix, (project for _, project in self._projects))

    def _proposals(self, finding: Finding) -> list[Fix]:
        if not self._may_change(finding.span.path):
            return []
        return [fix for fix in proposals(finding, self._text_of) if all(map(self._may_change, fix.edits))]

    def _may_change(self, path: str) -> bool:
        """Only what was named, and only if every other byte of it would stay as it is."""
        is_named = any(scope.names(path) and path in project.contents for scope, project in self._projects)
        return is_named and encode(decode(self._original(path))) == self._original(path)

    def _try(self, pairs: list[Pair]) -> Result | None:
        self._tell(edits := _edits(pairs))
        after = self._check_again()
        self._tell({path: self._text_of(path) for path in edits})
        return after if mends([finding for finding, _ in pairs], self.result, after) else None

    def _tell(self, texts: Mapping[str, str]) -> None:
        for _, project in self._projects:
            for path in texts.keys() & project.contents.keys():
                project.edit(path, texts[path])

    def _text_of(self, path: str) -> str:
        return self.texts[path] if path in self.texts else decode(self._original(path))

    def _original(self, path: str) -> bytes:
        if path not in self._originals:
            holders = (project for _, project in self._projects if path in project.contents)
            self._originals[path] = next((project.read(path) for project in holders), None) or b""
        return self._originals[path]


def _edits(pairs: list[Pair]) -> dict[str, str]:
    return {path: text for _, fix in pairs for path, text in fix.edits.items()}


def _diff(path: str, old: bytes, new: bytes) -> Iterator[bytes]:
    """As `git apply` and `patch -p1` read it."""
    name = os.fsencode(os.path.relpath(path).replace(os.sep, "/"))
    end = b"\t" if b" " in name else b""
    old_lines, new_lines = io.BytesIO(old).readlines(), io.BytesIO(new).readlines()
    for line in difflib.diff_bytes(difflib.unified_diff, old_lines, new_lines, b"a/" + name + end, b"b/" + name + end):
        yield line if line.endswith(b"\n") else line + b"\n\\ No newline at end of file\n"
