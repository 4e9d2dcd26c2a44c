"""Odds ratios and hazard ratios, in the units of the user's table."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from weakref import WeakKeyDictionary

import numpy as np

from bccore.arrays import Floats
from bccore.data.columns import Column, as_category
from bccore.data.dataset import Dataset
from bccore.data.meanings import means_yes
from bccore.data.outcome import PER_YEAR, Outcome
from bccore.data.splits import Split
from bccore.errors import BccoreError
from bccore.evaluation.influence import Z
from bccore.evaluation.regression import cox_likelihood, maximise
from bccore.evaluation.statistic import Statistic
from bccore.models.hazards import COLUMN_PENALTY, period_rows
from bccore.models.learners.base import Training
from bccore.models.pipeline import Pipeline
from bccore.models.recipe import Recipe
from bccore.models.terms import WIDE, Terms, choose_terms, with_splines
from bccore.models.training import EncodedData, Trainer
from bccore.models.uncertainty import fit_posterior
from bccore.preparation.columns import Preparation
from bccore.validation.comparison import Comparison
from bccore.validation.crossfit import Fitter
from bccore.validation.final import fit_pipeline

RATIO_NAMES = {"logistic": "Odds ratio", "cox": "Hazard ratio"}
# The table of ratios and the check of proportional hazards need the same fit to all rows.
_found: WeakKeyDictionary[Comparison, dict[str, list["Effect"]]] = WeakKeyDictionary()


@dataclass(frozen=True)
class Effect:
    column: str  # its title
    contrast: str  # such as "per 10 years" or "T2 against T1"
    ratio: Statistic
    period: tuple[float, float] | None = None  # of follow-up, where hazards are not proportional


@dataclass(frozen=True, eq=False)
class _Fitted:
    terms: Terms
    coefficients: Floats
    covariance: Floats

    def ratio(self, pair: Floats) -> Statistic:
        """Between two prepared rows."""
        between = np.diff(with_splines(pair, self.terms.splines), axis=0)[0]
        change = between @ self.terms.restored(np.eye(len(self.coefficients)))
        reach = Z * np.sqrt(change @ self.covariance @ change)
        return Statistic(
            *np.exp(change @ self.coefficients + np.array([0, -reach, reach])).tolist()
        )


@dataclass(frozen=True, eq=False)
class _Used:
    """The logistic regression that gives patients their risks: tuned, resampled and calibrated."""

    pipeline: Pipeline
    columns: list[int]  # those that it kept

    @classmethod
    def of(cls, encoded: EncodedData, recipe: Recipe, fitter: Fitter | None) -> "_Used":
        kept, pipeline, _ = fit_pipeline(encoded, recipe, "logistic", fitter or Fitter())
        return cls(pipeline, list(map(encoded.schema.names.index, kept.schema.names)))

    def ratio(self, pair: Floats, plain: Statistic) -> Statistic:
        """Between two encoded rows. The true ratio's interval stays that of the plain fit."""
        z = self.pipeline.preparation.apply_by_column(pair[:, self.columns])
        change = np.diff(self.pipeline.scorers[0].score(z))[0]
        ratio = float(np.exp(self.pipeline.calibration.line[0] * change))
        return Statistic(ratio, min(plain.lower or 0, ratio), max(plain.upper or np.inf, ratio))


def effects(comparison: Comparison, name: str, fitter: Fitter | None = None) -> list[Effect]:
    """Each column's ratio with the others held fixed, from the model fitted on all real rows.

    An odds ratio is that between two of the calibrated model's risks. A hazard ratio comes before
    the calibration, which acts on the risk at the horizon.

    The fit has the recipe's transform, splines and penalty. A curved effect is given from the
    lower quartile to the upper. A hazard ratio that changes with time is given for each period.
    The Cox model takes one row of each patient. Intervals ignore any feature selection.
    """
    found = _found.setdefault(comparison, {})
    if name not in found:
        found[name] = _effects(comparison, name, fitter)
    return list(found[name])


def _effects(comparison: Comparison, name: str, fitter: Fitter | None) -> list[Effect]:
    encoded, rows = EncodedData.of(comparison.data), np.arange(len(comparison.data))
    trainer = Trainer(encoded, Split(rows, rows[:0]), replace(comparison.recipe, resample="none"))
    preparation, settings = trainer.learned()[0], comparison.recipe.settings_of(name)
    if len(preparation.sources) > WIDE:
        raise BccoreError(f"Ratios are given for at most {WIDE} terms.", "Select features.")
    if not len(preparation.sources):
        return []
    training, penalty, splines = (
        trainer.prepared()[0],
        settings["penalty"],
        bool(settings["splines"]),
    )
    fit = _logistic if name == "logistic" else _cox
    whole, by_period = fit(training, penalty, splines)
    changing = (
        preparation.sources[training.hazards.changing] if training.hazards and by_period else ()
    )

    curved = {*preparation.numbers[preparation.powered]}
    curved |= {preparation.sources[spline.column] for spline in whole.terms.splines}
    curved |= {*preparation.numbers[np.isfinite(preparation.low)]}
    found, outcome = [], comparison.data.outcome
    used = _Used.of(encoded, comparison.recipe, fitter) if name == "logistic" else None
    for at, contrast, values in _contrasts(comparison.data, encoded, preparation, curved):
        pair = np.full((2, encoded.x.shape[1]), np.nan)
        pair[:, at] = values
        title, z = encoded.schema.columns[at].title, preparation.apply_by_column(pair)
        if at in changing:
            found += [
                Effect(title, f"{contrast}, {period_phrase(span, outcome)}", each.ratio(z), span)
                for span, each in by_period.items()
            ]
        else:
            ratio = used.ratio(pair, whole.ratio(z)) if used else whole.ratio(z)
            found.append(Effect(title, contrast, ratio))
    return found


