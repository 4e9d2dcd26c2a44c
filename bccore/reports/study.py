"""The report of one comparison: a document that holds no patient's data."""

import platform
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from importlib.metadata import version

from bccore.analyses.summary import Analysis
from bccore.compute.libraries import library
from bccore.compute.progress import Progress, Steps
from bccore.equations.equation import REGRESSIONS
from bccore.errors import BccoreError, Use
from bccore.evaluation import wording
from bccore.explanations.cohort import explain_cohort, sampled_rows
from bccore.explanations.wording import (
    CONTRIBUTION,
    NOT_CAUSES,
    importance_sentence,
    precision_sentence,
)
from bccore.files.words import counted
from bccore.plots.explain_cohort import binned_beeswarm, importance_figure
from bccore.plots.explain_dependence import binned_dependence
from bccore.reports import cohort, disclosure, results, tripod
from bccore.reports.analyses import analysis_points, analysis_sections
from bccore.reports.document import (
    Block,
    Document,
    Figure,
    Lines,
    Points,
    Section,
    Table,
    Text,
    today,
)
from bccore.reports.equation import equation_blocks
from bccore.reports.external import cohort_name, external_blocks, external_sentence
from bccore.reports.limitations import design_points, limitations, tried_sentence
from bccore.reports.methods import methods, settings_table
from bccore.store.recipes import RecipeFile
from bccore.validation.comparison import Comparison
from bccore.validation.crossfit import Fitter
from bccore.validation.external import SecondCohort, Validation
from bccore.validation.final import train_model
from bccore.validation.leaderboard import extrapolation
from bccore.validation.recommendation import Recommendation, recommend

_PACKAGES = (
    "bccore",
    "numpy",
    "scipy",
    "pandas",
    "scikit-learn",
    "imbalanced-learn",
    "catboost",
    "plotly",
)
_EXPLAINED_COLUMNS = 12
_DEPENDENCE_PLOTS = 3


@dataclass(frozen=True, eq=False)
class StudyReport:
    comparison: Comparison
    choices: RecipeFile
    model_name: str | None = None  # reported in detail; by default the recommended model
    recipes_tried: int | None = None  # the others that were run on this table, if that is known
    fitter: Fitter | None = None
    subgroups: Sequence[str] | None = None  # columns; by default age, sex, ethnicity and menopause
    analyses: Sequence[Analysis] = ()
    second: SecondCohort | None = None

    def steps(self) -> Steps[Document]:
        yield Progress(0, "Describing the patients")
        comparison, data, tried = self.comparison, self.comparison.data, self.recipes_tried
        recommendation, name = self._choose()
        title, public = comparison.results[name].title, cohort.public_cohort(data)
        columns = results.usual_groupings(data) if self.subgroups is None else self.subgroups
        columns = results.find_groupings(data, columns)
        external = self._validate(name)
        summary = _summary(comparison, name, recommendation, tried, external, self.analyses)
        sections = [
            Section("Summary", [*summary]),
            Section("Data", [*cohort.data_blocks(comparison)]),
            Section("Audit", [*cohort.audit_blocks(data, self.choices.roles)]),
            Section("Methods", [*_methods(comparison, name, recommendation.model)]),
        ]
        yield Progress(0.15, "Drawing the results")
        divided = results.subgroup_tables(comparison, name, columns)
        sections += [
            Section("Results of all models", [*results.comparison_blocks(comparison, name)]),
            Section(
                f"Results in detail: {title}",
                [*results.model_blocks(comparison, name, self.fitter)],
            ),
        ]
        if comparison.observed.time is not None:
            sections.append(Section("Over time", [*results.follow_up_blocks(comparison, name)]))
        sections.append(Section("Subgroups", [*results.subgroup_blocks(divided, columns)]))
        if external:
            sections.append(
                Section("External validation", [*external_blocks(comparison, external)])
            )
        full = [*equation_blocks(comparison, name, self.fitter, self.second)]
        sections.append(Section("The full model", full))
        yield Progress(0.4, "Explaining the model")
        printed = name in REGRESSIONS and any(isinstance(block, Lines) for block in full)
        checklist = tripod.checklist(
            comparison.recipe, public is not None, set(divided), bool(external), printed
        )
        sections += [
            Section("What the model relies on", [*_explanation(comparison, name, self.fitter)]),
            *analysis_sections(self.analyses),
            Section("Limitations", [Points([*limitations(comparison, tried, bool(external))])]),
            Section("Software", [*_software()]),
            Section("TRIPOD+AI", [*tripod.tripod_blocks(checklist)]),
        ]
        yield Progress(0.9, "Writing the file")
        also = f", with external validation in {cohort_name(external)}" if external else ""
        subtitle = f"Model development and internal validation{also}. {today()}."
        subtitle = f"{public.title}. {subtitle}" if public else subtitle
        yield Progress(1, "Done", Document(f"Predicting {data.outcome.title}", subtitle, sections))

    def _validate(self, name: str) -> Validation | None:
        if self.second is None:
            return None
        model = train_model(self.comparison, name, self.fitter)
        try:
            return self.second.judge(model, self.comparison.data)
        except BccoreError as error:
            # In a report, the options for roles are the first table's.
            remedy = dict.fromkeys(
                use if use.option in ("match", "confirm") else Use("validate_recipe")
                for use in error.remedy
            )
            raise BccoreError(f"The second cohort: {error.problem}", error.hint, *remedy) from None

    def _choose(self) -> tuple[Recommendation, str]:
        """The recommendation, and the model that is reported in detail."""
        comparison, name = self.comparison, self.model_name
        recommendation = recommend(comparison)
        if recommendation is None:
            raise BccoreError("No model could be fitted.", " ".join(comparison.failures.values()))
        if name is not None and name not in comparison.results:
            raise BccoreError(
                f"This comparison has no results for {name!r}.",
                f"Choose from {', '.join(comparison.results)}.",
            )
        return recommendation, name or recommendation.shown


