"""`prefixlint server`."""

import sys

import click

lazy from prefixlint.server.protocol import serve


@click.command()
@click.option("--stdio", is_flag=True, expose_value=False, hidden=True, help="Some editors add this by themselves.")
def server() -> None:
    """Run the language server, on standard input and output."""
    sys.exit(serve())
