"""What follows the number: the reasons, what-if, and how far the model can be trusted."""

from collections.abc import Iterator

import streamlit as st

from bccore.errors import BccoreError
from bccore.explanations.lime import lime
from bccore.explanations.shapley import explain
from bccore.explanations.wording import NOT_CAUSES, lime_sentence, reasons_sentence
from bccore.models.model import Model
from bccore.patients.scoring import Scored
from bccore.patients.what_if import what_if
from bccore.plots.explain import lime_figure, waterfall
from bccore.plots.patient import agreement_figure, what_if_figure
from bccore.reports import patient_wording as wording
from bccore.reports.patient import patient_summary
from bccore.server.jobs import Job
from bccore.server.workspace import Workspace
from bccore.ui.widgets import caption, chart, follow, part, say
from bccore.validation.comparison import Comparison

Others = Job[tuple[Model, ...]]  # a comparison's models, as far as they are fitted on all rows


def other_models(workspace: Workspace, comparison: Comparison | None) -> Others | None:
    if comparison is None or len(comparison.results) < 2:
        return None

    def fit_each() -> Iterator[tuple[Model, ...]]:
        models: tuple[Model, ...] = ()
        for name in comparison.results:
            try:
                models += (workspace.model(comparison, name),)
            except BccoreError:
                continue  # it says why when it is chosen
            yield models

    return workspace.job("patient models", comparison, fit_each)


def summary_button(scored: Scored, others: Others | None, example: bool) -> None:
    st.download_button(
        "Summary to print",
        lambda: patient_summary(
            scored, explain(scored.model, scored.x), _other_risks(scored, others), example
        ),
        "risk-summary.html",
        "text/html",
        on_click="ignore",
        icon=":material/print:",
    )


def reasons(scored: Scored) -> None:
    st.header("Why this risk", anchor=False)
    explanation = explain(scored.model, scored.x)
    say(reasons_sentence(explanation))
    chart(waterfall(explanation), "Reasons for this patient's risk")
    caption(NOT_CAUSES)
    _second_opinion(scored)


@part
def _second_opinion(scored: Scored) -> None:
    folded = st.expander("A second opinion (LIME)", key="patient lime", on_change="rerun")
    if folded.open:
        with folded:
            fit = lime(scored.model, scored.x[0])
            say(lime_sentence(fit))
            chart(lime_figure(fit), "LIME's reasons for this patient's risk")


@part
def what_if_section(scored: Scored) -> None:
    model = scored.model
    fields = model.fields
    if not fields.variable:
        return
    st.header("What if one field were different", anchor=False)
    names = fields.schema.names
    name = st.selectbox(
        "Field to vary",
        [names[at] for at in fields.variable],
        format_func=lambda name: fields.schema.columns[names.index(name)].title,
        key="what if",
        width=300,
    )
    curve = what_if(model, scored.raw[0], names.index(name))
    chart(what_if_figure(curve), "Risk at other values of one field")
    follow = ", and what is made from this one follows it" * bool(fields.steps.derive)
    caption(f"The other fields stay as entered{follow}. This is not the effect of a treatment.")


def about_model(model: Model, risk: float | None = None) -> None:
    st.header(f"The model: {model.title}", anchor=False)
    say(wording.origin_sentence(model))
    say(wording.validation_sentence(model))
    if risk is not None:
        say(wording.threshold_sentence(model, risk))


def agreement(scored: Scored, others: Others) -> None:
    st.header("What the other models say", anchor=False)

    def draw() -> None:
        if others.running:
            caption("The other models are being fitted on all rows.")
        elif risks := _other_risks(scored, others):
            say(wording.agreement_sentence(risks))
            risks[scored.model.name] = float(scored.risk[0])
            folded = st.expander("Each model's risk", key="patient others", on_change="rerun")
            if folded.open:
                with folded:
                    figure = agreement_figure(risks, scored.model.name)
                    chart(figure, "This patient's risk by model")

    follow(others, draw)


def _other_risks(scored: Scored, others: Others | None) -> dict[str, float]:
    """The models of one comparison take the same columns, so the checked row serves them all."""
    return {
        model.name: float(model.pipeline.risk(scored.x)[0])
        for model in (others and others.latest) or ()
        if model.name != scored.model.name
    }
