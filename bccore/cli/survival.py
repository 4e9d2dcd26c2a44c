"""`bccore survival`"""

from typing import Any

import click

import bccore
from bccore.cli.analysis import print_analysis
from bccore.cli.options import json_option, takes
from bccore.workflows.options import SurvivalOptions


@click.command("survival")
@click.argument("source", metavar="DATA")
@takes(SurvivalOptions)
@json_option
def command(source: str, as_json: bool, options: dict[str, Any]) -> None:
    """Compare survival by a column, or by predicted risk."""
    print_analysis(bccore.survival(source, **options), as_json)
