"""The methods of one comparison, in sentences that a paper can take over."""

from collections.abc import Iterator

import pandas as pd

from bccore.evaluation.censoring import LEAST_CHANCE
from bccore.evaluation.wording import rule_phrase
from bccore.models.catalogue import CATALOGUE, Value
from bccore.models.recipe import SCREENED_COLUMNS, Recipe
from bccore.models.terms import KNOT_QUANTILES, MOST_SPLINES
from bccore.models.training import TUNING_FOLDS, candidates
from bccore.phrases import joined, listing
from bccore.preparation.categories import MOST_CATEGORIES
from bccore.preparation.columns import CONTINUOUS_FROM_VALUES, DRAWS
from bccore.preparation.power import LAMBDA_LIMIT, SKEWED_FROM, TRANSFORMS
from bccore.preparation.recipe import RESAMPLINGS
from bccore.preparation.resampling import NEIGHBOURS
from bccore.preparation.schema import LEAST_ROWS_OF_A_CATEGORY
from bccore.validation.comparison import Comparison
from bccore.validation.leaderboard import SIGNIFICANCE, approximations, failures

_SELECTIONS = {
    "anova": "the ANOVA F statistic",
    "mutual-info": "mutual information with the outcome",
    "svm-rfe": "recursive elimination with a linear support vector machine (Guyon et al. 2002)",
}
_CONTINUOUS = (
    f"continuous predictors (those with {CONTINUOUS_FROM_VALUES} or more different values)"
)


def methods(comparison: Comparison, name: str, recommended: str | None) -> dict[str, str]:
    """A paragraph under each heading. `name` is the model that is reported in detail."""
    parts = {
        "Outcome.": _outcome(comparison),
        "Validation.": _design(comparison),
        "Preparation.": _preparation(comparison),
        "Class imbalance.": _resampling(comparison),
        "Models.": _models(comparison),
        "Threshold.": _threshold(comparison.recipe),
        "Statistics.": _statistics(comparison, name),
        "Choice of model.": _choice(comparison, name, recommended),
    }
    return {heading: " ".join(sentences) for heading, sentences in parts.items()}


def settings_table(comparison: Comparison) -> pd.DataFrame:
    """Each base model's settings, or the values among which they were tuned."""
    recipe, rows = comparison.recipe, []
    for name in _fitted(comparison):
        tried = candidates(name, recipe) if recipe.tune else ({},)
        texts = []
        for setting in CATALOGUE[name].settings:
            fixed = recipe.settings_of(name)[setting.name]
            values = list(dict.fromkeys(each.get(setting.name, fixed) for each in tried))
            texts.append(f"{setting.label}: {_values(values)}")
        rows.append((CATALOGUE[name].title, "; ".join(texts)))
    return pd.DataFrame(rows, columns=["Model", "Settings"])


def _values(values: list[Value]) -> str:
    if len(values) > 7:
        return f"tuned among {len(values)} values from {min(values):g} to {max(values):g}"
    if len(values) > 1:
        return f"tuned among {joined(f'{value:g}' for value in values)}"
    if isinstance(values[0], bool):
        return "yes" if values[0] else "no"
    return f"{values[0]:g}" if values[0] else "set from the training rows"


def _outcome(comparison: Comparison) -> Iterator[str]:
    outcome, observed = comparison.data.outcome, comparison.data.observed
    if observed.time is None:
        yield f"The outcome was {outcome.title}, taken as yes or no, without follow-up time."
        return
    yield f"The outcome was {outcome.title}."
    if outcome.competing:
        yield (
            f"Patients who first had {outcome.competing_label} counted as never having the event, "
            "so risks are cumulative incidences (Aalen and Johansen 1978)."
        )
    if observed.known.all():
        yield "Every patient's outcome by that horizon was known, so no weights were needed."
        return
    yield (
        "Patients who were last seen before that horizon without the event were treated as "
        "censored. For fitting, each was given her chance of the event by the horizon, from "
        "cause-specific Cox models of the training rows. For calibration and evaluation, the "
        "others were weighted by the inverse of their Kaplan–Meier probability of remaining "
        "uncensored (Graf et al. 1999), within strata of any predictors on which censoring "
        "measurably depended."
    )
    if count := comparison.design.extrapolated:
        yield (
            f"The {count:,} patients whose predictors gave them less than a {LEAST_CHANCE:.0%} "
            "chance of being followed to the horizon were used for fitting, but not for "
            "calibration or evaluation; their risks are extrapolations."
        )