def _summary(
    comparison: Comparison,
    name: str,
    recommendation: Recommendation,
    recipes_tried: int | None,
    external: Validation | None,
    analyses: Sequence[Analysis],
) -> Iterator[Block]:
    data, result = comparison.data, comparison.results[name]
    yield Text(recommendation.sentence, "lead")
    for finding in data.findings:
        if finding.severity == "serious":
            yield Text(disclosure.finding_text(finding), "alert")
    metrics = result.metrics()
    size = (
        f"{len(data):,} rows, of which {data.observed.labels.sum():,} have the event, and "
        f"{counted(len(data.predictors), 'predictor')}."
    )
    yield Points(
        [
            ("Data.", " ".join([size, *extrapolation(comparison)])),
            *design_points(comparison),
            ("Recipe.", f"{comparison.recipe.summary}. {tried_sentence(recipes_tried)}"),
            (
                f"{result.title}, in detail below.",
                wording.auc_sentence(metrics, data.outcome.title),
            ),
            ("Its calibration.", wording.calibration_sentence(metrics)),
            *([("External validation.", external_sentence(external))] if external else []),
            *analysis_points(analyses),
        ]
    )


def _methods(comparison: Comparison, name: str, recommended: str | None) -> Iterator[Block]:
    yield Points([*methods(comparison, name, recommended).items()], bullets=False)
    yield Table("Settings of each model", settings_table(comparison))


def _explanation(comparison: Comparison, name: str, fitter: Fitter | None) -> Iterator[Block]:
    data = comparison.data
    try:
        model = train_model(comparison, name, fitter)
        explanation = explain_cohort(data, model)
    except BccoreError as error:
        yield Text(f"The model could not be explained. {error.problem}")
        return
    sentence = importance_sentence(explanation, model.title)
    if not len(explanation.ranking):
        yield Text(sentence)
        return
    yield Text(f"{sentence} {CONTRIBUTION} {NOT_CAUSES}")
    yield Figure(
        "Importance of each predictor",
        importance_figure(explanation, _EXPLAINED_COLUMNS),
        f"The model is fitted on all rows. {precision_sentence(explanation, len(data))}",
    )
    groups = data.observed.take(sampled_rows(data, model)).groups
    explanation = disclosure.for_bins(explanation, groups)
    binned = f"Each point is the mean of {disclosure.FEWEST} or more patients"
    yield Figure(
        "Contributions (SHAP values)",
        binned_beeswarm(explanation, _EXPLAINED_COLUMNS),
        f"{binned} with similar contributions. A hollow one has a missing or rare value.",
    )
    for column in explanation.ranking[:_DEPENDENCE_PLOTS]:
        figure = binned_dependence(explanation, column)
        yield Figure(
            f"Contribution by {explanation.schema.columns[column].title}",
            figure.update_layout(height=230, margin_t=8, yaxis_title="Contribution (points)"),
            f"{binned} with similar values, at their median. Its bar is one standard deviation.",
        )


def _software() -> Iterator[Block]:
    versions = [f"{package} {version(package)}" for package in _PACKAGES]
    # XGBoost's package has another name on some systems.
    versions += [f"xgboost {library('xgboost').__version__}", f"Python {platform.python_version()}"]
    yield Text(
        f"Versions: {', '.join(versions)}. With these, the recipe file and the same table give the "
        "same numbers again. bccore is a research and teaching tool, not a medical device."
    )
