"""The options that each verb takes, beside those that a recipe file keeps."""

from collections.abc import Callable, Mapping, Sequence
from functools import cache
from pathlib import Path
from typing import Annotated, Any, Literal, TypedDict, is_typeddict

from bccore.compute.progress import Progress
from bccore.workflows.option import Names, Option, options_of
from bccore.workflows.recipe_options import (
    FileOptions,
    FoldOptions,
    OutcomeOptions,
    ReadingOptions,
    RecipeOptions,
    RoleOptions,
)

FigureFormat = Literal["svg", "pdf", "png", "tiff"]


class JoinOptions(TypedDict, total=False):
    """A second table. A recipe keeps its key and its columns' names, and never what it was."""

    join: Annotated[
        object | Sequence[object],
        Option("Add the columns of this sheet, file or frame.", "Join a table", "SHEET|FILE"),
    ]
    join_on: Annotated[
        str,
        Option("The identifier in both tables, or its name in each.", "Identifier", "COL[=COL]"),
    ]


class ProgressOptions(TypedDict, total=False):
    progress: Callable[[Progress[Any]], object]  # shown each step; the command line's is its own


class WorkOptions(ProgressOptions, total=False):
    """Where the work is done, which never changes a result."""

    jobs: Annotated[int | None, Option("Fits at once. Default: all cores.")]
    spark: Annotated[str | None, Option("Send the rows to this Spark cluster.", metavar="URL")]


class ColumnOptions(TypedDict, total=False):
    column: Annotated[
        Names, Option("A column for the table. Default: every predictor.", "Columns", "COL")
    ]


class ImputationOptions(TypedDict, total=False):
    imputations: Annotated[
        int, Option("How many. Default: the percent of incomplete rows, from 20 to 50.")
    ]


class RatioOptions(ColumnOptions, ImputationOptions, total=False):
    adjust: Annotated[
        Names, Option("Adjust each for this. Default: for all the others.", "Adjust for", "COL")
    ]
    reference: Annotated[
        Mapping[str, str],
        Option("The level to compare with. It makes a number a category.", metavar="COL=LEVEL"),
    ]
    step: Annotated[
        Mapping[str, float],
        Option("The change in a number that its ratio is for.", metavar="COL=N"),
    ]


class AdditionOptions(ImputationOptions, total=False):
    add: Annotated[Names, Option("A column that may add something.", "Add", "COL")]
    base: Annotated[
        Names, Option("A column to add it to. Default: every other predictor.", "Base", "COL")
    ]


class CurveOptions(TypedDict, total=False):
    by: Annotated[str, Option("A curve for each group of this column.", "Groups by", "COL")]
    cut: Annotated[
        Sequence[float],
        Option(
            "Where to cut a number, or risks from 0 to 1. Default: near the quartiles.",
            "Cut-points",
            "N,N",
            commas=True,
        ),
    ]


class TableOptions(RoleOptions, JoinOptions, ReadingOptions, total=False):
    pass


class AnalysisOptions(TableOptions, RecipeOptions, WorkOptions, total=False):
    recipe: Annotated[str | Path, Option("Start from a saved recipe.", metavar="FILE.json")]
    save_recipe: Annotated[str | Path, Option("Write all choices made.", metavar="FILE.json")]


class CompareOptions(AnalysisOptions, total=False):
    predictions: Annotated[
        str | Path, Option("Write each row's held-out risks and flags.", metavar="FILE.csv")
    ]


class SaveOptions(TypedDict, total=False):
    accept_rows: Annotated[bool, Option("Save kNN or an SVM, with its patients' rows.")]


class TrainOptions(AnalysisOptions, SaveOptions, total=False):
    output: Annotated[str | Path, Option("Save the model in this file.", metavar="FILE")]


class MatchOptions(TypedDict, total=False):
    match: Annotated[
        Mapping[str, str], Option("The table's column for one of the model's.", metavar="NAME=COL")
    ]
    confirm: Annotated[
        Names, Option("This column is right, though it looks unlike the model's.", metavar="NAME")
    ]


class SecondCohortOptions(MatchOptions, total=False):
    validate: Annotated[object, Option("Validate the model on this table too.", metavar="DATA")]
    validate_recipe: Annotated[
        str | Path,
        Option("A recipe saved from that table, for its reading and roles.", metavar="FILE.json"),
    ]


class FigureOptions(TypedDict, total=False):
    figures: Annotated[str | Path, Option("Write each figure as a file.", metavar="FILE.zip")]
    figure_format: Annotated[FigureFormat, Option("Default: tiff, which like png has 600 dpi.")]
    figure_width: Annotated[
        Literal["single", "double"], Option("A column of 85 mm, or by default two of 175 mm.")
    ]


