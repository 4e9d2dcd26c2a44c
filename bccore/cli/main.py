"""The `bccore` command. Each subcommand's module imports its libraries only when it runs."""

import gc
import importlib
import io
import os
import sys

import click

from bccore.errors import BccoreError, describe_without_values, file_error
from bccore.workflows.wording import on_command_line

COMMANDS = (
    *("app", "inspect", "compare", "train", "predict", "validate"),
    *("explain", "evaluate", "genes", "reproduce", "report"),
    *("regress", "added-value", "markers", "survival", "equation", "recalibrate"),
)


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in COMMANDS:
            return None
        return importlib.import_module(f"bccore.cli.{cmd_name.replace('-', '_')}").command

    def invoke(self, ctx: click.Context) -> object:
        """With the shell's statuses for these two. Click's is 1, which here means a fault."""
        try:
            return super().invoke(ctx)
        except KeyboardInterrupt:
            sys.exit(130)
        except BrokenPipeError:
            for descriptor in (1, 2):  # or Python would complain when it flushes them
                os.dup2(os.open(os.devnull, os.O_WRONLY), descriptor)
            sys.exit(141)


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="bccore")
def commands() -> None:
    """Build, validate and explain risk models on a clinical table.

    A research and teaching tool, not a medical device.
    """


def run() -> None:
    """As a process of its own, where a short command need not keep searching for garbage."""
    if sys.argv[1:2] != ["app"]:
        gc.set_threshold(200_000)
    try:
        main()
    finally:
        gc.freeze()


def main(arguments: list[str] | None = None) -> None:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8")  # λ, and users' own text, on any system
    try:
        commands(arguments, prog_name="bccore")
    except BccoreError as error:
        _leave(on_command_line(error), 2)
    except OSError as error:
        _leave(file_error(error).message, 2)
    except MemoryError:
        _leave("This machine has too little memory for that. Use fewer rows, columns or jobs.", 2)
    except Exception as error:
        _leave(
            f"This is a fault in bccore, not in your input.\n{describe_without_values(error)}", 1
        )


def _leave(message: str, status: int) -> None:
    click.echo(f"Error: {message}", err=True)
    sys.exit(status)
