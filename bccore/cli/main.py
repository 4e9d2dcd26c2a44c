"""The `bccore` command. Each subcommand imports its libraries only when it runs."""

import gc
import io
import os
import sys

import click

from bccore.cli import analyses, app, evaluate, explain, genes, inspect, models, reproduce, training
from bccore.compute.libraries import skip_xgboost_wrappers
from bccore.errors import BccoreError, describe_without_values, file_error
from bccore.workflows.wording import on_command_line

COMMANDS = (
    app.command,
    inspect.command,
    training.compare,
    training.train,
    models.predict,
    models.validate,
    explain.command,
    evaluate.command,
    genes.command,
    reproduce.command,
    training.report,
    analyses.regress,
    analyses.added_value,
    analyses.markers,
    analyses.survival,
    models.equation,
    models.recalibrate,
)


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        """In the order of their use, and not of the alphabet."""
        return list(self.commands)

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


@click.group(
    cls=_Commands, commands=COMMANDS, context_settings={"help_option_names": ["-h", "--help"]}
)
@click.version_option(package_name="bccore")
def commands() -> None:
    """Build, validate and explain risk models on a clinical table.

    A research and teaching tool, not a medical device.
    """


def run() -> None:
    """As a process of its own, where a short command need not keep searching for garbage."""
    # Before NumPy loads and starts threads that spin; see `one_blas_thread`.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    if sys.argv[1:2] != ["app"]:
        gc.set_threshold(200_000)
    if sys.argv[1:2] not in (["app"], ["reproduce"]):  # a paper's protocol uses XGBClassifier
        skip_xgboost_wrappers()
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
