"""One patient's clinical record, and what it says of the genes and the risk."""

import streamlit as st

from bccore.evaluation.wording import show, show_risk
from bccore.genomics.analysis import GeneTest
from bccore.genomics.patient import Reading, train_reader
from bccore.plots.genes import states_figure
from bccore.reports.patient_wording import ratio_sentence
from bccore.server.workspace import Workspace
from bccore.ui.genes.results import STATES
from bccore.ui.patient.desk import own_desk
from bccore.ui.patient.form import entry_for, patient_form, result_of
from bccore.ui.widgets import caption, chart, guarded, plain, say, show_findings


def show_patient(workspace: Workspace, test: GeneTest) -> None:
    with st.spinner("Fitting on all patients"):
        reader = workspace.remember(("genes", test), lambda: train_reader(test, workspace.fitter))
    desk = own_desk(workspace, "genes")
    entry = entry_for(desk, reader.clinical)
    halves = st.grid(2, min_column_width=400, gap="medium")
    with halves.container():
        patient_form(workspace, desk, reader.clinical, "genes form")
    with halves.container(border=True), result_of(entry, "genes"), guarded():
        if entry.is_empty:
            say("Fill in what is known about the patient, and leave the rest as unknown.")
            return
        reading = reader.read(entry.texts)
        if entry.example:
            caption("This is a made-up example, not a real patient.")
        show_findings(reading.scored.findings(0))
        if reading.calls:
            _genes(reading)
            if reader.clinical.outcome.case_control:
                say(ratio_sentence(reading.scored))
            else:
                _risks(test, reading)


def _genes(reading: Reading) -> None:
    calls = sorted(reading.calls, key=lambda call: call.probabilities is None)
    st.markdown("  \n".join(f"**{plain(call.gene.name)}**: {call.text}" for call in calls))
    if calls[0].probabilities is not None:
        chart(states_figure(reading), "Probability of each gene's states")
        caption(f"{STATES} This does not replace an assay.")


def _risks(test: GeneTest, reading: Reading) -> None:
    st.markdown(f"**Risk of {plain(test.table.clinical.outcome.title)}**")
    record, genes = st.columns(2)
    lower, upper = (show_risk(float(limit[0])) for limit in reading.scored.interval)
    with record:
        st.metric("From the clinical record", show_risk(float(reading.scored.risk[0])))
        auc = show(test.metrics("clinical")["auc"], "auc")
        caption(f"95% interval {lower} to {upper}. Held-out AUC {auc}.")
    if reading.risk_from_genes is not None:
        with genes:
            st.metric("By way of the predicted genes", show_risk(reading.risk_from_genes))
            auc = show(test.metrics("predicted")["auc"], "auc")
            caption(f"The paper's route, which adds nothing to the record. Held-out AUC {auc}.")
