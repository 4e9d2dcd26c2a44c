"""Two demos on the gamma cohort's plane: what λ does, and what depth does."""

from dataclasses import dataclass
from functools import cache

import numpy as np
from scipy.special import expit

from bccore.arrays import Bools, Floats
from bccore.cohorts.loading import load_dataset
from bccore.data.splits import Split, plain_splits
from bccore.evaluation.metrics import measure
from bccore.models.recipe import Recipe
from bccore.models.training import EncodedData, Fit, Trainer
from bccore.preparation.power import skewness
from bccore.validation.crossfit import held_out_scores

LAMBDAS = np.arange(-4, 9) / 4
LAMBDA_MODELS = ("logistic", "xgboost")
DEPTHS = np.arange(1, 13)
FOREST_TREES = 20
GRID_STEPS = 90


@dataclass(frozen=True, eq=False)
class Plane:
    encoded: EncodedData
    splits: tuple[Split, ...]  # pictures show the first one's training rows
    axes: Floats  # (2, GRID_STEPS)

    @property
    def shown(self) -> tuple[Floats, Bools]:
        rows = self.splits[0].train
        return self.encoded.x[rows], self.encoded.observed.labels[rows]

    def trainers(self, recipe: Recipe) -> list[Trainer]:
        return [Trainer(self.encoded, split, recipe) for split in self.splits]

    def odds(self, fit: Fit) -> Floats:
        """A model's log-odds over the plane, a row for each value of the second marker."""
        grid = np.stack(np.meshgrid(*self.axes), axis=-1).reshape(-1, 2)
        return _scores(fit, grid).reshape(GRID_STEPS, GRID_STEPS)

    def held_out(self, fits: list[Fit]) -> Floats:
        by_part = dict(zip(self.splits, fits, strict=True))
        return held_out_scores([by_part], self.splits, len(self.encoded.x))[:, 0]


@dataclass(frozen=True, eq=False)
class AtLambda:
    marker: Floats  # the first, transformed and standardised
    skew: float
    odds: dict[str, Floats]  # by model
    log_loss: dict[str, float]  # cross-validated


@dataclass(frozen=True, eq=False)
class AtDepth:
    odds: Floats
    training_error: float
    validation_error: float


@cache
def plane() -> Plane:
    data = load_dataset("gamma")
    encoded = EncodedData.of(data)
    axes = np.linspace(encoded.x.min(axis=0), np.quantile(encoded.x, 0.997, axis=0), GRID_STEPS).T
    return Plane(encoded, plain_splits(data.observed, np.arange(len(data)), 5, seed=0), axes)


@cache
def at_lambda(lam: float) -> AtLambda:
    gamma, odds, log_loss = plane(), {}, {}
    trainers = gamma.trainers(Recipe(transform="box-cox", lam=lam))
    for model in LAMBDA_MODELS:
        fits = [trainer.fit(model) for trainer in trainers]
        odds[model] = gamma.odds(fits[0])
        risks = expit(gamma.held_out(fits))
        log_loss[model] = measure(gamma.encoded.observed, risks, 0.5).estimate("log_loss").value
    marker = trainers[0].prepared()[0].z[:, :1]
    return AtLambda(marker[:, 0], float(skewness(marker)[0]), odds, log_loss)


def lambda_losses() -> dict[str, Floats]:
    states = [at_lambda(float(lam)) for lam in LAMBDAS]
    return {model: np.array([each.log_loss[model] for each in states]) for model in LAMBDA_MODELS}


def lambda_sentence(lam: float) -> str:
    best = LAMBDAS[lambda_losses()["logistic"].argmin()]
    does = {1: "only subtracts 1", 0.5: "takes the square root", 0: "takes the logarithm"}
    watch = "Watch the logistic boundary bend as λ moves:"
    if at_lambda(lam).odds["logistic"].max() < 0:
        watch = "The logistic boundary has left the picture;"
    return (
        f"λ = {lam:g} {does.get(lam, 'reshapes each marker')}, and the skew is "
        f"{at_lambda(lam).skew:z.1f}. {watch} it fits best at λ = {best:g}. The trees stay put, "
        "because they use only the order of the values."
    )


@cache
def at_depth(depth: int) -> AtDepth:
    gamma = plane()
    settings = {"trees": FOREST_TREES, "depth": depth, "leaf_rows": 1}
    recipe = Recipe(settings=tuple(("random-forest", *each) for each in settings.items()))
    fits = [trainer.fit("random-forest") for trainer in gamma.trainers(recipe)]
    x, labels = gamma.encoded.x, gamma.encoded.observed.labels
    wrong = [
        (_scores(fit, x[split.train]) > 0) != labels[split.train]
        for fit, split in zip(fits, gamma.splits, strict=True)
    ]
    validation = ((gamma.held_out(fits) > 0) != labels).mean()
    return AtDepth(gamma.odds(fits[0]), float(np.concatenate(wrong).mean()), float(validation))


def depth_errors() -> tuple[Floats, Floats]:
    """On the training rows and on held-out ones, at each depth."""
    states = [at_depth(int(depth)) for depth in DEPTHS]
    training, validation = np.array([(s.training_error, s.validation_error) for s in states]).T
    return training, validation


def depth_sentence(depth: int) -> str:
    state, best = at_depth(depth), DEPTHS[depth_errors()[1].argmin()]
    return (
        f"At depth {depth} the forest gets {state.training_error:.1%} of its training rows wrong, "
        f"and {state.validation_error:.1%} of new ones. New rows do best at depth {best}. Beyond "
        "that only the training error falls, as the trees draw islands round single patients."
    )


def _scores(fit: Fit, x: Floats) -> Floats:
    assert fit.scorer is not None
    return fit.scorer.score(fit.preparation.apply(x))
