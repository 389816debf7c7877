"""What a command that gives no verdict must still say: which files it could not read, and where it crashed."""

import sys

import click

from prefixlint.cli.group import FAILED_TO_RUN
from prefixlint.report.excerpt import escape
from prefixlint.report.places import shown_path, shown_place
from prefixlint.verdict import Checked


def report_gaps(checked: Checked) -> None:
    """Exits if there was an internal error."""
    for path, reason in sorted(checked.skipped | checked.scope.files.skipped):
        click.echo(escape(f"{shown_path(path)}: skipped: {reason}"), err=True)
    for span, message in sorted(set(checked.analysis.errors)):
        place = shown_place({span.path: checked.project.lines(span.path)}, span)
        click.echo(escape(f"{place}: internal error: {message}"), err=True)
    if checked.analysis.errors:
        sys.exit(FAILED_TO_RUN)
