"""`bccore added-value`"""

from typing import Any

import click

import bccore
from bccore.cli.analysis import print_analysis
from bccore.cli.options import json_option, takes
from bccore.workflows.options import AddedValueOptions


@click.command("added-value")
@click.argument("source", metavar="DATA")
@takes(AddedValueOptions, required=["add"])
@json_option
def command(source: str, as_json: bool, options: dict[str, Any]) -> None:
    """Test whether a column adds anything to others."""
    print_analysis(bccore.added_value(source, **options), as_json)
