"""The fixes that a trial confirms. An editor applies a fix at one click, so a wrong one must not be on offer."""

from collections.abc import Callable, Iterator, Mapping

from prefixlint.check import Result
from prefixlint.finding import Finding
from prefixlint.fix import Fix, proposals
from prefixlint.fix.trial import is_safe, mends
from prefixlint.server.projects import OpenProject


class Fixes:
    def __init__(self, project: OpenProject, text_of: Callable[[str], str]) -> None:
        self._project = project
        self._text_of = text_of

    def of(self, finding: Finding) -> list[Fix]:
        """Kept until the next edit, since editors ask whenever the cursor moves."""
        project = self._project
        if finding not in project.fixes:
            project.fixes[finding] = [
                fix._replace(is_safe=self._is_safe(fix))
                for fix in proposals(finding, self._text_of)
                if mends([finding], project.result, project.try_out(fix.edits))
            ]
        return project.fixes[finding]

    def all_safe(self, path: str) -> str:
        """The text of a file after every safe fix that changes no other file."""
        text, result = self._text_of(path), self._project.result
        while mended := next(self._safe_steps({path: text}, result), None):
            text, result = mended
        return text

    def _safe_steps(self, draft: Mapping[str, str], result: Result) -> Iterator[tuple[str, Result]]:
        for finding in result.findings:
            if (path := finding.span.path) not in draft:
                continue
            for fix in proposals(finding, lambda asked: draft.get(asked) or self._text_of(asked)):
                if fix.edits.keys() == {path} and self._is_safe(fix):
                    after = self._project.try_out(fix.edits)
                    if mends([finding], result, after):
                        yield fix.edits[path], after

    def _is_safe(self, fix: Fix) -> bool:
        return is_safe(fix, [project for _, project in self._project.pairs])
