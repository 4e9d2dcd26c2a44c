"""`bccore report`"""

from typing import Any

import click

from bccore.cli import output
from bccore.cli.options import takes
from bccore.workflows.options import ReportOptions


@click.command("report")
@click.argument("source", metavar="DATA")
@click.option("--output", "path", required=True, metavar="FILE", help="FILE.html or FILE.docx.")
@takes(ReportOptions)
def command(source: str, path: str, options: dict[str, Any]) -> None:
    """Compare models and write one report. DATA is a cohort's name or a file."""
    from bccore.workflows.training import write_report

    data = write_report(source, path, options)
    advice = " Open it in a browser, and print it there for a PDF."
    click.echo(f"The report is in {path}.{'' if path.lower().endswith('.docx') else advice}")
    output.print_changes(data)
