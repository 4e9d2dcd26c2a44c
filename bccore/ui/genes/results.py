"""The gene test's results: the answer, each gene, the panel and the risk."""

from collections.abc import Callable

import pandas as pd
import plotly.graph_objects as go
import streamlit as st

from bccore.evaluation.curves import calibration_curve, roc_curve
from bccore.evaluation.influence import Undefined
from bccore.evaluation.metrics import Metrics
from bccore.genomics import wording
from bccore.genomics.analysis import GeneTest
from bccore.genomics.stages import FEATURE_SETS
from bccore.phrases import joined
from bccore.plots import genes as plots
from bccore.plots.calibration import calibration_figure
from bccore.plots.discrimination import roc_figure
from bccore.ui.widgets import answer, caption, chart, plain, say, table

FUNNEL = (
    "SVM-RFE repeatedly drops the genes that a linear classifier needs least. Mutual information "
    "keeps those that say most about the outcome alone. The last step keeps those that differ most "
    "between the outcomes (ANOVA F). The paper ends with principal component analysis (PCA) "
    "instead, which ignores the outcome and so can drop the genes that predict."
)
STATES = "A gene's state is the lowest, middle or highest third of the patients' expression."


def show_answer(test: GeneTest) -> None:
    answer(wording.genes_sentence(test))
    genes, risk = st.columns([5, 6], gap="medium")
    with genes:
        _heading("How well is each gene predicted?")
        chart(plots.r2_figure(test), "Held-out R² of each gene")
    with risk:
        _heading(f"What predicts {test.table.clinical.outcome.title}?")
        chart(plots.auc_figure(test), "AUC of each set of predictors", room="wide")
    caption(f"{STATES} Held-out patients are those whom the model had not seen.")
    say(wording.risk_sentence(test))
    table(wording.gene_table(test), "Prediction of each gene", tooltips=wording.TOOLTIPS)
    if test.final.funnel:
        caption(f"{wording.stability_sentence(test)} {wording.selection_sentence(test)}")


def show_gene(test: GeneTest) -> None:
    names = [gene.name for gene in test.genes]
    best = max(range(len(names)), key=lambda at: test.genes[at].r2.estimate or 0)
    position = names.index(st.selectbox("Gene", names, best, width=220))
    gene, coefficients = test.genes[position], wording.coefficients(test, position)
    answer(wording.gene_sentence(gene))
    scatter, terms = st.columns(2, gap="medium")
    with scatter:
        _heading("Measured against predicted")
        chart(plots.prediction_figure(gene), "Measured against predicted expression")
    with terms:
        _heading("What in the record predicts it")
        _coefficients(gene.name, coefficients)
    _heading("States, in numbers of patients")
    table(wording.state_table(gene), "Measured and predicted states")
    caption(
        f"{STATES} The three are written −1, 0 and +1. They are not mutations, and not a "
        "comparison with healthy tissue."
    )


def _coefficients(gene: str, coefficients: dict[str, float]) -> None:
    if not coefficients:
        say("Nothing: no clinical column predicts this gene measurably better than its mean.")
        return
    chart(plots.coefficient_figure(gene, coefficients), "Largest LASSO coefficients", room="wide")
    frame = pd.DataFrame({"Term": list(coefficients), "Coefficient": coefficients.values()})
    rounded = {"Coefficient": st.column_config.NumberColumn(format="%.3f")}
    with st.expander("All coefficients"):
        table(frame, "LASSO coefficients", rounded)
    caption(
        "From a LASSO, a regression that drops the columns it does not need, fitted on all "
        "patients. SD is standard deviation. These are associations, not causes."
    )


def show_panel(test: GeneTest) -> None:
    if test.final.funnel:
        answer(wording.stability_sentence(test))
        funnel, beside = st.columns([2, 3], gap="medium")
        with funnel:
            _heading("The funnel")
            chart(plots.funnel_figure(test), "Genes kept at each stage")
        with beside:
            if test.plan.pca:
                _heading("Each leading component gives the gene on which it loads most")
                chart(plots.variance_figure(test), "Variance explained by each component")
            else:
                _heading("The panel, strongest first")
                say(f"{joined(test.table.names(test.final.panel))}.")
            caption(FUNNEL)
        _heading("How often each gene is chosen")
        table(wording.stability_table(test), "Stability of the panel", most_rows=10)
    else:
        caption("This panel was named, so it is the same in every fold and there is no funnel.")
    _heading("Correlation between the panel's measured genes")
    figure = plots.correlation_figure(wording.correlations(test))
    chart(figure, "Correlation of the panel's genes", width=min(380 + 30 * len(test.genes), 900))


def show_risk(test: GeneTest) -> None:
    answer(wording.risk_sentence(test))
    table(wording.feature_set_table(test), "Sets of predictors compared", tooltips=wording.TOOLTIPS)
    caption(
        "Each row combines (stacks) four classifiers: a random forest, nearest neighbours (kNN), a "
        "support vector machine (SVM) and a neural network (MLP). Sensitivity and specificity are "
        "at the threshold that balances them best among the training patients."
    )
    ranking, calibration = st.columns(2, gap="medium")
    with ranking:
        _curves(test, "ROC curves", roc_curve, roc_figure)
    with calibration:
        _curves(test, "Calibration", calibration_curve, calibration_figure)
    _heading("The AUC of each classifier")
    table(wording.classifier_table(test), "AUC of each classifier")


def _curves(
    test: GeneTest, heading: str, curve: Callable[[Metrics], object], draw: Callable[..., go.Figure]
) -> None:
    _heading(heading)
    curves = {}
    for name, title in FEATURE_SETS.items():
        try:
            curves[name] = curve(test.metrics(name))
        except Undefined as reason:
            caption(f"{title}: {reason}")
    if curves:
        chart(plots.in_set_colours(draw(curves, FEATURE_SETS)), f"{heading} of each set")


def _heading(text: str) -> None:
    st.markdown(f"**{plain(text)}**")