def _design(comparison: Comparison) -> Iterator[str]:
    recipe = comparison.recipe
    folds = sum(fold.repeat == 0 for fold in comparison.design.folds)
    if recipe.split_by is not None:
        yield (
            f"Each of the {folds} values of '{recipe.split_by}' was held out in turn, and its "
            "patients were scored by models fitted on the others. That column was not a "
            "predictor. Statistics were computed on the held-out risks taken together."
        )
    elif recipe.holdout is not None:
        yield (
            f"One random split, stratified by outcome, held out "
            f"{len(comparison.design.scored):,} of the {len(comparison.data):,} rows. Models were "
            "fitted on the rest, and statistics were computed on the held-out rows alone."
        )
    else:
        yield (
            f"Performance was estimated by {folds}-fold cross-validation, stratified by outcome. "
            "Statistics were computed on the held-out risks of all folds; for the AUC and "
            "concordance, patients were paired within folds."
        )
        if (recipe.repeats or 1) > 1:
            yield f"This was repeated {recipe.repeats} times, and the statistics were averaged."
    if comparison.data.observed.groups is not None:
        yield (
            "Rows of one patient, or copies of one row, were never divided between training and "
            "testing."
        )
    yield f"The random seed was {recipe.seed}."


def _preparation(comparison: Comparison) -> Iterator[str]:
    recipe, predictors = comparison.recipe, comparison.data.predictors
    kinds = {column.kind for column in predictors}
    yield "After the audit of the whole table, each step was learned from the training rows alone."
    yield (
        "Missing values were inferred from a patient's other predictors, without the outcome, by a "
        "Gaussian copula. Models were fitted on the conditional means, and a risk was averaged "
        f"over up to {DRAWS} fixed draws (Sisk et al. 2023)."
    )
    if "category" in kinds and recipe.encoding == "label":
        yield (
            "Categories were given integer codes and treated as numbers; "
            f"one with fewer than {LEAST_ROWS_OF_A_CATEGORY} rows in the table counted as missing."
        )
    elif "category" in kinds:
        yield (
            "Categories became indicator variables; one with fewer than "
            f"{LEAST_ROWS_OF_A_CATEGORY} training rows or outside the {MOST_CATEGORIES} commonest "
            "took the mean of each indicator."
        )
        if ordered := [column.title for column in predictors if column.ordered]:
            yield f"Ordered ones ({joined(ordered, most=12)}) had an indicator for each step up."
    if recipe.clip:
        yield f"In {_CONTINUOUS}, {100 * recipe.clip:g}% of each tail was winsorised."
    yield from _transform(comparison)
    yield "Numbers were centred and scaled by their standard deviation (range, if two-valued)."
    if recipe.selects and recipe.features < len(predictors):
        yield (
            f"Of the {len(predictors):,} predictors, the best {recipe.features:,} were selected "
            f"by {_SELECTIONS[recipe.select]}."
        )
    else:
        yield f"No predictor was dropped{' from a regression' * recipe.narrows} by selection."
    if recipe.narrows:
        yield f"Other models took the {SCREENED_COLUMNS} most correlated with the outcome."


