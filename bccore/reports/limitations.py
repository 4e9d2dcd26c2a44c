"""What a reader of these results should doubt, as far as the data and the recipe show it."""

from collections.abc import Iterator

from bccore.data.audit.verdict import DOUBTS
from bccore.phrases import listing
from bccore.validation.comparison import Comparison
from bccore.validation.leaderboard import extrapolation


def tried_sentence(recipes_tried: int | None) -> str:
    if recipes_tried is None:
        return "How many other recipes were tried before this one was not recorded."
    if recipes_tried == 0:
        return "No other recipe is on record as tried on this table."
    others = "1 other recipe was" if recipes_tried == 1 else f"{recipes_tried:,} other recipes were"
    return (
        f"{others} tried on this table before this one was reported. The best of several recipes "
        "looks better than it will prove, and the intervals do not allow for that."
    )


def design_points(comparison: Comparison) -> Iterator[tuple[str, str]]:
    if comparison.data.outcome.case_control:
        yield (
            "A case-control study.",
            "It chose its share of cases. The risks, calibration, Brier score, predictive values, "
            "accuracy and net benefit hold for that share alone, and not for a clinic.",
        )


def limitations(
    comparison: Comparison, recipes_tried: int | None, external: bool = False
) -> Iterator[tuple[str, str]]:
    data, recipe = comparison.data, comparison.recipe
    codes = {finding.code for finding in data.findings}
    often = "Performance is often worse at another hospital or time."
    if external:
        yield "One external validation.", f"It speaks for one other cohort. {often}"
    else:
        yield "No external validation.", f"All patients come from one table. {often}"
    yield from design_points(comparison)
    if len(comparison.results) > 1:
        yield (
            "Choice of model.",
            f"The model was picked from {len(comparison.results)} on the patients who also measure "
            "it, so its figures may be slightly optimistic.",
        )
    yield "Recipes tried.", tried_sentence(recipes_tried)
    if not comparison.complete:
        yield "An unfinished run.", "Training was stopped before every planned model was fitted."
    yield (
        "Intervals.",
        "They reflect which patients were scored. In cross-validation, most also allow, "
        "approximately, for how a model would change with other training patients. The rest, "
        "including those of calibration and net benefit, may be too narrow.",
    )
    if recipe.holdout is not None:
        yield (
            "A single split.",
            "Another seed would hold out other patients, and give other figures.",
        )
    if "sample-size" in codes:
        yield "Sample size.", "The audit found few events for this many predictors."
    doubted = {f.column for f in data.findings if f.code in ("overruled", *DOUBTS)}
    leaks = [column.name for column in data.predictors if column.name in doubted]
    if leaks:
        yield (
            "Possible leaks.",
            f"The audit doubted that {listing(leaks)} would be known on the day "
            "of a prediction, or be of use for a new patient. If not, every figure is too good.",
        )
    if blank := int(data.frame[[c.name for c in data.predictors]].isna().any(axis=1).sum()):
        yield (
            "Missing values.",
            f"{blank:,} of {len(data):,} rows lack at least one predictor. These were "
            "inferred from the other predictors, which is biased if a value is missing for a "
            "reason that they do not show.",
        )
    if not data.observed.known.all():
        yield (
            "Censoring.",
            "Fitting and evaluation assume that, among patients with the same predictors, loss to "
            "follow-up is unrelated to risk.",
        )
    for note in extrapolation(comparison):
        yield "Extrapolation.", note
    outcome = data.outcome
    if outcome.time and not outcome.competing and not outcome.label.endswith("death"):
        yield (
            "Competing events.",
            "None was recorded or declared. If some patients died of a cause that is not part of "
            "the outcome, they count as censored, and risks are overstated.",
        )
    if "horizon-unset" in codes:
        yield "Follow-up.", "The outcome ignores how long each patient was followed."
    yield (
        "Not causes.",
        "The models describe patients as they were treated. They cannot say what a treatment does.",
    )
