"""`bccore regress`"""

from typing import Any

import click

import bccore
from bccore.cli.analysis import print_analysis
from bccore.cli.options import json_option, takes
from bccore.workflows.options import RegressOptions


@click.command("regress")
@click.argument("source", metavar="DATA")
@takes(RegressOptions)
@json_option
def command(source: str, as_json: bool, options: dict[str, Any]) -> None:
    """Give crude and adjusted odds or hazard ratios."""
    print_analysis(bccore.regress(source, **options), as_json)