class ReportOptions(
    AnalysisOptions,
    RatioOptions,
    AdditionOptions,
    CurveOptions,
    SecondCohortOptions,
    FigureOptions,
    total=False,
):
    analyses: Annotated[
        Sequence[Literal["regress", "added-value", "markers", "survival"]],
        Option("Add regress, added-value, markers or survival.", metavar="A,B", commas=True),
    ]
    model: Annotated[str, Option("In detail. Default: the recommended one.", "Model", "NAME")]
    subgroup: Annotated[Names, Option("Divide the results by this column.", "Subgroups by", "COL")]
    recipes_tried: Annotated[int, Option("How many others you tried.")]


class PrevalenceOptions(TypedDict, total=False):
    prevalence: Annotated[
        float,
        Option(
            "For a case-control model: the share with the event, such as 0.01.", "Prevalence", "P"
        ),
    ]


class PatientOptions(PrevalenceOptions, FileOptions, total=False):
    pass


class RegressOptions(RatioOptions, TableOptions, ProgressOptions, total=False):
    seed: Annotated[int, Option("For the imputations. Default: 0.")]


class AddedValueOptions(AdditionOptions, TableOptions, FoldOptions, ProgressOptions, total=False):
    threshold: Annotated[float, Option("For net benefit, from 0 to 1. Default: the event rate.")]


class MarkerOptions(ColumnOptions, TableOptions, FoldOptions, ProgressOptions, total=False):
    threshold: Annotated[str, Option("youden, sensitivity=S or specificity=S.", metavar="RULE")]


class SurvivalOptions(CurveOptions, TableOptions, ProgressOptions, total=False):
    model: Annotated[str, Option("Groups by this model's held-out risk.", metavar="NAME")]
    folds: Annotated[int, Option("How many folds. Default: 5.", metavar="K")]
    seed: Annotated[int, Option("For every random choice. Default: 0.")]


class PredictOptions(PatientOptions, total=False):
    interval: Annotated[bool, Option("Add each risk's 95% interval.")]
    at: Annotated[
        Sequence[float], Option("Add the risk at this time, in the horizon's unit.", metavar="T")
    ]


class ExplainOptions(PatientOptions, total=False):
    tolerance: Annotated[
        float,
        Option("The sampling error to stop at, as a share of the contributions. Default: 0.02."),
    ]
    jobs: Annotated[int | None, Option("How many cores to use. Default: all.")]


class ValidateOptions(TableOptions, MatchOptions, total=False):
    pass


class RecalibrateOptions(ValidateOptions, SaveOptions, total=False):
    slope: Annotated[bool, Option("Recalibrate the slope as well as the intercept.")]
    output: Annotated[str | Path, Option("Save the model in this file.", metavar="FILE")]


class EquationOptions(PrevalenceOptions, total=False):
    spreadsheet: Annotated[str | Path, Option("Write it as live formulas.", metavar="FILE.xlsx")]
    nomogram: Annotated[str | Path, Option("Draw it as SVG, PDF, PNG or TIFF.", metavar="FILE")]


class EvaluateOptions(OutcomeOptions, ReadingOptions, total=False):
    percent: Annotated[bool, Option("The risks run from 0 to 100.")]
    threshold: Annotated[float, Option("From 0 to 1. Default: each column's mean risk.")]


class GeneOptions(TableOptions, FoldOptions, WorkOptions, total=False):
    funnel: Annotated[
        Sequence[int],
        Option(
            "Genes kept by each of the three steps. Default: 120,18,5.",
            "Funnel sizes",
            "N,N,N",
            commas=True,
        ),
    ]
    pca: Annotated[bool, Option("End the funnel with the paper's PCA, which ignores the outcome.")]
    gene_columns: Annotated[
        Names,
        Option(
            "Columns that are genes, beside those recognised.",
            "Count these columns as genes",
            "A,FIRST:LAST",
            commas=True,
        ),
    ]
    not_genes: Annotated[
        Names,
        Option(
            "Columns that are not genes, whatever their names.",
            "Do not count these as genes",
            "A,FIRST:LAST",
            commas=True,
        ),
    ]
    subtypes: Annotated[bool, Option("Count results of a gene assay as clinical.")]


@cache
def find_option(name: str) -> Option:
    """Whichever verb has it. A verb's own parameter has no entry, and gets an empty one."""
    groups = (group for group in globals().values() if is_typeddict(group))
    return next((options_of(g)[name] for g in groups if name in options_of(g)), Option(""))
