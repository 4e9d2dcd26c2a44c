"""Odds ratios and hazard ratios, in the units of the user's table."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from scipy.special import expit, ndtri

from bccore.arrays import Floats
from bccore.data.splits import Split
from bccore.errors import BccoreError
from bccore.evaluation import regression
from bccore.evaluation.statistic import Statistic
from bccore.models.learners.linear import fit_splines, spline_penalties, with_splines
from bccore.models.training import EncodedData, Trainer
from bccore.preparation.columns import Preparation
from bccore.validation.comparison import Comparison

MOST_TERMS = 300
RATIO_NAMES = {"logistic": "Odds ratio", "cox": "Hazard ratio"}


@dataclass(frozen=True)
class Effect:
    column: str  # its title
    contrast: str  # such as "per 10 years" or "T2 against T1"
    ratio: Statistic


def effects(comparison: Comparison, name: str) -> list[Effect]:
    """Each column's ratio with the others held fixed, from the model fitted on all real rows.

    The fit has the recipe's transform, splines and ridge penalty. A curved effect is given from
    the lower quartile to the upper. Wald intervals use the penalised information; for logistic
    regression with censoring weights or repeated patients, its sandwich form. The Cox model
    takes one row of each patient. Intervals ignore any feature selection.
    """
    data, recipe = comparison.data, comparison.recipe
    encoded, rows = EncodedData.of(data), np.arange(len(data))
    preparation, _ = Trainer(encoded, Split(rows, rows[:0]), recipe).learned()
    z, settings = preparation.apply(encoded.x), recipe.settings_of(name)
    if z.shape[1] > MOST_TERMS:
        raise BccoreError(f"Ratios are given for at most {MOST_TERMS} terms.", "Select features.")
    splines = fit_splines(z, np.flatnonzero(preparation.continuous)) if settings["splines"] else ()
    penalties = np.append(np.full(z.shape[1], settings["penalty"]), spline_penalties(splines))
    fit = _logistic if name == "logistic" else _cox
    coefficients, covariance = fit(with_splines(z, splines), encoded, penalties)

    curved = {*preparation.numbers[preparation.powered]}
    curved |= {preparation.sources[spline.column] for spline in splines}
    curved |= {*preparation.numbers[np.isfinite(preparation.low)]}
    found = []
    for at, contrast, values in _contrasts(encoded, preparation, curved):
        pair = np.full((2, encoded.x.shape[1]), np.nan)
        pair[:, at] = values
        change = np.diff(with_splines(preparation.apply(pair), splines), axis=0)[0]
        reach = ndtri(0.975) * np.sqrt(change @ covariance @ change)
        ratio = np.exp(change @ coefficients + np.array([0, -reach, reach]))
        found.append(Effect(encoded.schema.columns[at].title, contrast, Statistic(*ratio.tolist())))
    return found


def _logistic(design: Floats, encoded: EncodedData, penalties: Floats) -> tuple[Floats, Floats]:
    observed, design = encoded.observed, np.column_stack([design, np.ones(len(design))])
    labels, penalties = observed.labels.astype(float), np.append(penalties, 0)
    fit = regression.fit_logistic(design, labels, observed.weights, penalties)
    covariance = fit.covariance
    if observed.time is not None or observed.groups is not None:
        scores = design * (observed.weights * (labels - expit(design @ fit.coefficients)))[:, None]
        if observed.groups is not None:
            patient = np.unique(observed.groups, return_inverse=True)[1]
            scores = np.column_stack([np.bincount(patient, column) for column in scores.T])
        covariance = covariance @ (scores.T @ scores + np.diag(penalties)) @ covariance
    return fit.coefficients[:-1], covariance[:-1, :-1]


def _cox(design: Floats, encoded: EncodedData, penalties: Floats) -> tuple[Floats, Floats]:
    observed = encoded.observed
    if observed.groups is not None:
        first = np.unique(observed.groups, return_index=True)[1]
        design, observed = design[first], observed.take(first)
    if observed.time is None:
        raise BccoreError("Hazard ratios need a follow-up time.")
    fit = regression.fit_cox(design, observed.time, observed.event, penalty=penalties)
    return fit.coefficients, fit.covariance


def _contrasts(
    encoded: EncodedData, preparation: Preparation, curved: set[int]
) -> Iterator[tuple[int, str, tuple[float, float]]]:
    """For each effect: the column, its wording, and the two values compared."""
    indicators = {category.column: category.codes for category in preparation.categories}
    for at in np.unique(preparation.sources).tolist():
        column, levels = encoded.schema.columns[at], encoded.schema.levels[at]
        values = encoded.x[~np.isnan(encoded.x[:, at]), at]
        unit = f" {column.unit}" if column.unit else ""
        if levels:
            counts = np.bincount(values.astype(int))
            usual = int(counts.argmax())
            for code in indicators.get(at, np.flatnonzero(counts)):
                if code != usual:
                    yield at, f"{levels[code]} against {levels[usual]}", (usual, code)
            continue
        low, high = np.quantile(values, [0.25, 0.75], method="inverted_cdf")
        if low == high:
            low, high = values.min(), values.max()
        if at in curved or len(np.unique(values)) == 2:
            yield at, f"{high:.4g} against {low:.4g}{unit}", (low, high)
        else:
            step = 10.0 ** np.floor(np.log10(high - low))
            yield at, f"per {step:g}{unit}", (low, low + step)
