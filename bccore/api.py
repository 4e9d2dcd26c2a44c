"""The Python interface. `data` is a pandas frame, a file's path or a cohort's name.

Keywords are the command line's options: `outcome`, `event`, `time`, `horizon`, `models`,
`transform`, `lam` and so on. Bad input raises `BccoreError`.
"""

import warnings
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import pandas as pd

from bccore.cohorts.loading import Source, inspect_table, load_table
from bccore.compute.progress import finish
from bccore.compute.spark import choose_workers
from bccore.data.inspection import Inspection
from bccore.errors import BccoreError
from bccore.evaluation.supplied import Evaluation, evaluate_table
from bccore.explanations import shapley
from bccore.files.output import check_output
from bccore.genomics.analysis import GeneTest, gene_test
from bccore.genomics.columns import panel_of
from bccore.genomics.loading import GeneColumns, load_genes
from bccore.genomics.stages import Plan
from bccore.keywords import as_names, choices_from
from bccore.models.model import Model
from bccore.patients.reading import read_patients
from bccore.patients.scoring import Scored, score_patients
from bccore.store.models import load_model, save_model
from bccore.studies.registry import STUDIES, load_study
from bccore.validation import crossfit, external
from bccore.validation.comparison import Comparison
from bccore.validation.final import train_model
from bccore.validation.leaderboard import leaderboard as leaderboard
from bccore.validation.leaderboard import recommend as recommend

_EVERYTHING = ("reading", "roles", "recipe")


def inspect(data: Source, **options: Any) -> Inspection:
    """The table's `columns`, `outcome` and the audit's `findings`."""
    choices = choices_from(options)
    return inspect_table(load_table(data, options=choices.reading), choices.roles)


def compare(
    data: Source, *, jobs: int | None = None, spark: str | None = None, **options: Any
) -> Comparison:
    """Cross-validate models. See `leaderboard`, `recommend` and the result's `predictions()`."""
    dataset, choices = choices_from(options, _EVERYTHING).load(data)
    return crossfit.compare(dataset, choices.recipe, _fitter(jobs, spark))


def train(
    data: Source, model: str, *, jobs: int | None = None, spark: str | None = None, **options: Any
) -> Model:
    """Cross-validate one model, then fit it on all rows."""
    dataset, choices = choices_from({**options, "models": model}, _EVERYTHING).load(data)
    fitter = _fitter(jobs, spark)
    return train_model(crossfit.compare(dataset, choices.recipe, fitter), model, fitter)


def save(model: Model, path: str | Path, *, accept_rows: bool = False) -> None:
    """kNN and the SVM hold patients' rows, and are saved only with `accept_rows`."""
    check_output(path).write_bytes(save_model(model, accept_rows))


def load(path: str | Path) -> Model:
    return load_model(path)


def predict(
    model: Model, patients: Source, *, interval: bool = False, **options: Any
) -> pd.DataFrame:
    """The patients, with `risk` and `flags` added. A row that is refused has no risk."""
    scored = _score(model, patients, options).to_frame(interval)
    if not isinstance(patients, pd.DataFrame):
        return scored
    # The caller's own columns keep their types and index; one that is named like ours is renamed.
    added = scored.iloc[:, -4 if interval else -2 :].set_axis(patients.index)
    own = patients.rename(columns={name: f"{name} (in file)" for name in added})
    return pd.concat([own, added], axis=1)


def explain(model: Model, patients: Source, **options: Any) -> pd.DataFrame:
    """Each column's SHAP value, then `base` and `risk`. The values and base add up to the risk."""
    scored = _score(model, patients, options)
    found = shapley.explain(model, scored.x[~scored.refused])
    index = patients.index if isinstance(patients, pd.DataFrame) else pd.RangeIndex(len(scored))
    names = [f"{n} (in file)" if n in ("base", "risk") else n for n in model.schema.names]
    parts = (
        pd.DataFrame(found.contributions, columns=names),
        pd.DataFrame({"base": found.base, "risk": found.risks}),
    )
    frame = pd.concat(parts, axis=1).set_axis((~scored.refused).nonzero()[0])
    return frame.reindex(range(len(scored))).set_axis(index)


