"""Which items of TRIPOD+AI a report covers. The numbers are the checklist's, the words are ours.

Collins GS et al., BMJ 2024;385:e078378, doi:10.1136/bmj-2023-078378.
"""

from collections import Counter
from collections.abc import Iterator

import pandas as pd

from bccore.models.recipe import Recipe
from bccore.reports.document import Block, Table, Text

COVERED, PARTLY, TO_WRITE, NOT_APPLICABLE = "Covered", "Partly", "To write", "Does not apply"
_INTERNAL = NOT_APPLICABLE, "Only for validation on separate data."

# Item -> its subject, its status, and where it is or what is left to write.
_ITEMS: dict[str, tuple[str, str, str]] = {
    "1": ("Title", TO_WRITE, "Name the population, the outcome and the kind of study."),
    "2": ("Abstract", TO_WRITE, "The Summary has the main figures."),
    "3a": ("Clinical context", TO_WRITE, "Why a model is needed, and which exist."),
    "3b": ("Intended use", TO_WRITE, "For whom, by whom and at what point in care."),
    "3c": ("Health inequalities", TO_WRITE, "What is known of them in this population."),
    "4": ("Aims", TO_WRITE, "This is development with internal validation."),
    "5a": ("Source of the data", TO_WRITE, "Where from, why, and how representative."),
    "5b": ("Dates", TO_WRITE, "Of recruitment, and of the end of follow-up."),
    "6a": ("Setting", TO_WRITE, "The kind of care, and the centres."),
    "6b": ("Eligibility", TO_WRITE, "Who could enter the table."),
    "6c": ("Treatments", TO_WRITE, "What was given, and how the analysis treats it."),
    "7": ("Cleaning and checks", PARTLY, "Audit. Add earlier cleaning, and any gaps by group."),
    "8a": ("Outcome", PARTLY, "Methods. Add why, how and when it was assessed."),
    "8b": ("Outcome assessors", TO_WRITE, "Who they were, if judgement was involved."),
    "8c": ("Blinding to predictors", TO_WRITE, "Whether the outcome was assessed blind."),
    "9a": ("Candidate predictors", PARTLY, "Data. Add why these were collected."),
    "9b": ("Measuring predictors", PARTLY, "Table 1 names them. Add how and when."),
    "9c": ("Predictor assessors", TO_WRITE, "Who they were, if judgement was involved."),
    "10": ("Study size", TO_WRITE, "Justify it. The Audit warns if it looks too small."),
    "11": ("Missing data", COVERED, "Data, Table 1 and Methods."),
    "12a": ("Use of the data", COVERED, "Methods."),
    "12b": ("Handling of predictors", COVERED, "Methods."),
    "12c": ("Building the models", PARTLY, "Methods. Add why these models."),
    "12d": ("Clusters: methods", TO_WRITE, "If there are several centres, split by them."),
    "12e": ("Measures of performance", PARTLY, "Methods. Add why they suit the intended use."),
    "12f": ("Updating: methods", *_INTERNAL),
    "12g": ("Predictions for new data", *_INTERNAL),
    "13": ("Class imbalance", COVERED, "Methods."),
    "14": ("Fairness", TO_WRITE, "bccore makes no adjustment for fairness."),
    "15": ("Output and threshold", PARTLY, "Methods. Add why the threshold suits its use."),
    "16": ("Training against test data", TO_WRITE, "Both are parts of one table; say so."),
    "17": ("Ethics", TO_WRITE, "The approving body, and consent or its waiver."),
    "18a": ("Funding", TO_WRITE, "Who paid, and their part in the study."),
    "18b": ("Competing interests", TO_WRITE, "Of every author."),
    "18c": ("Protocol", TO_WRITE, "Where it is, or that there is none."),
    "18d": ("Registration", TO_WRITE, "The number, or that there is none."),
    "18e": ("Access to the data", TO_WRITE, "Whether and how others can get them."),
    "18f": ("Access to the code", PARTLY, "Software. Add where the recipe file can be had."),
    "19": ("Patient involvement", TO_WRITE, "How patients or the public took part, if at all."),
    "20a": ("Flow of patients", PARTLY, "Data. Add exclusions made before this table."),
    "20b": ("Characteristics", PARTLY, "Table 1. Add dates, treatments and demographics."),
    "20c": ("Comparing two cohorts", *_INTERNAL),
    "21": ("Numbers analysed", PARTLY, "Data has the totals, but not those of each fold."),
    "22": ("The full model", TO_WRITE, "Share the saved model, and its terms of use."),
    "23a": ("Performance", PARTLY, "The results. Add the subgroups that matter."),
    "23b": ("Clusters: results", NOT_APPLICABLE, "Centres were not examined."),
    "24": ("Updating: results", *_INTERNAL),
    "25": ("Interpretation", TO_WRITE, "Set the results beside earlier work, with fairness."),
    "26": ("Limitations", PARTLY, "Limitations. Add those of the design and the setting."),
    "27a": ("Poor or missing input", TO_WRITE, "What a user should do about it."),
    "27b": ("Demands on users", TO_WRITE, "What they must enter, and must know."),
    "27c": ("Next steps", TO_WRITE, "Such as validation in another cohort."),
}
_EXTERNAL = {
    "4": (TO_WRITE, "This is development with internal and external validation."),
    "12f": (PARTLY, "External validation. Say whether an updated model is proposed."),
    "12g": (COVERED, "External validation."),
    "16": (PARTLY, "External validation. Add setting, eligibility and definitions."),
    "20c": (COVERED, "External validation, beside Table 1."),
    "24": (PARTLY, "External validation. Add which model is to be used."),
    "27c": (TO_WRITE, "Such as a study of the model's effect on care."),
}


