"""`bccore genes`"""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import click

from bccore.cli import options as shared
from bccore.cli import output
from bccore.errors import BccoreError

if TYPE_CHECKING:
    from bccore.genomics.analysis import GeneTest


def _names(name: str, help: str, metavar: str = "A,B,C") -> shared.Decorator:
    return click.option(name, metavar=metavar, callback=shared.comma_list, help=help)


@click.command("genes")
@click.argument("source", metavar="DATA")
@_names("--genes", "The panel, or 'paper' for the paper's five. Default: the funnel chooses.")
@_names("--funnel", "Genes kept by SVM-RFE, information and PCA. Default: 120,18,5.", "N,N,N")
@click.option("--expression", metavar="FILE", help="A matrix of genes by samples, to join to DATA.")
@_names("--gene-columns", "Columns that are genes, beside those recognised.", "A,FIRST:LAST")
@_names("--not-genes", "Columns that are not genes, whatever their names.", "A,FIRST:LAST")
@click.option("--subtypes", is_flag=True, help="Count results of a gene assay as clinical.")
@shared.role_options
@shared.read_options
@click.option("--folds", type=int, metavar="K", help="Default: 5.")
@click.option("--repeats", type=int, help="Default: 5 under 300 rows, otherwise 1.")
@click.option("--seed", type=int, help="Default: 0.")
@shared.worker_options
@shared.json_option
def command(source: str, as_json: bool, **options: Any) -> None:
    """Find how much of a gene assay can be told from the clinical record."""
    from bccore.cohorts.loading import load_dataset, load_table
    from bccore.data.roles import Roles
    from bccore.files.table import ReadOptions
    from bccore.genomics.analysis import run_gene_test
    from bccore.genomics.columns import panel_of
    from bccore.genomics.loading import GeneColumns, load_genes
    from bccore.genomics.stages import Plan
    from bccore.genomics.wording import to_json

    plan = shared.given(Plan(panel_of(options["genes"])), {**options, "sizes": _sizes(options)})
    roles = shared.given(Roles(), options)
    table = load_genes(
        load_dataset(source, roles, shared.given(ReadOptions(), options)),
        GeneColumns(options["gene_columns"], options["not_genes"], options["subtypes"]),
        load_table(options["expression"]) if options["expression"] else None,
        plan.panel,
    )
    test = output.aloud(run_gene_test(table, plan, shared.fitter(options)))
    if as_json:
        output.print_json(to_json(test))
    else:
        _print(test)


def _sizes(options: dict[str, Any]) -> tuple[int, ...]:
    sizes = options["funnel"]
    if sizes and options["genes"]:
        raise BccoreError("--genes names the panel, so there is no funnel.", "Give one of the two.")
    if sizes and (len(sizes) != 3 or not all(size.isdecimal() for size in sizes)):
        raise BccoreError("--funnel takes three whole numbers, such as 120,18,5.")
    return tuple(map(int, sizes))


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
    output.print_findings(test.table.findings)
    output.print_findings(finding for finding in data.findings if finding.severity != "note")
