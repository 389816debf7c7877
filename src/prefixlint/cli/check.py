"""`prefixlint check`."""

import os
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

from prefixlint.cli.group import FAILED_TO_RUN, version_option
from prefixlint.errors import UserError
from prefixlint.report.formats import FORMATS, render
lazy from prefixlint.check import Options, Result
lazy from prefixlint.check import check as run_check

type Command = Callable[..., None]


def list_option(name: str, metavar: str, text: str, *, replaces: bool = False) -> Callable[[Command], Command]:
    """A flag that takes values with commas between them, and may be repeated."""

    def split(_context: click.Context, _option: click.Parameter, values: tuple[str, ...]) -> tuple[str, ...] | None:
        if replaces and not values:
            return None
        return tuple(word.strip() for value in values for word in value.split(",") if word.strip())

    return click.option(name, metavar=metavar, multiple=True, callback=split, help=text)


@click.command()
@click.argument("paths", nargs=-1, type=click.Path(path_type=Path, readable=False))
@list_option("--select", "RULES", "Report only these rules, or ALL.", replaces=True)
@list_option("--extend-select", "RULES", "Report these rules as well.")
@list_option("--ignore", "RULES", "Do not report these rules.")
@list_option("--exclude", "PATTERNS", "Leave out these paths, in place of the `exclude` setting.", replaces=True)
@list_option("--extend-exclude", "PATTERNS", "Leave out these paths as well.")
@click.option("--force-exclude", is_flag=True, help="Leave out excluded paths, tests and examples even when named.")
@click.option("--respect-gitignore/--no-respect-gitignore", default=True, help="Leave out what git ignores.")
@click.option("--pedantic/--no-pedantic", default=None, help="Report more, and fail on uncertain warnings.")
@click.option("--exact", is_flag=True, help="Count tokens with the provider's counter. Uses the network.")
@click.option("--sort", type=click.Choice(["position", "loss"]), default="position", help="The order of findings.")
@click.option("--calls-per-day", type=click.IntRange(1, 10**12), metavar="N", help="Put a price on each loss.")
@click.option("--output-format", type=click.Choice(FORMATS), default="full", help="Default: full.")
@click.option("-o", "--output-file", type=click.Path(dir_okay=False, path_type=Path), help="Write the report here.")
@click.option("--color", type=click.Choice(["auto", "always", "never"]), default="auto", help="Default: auto.")
@click.option("-q", "--quiet", is_flag=True, help="Print the findings and nothing else.")
@click.option("-e", "--exit-zero", is_flag=True, help="Exit with 0 even if there are findings.")
@version_option
def check(
    *,
    paths: tuple[Path, ...],
    calls_per_day: int | None,
    output_format: str,
    output_file: Path | None,
    color: str,
    quiet: bool,
    exit_zero: bool,
    **options: Any,
) -> None:
    """Report the code that breaks prompt caching.

    Reads the whole project, and reports each finding that passes through one of PATHS (default: the working directory).
    """
    result = run_check(paths or [Path()], Options(**options))
    text = render(result, output_format, calls_per_day=calls_per_day, quiet=quiet)
    show(text, output_file, color)
    sys.exit(_exit_code(result, exit_zero=exit_zero))


def show(text: str, output_file: Path | None, color: str) -> None:
    if output_file:
        write_file(output_file, text if color == "always" else click.unstyle(text))
    else:
        click.echo(text, nl=False, color=_wants_color(color))


def write_file(file: Path, text: str) -> None:
    try:
        file.write_text(text, encoding="utf-8")
    except OSError as error:
        raise UserError(f"`{file}` cannot be written: {error.strerror}") from error


def _wants_color(choice: str) -> bool | None:
    """None leaves it to whether the output is a terminal."""
    if choice != "auto":
        return choice == "always"
    if os.environ.get("NO_COLOR"):
        return False
    return True if os.environ.get("FORCE_COLOR") else None


def _exit_code(result: Result, *, exit_zero: bool) -> int:
    if result.errors:
        return FAILED_TO_RUN
    return 1 if result.failing and not exit_zero else 0