def period_phrase(span: tuple[float, float], outcome: Outcome) -> str:
    """Such as "years 2 to 5", "years 10 onwards" or "days 0 to 12"."""
    unit, scale = outcome.time_unit or "time", 1.0
    if unit in PER_YEAR and (outcome.horizon or 0) >= PER_YEAR[unit]:
        unit, scale = "years", PER_YEAR[unit]
    start, end = (f"{round(each / scale, 2):g}" for each in span)
    return f"{unit} {start} to {end}" if span[1] < np.inf else f"{unit} {start} onwards"


_Fits = tuple[_Fitted, dict[tuple[float, float], _Fitted]]


def _logistic(rows: Training, penalty: float, splines: bool) -> _Fits:
    fit = fit_posterior(rows.z, rows.continuous, rows.labels, rows.observed, penalty, splines)
    return _Fitted(fit.terms, fit.coefficients[:-1], fit.covariance[:-1, :-1]), {}


def _cox(rows: Training, penalty: float, splines: bool) -> _Fits:
    z, observed = rows.z, rows.observed
    if observed.groups is not None:
        first = np.unique(observed.groups, return_index=True)[1]
        z, observed = z[first], observed.take(first)
    if observed.time is None or rows.hazards is None:
        raise BccoreError("Hazard ratios need a follow-up time.")
    terms = choose_terms(z, rows.continuous, observed.completed, penalty, splines)
    x = terms.matrix
    fit, penalties = terms.fit(cox_likelihood(x, observed.time, observed.event), intercept=False)
    # An effect that changes sign averages out, and must not be shrunk as if there were none.
    free = np.flatnonzero(np.isin(terms.own, rows.hazards.changing))
    penalties[free] = COLUMN_PENALTY * x[:, free].var(axis=0)
    by_period = {}
    for start, end in rows.hazards.spans if len(free) else ():
        at_risk, until, event = period_rows(observed.time, observed.event, start or -np.inf, end)
        own = maximise(cox_likelihood(x[at_risk], until, event), x[at_risk], penalties)
        by_period[start, end] = _Fitted(terms, own.coefficients, own.covariance)
    return _Fitted(terms, fit.coefficients, fit.covariance), by_period


def _contrasts(
    data: Dataset, encoded: EncodedData, preparation: Preparation, curved: set[int]
) -> Iterator[tuple[int, str, tuple[float, float]]]:
    """For each effect: the column, its wording, and the two values compared."""
    indicators = {category.column: category.codes for category in preparation.categories}
    for at in np.unique(preparation.sources).tolist():
        column, levels = encoded.schema.columns[at], encoded.schema.levels[at]
        values = encoded.x[~np.isnan(encoded.x[:, at]), at]
        if levels:
            usual = levels.index(usual_reference(data, column))
            for code in indicators.get(at, np.unique(values).astype(int)):
                if code != usual:
                    yield at, f"{levels[code]} against {levels[usual]}", (usual, code)
        else:
            yield at, *number_contrast(values, column.unit, at in curved)


def usual_reference(data: Dataset, column: Column) -> str:
    """The lowest of ordered levels, "no" against "yes", and otherwise the commonest."""
    counts = as_category(data.frame[column.name]).value_counts(sort=False)
    not_yes = [level for level in counts.index if not means_yes(level)]
    if column.ordered:
        return str(counts.index[0])
    return str(not_yes[0] if len(counts) == 2 and len(not_yes) == 1 else counts.idxmax())


def number_contrast(
    values: Floats, unit: str, curved: bool = False, step: float | None = None
) -> tuple[str, tuple[float, float]]:
    """The wording, and two values to compare: by default, a round step within the middle half."""
    unit = f" {unit}" if unit else ""
    low, high = np.quantile(values, [0.25, 0.75], method="inverted_cdf")
    if low == high:
        low, high = values.min(), values.max()
    if curved or (step is None and len(np.unique(values)) == 2):
        return f"{high:.4g} against {low:.4g}{unit}", (low, high)
    step = step or 10.0 ** np.floor(np.log10(high - low))
    return f"per {step:g}{unit}", (low, low + step)
