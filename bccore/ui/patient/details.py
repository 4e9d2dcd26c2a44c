"""What follows the number: the reasons, what-if, and how far the model can be trusted."""

from collections.abc import Iterator

import streamlit as st

from bccore.errors import BccoreError
from bccore.explanations.lime import lime
from bccore.explanations.shapley import explain
from bccore.explanations.wording import NOT_CAUSES, lime_sentence, reasons_sentence, treatment_note
from bccore.models.model import Model
from bccore.models.prevalence import prevalence_of, with_prevalence
from bccore.patients.scoring import Scored
from bccore.patients.what_if import variable_fields, what_if
from bccore.plots.explain import lime_figure, waterfall
from bccore.plots.patient import agreement_figure, what_if_figure
from bccore.reports import patient_wording as wording
from bccore.server.jobs import Job
from bccore.server.workspace import Workspace
from bccore.ui.widgets import caption, chart, follow, part, say, sections
from bccore.validation.comparison import Comparison

Others = Job[tuple[Model, ...]]  # a comparison's models, as far as they are fitted on all rows
_OTHERS = "patient models"


@part
def show_details(workspace: Workspace, scored: Scored, comparison: Comparison | None) -> None:
    draws = {"Why this risk": lambda: _reasons(scored)}
    if variable_fields(scored.model):
        draws["What if"] = lambda: _what_if(scored)
    draws["The model"] = lambda: about_model(scored.model, float(scored.risk[0]))
    if comparison and len(comparison.results) > 1:
        draws["Other models"] = lambda: _agreement(scored, _other_models(workspace, comparison))
    sections("patient details", draws)


def fitted_others(
    workspace: Workspace, comparison: Comparison | None, scored: Scored
) -> dict[str, float]:
    """The other models' risks, if they have been asked for and are all there."""
    key, job = workspace.jobs.get(_OTHERS, (None, None))
    return _other_risks(scored, job) if job and key is comparison and not job.running else {}


def _other_models(workspace: Workspace, comparison: Comparison) -> Others:
    def fit_each() -> Iterator[tuple[Model, ...]]:
        models: tuple[Model, ...] = ()
        for name in comparison.results:
            try:
                models += (workspace.model(comparison, name),)
            except BccoreError:
                continue  # it says why when it is chosen
            yield models

    return workspace.job(_OTHERS, comparison, fit_each)


def _reasons(scored: Scored) -> None:
    explanation = explain(scored.model, scored.x)
    say(reasons_sentence(explanation))
    chart(waterfall(explanation), "Reasons for this patient's risk")
    caption(f"{treatment_note(explanation)} {NOT_CAUSES}".strip())
    _second_opinion(scored)


def _second_opinion(scored: Scored) -> None:
    folded = st.expander("A second opinion (LIME)", key="patient lime", on_change="rerun")
    if folded.open:
        with folded:
            fit = lime(scored.model, scored.x[0])
            say(lime_sentence(fit))
            chart(lime_figure(fit), "LIME's reasons for this patient's risk")


def _what_if(scored: Scored) -> None:
    model, fields = scored.model, scored.model.fields
    names = fields.schema.names
    name = st.selectbox(
        "Field to vary",
        [names[at] for at in variable_fields(model)],
        format_func=lambda name: fields.schema.columns[names.index(name)].title,
        key="what if",
        width=300,
    )
    curve = what_if(model, scored.raw[0], names.index(name))
    chart(what_if_figure(curve), "Risk at other values of one field")
    follow = ", and what is made from this one follows it" * bool(fields.steps.derive)
    caption(f"The other fields stay as entered{follow}. This is not the effect of a treatment.")


def about_model(model: Model, risk: float | None = None) -> None:
    say(wording.origin_sentence(model))
    say(wording.validation_sentence(model))
    if risk is not None:
        say(wording.threshold_sentence(model, risk))


def _agreement(scored: Scored, others: Others) -> None:
    def draw() -> None:
        if others.running:
            caption("The other models are being fitted on all rows.")
        elif risks := _other_risks(scored, others):
            say(wording.agreement_sentence(risks))
            risks[scored.model.name] = float(scored.risk[0])
            chart(agreement_figure(risks, scored.model.name), "This patient's risk by model")

    follow(others, draw)


def _other_risks(scored: Scored, others: Others) -> dict[str, float]:
    """The models of one comparison take the same columns, so the checked row serves them all."""
    prevalence = prevalence_of(scored.model)
    return {
        model.name: float(with_prevalence(model, prevalence).pipeline.risk(scored.x)[0])
        for model in others.latest or ()
        if model.name != scored.model.name
    }
