"""The verbs that fit models to a table."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any, Unpack

import pandas as pd

from bccore.cohorts.loading import Source
from bccore.compute.progress import Progress, Steps, finish, stage
from bccore.compute.spark import choose_workers
from bccore.data.dataset import Dataset
from bccore.errors import BccoreError, Use
from bccore.files.export import to_csv
from bccore.files.output import write_output
from bccore.models.model import Model, keeps_rows
from bccore.models.recipe import Recipe
from bccore.store.models import rows_refusal, save_model
from bccore.store.recipes import RecipeFile
from bccore.validation import leaderboard as board
from bccore.validation import recommendation as choice
from bccore.validation.comparison import Comparison
from bccore.validation.crossfit import Fitter, cross_fit
from bccore.validation.external import SecondCohort
from bccore.validation.final import train_model
from bccore.workflows.calling import check_outputs, verb
from bccore.workflows.choices import dataset_of, load, read
from bccore.workflows.options import CompareOptions, ReportOptions, TrainOptions

_ONLY_WITH = {
    **dict.fromkeys(("match", "confirm", "validate_recipe"), "validate"),
    **dict.fromkeys(("figure_format", "figure_width"), "figures"),
}


@verb
def compare(data: Source, **options: Unpack[CompareOptions]) -> Comparison:
    """Cross-validate models. See `leaderboard`, `recommend` and the result's `predictions()`.

    Parameters
    ----------
    data : frame, path or cohort's name
    **options

    Examples
    --------
    >>> comparison = bccore.compare("gbsg", models=["logistic", "cox"], transform="box-cox")
    >>> list(comparison.predictions())[:3]
    ['fold', 'logistic', 'cox']
    """
    check_outputs(data, options, predictions=options.get("predictions"))
    dataset, choices = load(data, options)
    steps = comparing(dataset, choices.recipe, fitter_for(options))
    comparison = finish(steps, options.get("progress"))
    if "predictions" in options:
        write_output(options["predictions"], to_csv(comparison.predictions()))
    _save_recipe(choices, options)
    return comparison


@verb
def leaderboard(comparison: Comparison) -> pd.DataFrame:
    """The models' results as text, best first, above those of a model with no skill.

    Parameters
    ----------
    comparison : what `compare` returns

    Examples
    --------
    >>> bccore.leaderboard(bccore.compare("gbsg", models="logistic")).Model[0]
    'Logistic regression'
    """
    return board.leaderboard(comparison)


@verb
def recommend(comparison: Comparison) -> choice.Recommendation:
    """The simplest `model` that does about as well as the best, and a `sentence` that says why.

    Parameters
    ----------
    comparison : what `compare` returns

    Examples
    --------
    >>> bccore.recommend(bccore.compare("gbsg", models="logistic")).model
    'logistic'
    """
    recommendation = choice.recommend(comparison)
    assert recommendation is not None  # `compare` refuses a run in which no model was fitted
    return recommendation


@verb
def train(data: Source, model: str, **options: Unpack[TrainOptions]) -> Model:
    """Cross-validate one model, then fit it on all rows.

    Parameters
    ----------
    data : frame, path or cohort's name
    model : str
        Such as "logistic".
    **options

    Examples
    --------
    >>> bccore.train("gbsg", "logistic", settings={"logistic": {"splines": True}}).origin.rows
    686
    """
    return train_with_comparison(data, model, options)[0]


def train_with_comparison(
    data: Source, name: str, options: Mapping[str, Any]
) -> tuple[Model, Comparison]:
    name, accepted = name.lower(), options.get("accept_rows", False)
    if {each.lower() for each in options.get("models", ())} - {name}:
        raise BccoreError("One model is trained, so no others can be listed.", "", Use("models"))
    check_outputs(data, options, output=options.get("output"))
    dataset, choices = load(data, {**options, "models": name})
    if "output" in options and keeps_rows(name, choices.recipe) and not accepted:
        raise rows_refusal(name)
    fitter = fitter_for(options)
    comparison = finish(comparing(dataset, choices.recipe, fitter), options.get("progress"))
    model = train_model(comparison, name, fitter)
    if "output" in options:
        write_output(options["output"], save_model(model, accepted))
    _save_recipe(choices, options)
    return model, comparison


@verb
def report(data: Source, output: str | Path, **options: Unpack[ReportOptions]) -> None:
    """Compare models, and write one report that holds no patient's data.

    Parameters
    ----------
    data : frame, path or cohort's name
    output : path
        Of the report: a Word file if it ends in .docx, and otherwise HTML.
    **options

    Examples
    --------
    >>> bccore.report("gbsg", "report.html", models="logistic", subgroup="grade")
    """
    write_report(data, output, options)


def write_report(data: Source, output: str | Path, options: Mapping[str, Any]) -> Dataset:
    from bccore.plots.images import require_browser  # Plotly is slow to import
    from bccore.reports import word
    from bccore.reports.document import Document
    from bccore.reports.results import find_groupings
    from bccore.reports.study import StudyReport
    from bccore.workflows.analysing import Study, by_risk_for_report

    figures, as_word = options.get("figures"), Path(output).suffix.lower() == ".docx"
    check_outputs(data, options, output=output, figures=figures)
    for option, needed in _ONLY_WITH.items():
        if option in options and needed not in options:
            raise BccoreError("This has no effect on its own.", "", Use(option), Use(needed))
    if as_word or figures:
        require_browser()
    second = _second_cohort(options)
    if (tried := options.get("recipes_tried")) and tried < 0:
        raise BccoreError("A count cannot be below 0.", "", Use("recipes_tried"))
    table, choices = read(data, options)
    dataset, choices = dataset_of(table, choices, options)
    columns = find_groupings(dataset, options.get("subgroup", ())) or None
    name, planned = options.get("model", "").lower(), choices.recipe.resolved(dataset).models
    if name and name not in planned:
        hint = f"Choose from {', '.join(planned)}."
        raise BccoreError(f"{name!r} is not in this run.", hint, Use("model"))
    fitter = fitter_for(options)

    def steps() -> Steps[Document]:
        study = Study(table, choices.roles, dataset, choices.recipe)
        analyses = yield from stage(study.for_report(fitter, options), 0, 0.1)
        comparison = yield from stage(comparing(dataset, choices.recipe, fitter), 0.1, 0.7)
        analyses += by_risk_for_report(comparison, name or recommend(comparison).shown, options)
        writing = StudyReport(
            comparison, choices, name or None, tried, fitter, columns, analyses, second
        ).steps()
        yield Progress(1, "Done", (yield from stage(writing, 0.7, 1)))

    document = finish(steps(), options.get("progress"))
    write_output(output, word.word_file(document) if as_word else document.html.encode())
    if figures:
        kind, width = options.get("figure_format", "tiff"), options.get("figure_width", "double")
        write_output(figures, word.figures_zip(document, kind, width))
    _save_recipe(choices, options)
    return dataset


def _second_cohort(options: Mapping[str, Any]) -> SecondCohort | None:
    if "validate" not in options:
        return None
    table, choices = read(options["validate"], {"recipe": options.get("validate_recipe")})
    return SecondCohort(table, choices.roles, options.get("match"), options.get("confirm", ()))


def comparing(data: Dataset, recipe: Recipe, fitter: Fitter) -> Steps[Comparison]:
    """A comparison's steps, which end in an error if no model could be fitted."""
    for step in cross_fit(data, recipe, fitter):
        yield step
    if step.result and not step.result.results:
        raise BccoreError("No model could be fitted.", next(iter(step.result.failures.values())))


def fitter_for(options: Mapping[str, Any]) -> Fitter:
    return Fitter(choose_workers(options.get("jobs"), options.get("spark")))


def _save_recipe(choices: RecipeFile, options: Mapping[str, Any]) -> None:
    if "save_recipe" in options:
        write_output(options["save_recipe"], choices.to_json())
