"""The commands that analyse a table itself."""

import textwrap
from collections.abc import Sequence
from typing import Any

import click

import bccore
from bccore.cli import output
from bccore.cli.options import json_option, takes
from bccore.workflows.options import (
    AddedValueOptions,
    MarkerOptions,
    RegressOptions,
    SurvivalOptions,
)


def _command(verb: str, group: type, does: str, required: Sequence[str] = ()) -> click.Command:
    @click.command(verb.replace("_", "-"), help=does)
    @click.argument("source", metavar="DATA")
    @takes(group, required)
    @json_option
    def command(source: str, as_json: bool, options: dict[str, Any]) -> None:
        from bccore.analyses.summary import summarise

        result = getattr(bccore, verb)(source, **options)
        summary = summarise(result)
        # That finding is about a prediction model of every column, which no analysis fits.
        findings = [each for each in result.data.findings if each.code != "sample-size"]
        if as_json:
            more = {"notes": summary.notes, "findings": output.findings_json(findings)}
            output.print_json(result.to_json() | more)
            return
        click.echo(f"{textwrap.fill(summary.sentence, 100)}\n")
        output.print_table(summary.frame)
        click.echo(f"\n{textwrap.fill(' '.join(summary.notes), 100)}")
        output.print_findings(finding for finding in findings if finding.severity != "note")

    return command


regress = _command("regress", RegressOptions, "Give crude and adjusted odds or hazard ratios.")
added_value = _command(
    "added_value", AddedValueOptions, "Test whether a column adds anything to others.", ["add"]
)
markers = _command("markers", MarkerOptions, "Give each column's AUC, cut-off and accuracy.")
survival = _command(
    "survival", SurvivalOptions, "Compare survival by a column, or by predicted risk."
)
