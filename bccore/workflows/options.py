"""Every option, once. This module imports no library, so that `bccore --help` is quick.

An entry gives the Python keyword its type and documentation, the command line its flag, and the
pages their label. An option is stored in the field of its name, in the part of a recipe file that
its class stands for, unless it says otherwise.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path
from typing import Annotated, Any, Literal, TypedDict, get_args, get_type_hints, is_typeddict

from bccore.compute.progress import Progress
from bccore.preparation.recipe import Resampling, SelectionMethod, Transform
from bccore.workflows import rules
from bccore.workflows.rules import Need

Names = str | Sequence[str]  # one, or several
FigureFormat = Literal["svg", "pdf", "png", "tiff"]


@dataclass(frozen=True)
class Option:
    help: str
    label: str = ""  # of its control on the pages, if it has one
    metavar: str = ""
    flag: str = ""  # where it is not the keyword with dashes
    commas: bool = False  # on the command line, several are given as A,B and not by repeating it
    # From a value and the part of the recipe file as it stands, the fields to set in that part.
    store: Callable[[Any, Any], dict[str, Any]] | None = None
    needs: Need | None = None  # without which it would have no effect, and is refused
    hint: Any = None  # its type, which `options_of` fills in


class ReadingOptions(TypedDict, total=False):
    """How a file is read: the fields of `ReadOptions`."""

    sheet: Annotated[str, Option("The workbook's sheet.", "Sheet")]
    encoding: Annotated[str, Option("The text encoding, such as cp1250.", "Encoding")]
    separator: Annotated[str, Option("The character between cells.", "Separator")]
    decimal: Annotated[str, Option("The decimal mark: . or ,", "Decimal mark")]
    header_row: Annotated[int, Option("The line with the names; 0 for none.", "Names are in row")]
    as_cohort: Annotated[
        bool, Option("Give a table with a cohort's columns that cohort's units, bands and roles.")
    ]


class OutcomeOptions(TypedDict, total=False):
    """What happened to whom: some fields of `Roles`."""

    outcome: Annotated[str, Option("The column to predict.", "Outcome", "COL")]
    event: Annotated[Names, Option("A value that is the event.", metavar="LABEL")]
    competing: Annotated[
        Names,
        Option(
            "What rules the event out: a value of the outcome, a column of deaths, or COL=VALUE. "
            "Default: the deaths that the table shows. Say none if nothing does.",
            "Competing events",
            "LABEL",
        ),
    ]
    time: Annotated[
        Names,
        Option(
            "The follow-up time. Give several for the times to the event and to the last contact, "
            "or for a start date and then the end dates.",
            "Follow-up time",
            "COL",
        ),
    ]
    horizon: Annotated[float, Option("Predict the event by this time, in its unit.", "Horizon")]
    patient_id: Annotated[str, Option("Rows that share this are one patient's.", metavar="COL")]


class RoleOptions(OutcomeOptions, total=False):
    """The other fields of `Roles`."""

    time_unit: Annotated[
        str,
        Option("The follow-up's days, weeks, months or years. For dates: years.", "Unit", "UNIT"),
    ]
    yes_no: Annotated[bool, Option("Predict the plain status of a cohort that has a horizon.")]
    drop: Annotated[Names, Option("Leave this column out.", metavar="COL")]
    keep: Annotated[Names, Option("Use this column, despite the audit.", metavar="COL")]
    treatment: Annotated[
        Names,
        Option("This column is a treatment: it predicts, but is no reason.", "Treatment", "COL"),
    ]
    case_control: Annotated[
        bool,
        Option(
            "The study chose how many cases and controls it took, so risks need a prevalence.",
            "A case-control study",
        ),
    ]
    derive: Annotated[
        Names,
        Option(
            'Make a column, as in "burden=size * log(nodes + 1)". NPI is ready-made.',
            "Make a column",
            "NAME=FORMULA",
        ),
    ]
    where: Annotated[
        Names, Option('Choose patients, as in "nodes > 0".', "Choose patients", "CONDITION")
    ]
    weight: Annotated[
        str, Option("Each row stands for this column's number of people.", "Count rows", "COL")
    ]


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


class FoldOptions(TypedDict, total=False):
    """The fields of `Recipe` that the gene test has too."""

    folds: Annotated[int, Option("How many folds. Default: 5.", "Folds", "K", needs=rules.FOLDS)]
    repeats: Annotated[
        int | None,
        Option("Default: 5 under 300 rows, otherwise 1.", "Repeats", needs=rules.FOLDS),
    ]
    seed: Annotated[int, Option("For every random choice. Default: 0.", "Seed")]


class RecipeOptions(FoldOptions, total=False):
    """The other fields of `Recipe`."""

    models: Annotated[Names, Option("Default: all that apply.", "Models", "A,B", commas=True)]
    members: Annotated[
        Names,
        Option(
            "Of voting and stacking.",
            "Members of voting and stacking",
            "A,B",
            commas=True,
            needs=rules.ENSEMBLE,
        ),
    ]
    settings: Annotated[
        Mapping[str, Mapping[str, bool | int | float | None]],
        Option(
            "Change a model's setting. Those of a saved recipe stay, unless they are named.",
            "Settings of",
            "MODEL.SETTING=VALUE",
            flag="--set",
            store=rules.store_settings,
            needs=rules.MODEL_IN_RUN,
        ),
    ]
    tune: Annotated[bool, Option("Tune each model inside each fold.", "Tune the models")]
    search: Annotated[
        str, Option("The grids to tune on: quick or papers.", "Search", "GRID", needs=rules.TUNING)
    ]
    transform: Annotated[Transform, Option("For continuous columns.", "Transform")]
    lam: Annotated[
        float | Literal["mle"],
        Option(
            "The transform's λ. Default: mle, the likeliest for each column.",
            "λ",
            "mle|NUMBER",
            flag="--lambda",
            store=lambda lam, _: {"lam": None if lam == "mle" else lam},
            needs=rules.POWER,
        ),
    ]
    transform_column: Annotated[
        Names,
        Option(
            "Transform only this column.",
            "Transform which columns",
            "COL",
            store=rules.store_transform_columns,
            needs=rules.CHOSEN_COLUMNS,
        ),
    ]
    transform_all: Annotated[
        bool,
        Option(
            "Transform codes and label-encoded categories too.",
            "Transform which columns",
            store=rules.store_transform_all,
            needs=rules.TRANSFORM,
        ),
    ]
    label_encode: Annotated[
        bool,
        Option(
            "Give a category one column of codes, not indicators.",
            "Categories",
            store=lambda codes, _: {"encoding": "label" if codes else "one-hot"},
        ),
    ]
    clip: Annotated[
        float, Option("The share of each tail to pull in, such as 0.01.", "Clip outliers")
    ]
    resample: Annotated[
        Resampling, Option("Resample the training rows.", "Synthetic training rows")
    ]
    copies: Annotated[
        int, Option("Augmented copies of each row.", "Copies of each row", needs=rules.AUGMENT)
    ]
    noise: Annotated[
        float, Option("Augmentation's noise, as a share.", "Noise", needs=rules.AUGMENT)
    ]
    scaling: Annotated[
        float, Option("Augmentation's scaling, as a share.", "Scaling", needs=rules.AUGMENT)
    ]
    mixing: Annotated[
        float, Option("Augmentation's mixing, as a share.", "Mixing", needs=rules.AUGMENT)
    ]
    select: Annotated[
        SelectionMethod, Option("Select columns in each fold.", "Keep the best columns by")
    ]
    features: Annotated[
        int,
        Option("How many to select. Default: 10.", "Columns to keep", "K", needs=rules.SELECTION),
    ]
    holdout: Annotated[
        float | None, Option("One split, with this share of rows for testing.", "Rows held out")
    ]
    split_by: Annotated[
        str | None,
        Option("Hold out one value of this column at a time.", "Hold out each value of", "COL"),
    ]
    threshold: Annotated[
        float | str,
        Option(
            "youden, a risk such as 0.2, sensitivity=S, specificity=S or cost=C.",
            metavar="RULE",
            store=rules.store_threshold,
        ),
    ]


class WorkOptions(TypedDict, total=False):
    """Where the work is done, which never changes a result."""

    jobs: Annotated[int | None, Option("Fits at once. Default: all cores.")]
    spark: Annotated[str | None, Option("Send the rows to this Spark cluster.", metavar="URL")]
    progress: Callable[[Progress[Any]], object]  # shown each step; the command line's is its own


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


# What each verb takes.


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


class PatientOptions(PrevalenceOptions, ReadingOptions, total=False):
    pass


class RegressOptions(RatioOptions, TableOptions, total=False):
    seed: Annotated[int, Option("For the imputations. Default: 0.")]
    progress: Callable[[Progress[Any]], object]


class AddedValueOptions(AdditionOptions, TableOptions, FoldOptions, total=False):
    threshold: Annotated[float, Option("For net benefit, from 0 to 1. Default: the event rate.")]
    progress: Callable[[Progress[Any]], object]


class MarkerOptions(ColumnOptions, TableOptions, FoldOptions, total=False):
    threshold: Annotated[str, Option("youden, sensitivity=S or specificity=S.", metavar="RULE")]
    progress: Callable[[Progress[Any]], object]


class SurvivalOptions(CurveOptions, TableOptions, total=False):
    model: Annotated[str, Option("Groups by this model's held-out risk.", metavar="NAME")]
    folds: Annotated[int, Option("How many folds. Default: 5.", metavar="K")]
    seed: Annotated[int, Option("For every random choice. Default: 0.")]
    progress: Callable[[Progress[Any]], object]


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


# The parts of a recipe file, and the options that are stored in each.
PARTS: dict[str, type] = {"reading": ReadingOptions, "roles": RoleOptions, "recipe": RecipeOptions}


@cache
def options_of(group: type) -> dict[str, Option]:
    """The options of one of the classes above, by keyword."""
    hints = get_type_hints(group, include_extras=True)
    return {
        name: replace(option, hint=get_args(hint)[0])
        for name, hint in hints.items()
        for option in getattr(hint, "__metadata__", ())
    }


@cache
def find_option(name: str) -> Option:
    """Whichever verb has it. A verb's own parameter has no entry, and gets an empty one."""
    groups = (group for group in globals().values() if is_typeddict(group))
    return next((options_of(g)[name] for g in groups if name in options_of(g)), Option(""))
