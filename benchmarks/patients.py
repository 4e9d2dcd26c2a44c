"""How often are ordinary patients flagged? Run: python -m benchmarks.patients"""

from dataclasses import replace

import numpy as np

from bccore.cohorts.loading import load_dataset
from bccore.models.recipe import Recipe
from bccore.patients.reading import read_patients
from bccore.patients.scoring import score_patients
from bccore.validation.crossfit import compare
from bccore.validation.final import train_model


def share_flagged(cohort: str) -> float:
    """Of a fifth of the cohort, by a logistic regression on the rest."""
    data = load_dataset(cohort)
    held = np.random.default_rng(0).random(len(data)) < 0.2
    rest = data.frame[~held].reset_index(drop=True)
    training = replace(data, frame=rest, observed=data.observed.take(~held))
    model = train_model(compare(training, Recipe(models=("logistic",))), "logistic")
    patients = read_patients(data.frame[held], model.schema.columns)
    return float(score_patients(model, patients).warned.mean())


if __name__ == "__main__":
    for cohort in ("wdbc", "seer", "rotterdam"):
        print(f"{cohort}: {share_flagged(cohort):.1%} of held-out patients flagged")