def _transform(comparison: Comparison) -> Iterator[str]:
    recipe = comparison.recipe
    coded = recipe.encoding == "label"
    numbers = [c.name for c in comparison.data.predictors if coded or c.kind == "number"]
    chosen = [name for name in numbers if name in recipe.transform_columns]
    if recipe.transform == "none" or not (chosen if recipe.transform_on == "chosen" else numbers):
        yield "No power or log transform was applied."
        return
    if recipe.transform == "auto":
        yield f"Non-negative {_CONTINUOUS} with a skewness over {SKEWED_FROM:g} were logged."
        return
    scope = {
        "continuous": _CONTINUOUS,
        "all": "all predictors" if coded else "all numeric predictors",
        "chosen": listing(chosen, most=40),
    }[recipe.transform_on]
    lam = f", with λ between −{LAMBDA_LIMIT} and {LAMBDA_LIMIT} by maximum likelihood for each"
    if recipe.lam is not None:
        lam = f", with λ fixed at {recipe.lam:g}"
    yield (
        f"The {TRANSFORMS[recipe.transform]} transform was applied to {scope}"
        f"{'' if recipe.transform == 'log1p' else lam}."
    )
    if recipe.transform != "yeo-johnson":
        low = "negative values" if recipe.transform == "log1p" else "values of zero or less"
        yield f"Any column with {low} was shifted first."


def _resampling(comparison: Comparison) -> Iterator[str]:
    recipe = comparison.recipe
    if recipe.resample == "none":
        yield "No rows were resampled, and the classes were not rebalanced."
        return
    if recipe.resample == "undersample":
        yield "Training rows of the commoner class were dropped at random, to equal the other."
    elif recipe.resample != "augment":
        yield (
            f"{RESAMPLINGS[recipe.resample]}, from imbalanced-learn (Lemaître et al. 2017) with "
            f"up to {NEIGHBOURS} neighbours, added synthetic training rows to the rarer class, "
            "among rows with a known outcome."
        )
    else:
        changes = (
            f"Gaussian noise with a standard deviation of {100 * recipe.noise:g}% of each value",
            f"scaling of the row by up to ±{100 * recipe.scaling:g}%",
            f"a move of up to {100 * recipe.mixing:g}% towards what the most correlated "
            "predictor implies",
        )
        yield (
            f"The classes were not rebalanced. Each training row got "
            f"{recipe.copies} {'copy' if recipe.copies == 1 else 'copies'} (after Acet and Akkaya "
            "2026), whose continuous values were altered by "
            f"{joined(changes[: recipe.copies], 'or')}."
        )
    yield "Calibration, thresholds and evaluation used real rows only."
    if "cox" in _fitted(comparison):
        yield "So did the fit of the Cox model."


def _models(comparison: Comparison) -> Iterator[str]:
    recipe, results = comparison.recipe, comparison.results
    titles = joined(result.title for result in results.values())
    if len(results) == 1:
        yield f"One model was fitted: {titles}."
    else:
        yield f"{len(results)} models were fitted on the same rows: {titles}."
    members = joined(CATALOGUE[name].title for name in dict.fromkeys(recipe.members))
    if "average" in results:
        first, *trees = recipe.learners_of("average", comparison.observed.time is not None)
        yield (
            f"{results['average'].title} averaged the risk of {CATALOGUE[first].title} with the "
            f"mean of {joined(CATALOGUE[each].title for each in trees)}. The weight was its "
            "posterior mean under a Beta(2, 2) prior, given held-out risks of the training rows."
        )
    if "voting" in results:
        hard = recipe.settings_of("voting")["hard"]
        yield f"Voting {'counted the yes/no votes' if hard else 'averaged the risks'} of {members}."
    if "stacking" in results:
        yield f"Stacking joined {members} by logistic regression with non-negative weights."
    if "cox" in _fitted(comparison):
        yield "The Cox model was fitted on the whole follow-up."
    yield from _regressions(comparison)
    if recipe.tune:
        yield (
            f"Settings were tuned by grid search, in {TUNING_FOLDS}-fold cross-validation within "
            "each set of training rows, for the lowest log loss after calibration."
        )
    else:
        whose = "the author's or bccore's defaults" if recipe.settings else "bccore's defaults"
        yield f"Settings were {whose}, and were not tuned by a search."
    yield (
        "Scores became risks by logistic calibration (Platt 1999), fitted on cross-validated "
        "scores within the training rows. Where a model's scores were already risks, and no rows "
        "or settings had been changed, the slope was drawn towards 1."
    )
    yield from (*failures(comparison), *approximations(comparison))


