"""Each demo is one screen: its controls, a sentence on what to see, and the pictures."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager

import numpy as np
import plotly.graph_objects as go
import streamlit as st

from bccore.evaluation.catalogue import METRICS
from bccore.evaluation.curves import calibration_curve, roc_curve
from bccore.evaluation.metrics import Metrics
from bccore.evaluation.wording import UNDEFINED
from bccore.plots import demos as plots
from bccore.plots.calibration import calibration_figure
from bccore.plots.discrimination import roc_figure
from bccore.plots.theme import ACCENT, EVENT, NEUTRAL, NO_EVENT, PALETTE, colour_of
from bccore.plots.thresholds import confusion_figure, dor_curve_figure
from bccore.studies.demos import boundaries, leaks, risks
from bccore.ui.learn.controls import choice, link_button, linked
from bccore.ui.widgets import answer, caption, chart

TREES = PALETTE[2]  # XGBoost's own colour is the event's, which shares this plot
GAMMA = "Simulated patients, whose risk rises with the logarithms of two skewed markers."
_FILL_SCREEN = (
    "<style>.st-key-pictures [data-testid=stColumn] "
    "{ height: clamp(270px, 100vh - %dpx, 560px); margin-bottom: 3rem }</style>"  # for its button
)


def what_lambda_does() -> None:
    with _controls():
        lowest, second, *_, highest = lambdas = boundaries.LAMBDAS.tolist()
        asked = linked(st.slider, "Box–Cox λ", "lambda", lowest, highest, 1.0, second - lowest)
        lam = min(lambdas, key=lambda each: abs(each - asked))  # an address may give any number
    with _first_time():
        losses, state = boundaries.lambda_losses(), boundaries.at_lambda(lam)
    answer(boundaries.lambda_sentence(lam))
    plane = boundaries.plane()
    looks = {"logistic": ("Logistic", colour_of("logistic")), "xgboost": ("XGBoost trees", TREES)}
    lines = {label: (state.odds[model], colour) for model, (label, colour) in looks.items()}
    curves = {label: (losses[model], colour) for model, (label, colour) in looks.items()}
    marker = {f"Skew {state.skew:z.1f}": (state.marker, ACCENT)}
    _pictures(
        {
            "The transformed marker": plots.histograms_figure(
                marker, np.linspace(-4, 4, 33), "After Box–Cox (SD)"
            ),
            "Decision boundaries": plots.plane_figure(*plane.shown, plane.axes, lines),
            "Error by λ": plots.curves_figure(
                boundaries.LAMBDAS, curves, lam, "λ", "Log loss (lower is better)"
            ),
        },
        (3, 5, 3),
    )
    caption(f"{GAMMA} Orange ones have the event; lines mark a risk of 50%.")


def the_leak() -> None:
    with _controls():
        kept = linked(st.toggle, "Give the model follow-up time", "follow-up", width="stretch")
    with _first_time():
        answer(leaks.follow_up_sentence(kept))
    events, others = leaks.follow_up_years()
    groups = {"No event": (others, NO_EVENT), "Recurrence or death": (events, EVENT)}
    _pictures(
        {
            "ROC curves": _right_and_wrong(
                ("Known at surgery", leaks.with_follow_up(False)),
                ("With follow-up time", leaks.with_follow_up(True)) if kept else None,
            ),
            "Follow-up by outcome": plots.histograms_figure(
                groups, np.arange(21.0), "Follow-up time (years)"
            ),
        }
    )
    caption("Logistic regression on the Rotterdam cohort, by 5-fold cross-validation.")


def before_the_split() -> None:
    steps: dict[str, leaks.Step] = {"Feature selection": "selection", "SMOTE": "smote"}
    inside, early = "Inside each fold", "Before the split"
    with _controls():
        step = steps[choice("Step", "step", list(steps))]
        before = choice("When it is done", "when", [inside, early], width="stretch") == early
    with _first_time():
        answer(leaks.noise_sentence(step, before))
        aucs = {inside: (leaks.noise_aucs(step, False), colour_of("logistic"))}
    if before:
        aucs[early] = leaks.noise_aucs(step, True), EVENT
    _pictures(
        {
            "AUC on each table of noise": plots.noise_figure(aucs),
            "ROC curves of the first table": _right_and_wrong(
                (inside, leaks.on_noise(step, False)[0]),
                (early, leaks.on_noise(step, True)[0]) if before else None,
            ),
        }
    )
    caption(
        "Selection is by ANOVA F, for logistic regression; SMOTE is for an SVM. Each table is "
        "cross-validated in 5 folds, and the ROC curves are those of the first."
    )


def the_lucky_split() -> None:
    with _controls():
        tried = linked(st.slider, "Splits tried", "splits", 1, leaks.LUCKY_SPLITS, 100)
        augmented = linked(st.toggle, "Augment the training rows", "augment")
    with _first_time():
        answer(leaks.lucky_sentence(tried, augmented))
    accuracies, published = leaks.split_accuracies(augmented), leaks.published_accuracy(augmented)
    _pictures({"Accuracy of each split": plots.splits_figure(accuracies, tried, published)})
    caption(
        "An SVM on the Wisconsin cohort, with 188 of 569 patients held out at random. The "
        "published figure is that of Acet and Akkaya (2026)."
    )


def thresholds() -> None:
    with _controls():
        ends = risks.THRESHOLDS[0], risks.THRESHOLDS[-1]
        threshold = linked(st.slider, "Threshold", "threshold", *ends, 20, format="%d%%") / 100
        prevalence = linked(st.slider, "Prevalence", "prevalence", 1, 50, 15, format="%d%%") / 100
    with _first_time():
        state = risks.screening(threshold, prevalence)
    answer(risks.screening_sentence(state, prevalence))
    test = {name: state.test[name].estimate for name in ("sensitivity", "specificity", "dor")}
    _figures({"accuracy": state.accuracy, "ppv": state.ppv, **test})
    roc = roc_figure({"logistic": roc_curve(state.test)})
    roc.update_layout(showlegend=False, xaxis_title_text="False-positive rate")
    false_alarms, found = 1 - (test["specificity"] or 0), test["sensitivity"] or 0
    dor = dor_curve_figure("logistic", risks.dor_by_threshold())
    _pictures(
        {
            "Confusion matrix": confusion_figure(state.thousand),
            "ROC curve": plots.mark_point(roc, false_alarms, found),
            "DOR by threshold": plots.mark_point(dor, threshold, test["dor"] or 1),
        },
        (4, 3, 3),
        under_figures=True,
    )
    caption("Logistic regression on simulated patients. The model is the same at every prevalence.")


def calibration() -> None:
    factors = [0.25, 0.33, 0.5, 0.67, 1.0, 1.5, 2.0, 3.0, 4.0]
    with _controls():
        label = "Spread of the risks (1 is right)"
        stretch = linked(st.select_slider, label, "spread", factors[:-1], 2.0)
        factor = linked(st.select_slider, "Odds multiplied by", "odds", factors, 1.0)
    with _first_time():
        both = {"xgboost": risks.distorted(stretch, factor), "logistic": risks.distorted(1, 1)}
    answer(risks.calibration_lesson(stretch, factor))
    names = ("auc", "calibration_slope", "oe_ratio", "brier")
    _figures({name: both["xgboost"][name].estimate for name in names})
    labels = {"xgboost": "Altered", "logistic": "Original"}
    curves = calibration_figure({n: calibration_curve(m) for n, m in both.items()}, labels)
    roc = roc_figure({n: roc_curve(m) for n, m in both.items()}, labels)
    roc.update_traces(line_width=9, opacity=0.5, selector={"legendgroup": "logistic"})
    _pictures(
        {
            "Calibration": curves.update_layout(xaxis_range=[0, 1.02], yaxis_range=[0, 1.02]),
            "ROC curves": roc.update_traces(showlegend=False, selector=-1),
        },
        under_figures=True,
    )
    caption(
        "Recurrence or death within 5 years in Rotterdam, by cross-validated logistic regression."
    )


def overfitting() -> None:
    with _controls():
        depth = linked(st.slider, "Depth of the trees", "depth", 1, len(boundaries.DEPTHS), 3)
    with _first_time():
        training, validation = boundaries.depth_errors()
    answer(boundaries.depth_sentence(depth))
    plane, colour = boundaries.plane(), colour_of("random-forest")
    region = {"Called an event": (boundaries.at_depth(depth).odds, colour)}
    curves = {"Training rows": (training, NEUTRAL), "Validation rows": (validation, colour)}
    errors = plots.curves_figure(boundaries.DEPTHS, curves, depth, "Depth", "Classed wrongly")
    _pictures(
        {
            "The forest's calls": plots.plane_figure(*plane.shown, plane.axes, region, filled=True),
            "Error by depth": errors.update_yaxes(tickformat=".0%", rangemode="tozero"),
        }
    )
    caption(f"{GAMMA} A random forest, by 5-fold cross-validation.")


DEMOS: dict[str, Callable[[], None]] = {
    "What λ does": what_lambda_does,
    "The leak": the_leak,
    "Before the split": before_the_split,
    "The lucky split": the_lucky_split,
    "Thresholds": thresholds,
    "Calibration": calibration,
    "Overfitting": overfitting,
}


@contextmanager
def _controls() -> Iterator[None]:
    with st.container(horizontal=True, vertical_alignment="center", gap="large"):
        yield
        link_button()


def _first_time() -> AbstractContextManager[object]:
    return st.spinner("Fitting the models, this once")


def _right_and_wrong(right: tuple[str, Metrics], wrong: tuple[str, Metrics] | None) -> go.Figure:
    """ROC curves, under the models' names whose colours are blue and orange."""
    shown = {name: each for name, each in (("xgboost", wrong), ("logistic", right)) if each}
    labels = {name: label for name, (label, _) in shown.items()}
    figure = roc_figure({name: roc_curve(each) for name, (_, each) in shown.items()}, labels)
    return figure.update_traces(line_width=3, selector=lambda trace: trace.legendgroup)


def _figures(values: Mapping[str, float | None]) -> None:
    for column, (name, value) in zip(st.columns(len(values)), values.items(), strict=True):
        metric = METRICS[name]
        text = UNDEFINED if value is None else metric.format(value)
        column.metric(metric.label, text, help=metric.tooltip)


def _pictures(
    figures: Mapping[str, go.Figure], widths: tuple[int, ...] = (), under_figures: bool = False
) -> None:
    """Side by side, and as tall as the screen allows."""
    st.html(_FILL_SCREEN % (440 if under_figures else 360))
    columns = st.container(key="pictures").columns(widths or len(figures))
    for column, (name, figure) in zip(columns, figures.items(), strict=True):
        with column:
            chart(plots.for_projector(figure), name, height="stretch")
