"""Names a data file or a template that the code loads and that does not parse."""

from prefixlint.evaluate.run import Run
from prefixlint.evaluate.values import Text
from prefixlint.finding import Skipped


def file_of(document: Text, run: Run) -> str | None:
    """The file whose whole text this is. A line or a slice that does not parse says nothing against its file."""
    trail = document.parts[0].trail if document.known else ()
    if not trail or trail[0].span.end_line:
        return None
    path = trail[0].span.path
    return path if (run.project.text(path) or "").strip() == (document.known or "").strip() else None


def skip(path: str, language: str, line: int | None, problem: str, run: Run) -> None:
    where = f" on line {line}" if line else ""
    run.skipped.add(Skipped(path, f"not valid {language}{where}: {problem}"))
