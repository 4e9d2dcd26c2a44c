"""Models × transforms × λ × resampling, each against the plain run on the same folds."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import pandas as pd

from bccore.compute.progress import Progress, Steps, stage
from bccore.data.dataset import Dataset
from bccore.evaluation.wording import show, show_p
from bccore.models.catalogue import CATALOGUE
from bccore.models.recipe import Recipe
from bccore.preparation.power import Transform
from bccore.validation.comparison import Comparison
from bccore.validation.crossfit import Fitter, cross_fit
from bccore.validation.leaderboard import SIGNIFICANCE, RunDifference, run_differences


@dataclass(frozen=True, eq=False)
class Differences:
    """Runs against a reference run."""

    labels: tuple[str, ...]  # of the runs
    cells: tuple[RunDifference, ...]

    @property
    def real(self) -> list[RunDifference]:
        return [cell for cell in self.cells if cell.p is not None and cell.p < SIGNIFICANCE]

    def sentence(self, reference: str) -> str:
        if not self.cells:
            return "These runs have no model in common on the same patients."
        count, real = len(self.cells), self.real
        if not real:
            return f"No model's AUC differs from {reference} by more than chance would explain."
        best = max(real, key=lambda cell: cell.difference.estimate or 0)
        gains = sum((cell.difference.estimate or 0) > 0 for cell in real)
        opening = (
            f"Against {reference}, {gains} of {count} results are measurably better and "
            f"{len(real) - gains} measurably worse."
        )
        if not gains:
            return opening
        return (
            f"{opening} The largest gain in AUC is {show(best.difference, 'auc')}, for "
            f"{CATALOGUE[best.model].title} with {self.labels[best.run]}."
        )

    def table(self) -> pd.DataFrame:
        lines = [
            (self.labels[c.run], CATALOGUE[c.model].title, show(c.difference, "auc"), show_p(c.p))
            for c in self.cells
        ]
        return pd.DataFrame(lines, columns=["Run", "Model", "Difference in AUC", "Adjusted p"])


def sweep_recipes(
    recipe: Recipe,
    transforms: Sequence[Transform],
    lambdas: Sequence[float | None],
    resamplings: Sequence[str],
) -> list[Recipe]:
    """The plain recipe first, then every other combination."""
    every: list[Transform] = ["none", *transforms]
    recipes = [
        replace(recipe, transform=transform, lam=lam, resample=resample)  # type: ignore[arg-type]
        for resample in ("none", *resamplings)
        for transform in every
        for lam in (lambdas or [None] if transform in ("box-cox", "yeo-johnson") else [None])
    ]
    return list(dict.fromkeys(recipes))


def sweep(data: Dataset, recipes: Sequence[Recipe], fitter: Fitter) -> Steps[Differences]:
    """Yields after every fit. The first recipe is the reference."""
    labels = tuple(
        Recipe(transform=r.transform, lam=r.lam, resample=r.resample).preparation_summary
        for r in recipes[1:]
    )
    finished: list[Comparison] = []
    so_far = Differences(labels, ())
    for index, recipe in enumerate(recipes):
        start, end = index / len(recipes), (index + 1) / len(recipes)
        doing = f"Recipe {index + 1} of {len(recipes)}"
        comparison = yield from stage(cross_fit(data, recipe, fitter), start, end, doing, so_far)
        finished.append(comparison)
        so_far = Differences(labels, tuple(run_differences(finished[0], finished[1:])))
    yield Progress(1, "Done", so_far)