def checklist(
    recipe: Recipe,
    public: bool,
    subgroups: set[str],
    external: bool = False,
    equation: bool = False,
) -> pd.DataFrame:
    """`subgroups` are the columns by which the report divides its results."""
    changed = {}
    if public:
        changed["5a"] = PARTLY, "Data. Add why these data, and how representative."
    if recipe.resample != "none":
        changed["13"] = PARTLY, "Methods. Add why the rows were resampled."
    if subgroups:
        changed["23a"] = COVERED, "The results and Subgroups. Check that none is missing."
    if recipe.split_by is not None:
        changed["12d"] = PARTLY, "Methods. Heterogeneity is not quantified."
        changed["16"] = TO_WRITE, "How the held-out groups differ from one another."
        changed["23b"] = TO_WRITE, "The held-out groups are too many or too small to show."
    if recipe.split_by in subgroups:
        changed["23b"] = PARTLY, "Subgroups has each large cluster, but no summary."
    if equation:
        changed["22"] = PARTLY, "The full model. Add any terms of use."
    changed |= _EXTERNAL if external else {}
    rows = [(item, topic, *changed.get(item, rest)) for item, (topic, *rest) in _ITEMS.items()]
    return pd.DataFrame(
        rows, columns=["Item", "Subject", "Status", "Where it is, or what to write"]
    )


def tripod_blocks(items: pd.DataFrame) -> Iterator[Block]:
    counts = Counter(items["Status"])
    yield Text(
        f"Of the {len(items)} items of the TRIPOD+AI checklist (Collins et al., BMJ "
        f"2024;385:e078378), this report covers {counts[COVERED]} and part of {counts[PARTLY]}. "
        f"The author must write {counts[TO_WRITE]}, and may skip {counts[NOT_APPLICABLE]}. The "
        "wording here is bccore's: submit the official checklist."
    )
    methods = items.index < list(_ITEMS).index("17")
    yield Table("From the title to the methods", items[methods], numbered=False)
    yield Table("From ethics to the discussion", items[~methods], numbered=False)
