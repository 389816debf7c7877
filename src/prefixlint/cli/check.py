"""`prefixlint check`."""

import os
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

from prefixlint.cli.group import FAILED_TO_RUN, version_option
from prefixlint.cli.progress_bar import progress_bar
from prefixlint.errors import UserError
from prefixlint.project.settings import FAIL_LEVELS, FILE_NAMES
from prefixlint.project.walk import CODE_SUFFIXES
from prefixlint.report.excerpt import escape
from prefixlint.report.formats import FORMATS, render
from prefixlint.rules.pages import rule_names
lazy from prefixlint.atomic import write_atomically
lazy from prefixlint.check import Options
lazy from prefixlint.cli.check_steps import Extras, run_check
lazy from prefixlint.report.statistics import render_statistics

_STANDARD_INPUT = Path("-")
_FILE = click.Path(dir_okay=False, readable=False, path_type=Path)
_CLASHES = (
    ("config", "isolated"),
    ("baseline", "no_baseline"),
    ("diff", "fix"),
    ("diff", "statistics"),
    ("diff", "output_file"),
    *(("write_baseline", other) for other in ("baseline", "no_baseline", "since", "fix", "diff")),
)

type Command = Callable[..., None]


def list_option(name: str, metavar: str, text: str, *, replaces: bool = False) -> Callable[[Command], Command]:
    """A flag that takes values with commas between them, and may be repeated."""

    def split(_context: click.Context, _option: click.Parameter, values: tuple[str, ...]) -> tuple[str, ...] | None:
        if replaces and not values:
            return None
        return tuple(word.strip() for value in values for word in value.split(",") if word.strip())

    complete = complete_rules if metavar == "RULES" else None
    return click.option(name, metavar=metavar, multiple=True, callback=split, help=text, shell_complete=complete)


def complete_rules(_context: click.Context, _parameter: click.Parameter, typed: str) -> list[str]:
    earlier, comma, last = typed.rpartition(",")
    return [earlier + comma + name for name in sorted(rule_names()) if name.startswith(last)]


@click.command()
@click.argument("paths", nargs=-1, type=click.Path(path_type=Path, readable=False, allow_dash=True))
@list_option("--select", "RULES", "Report only these rules, or ALL.", replaces=True)
@list_option("--extend-select", "RULES", "Report these rules as well.")
@list_option("--ignore", "RULES", "Do not report these rules.")
@list_option("--per-file-ignores", "PATTERN:RULE", "Do not report a rule in these paths.", replaces=True)
@list_option("--exclude", "PATTERNS", "Leave out these paths, in place of the `exclude` setting.", replaces=True)
@list_option("--extend-exclude", "PATTERNS", "Leave out these paths as well.")
@click.option("--force-exclude", is_flag=True, help="Leave out excluded paths, tests and examples even when named.")
@click.option("--respect-gitignore/--no-respect-gitignore", default=True, help="Leave out what git ignores.")
@click.option("--stdin-filename", type=_FILE, help="Check standard input as if it were this file.")
@click.option("--config", type=_FILE, help="Take the settings from this file alone.")
@click.option("--isolated", is_flag=True, help="Read no settings.")
@click.option("--baseline", type=_FILE, help="Do not report the findings that this file lists.")
@click.option("--no-baseline", is_flag=True, help="Disregard the `baseline` setting.")
@click.option("--write-baseline", type=_FILE, help="List the present findings in this file.")
@click.option("--since", metavar="REF", help="Report only what this git commit did not have, and lost markers.")
@click.option("--fix", is_flag=True, help="Make the safe fixes.")
@click.option("--diff", is_flag=True, help="Print the fixes as a diff, and change nothing.")
@click.option("--unsafe-fixes", is_flag=True, help="Include fixes that move prompt text or markers.")
@click.option("--pedantic/--no-pedantic", default=None, help="Report more, and fail on uncertain warnings.")
@click.option("--fail-on", type=click.Choice(FAIL_LEVELS), help="The mildest level that fails. Default: warning.")
@click.option("--exact", is_flag=True, help="Count tokens with the provider's counter. Uses the network.")
@click.option("--sort", type=click.Choice(["position", "loss"]), default="position", help="The order of findings.")
@click.option("--calls-per-day", type=click.IntRange(1, 10**12), metavar="N", help="Put a price on each loss.")
@click.option("--statistics", is_flag=True, help="Count the findings of each rule, and do not list them.")
@click.option("--output-format", type=click.Choice(FORMATS), default="full", help="Default: full.")
@click.option("-o", "--output-file", type=_FILE, help="Write the report here.")
@click.option("--color", type=click.Choice(["auto", "always", "never"]), default="auto", help="Default: auto.")
@click.option("-q", "--quiet", is_flag=True, help="Print the findings and nothing else.")
@click.option("-e", "--exit-zero", is_flag=True, help="Exit with 0 even if there are findings.")
@version_option
def check(*, paths: tuple[Path, ...], quiet: bool, **flags: Any) -> None:
    """Report the code that breaks prompt caching.

    Reads the whole project, and reports each finding that passes through one of PATHS (default: the working directory).
    `-` is standard input.
    """
    _refuse_clashes(flags)
    if flags["stdin_filename"] or _STANDARD_INPUT in paths:
        if set(paths) - {_STANDARD_INPUT}:
            raise UserError("standard input cannot be checked together with other paths")
        flags["stdin_filename"] = flags["stdin_filename"] or Path("<stdin>.py")
        paths = (flags["stdin_filename"],)
    if flags["output_file"]:
        refuse_to_replace(flags["output_file"], *paths, flags["config"], flags["baseline"], flags["write_baseline"])
    options = Options(**{name: flags[name] for name in Options._fields})
    extras = Extras(**{name: flags[name] for name in Extras._fields})
    with progress_bar(quiet=quiet) as progress:
        result, remarks, output = run_check(paths or [Path()], options, extras, progress)
    if output is not None:
        _show_source(output)
    for remark in () if quiet else remarks:
        click.echo(remark, err=True)
    if flags["statistics"]:
        text = render_statistics(result, as_json=flags["output_format"] == "json", quiet=quiet)
    else:
        text = render(result, flags["output_format"], calls_per_day=flags["calls_per_day"], quiet=quiet)
    if result.errors or not extras.diff:
        show(text, flags["output_file"], flags["color"], err=output is not None)
    fails = bool(output if extras.diff else result.failing) and not flags["exit_zero"]
    sys.exit(FAILED_TO_RUN if result.errors else int(fails))


