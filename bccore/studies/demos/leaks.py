"""Three ways to a figure that is too good: a leaking column, a leaking step and a lucky split."""

from dataclasses import dataclass
from functools import cache, partial
from typing import Literal

import numpy as np
from scipy.special import expit

from bccore.arrays import Floats
from bccore.cohorts.loading import load_dataset
from bccore.compute.workers import Threads
from bccore.data.columns import Column
from bccore.data.observed import Observed
from bccore.data.outcome import PER_YEAR
from bccore.data.roles import Roles
from bccore.data.splits import Split, plain_splits
from bccore.evaluation.metrics import Metrics, measure
from bccore.models.recipe import Recipe
from bccore.models.training import EncodedData, Trainer
from bccore.preparation.schema import Schema
from bccore.studies import published
from bccore.studies.experiments import LIKELIER_CLASS
from bccore.studies.protocols import AUGMENTATION_TEST_ROWS, augmentation_trainer
from bccore.validation.crossfit import compare, held_out_scores

FOLLOW_UP = "rfstime"
NOISE_TABLES = 10
LUCKY_SPLITS = 100

Step = Literal["selection", "smote"]


@dataclass(frozen=True)
class Noise:
    rows: int
    columns: int
    events: int
    recipe: Recipe
    model: str


NOISE: dict[Step, Noise] = {
    "selection": Noise(100, 2_000, 50, Recipe(select="anova", features=20), "logistic"),
    "smote": Noise(200, 20, 30, Recipe(resample="smote"), "svm"),
}


@cache
def with_follow_up(kept: bool) -> Metrics:
    """Logistic regression for Rotterdam's status at last contact, cross-validated."""
    data = load_dataset("rotterdam", Roles(yes_no=True, keep=(FOLLOW_UP,) if kept else ()))
    recipe = Recipe(models=("logistic",), threshold=LIKELIER_CLASS)
    return compare(data, recipe).results["logistic"].metrics()


@cache
def follow_up_years() -> tuple[Floats, Floats]:
    """Of the patients with the event, and of the others."""
    observed = load_dataset("rotterdam").observed
    assert observed.time is not None
    years = observed.time / PER_YEAR["days"]
    return years[observed.event], years[~observed.event]


def follow_up_sentence(kept: bool) -> str:
    honest, leaking = (with_follow_up(each)["auc"].estimate for each in (False, True))
    if kept:
        return (
            f"The AUC jumps from {honest:.2f} to {leaking:.2f}, and cross-validation sees nothing "
            "wrong. But follow-up is short because the event came early: nobody knows it on the "
            "day of a prediction."
        )
    return (
        f"From what is known at surgery, the AUC for recurrence or death is {honest:.2f}. Now give "
        "the model each patient's follow-up time, as the Box–Cox paper does."
    )


@cache
def on_noise(step: Step, before_split: bool) -> tuple[Metrics, ...]:
    """Cross-validation of tables in which no column has anything to do with the outcome."""
    noise, results = NOISE[step], []
    for seed in range(NOISE_TABLES):
        x = np.random.default_rng(seed).standard_normal((noise.rows, noise.columns))
        encoded, recipe = _encoded(x, Observed(np.arange(noise.rows) < noise.events)), noise.recipe
        if before_split:
            everyone = np.arange(noise.rows)
            rows, _ = Trainer(encoded, Split(everyone, everyone), recipe).prepared()
            encoded, recipe = _encoded(rows.z, Observed(rows.labels > 0)), Recipe()
        splits = plain_splits(encoded.observed, np.arange(len(encoded.x)), 5, seed)
        fits = {part: Trainer(encoded, part, recipe).fit(noise.model) for part in splits}
        scores = held_out_scores([fits], splits, len(encoded.x))[:, 0]
        results.append(measure(encoded.observed, expit(scores), 0.5))
    return tuple(results)


def noise_aucs(step: Step, before_split: bool) -> Floats:
    return np.array([metrics["auc"].estimate for metrics in on_noise(step, before_split)])


def noise_sentence(step: Step, before_split: bool) -> str:
    noise, auc = NOISE[step], noise_aucs(step, before_split).mean()
    opening = f"{noise.rows} patients, {noise.columns:,} columns of random numbers."
    if not before_split:
        return (
            f"{opening} With the step inside each training fold the mean AUC is {auc:.2f}: a coin "
            "toss, which is the truth. Now move it before the split."
        )
    why = {
        "selection": f"the {noise.recipe.features} columns were picked for matching the outcomes "
        "of all patients, test rows included",
        "smote": "each synthetic test row lies between real rows that the model trained on",
    }[step]
    return f"{opening} Yet the mean AUC is {auc:.2f}, because {why}."


def _encoded(x: Floats, observed: Observed) -> EncodedData:
    columns = tuple(Column(str(at), "number") for at in range(x.shape[1]))
    return EncodedData("noise", Schema(columns, ((),) * len(columns)), x, observed)


@cache
def split_accuracies(augmented: bool) -> Floats:
    """One SVM, with settings fixed in advance, on splits of WDBC like the augmentation paper's."""
    encoded = EncodedData.of(load_dataset("wdbc"))
    recipe = Recipe(transform="none", resample="augment" if augmented else "none")

    def accuracy(split: int) -> float:
        trainer = augmentation_trainer(encoded, recipe, split)
        called = trainer.fit("svm").scores > 0
        return float((called == encoded.observed.labels[trainer.split.scored]).mean())

    return np.array(list(Threads().run([partial(accuracy, at) for at in range(LUCKY_SPLITS)])))


def published_accuracy(augmented: bool) -> float:
    scenario = "augmented" if augmented else "original"
    return published.AUGMENTATION["wdbc", scenario, "svm", "accuracy"][0]


def lucky_sentence(tried: int, augmented: bool) -> str:
    accuracies, claimed = split_accuracies(augmented)[:tried], published_accuracy(augmented)
    if tried == 1:
        patient = 1 / sum(AUGMENTATION_TEST_ROWS.values())
        return (
            f"One split gives {accuracies[0]:.2%}, and one test patient is worth {patient:.2%}. "
            "Try more splits of the same patients with the same model."
        )
    return (
        f"The same model and patients give {accuracies.min():.1%} to {accuracies.max():.1%}, by "
        f"the luck of the split; the mean is {accuracies.mean():.1%}. The published {claimed:.2%} "
        f"is reached by {(accuracies.round(4) >= claimed).sum()} of these {tried} splits."
    )
