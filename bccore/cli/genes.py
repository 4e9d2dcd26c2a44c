"""`bccore genes`"""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import click

import bccore
from bccore.cli import output
from bccore.cli.options import comma_list, json_option, takes
from bccore.workflows.options import GeneOptions

if TYPE_CHECKING:
    from bccore.genomics.analysis import GeneTest


@click.command("genes")
@click.argument("source", metavar="DATA")
@click.option(
    "--genes",
    metavar="A,B,C",
    help="The panel, or 'paper' for the paper's five. Default: the funnel chooses.",
)
@click.option("--expression", metavar="FILE", help="A matrix of genes by samples, to join to DATA.")
@takes(GeneOptions)
@json_option
def command(
    source: str, genes: str | None, expression: str | None, as_json: bool, options: dict[str, Any]
) -> None:
    """Find how much of a gene assay can be told from the clinical record."""
    from bccore.genomics.wording import to_json

    test = bccore.genes(source, comma_list(genes), expression=expression, **options)
    if as_json:
        findings = output.findings_json([*test.table.findings, *test.table.clinical.findings])
        output.print_json(to_json(test) | {"findings": findings})
    else:
        _print(test)
    output.print_changes(test.table.clinical, err=as_json)
    output.print_findings(test.table.findings, err=as_json)


def _print(test: GeneTest) -> None:
    from bccore.genomics import wording
    from bccore.phrases import listing

    data = test.table.clinical
    record = listing([column.name for column in data.predictors], most=40)
    click.echo(f"{wording.origin_sentence(test)}\nThe clinical record is {record}.\n")
    output.print_table(wording.gene_table(test))
    click.echo(f"\n{wording.genes_sentence(test)}")
    if test.final.funnel:
        click.echo(f"{wording.stability_sentence(test)} {wording.selection_sentence(test)}")
    click.echo()
    output.print_table(wording.feature_set_table(test))
    click.echo(f"\n{wording.risk_sentence(test)}")
