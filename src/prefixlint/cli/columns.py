"""Tables for the terminal."""

from collections.abc import Sequence

import click


def columns(header: Sequence[str], rows: Sequence[Sequence[str]]) -> list[str]:
    """The lines of a table with a bold header, each column as wide as its widest cell."""
    widths = [max(map(len, column)) for column in zip(header, *rows, strict=True)]
    first, *rest = ("  ".join(map(str.ljust, row, widths, strict=True)).rstrip() for row in (header, *rows))
    return [click.style(first, bold=True), *rest]