def _refuse_clashes(flags: dict[str, Any]) -> None:
    for pair in _CLASHES:
        if all(flags[name] for name in pair):
            raise UserError("`--{}` and `--{}` cannot be used together".format(*pair).replace("_", "-"))
    if flags["since"] == "":
        raise UserError("`--since` needs a commit, and got an empty name")
    if flags["unsafe_fixes"] and not (flags["fix"] or flags["diff"]):
        raise UserError("`--unsafe-fixes` needs `--fix` or `--diff`")
    if flags["statistics"] and flags["output_format"] not in {"full", "concise", "json"}:
        raise UserError(f"`--statistics` has no `{flags['output_format']}` format")


def refuse_to_replace(report: Path, *others: Path | None) -> None:
    """`-o app.py` is a flag that lost its value, and would cost the user a file."""
    if report.suffix in CODE_SUFFIXES or report.name in FILE_NAMES:
        raise UserError(f"a report is not written to `{report}`, which is the name of code or settings")
    if report.resolve() in (other.resolve() for other in others if other):
        raise UserError(f"`{report}` is named twice, and would be overwritten by the report")


def show(text: str, output_file: Path | None, color: str, *, err: bool = False) -> None:
    if output_file:
        write_file(output_file, text if color == "always" else click.unstyle(text))
    else:
        _echo(text, color=_wants_color(color), err=err)


def write_file(file: Path, text: str) -> None:
    write_atomically(file, text.encode(errors="backslashreplace"))


def _show_source(data: bytes) -> None:
    """Byte for byte into a pipe or a file, and as plain text into a terminal."""
    if sys.stdout.isatty():
        _echo("".join(f"{escape(line.decode(errors='replace').expandtabs())}\n" for line in data.splitlines()))
    else:
        _echo(data)


def _echo(output: str | bytes, *, color: bool | None = None, err: bool = False) -> None:
    try:
        click.echo(output, nl=False, color=color, err=err)
    except BrokenPipeError:
        raise
    except OSError as error:
        raise UserError(f"the output cannot be written: {error.strerror}") from error


def _wants_color(choice: str) -> bool | None:
    """None leaves it to whether the output is a terminal."""
    if choice != "auto":
        return choice == "always"
    if os.environ.get("NO_COLOR"):
        return False
    return True if os.environ.get("FORCE_COLOR") else None
