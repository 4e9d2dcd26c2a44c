"""The options that a recipe file keeps.

Each is stored in the field of its name, in the part of the file that its class stands for, unless
it says otherwise.
"""

from collections.abc import Mapping
from typing import Annotated, Literal, TypedDict

from bccore.preparation.recipe import Resampling, SelectionMethod, Transform
from bccore.workflows import rules
from bccore.workflows.option import Names, Option


class FileOptions(TypedDict, total=False):
    """How any file is read: some fields of `ReadOptions`."""

    sheet: Annotated[str, Option("The workbook's sheet.", "Sheet")]
    encoding: Annotated[str, Option("The text encoding, such as cp1250.", "Encoding")]
    separator: Annotated[str, Option("The character between cells.", "Separator")]
    decimal: Annotated[str, Option("The decimal mark: . or ,", "Decimal mark")]
    header_row: Annotated[int, Option("The line with the names; 0 for none.", "Names are in row")]


class ReadingOptions(FileOptions, total=False):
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
    not_treatment: Annotated[
        Names, Option("Unmark one of a cohort's treatments.", "Not a treatment", "COL")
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


# The parts of a recipe file, and the options that are stored in each.
PARTS: dict[str, type] = {"reading": ReadingOptions, "roles": RoleOptions, "recipe": RecipeOptions}
