"""A study's rows as text, for the browser and the command line."""

from collections.abc import Sequence

import pandas as pd

from bccore.cohorts import COHORTS
from bccore.evaluation.catalogue import METRICS
from bccore.models.catalogue import CATALOGUE
from bccore.studies.study import Row, Study

PUBLISHED, REPRODUCED, HONEST = "Published", "Paper's protocol", "Honest validation"
SPREAD = "95% of splits"
CAUTION = (
    "Figures by a paper's protocol include its flaws. They are for study only, and no patient's "
    "risk comes from them."
)


def label(study: Study, name: str) -> str:
    """Of a dataset, scenario, model or metric."""
    if name in study.labels:
        return study.labels[name]
    if name in METRICS:
        return METRICS[name].label
    known = CATALOGUE.get(name) or COHORTS.get(name)
    return known.title if known else name


def is_percentage(metric: str) -> bool:
    return metric in METRICS and METRICS[metric].style == "percent"


def show_figure(value: float | None, metric: str) -> str:
    """Percentages have two decimals, as in the papers."""
    if value is None:
        return ""
    if is_percentage(metric):
        return f"{value:.2%}"
    return METRICS[metric].format(value) if metric == "dor" else f"{value:z.3f}"


def show_range(lower: float | None, upper: float | None, metric: str) -> str:
    if lower is None or upper is None:
        return ""
    if is_percentage(metric):
        return f"{lower:.1%} to {upper:.1%}"
    return f"{show_figure(lower, metric)} to {show_figure(upper, metric)}"


def headline_row(study: Study, rows: Sequence[Row]) -> Row | None:
    matches = (r for r in rows if (r.dataset, r.scenario, r.model, r.metric) == study.headline)
    return next(matches, None)


def rows_table(study: Study, rows: Sequence[Row]) -> pd.DataFrame:
    return pd.DataFrame(
        {
            "Dataset": label(study, row.dataset),
            "Scenario": label(study, row.scenario),
            "Model": label(study, row.model),
            "Metric": label(study, row.metric),
            PUBLISHED: show_figure(row.published, row.metric),
            REPRODUCED: show_figure(row.reproduced, row.metric),
            SPREAD: show_range(*row.spread, row.metric) if row.spread else "",
            HONEST: show_figure(row.honest.estimate, row.metric),
            "95% interval": show_range(row.honest.lower, row.honest.upper, row.metric),
        }
        for row in rows
    )
