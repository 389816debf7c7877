"""A Jupyter notebook, read as one module: its code cells in order, without what only IPython understands."""

import re
import warnings
from collections.abc import Iterator
from typing import Any, NamedTuple
lazy import ast
lazy import json

SUFFIX = ".ipynb"
MOST_MAGICS = 200
"""In one cell. Each costs a parse of it."""
_MOST_PARSED_LINES = 200_000
_RUN_THEIR_BODY = re.compile(r"%%(?:time|timeit|capture|prun)\b")
_MAGIC = re.compile(
    r"(?P<indent>\s*)(?:(?P<timed>%time )(?=\w)|(?P<target>[\w.]+\s*=\s*)?[%!].*|\?.*|[\w.]+\?\??\s*$|(?:pip|cd|ls) .*)"
)
_HOLDS_CODE = {"code": True, "markdown": False, "raw": False}
_SOURCE_KEY = re.compile(r'"source"\s*:\s*')


class CellLine(NamedTuple):
    """All count from 1, and cells of every kind count."""

    cell: int
    line: int
    stored_at: int
    """The line of the JSON file that holds it."""


class _Cell(NamedTuple):
    number: int
    source: str | list[str]
    lines: list[str]


def searchable_code(data: bytes) -> bytes:
    """The lines of `Notebook(data)` with their magics left in, which takes no parsing."""
    return "\n".join(line for cell in _code_cells(data) for line in cell.lines).encode(errors="replace")


def is_of_cell(problem: str) -> bool:
    """Whether the rest of the notebook was read."""
    return problem.startswith("cell ")


class Notebook(list[str]):
    """The lines of the module."""

    def __init__(self, data: bytes) -> None:
        """Raises `ValueError` if it is no notebook."""
        self.places: list[CellLine] = []
        self.problems: list[str] = []
        cells = _code_cells(data)
        for cell, (first, last) in zip(cells, _stored_lines(data.decode("utf-8-sig"), cells), strict=False):
            self.places += [CellLine(cell.number, at + 1, min(first + at, last)) for at in range(len(cell.lines))]
            self.extend(self._as_python(cell.number, cell.lines))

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
        # IPython takes the first line's indentation off the whole cell.
        lines = [line.removeprefix(first.removesuffix(first.lstrip())) for line in lines]
        most = min(MOST_MAGICS, _MOST_PARSED_LINES // len(lines))
        for _ in range(most + 1):
            if (broken := _broken_line(lines)) is None:
                return lines
            magic = _MAGIC.match(lines[broken - 1])
            if magic is None:
                self.problems.append(f"cell {number} has a syntax error on line {broken}")
                return [""] * len(lines)
            if magic["timed"]:
                # As wide as `%time `, so the columns stay.
                lines[broken - 1] = magic["indent"] + "pass; " + magic.string[magic.end() :]
                continue
            last = next((at for at in range(broken, len(lines)) if not lines[at - 1].endswith("\\")), len(lines))
            stand_in = f"{magic['indent']}{magic['target'] or ''}get_ipython()"
            lines[broken - 1 : last] = [stand_in, *[""] * (last - broken)]
        self.problems.append(f"cell {number} has more than {most} magics")
        return [""] * len(lines)


def _code_cells(data: bytes) -> list[_Cell]:
    try:
        document: Any = json.loads(data.decode("utf-8-sig"))
        about = document.get("metadata", {})
        language = about.get("language_info", {}).get("name") or about.get("kernelspec", {}).get("language")
        return [
            _Cell(number, cell["source"], re.split(r"\r\n?|\n", "".join(cell["source"]).removeprefix("\ufeff")))
            for number, cell in enumerate(document["cells"], 1)
            if _HOLDS_CODE[cell["cell_type"]] and "python" in (language or "python").lower()
        ]
    except ValueError as error:
        raise ValueError(f"not valid JSON in UTF-8: {error}") from error
    except (LookupError, TypeError, AttributeError, RecursionError) as error:
        raise ValueError("not a notebook of format 4") from error


def _stored_lines(text: str, cells: list[_Cell]) -> Iterator[tuple[int, int]]:
    """The first and last line of the file for each cell's source. Jupyter gives each line of code a line there."""
    keys, decoder = _SOURCE_KEY.finditer(text), json.JSONDecoder()
    position, line, height = 0, 1, 0
    for cell in cells:
        for key in keys:
            if text[key.start() - 1] != "\\" and (found := decoder.raw_decode(text, key.end()))[0] == cell.source:
                line += text.count("\n", position, key.end())
                position, height = key.end(), text.count("\n", key.end(), found[1])
                break
        yield line + min(height, 1), line + max(height - 1, min(height, 1))


def _broken_line(lines: list[str]) -> int | None:
    try:
        with warnings.catch_warnings(action="ignore"):
            ast.parse("\n".join(lines).encode(errors="replace"))
    except SyntaxError as error:
        return min(error.lineno or 1, len(lines))
    except ValueError, RecursionError, MemoryError:
        return 1
    return None
