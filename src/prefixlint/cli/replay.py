"""`prefixlint replay`."""

import gc
import sys
from pathlib import Path
from typing import Any

import click

from prefixlint.cli.check import list_option, refuse_to_replace, show, write_file
from prefixlint.errors import UserError
from prefixlint.report.formats import FORMATS
lazy from prefixlint.check import Options
lazy from prefixlint.report.places import shown_path
lazy from prefixlint.traffic.logs.files import read_logs
lazy from prefixlint.traffic.output.formats import render_review
lazy from prefixlint.traffic.output.page import render_page
lazy from prefixlint.traffic.review import Wishes, review

_FILE = click.Path(dir_okay=False, path_type=Path)
_ALLOCATIONS_BETWEEN_COLLECTIONS = 200_000
_NAMED_REASONS = 3


@click.command()
@click.argument("logs", nargs=-1, required=True, type=click.Path(path_type=Path, readable=False, allow_dash=True))
@click.option(
    "--source", type=click.Path(path_type=Path), metavar="DIR", help="Name the lines of code in this project."
)
@click.option("--show-text", is_flag=True, help="Quote the prompt around each difference.")
@click.option("--html", type=_FILE, help="Also write a page that draws each request.")
@list_option("--select", "RULES", "Report only these rules, or ALL.", replaces=True)
@list_option("--ignore", "RULES", "Do not report these rules.")
@click.option("--output-format", type=click.Choice(FORMATS), default="full", help="Default: full.")
@click.option("-o", "--output-file", type=_FILE, help="Write the report here.")
@click.option("--color", type=click.Choice(["auto", "always", "never"]), default="auto", help="Default: auto.")
@click.option("-q", "--quiet", is_flag=True, help="Print the findings and nothing else.")
@click.option("-e", "--exit-zero", is_flag=True, help="Exit with 0 even if there are findings.")
def replay(
    *,
    logs: tuple[Path, ...],
    source: Path | None,
    show_text: bool,
    html: Path | None,
    output_format: str,
    output_file: Path | None,
    color: str,
    quiet: bool,
    exit_zero: bool,
    **options: Any,
) -> None:
    """Find why recorded requests missed the cache.

    LOGS are JSON Lines, batch input files, HAR files or vcrpy cassettes, gzipped or not. `-` is standard input.
    """
    for report, other in ((html, output_file), (output_file, html)):
        if report:
            refuse_to_replace(report, other, *logs)
    # Unlike a check, a replay drops nearly all that it builds.
    gc.set_threshold(_ALLOCATIONS_BETWEEN_COLLECTIONS)
    gc.enable()
    keeps_rows = html is not None or output_format == "json"
    reviewed = review(read_logs(dict.fromkeys(logs)), Wishes(source, show_text, keeps_rows, Options(**options)))
    if not reviewed.replay.requests:
        reasons = [f"; {shown_path(path)}, {why}" for path, why in reviewed.result.skipped[:_NAMED_REASONS]]
        raise UserError(f"found no request to a model, so nothing was checked{''.join(reasons)}")
    show(render_review(reviewed, output_format, quiet=quiet), output_file, color)
    if html:
        write_file(html, render_page(reviewed))
    sys.exit(1 if reviewed.result.failing and not exit_zero else 0)
