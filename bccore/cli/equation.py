"""`bccore equation`"""

import textwrap
from pathlib import Path
from typing import Any

import click

import bccore
from bccore.cli import output
from bccore.cli.options import takes
from bccore.workflows.options import EquationOptions


@click.command("equation")
@click.argument("model_file", metavar="MODEL", type=Path)
@takes(EquationOptions)
def command(model_file: Path, options: dict[str, Any]) -> None:
    """Print a saved regression's equation, and write its spreadsheet or nomogram."""
    from bccore.equations import wording

    equation = bccore.equation(bccore.load(model_file), **options)
    click.echo(f"{wording.purpose(equation)}\n")
    output.print_table(wording.inputs_table(equation))
    notes = textwrap.fill(f"{wording.notation(equation)} {wording.NEEDS_EVERY_VALUE}", 100)
    click.echo(f"\n{equation}\n\n{notes}")
