"""Looking inside the models of a comparison. Every curve of performance is on held-out rows."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.special import expit

from bccore.arrays import Bools, Floats, sample_rows
from bccore.data.splits import Split, deal, plain_splits
from bccore.errors import BccoreError
from bccore.evaluation.metrics import measure
from bccore.evaluation.statistic import Statistic
from bccore.evaluation.wording import show
from bccore.models.learners import networks
from bccore.models.learners.trees import Trees
from bccore.models.training import EncodedData, Fit, Trainer
from bccore.validation.comparison import Comparison, Result
from bccore.validation.crossfit import Fitter

EPOCH_MODELS = {"mlp": networks.mlp_epochs, "catboost-mlp": networks.boosted_mlp_epochs}
TENTHS = (1, 2, 3, 5, 7, 10)
CURVE_ROWS = 20_000
PROXIMITY_ROWS = 400
NOTABLE_RISE = 0.005
WIDEST_TO_CALL_FLAT = 0.05  # the margin of the last AUC's interval


@dataclass(frozen=True)
class LearningPoint:
    rows: int
    auc: Statistic


@dataclass(frozen=True, eq=False)
class ForestView:
    importance: pd.Series  # each column's share of the fall in impurity, by title, highest first
    places: Floats  # two coordinates for each of some held-out rows
    labels: Bools


def epoch_table(comparison: Comparison, name: str) -> pd.DataFrame:
    """The network's own loss and accuracy at 50%, before calibration, in the first fold."""
    split, tunings = comparison.design.folds[0].outer, comparison.results[name].tunings
    rows, held = Trainer(EncodedData.of(comparison.data), split, comparison.recipe).prepared()
    settings = {**comparison.recipe.settings_of(name), **(tunings[0].best if tunings else {})}
    sides = {}
    for side, z, observed in (
        ("Training", rows.real_z, rows.observed),
        ("Validation", held, comparison.data.observed.take(split.scored)),
    ):
        some = sample_rows(len(z), CURVE_ROWS)
        sides[side] = z[some], observed.take(some)
    lines = []
    for epoch, network in enumerate(EPOCH_MODELS[name](rows, **settings), 1):  # type: ignore[operator]
        line: dict[str, float | None] = {"Epoch": epoch}
        for side, (z, observed) in sides.items():
            metrics = measure(observed, expit(network.score(z)).clip(1e-9, 1 - 1e-9), 0.5)
            line[f"{side} loss"] = metrics["log_loss"].estimate
            line[f"{side} accuracy"] = metrics["accuracy"].estimate
        lines.append(line)
    return pd.DataFrame(lines, dtype=float)


def learning_curve(
    comparison: Comparison, learner: str, fitter: Fitter
) -> Iterator[list[LearningPoint]]:
    """The mean held-out AUC as each fold's training patients grow. Yields after each size."""
    encoded, recipe = EncodedData.of(comparison.data), comparison.recipe
    observed = encoded.observed
    full = plain_splits(observed, np.arange(len(observed)), recipe.folds, recipe.seed)
    tenth = deal(observed.labels.astype(int), observed.groups, 10, recipe.seed + 1)
    points: list[LearningPoint] = []
    for tenths in TENTHS:
        splits = [Split(split.train[tenth[split.train] < tenths], split.scored) for split in full]
        if tenths < 10 and min(observed.take(split.train).smaller_class for split in splits) < 5:
            continue
        aucs = [
            measure(observed.take(split.scored), expit(_fitted(fit).scores / 10), 0.5)["auc"]
            for _, split, fit in fitter.fit(encoded, recipe, [learner], splits)
        ]
        rows = round(np.mean([len(split.train) for split in splits]))
        points = [*points, LearningPoint(rows, _mean(aucs))]
        yield points


