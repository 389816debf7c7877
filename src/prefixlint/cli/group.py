"""The `prefixlint` command: it loads the one subcommand that is asked for, and turns failures into exit codes."""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from importlib import import_module
from importlib.util import find_spec
from typing import Any, override
lazy import pkgutil
lazy import traceback

import click

import prefixlint.cli
from prefixlint import __version__
from prefixlint.errors import UserError, unknown
from prefixlint.report.excerpt import escape

FAILED_TO_RUN = 2
CLOSED_PIPE = 141


class _LazyGroup(click.Group):
    @override
    def list_commands(self, ctx: click.Context) -> list[str]:
        modules = pkgutil.iter_modules(prefixlint.cli.__path__)
        return sorted(module.name for module in modules if self.get_command(ctx, module.name))

    @override
    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        module = f"{__package__}.{cmd_name}"
        if not cmd_name.isalpha() or find_spec(module) is None:
            return None
        command = getattr(import_module(module), cmd_name, None)
        return command if isinstance(command, click.Command) else None

    @override
    def resolve_command(
        self, ctx: click.Context, args: list[str]
    ) -> tuple[str | None, click.Command | None, list[str]]:
        if not ctx.resilient_parsing and self.get_command(ctx, args[0]) is None:
            name = args[0]
            if os.path.exists(name):
                raise UserError(f"`{name}` is a path and not a command; did you mean `prefixlint check {name}`?")
            raise UserError(unknown("command", name, [*self.list_commands(ctx), "--help", "--version"]))
        return super().resolve_command(ctx, args)

    @override
    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        with _exit_codes():
            return super().parse_args(ctx, args)

    @override
    def invoke(self, ctx: click.Context) -> Any:
        with _exit_codes():
            return super().invoke(ctx)


@contextmanager
def _exit_codes() -> Iterator[None]:
    """Left to itself, click prints several lines for bad usage, and exits with 1, which here means findings."""
    try:
        yield
    except click.exceptions.Exit, click.exceptions.NoArgsIsHelpError:
        raise
    except KeyboardInterrupt:
        sys.exit(prefixlint.cli.INTERRUPTED)
    except BrokenPipeError:
        sys.exit(CLOSED_PIPE)
    except (click.ClickException, UserError) as error:
        message = " ".join(error.format_message().split()) if isinstance(error, click.ClickException) else str(error)
        click.echo(f"error: {escape(message)}", err=True)
        sys.exit(FAILED_TO_RUN)
    except Exception:
        click.echo(f"{traceback.format_exc()}error: this is a bug in prefixlint {__version__}", err=True)
        sys.exit(FAILED_TO_RUN)


version_option = click.version_option(__version__, "-V", "--version", message="prefixlint %(version)s")


@click.group(cls=_LazyGroup, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 120})
@version_option
def cli() -> None:
    """Find the code that breaks LLM prompt caching, without running it."""
