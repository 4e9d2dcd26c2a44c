"""What does the recommendation give up? Run: python -m benchmarks.recommendation

The loss is in the share of the null Brier score removed (IPA) on new patients, against the model
that is truly best there. Each model is fitted on all rows.
"""

import numpy as np

from bccore.compute.workers import Threads
from bccore.models.recipe import Recipe
from bccore.models.training import EncodedData
from bccore.validation.crossfit import Fitter, compare
from bccore.validation.final import fit_pipeline
from bccore.validation.recommendation import recommend
from benchmarks import rules
from benchmarks.measuring import heading, line

MODELS = ("logistic", "naive-bayes", "knn", "svm", "xgboost", "mlp", "average")
REPLICATES = 20


def losses(data, new, risk, seed):
    """Of the recommended model, the lowest cross-validated Brier score, and the regression."""
    fitter, encoded = Fitter(Threads(1)), EncodedData.of(data)
    comparison = compare(data, Recipe(models=MODELS, seed=seed), fitter)
    x, errors = encoded.schema.encode(new), {}
    for name in MODELS:
        pipeline = fit_pipeline(encoded, comparison.recipe, name, fitter)[1]
        errors[name] = np.mean((pipeline.risk(x) - risk) ** 2) / (risk.mean() * (1 - risk.mean()))
    found = recommend(comparison)
    return [errors[name] - min(errors.values()) for name in (found.shown, found.best, "logistic")]


if __name__ == "__main__":
    heading("IPA lost", "Truth", "Patients", "Recommended", "Winner of the race", "Logistic")
    for position, rule in enumerate(("linear", "bent", "curved")):
        rng = np.random.default_rng([4, position])
        new, risk = rules.patients(rule, 2_000, rng)
        for count in (300, 1_000):
            tables = (rules.dataset(rules.patients(rule, count, rng)[0]) for _ in range(REPLICATES))
            found = [losses(data, new, risk, seed) for seed, data in enumerate(tables)]
            line(rule, f"{count:,}", *(f"{lost:.3f}" for lost in np.mean(found, axis=0)))