def _regressions(comparison: Comparison) -> Iterator[str]:
    recipe, alike = comparison.recipe, dict[str, list[str]]()
    for name in (name for name in _fitted(comparison) if CATALOGUE[name].is_regression):
        settings = recipe.settings_of(name)
        shape = "as straight lines"
        if settings["splines"]:
            shape = f"as restricted cubic splines with up to {len(KNOT_QUANTILES)} knots"
            if len(comparison.data.predictors) > MOST_SPLINES:
                shape += f" (of over {MOST_SPLINES}, only those that stood out)"
        estimated = not settings["penalty"] and not (recipe.tune and CATALOGUE[name].grid)
        how = ", whose size was chosen by marginal likelihood" * estimated
        alike.setdefault(f"{shape}, and had a ridge penalty{how}", []).append(CATALOGUE[name].title)
    for form, titles in alike.items():
        yield f"{joined(titles)} took continuous predictors {form}."


def _threshold(recipe: Recipe) -> Iterator[str]:
    rule = recipe.threshold
    yield f"A patient was flagged at or above a threshold, which was {rule_phrase(rule)}."
    if rule.uses_data:
        yield "It was chosen on cross-validated risks within each set of training rows."


def _statistics(comparison: Comparison, name: str) -> Iterator[str]:
    observed = comparison.observed
    auc = "AUC" if observed.time is None else "cumulative/dynamic AUC at the horizon"
    yield (
        f"Discrimination was measured by the {auc}; calibration by the ratio of observed to "
        "expected events, the intercept, the slope and a spline curve; overall accuracy by the "
        "Brier score; and clinical usefulness by net benefit (Vickers and Elkin 2006)."
    )
    if observed.groups is None and observed.known.all():
        yield "The 95% intervals are from influence functions (for the AUC, DeLong's method)."
    else:
        allowed = {
            "censoring": not observed.known.all(),
            "related rows": observed.groups is not None,
        }
        which = joined(what for what, applies in allowed.items() if applies)
        yield f"The 95% intervals are from influence functions that allow for {which}."
    if comparison.results[name].metrics().refitted is not None:
        yield (
            "Except for calibration and net benefit, they were widened for the variation due to "
            "training, which was estimated from fits on fewer rows (a grouped jackknife)."
        )
    yield "Proportions have Wilson's form of interval."
    if observed.time is not None:
        yield (
            "Risks at other times followed the Cox model's curve, shifted to pass through the "
            "risk at the horizon. Where events sufficed, proportional hazards were checked by a "
            "score test for each term across periods of follow-up, with Bonferroni's adjustment, "
            "and a term that failed had a coefficient for each period."
        )


def _choice(comparison: Comparison, name: str, recommended: str | None) -> Iterator[str]:
    results = comparison.results
    if len(results) == 1:
        yield "There was no other model to choose from."
        return
    first = (
        results["average"].title
        if "average" in results
        else "The simplest model within one standard error of the lowest Brier score"
    )
    yield (
        f"{first} was preferred, unless another had a lower Brier score at the "
        f"{SIGNIFICANCE:.0%} level, in paired tests with Holm's adjustment, or alone did better "
        "than chance."
    )
    if recommended is None:
        yield "None did measurably better than chance, so none was recommended."
    else:
        yield f"That gave {results[recommended].title}."
    if recommended not in (name, None):
        yield f"The author chose to report {results[name].title} instead."
    split = "folds" if comparison.recipe.holdout is None else "held-out rows"
    yield f"The model was picked on the same {split} that give its reported performance."


def _fitted(comparison: Comparison) -> list[str]:
    """The base models, with the ensembles' members."""
    recipe, timed = comparison.recipe, comparison.observed.time is not None
    fitted = {each for name in comparison.results for each in recipe.learners_of(name, timed)}
    return [name for name in CATALOGUE if name in fitted]
