"""What the commands that analyse a table share."""

from __future__ import annotations

import textwrap
from typing import TYPE_CHECKING

import click

from bccore.cli import output

if TYPE_CHECKING:
    from bccore.analyses.summary import Analysis


def print_analysis(result: Analysis, as_json: bool) -> None:
    from bccore.analyses.summary import summarise

    summary, findings = summarise(result), result.data.findings
    if as_json:
        more = {"notes": summary.notes, "findings": output.findings_json(findings)}
        output.print_json(result.to_json() | more)
        return
    click.echo(f"{textwrap.fill(summary.sentence, 100)}\n")
    output.print_table(summary.frame)
    click.echo(f"\n{textwrap.fill(' '.join(summary.notes), 100)}")
    output.print_findings(finding for finding in findings if finding.severity != "note")
