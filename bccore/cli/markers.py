"""`bccore markers`"""

from typing import Any

import click

import bccore
from bccore.cli.analysis import print_analysis
from bccore.cli.options import json_option, takes
from bccore.workflows.options import MarkerOptions


@click.command("markers")
@click.argument("source", metavar="DATA")
@takes(MarkerOptions)
@json_option
def command(source: str, as_json: bool, options: dict[str, Any]) -> None:
    """Give each column's AUC, cut-off and accuracy."""
    print_analysis(bccore.markers(source, **options), as_json)
