"""A Jupyter notebook, read as one module: its code cells in order, without what only IPython understands."""

import re
import warnings
from collections.abc import Iterator
from typing import Any, NamedTuple
lazy import ast
lazy import json

SUFFIX = ".ipynb"
_RUN_THEIR_BODY = re.compile(r"%%(?:time|timeit|capture|prun)\b")
_MAGIC = re.compile(
    r"(?P<indent>\s*)(?:(?P<timed>%time )(?=\w)|(?P<target>[\w.]+\s*=\s*)?[%!].*|\?.*|[\w.]+\?\??\s*$|(?:pip|cd|ls) .*)"
)


class CellLine(NamedTuple):
    """All count from 1, and cells of every kind count."""

    cell: int
    line: int
    stored_at: int
    """The line of the JSON file that holds it."""


class Notebook(list[str]):
    """The lines of the module."""

    def __init__(self, data: bytes) -> None:
        """Raises `ValueError` if it is no notebook."""
        self.places: list[CellLine] = []
        self.problems: list[str] = []
        try:
            text = data.decode("utf-8-sig")
            cells = list(_code_cells(json.loads(text)))
        except (ValueError, LookupError, TypeError, AttributeError, RecursionError) as error:
            raise ValueError("not a notebook of format 4") from error
        position, stored_at = 0, 1
        for number, source in cells:
            lines = re.split(r"\r\n?|\n", source)
            for index, line in enumerate(lines, 1):
                found = text.find(json.dumps(line, ensure_ascii=False)[:-1], position) if line else -1
                if found >= 0:
                    position, stored_at = found + 1, stored_at + text.count("\n", position, found)
                self.places.append(CellLine(number, index, stored_at))
            self.extend(self._as_python(number, lines))

    @property
    def code(self) -> bytes:
        return "\n".join(self).encode(errors="replace")

    def place(self, line: int) -> CellLine:
        return self.places[min(line, len(self)) - 1] if self else CellLine(1, 1, 1)

    def _as_python(self, number: int, lines: list[str]) -> list[str]:
        """Only a line that the parser stops at is taken for a magic, since one inside a string is prompt text."""
        first = next((line for line in lines if line.strip()), "")
        if first.startswith("%%") and not _RUN_THEIR_BODY.match(first):
            return [""] * len(lines)
        while (broken := _broken_line(lines)) is not None:
            magic = _MAGIC.match(lines[broken - 1])
            if magic is None:
                self.problems.append(f"cell {number} has a syntax error on line {broken}")
                return [""] * len(lines)
            if magic["timed"]:
                # As wide as `%time `, so the columns stay.
                lines[broken - 1] = magic["indent"] + "pass; " + magic.string[magic.end() :]
                continue
            last = next((at for at in range(broken, len(lines)) if not lines[at - 1].endswith("\\")), len(lines))
            lines[broken - 1 : last] = [f"{magic['indent']}{magic['target'] or ''}get_ipython()"] + [""] * (
                last - broken
            )
        return lines


def _code_cells(document: Any) -> Iterator[tuple[int, str]]:
    about = document.get("metadata", {})
    language = about.get("language_info", {}).get("name") or about.get("kernelspec", {}).get("language") or "python"
    for number, cell in enumerate(document["cells"], 1):
        if cell["cell_type"] == "code" and "python" in language.lower():
            yield number, "".join(cell["source"])


def _broken_line(lines: list[str]) -> int | None:
    try:
        with warnings.catch_warnings(action="ignore"):
            ast.parse("\n".join(lines).encode(errors="replace"))
    except SyntaxError as error:
        return min(error.lineno or 1, len(lines))
    except ValueError, RecursionError, MemoryError:
        return 1
    return None