def validate(
    model: Model, data: Source, *, match: Mapping[str, str] | None = None, **options: Any
) -> external.Validation:
    """Judge a model, unchanged, on another table. See the result's `metrics` and `findings`."""
    choices = choices_from(options)
    table = load_table(data, options=choices.reading)
    return external.validate(model, table, choices.roles, match)


def evaluate(
    data: Source,
    risk: str | Sequence[str],
    *,
    threshold: float | None = None,
    percent: bool = False,
    **options: Any,
) -> Evaluation:
    """Judge columns of risks that were computed elsewhere. See `risks` and `comparisons`."""
    choices = choices_from(options)
    table = load_table(data, options=choices.reading)
    return evaluate_table(table, choices.roles, as_names(risk), threshold, percent)


def genes(
    data: Source,
    genes: str | Sequence[str] = (),
    *,
    expression: Source | None = None,
    gene_columns: Sequence[str] = (),
    not_genes: Sequence[str] = (),
    subtypes: bool = False,
    funnel: tuple[int, int, int] = Plan.sizes,
    folds: int = Plan.folds,
    repeats: int | None = None,
    seed: int = Plan.seed,
    jobs: int | None = None,
    spark: str | None = None,
    **options: Any,
) -> GeneTest:
    """The gene test, on the panel `genes` or on one that the funnel chooses."""
    plan = Plan(panel_of(as_names(genes)), funnel, folds, repeats, seed)
    if plan.panel and plan.sizes != Plan.sizes:
        raise BccoreError("`genes` names the panel, so there is no funnel.", "Give one of the two.")
    matrix = None if expression is None else load_table(expression)
    dataset, _ = choices_from(options).load(data)
    columns = GeneColumns(as_names(gene_columns), as_names(not_genes), subtypes)
    table = load_genes(dataset, columns, matrix, plan.panel)
    return gene_test(table, plan, _fitter(jobs, spark))


def reproduce(study: str, *, jobs: int | None = None, spark: str | None = None) -> pd.DataFrame:
    """A paper's figures: as published, by its protocol (flaws included), and validated honestly."""
    if study not in STUDIES:
        raise BccoreError(
            f"There is no study called {study!r}.", f"Choose from {', '.join(STUDIES)}."
        )
    result = finish(load_study(study).run(choose_workers(jobs, spark)))
    for sentence in result.skipped:
        warnings.warn(sentence, stacklevel=2)
    return pd.json_normalize([row.to_json() for row in result.rows], sep="_")


def report(
    data: Source,
    output: str | Path,
    *,
    model: str | None = None,
    subgroup: str | Sequence[str] = (),
    recipes_tried: int | None = None,
    jobs: int | None = None,
    spark: str | None = None,
    **options: Any,
) -> None:
    """Compare models, and write the HTML report on the recommended one or on `model`."""
    from bccore.reports.results import find_groupings  # Plotly is slow to import
    from bccore.reports.study import StudyReport

    path = check_output(output, data, options.get("recipe"))
    dataset, choices = choices_from(options, _EVERYTHING).load(data)
    columns, fitter = find_groupings(dataset, as_names(subgroup)) or None, _fitter(jobs, spark)
    comparison = crossfit.compare(dataset, choices.recipe, fitter)
    written = StudyReport(comparison, choices, model, recipes_tried, fitter, columns)
    path.write_text(written.html(), "utf-8")


def _score(model: Model, patients: Source, options: Mapping[str, Any]) -> Scored:
    reading = choices_from(options, ("reading",)).reading
    return score_patients(
        model, read_patients(patients, model.schema.columns, options=reading)
    ).require_any()


def _fitter(jobs: int | None, spark: str | None) -> crossfit.Fitter:
    return crossfit.Fitter(choose_workers(jobs, spark))