def learning_sentence(points: list[LearningPoint]) -> str:
    last = points[-1]
    half = min(points, key=lambda point: abs(point.rows - last.rows / 2))
    if half is last or half.auc.estimate is None or last.auc.estimate is None:
        return "There are too few events to show how the model gains from more patients."
    if last.auc.estimate - half.auc.estimate >= NOTABLE_RISE:
        verdict = "The curve is still rising, so more patients would probably help."
    elif last.auc.estimate - (last.auc.lower or 0) > WIDEST_TO_CALL_FLAT:
        verdict = "The curve shows no rise, but with so few patients it could hide one."
    else:
        verdict = "The curve is nearly flat, so more patients of this kind would add little."
    return (
        f"{verdict} From {half.rows:,} training rows to {last.rows:,}, the AUC goes from "
        f"{half.auc.estimate:.3f} to {show(last.auc, 'auc')}."
    )


def forest_view(comparison: Comparison, fitter: Fitter) -> ForestView:
    """Importance over all folds, and Breiman's proximity map of rows that one forest never saw."""
    import xgboost

    encoded = EncodedData.of(comparison.data)
    splits = [fold.outer for fold in comparison.design.folds]
    gains, forests = np.zeros(len(encoded.schema.columns)), []
    for _, _, fit in fitter.fit(encoded, comparison.recipe, ["random-forest"], splits):
        forest, preparation = _fitted(fit).scorer, _fitted(fit).preparation
        assert isinstance(forest, Trees)
        forests.append((forest, preparation))
        for feature, gain in forest.booster.get_score(importance_type="total_gain").items():
            gains[preparation.sources[int(feature[1:])]] += float(gain)
    titles = [column.title for column in encoded.schema.columns]
    importance = pd.Series(gains / max(gains.sum(), 1e-12), titles).sort_values(ascending=False)

    rows = splits[0].scored[encoded.observed.known[splits[0].scored]]
    rows, (forest, preparation) = rows[sample_rows(len(rows), PROXIMITY_ROWS)], forests[0]
    if len(rows) < 3:
        raise BccoreError("The first fold has too few rows for a proximity map.")
    matrix = xgboost.DMatrix(preparation.apply(encoded.x[rows]), nthread=1)
    leaves = forest.booster.predict(matrix, pred_leaf=True).reshape(len(rows), -1)
    proximity = np.array([(leaves == row).mean(axis=1) for row in leaves])
    proximity -= proximity.mean(axis=0)
    proximity -= proximity.mean(axis=1, keepdims=True)
    values, vectors = np.linalg.eigh(proximity)  # classical multidimensional scaling
    places = vectors[:, [-1, -2]] * np.sqrt(values[[-1, -2]].clip(0))
    return ForestView(importance, places, encoded.observed.labels[rows])


def tuning_table(result: Result) -> pd.DataFrame:
    """Each candidate's mean log loss inside the training folds, and how often it was chosen."""
    frame = pd.DataFrame(list(result.tunings[0].candidates))
    frame["Log loss"] = np.mean([tuning.losses for tuning in result.tunings], axis=0)
    winners = [tuning.losses.argmin() for tuning in result.tunings]
    frame["Folds that chose it"] = np.bincount(winners, minlength=len(frame))
    return frame


def _fitted(fit: Fit | str) -> Fit:
    if isinstance(fit, str):
        raise BccoreError(f"The model could not be fitted. {fit}")
    return fit


def _mean(aucs: list[Statistic]) -> Statistic:
    """Of folds, which score different patients."""
    defined = [
        (auc.estimate, max(auc.estimate - auc.lower, auc.upper - auc.estimate))
        if auc.lower is not None and auc.upper is not None
        else (auc.estimate, 0.0)
        for auc in aucs
        if auc.estimate is not None
    ]
    if not defined:
        return aucs[0]
    estimates, reaches = np.array(defined).T
    mean, reach = float(estimates.mean()), float(np.linalg.norm(reaches) / len(reaches))
    return Statistic(mean, max(mean - reach, 0), min(mean + reach, 1))
