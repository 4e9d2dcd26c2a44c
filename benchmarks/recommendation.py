"""How much AUC does the recommended model give up? Run: python -m benchmarks.recommendation

The loss is against the model that is truly best on new patients, each being fitted on all rows.
"""

import numpy as np
from threadpoolctl import threadpool_limits

from bccore.compute.workers import Threads
from bccore.data.splits import Split
from bccore.evaluation.metrics import measure
from bccore.evaluation.paired import Paired, holm
from bccore.models.recipe import Recipe
from bccore.models.training import EncodedData, Trainer
from bccore.validation.crossfit import Fitter, compare
from bccore.validation.leaderboard import SIGNIFICANCE
from bccore.validation.recommendation import recommend
from benchmarks import rules
from benchmarks.measuring import heading, line

MODELS = ("logistic", "naive-bayes", "knn", "svm", "xgboost", "mlp")
REPLICATES = 30


def choices(comparison):
    """The product's, that of the paired tests alone, and the highest AUC."""
    recommendation, results = recommend(comparison), comparison.results
    best = results[recommendation.best].metrics()
    others = [name for name in MODELS if name != recommendation.best]
    p = dict(zip(others, holm([Paired(best, results[n].metrics()).p for n in others]), strict=True))
    tested = next(name for name in MODELS if p.get(name, 1) >= SIGNIFICANCE)
    return recommendation.model, tested, recommendation.best


def true_auc(comparison, name, new):
    encoded, rows = EncodedData.of(comparison.data), np.arange(len(comparison.data))
    fit = Trainer(encoded, Split(rows, rows[:0]), comparison.recipe).fit(name)
    scores = fit.scorer.score(fit.preparation.apply(encoded.schema.encode(new.frame)))
    return measure(new.observed, scores, 0)["auc"].estimate


def main():
    columns = ("Recommended", "Tests alone", "Highest AUC")
    heading("AUC lost (share that are logistic)", "Truth", "Patients", *columns)
    for position, rule in enumerate(("linear", "bent", "curved")):
        rng = np.random.default_rng([4, position])
        new = rules.dataset(rules.patients(rule, 5_000, rng)[0])
        for count in (100, 300, 1_000):
            found = []
            for seed in range(REPLICATES):
                data = rules.dataset(rules.patients(rule, count, rng)[0])
                comparison = compare(data, Recipe(models=MODELS, seed=seed), Fitter(Threads(1)))
                truth = {name: true_auc(comparison, name, new) for name in MODELS}
                best = max(truth.values())
                found.append([(best - truth[n], n == "logistic") for n in choices(comparison)])
            cells = (f"{lost:.3f} ({simple:.0%})" for lost, simple in np.mean(found, axis=0))
            line(rule, f"{count:,}", *cells)


if __name__ == "__main__":
    with threadpool_limits(1):
        main()
