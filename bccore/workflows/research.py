"""The gene test, and the reproductions of papers."""

import warnings
from typing import Unpack

import pandas as pd

from bccore.cohorts.loading import Source, load_table
from bccore.compute.progress import finish
from bccore.errors import BccoreError, Use
from bccore.genomics.analysis import GeneTest, run_gene_test
from bccore.genomics.columns import panel_of
from bccore.genomics.loading import GeneColumns, load_genes
from bccore.genomics.stages import Plan
from bccore.studies.registry import STUDIES, load_study
from bccore.workflows.calling import verb
from bccore.workflows.choices import load
from bccore.workflows.option import Names
from bccore.workflows.options import GeneOptions, WorkOptions
from bccore.workflows.training import fitter_for


@verb
def genes(
    data: Source,
    genes: Names = (),
    *,
    expression: Source | None = None,
    **options: Unpack[GeneOptions],
) -> GeneTest:
    """Find how much of a gene assay can be told from the clinical record.

    Parameters
    ----------
    data : frame, path or cohort's name
    genes : str or list of str
        The panel, or "paper" for the paper's five. Default: the funnel chooses.
    expression : frame or path
        A matrix of genes by samples, to join to `data`.
    **options

    Examples
    --------
    >>> test = bccore.genes("gbsg", ["er", "pgr"], folds=2)
    >>> [gene.r2.estimate > 0 for gene in test.genes]
    [True, True]
    """
    pca = options.get("pca", False)
    if genes and (pca or "funnel" in options):
        problem = "The panel is named, so there is no funnel."
        other = Use("pca" if pca else "funnel")
        raise BccoreError(problem, "Give one of the two.", Use("genes"), other)
    if len(sizes := options.get("funnel", Plan.sizes)) != 3:
        raise BccoreError("The funnel has three sizes.", "Give 120, 18 and 5, say.", Use("funnel"))
    dataset, choices = load(data, options)
    recipe = choices.recipe
    first, second, third = sizes
    panel = panel_of(tuple(genes))
    plan = Plan(panel, (first, second, third), recipe.folds, recipe.repeats, recipe.seed, pca)
    columns = GeneColumns(
        added=tuple(options.get("gene_columns", ())),
        removed=tuple(options.get("not_genes", ())),
        subtypes=options.get("subtypes", False),
    )
    matrix = None if expression is None else load_table(expression)
    table = load_genes(dataset, columns, matrix, plan.panel)
    return finish(run_gene_test(table, plan, fitter_for(options)), options.get("progress"))


@verb
def reproduce(study: str, **options: Unpack[WorkOptions]) -> pd.DataFrame:
    """A paper's figures: as published, by its protocol (flaws included), and validated honestly.

    Parameters
    ----------
    study : str
        "box-cox", "augmentation", "catboost-mlp" or "gene-test". Each takes a minute or two.
    **options

    Examples
    --------
    >>> figures = bccore.reproduce("catboost-mlp")  # doctest: +SKIP
    >>> figures[["model", "metric", "published", "reproduced", "honest_estimate"]]  # doctest: +SKIP
    """
    if study not in STUDIES:
        hint = f"Choose from {', '.join(STUDIES)}."
        raise BccoreError(f"There is no study called {study!r}.", hint)
    result = finish(load_study(study).run(fitter_for(options).workers), options.get("progress"))
    for sentence in result.skipped:
        warnings.warn(sentence, stacklevel=3)
    return pd.json_normalize([row.to_json() for row in result.rows], sep="_")
