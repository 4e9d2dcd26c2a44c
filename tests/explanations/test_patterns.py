"""Summaries, wording and plots, on explanations whose truth is known."""

import base64
import json
import re

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from bccore.data.columns import Column
from bccore.explanations import wording
from bccore.explanations.cohort import Importances
from bccore.explanations.explanation import Explanation
from bccore.explanations.lime import LocalFit
from bccore.explanations.patterns import strongest_partner, swarm, trend
from bccore.plots.explain import lime_figure, waterfall
from bccore.plots.explain_cohort import beeswarm, binned_beeswarm, importance_figure
from bccore.plots.explain_dependence import binned_dependence, dependence, dependence_grid
from bccore.preparation.schema import Schema

SCHEMA = Schema(
    (
        Column("size", "number", label="Size", unit="mm"),
        Column("age", "number", label="Age"),
        Column("grade", "category", label="Grade"),
        Column("<b>x</b>", "number"),
    ),
    ((), (), ("low", "<i>mid</i>", "high"), ()),
)


def made(x, contributions):
    x, contributions = np.array(x, dtype=float), np.array(contributions, dtype=float)
    return Explanation(
        SCHEMA, x, 0.3, 0.3 + contributions.sum(axis=1), contributions, 0 * contributions
    )


def cohort(rows=400, seed=0):
    """Size interacts with grade; age acts alone, though it is correlated with size."""
    rng = np.random.default_rng(seed)
    size, grade, other = rng.uniform(5, 50, rows), rng.integers(3, size=rows), rng.normal(size=rows)
    age = 40 + size / 2 + rng.normal(0, 3, rows)
    effects = [
        (size - 27) * (1 + (grade == 1)) / 400,
        np.tanh((age - 54) / 9) / 20,
        (grade - 1) / 50,
        other / 500,
    ]
    x = np.column_stack([size, age, grade, other])
    x[rng.random(rows) < 0.05, 2:] = np.nan
    return made(x, np.column_stack(effects))


def every_figure(found):
    return [
        *(importance_figure(found), beeswarm(found), binned_beeswarm(found), waterfall(found)),
        *(dependence(found, column, (column + 1) % 4) for column in range(4)),
        *(binned_dependence(found, column) for column in range(4)),
        *(dependence_grid(found), dependence_grid(found, least=True)),
        lime_figure(LocalFit(SCHEMA, found.x[0], found.contributions[0], 0.5)),
    ]


def numbers_in(node):
    if isinstance(node, dict) and "bdata" in node:
        return np.frombuffer(base64.b64decode(node["bdata"]), node["dtype"]).tolist()
    if isinstance(node, dict | list):
        children = node.values() if isinstance(node, dict) else node
        return [number for child in children for number in numbers_in(child)]
    return [node] if isinstance(node, int | float) else []


@pytest.mark.parametrize("seed", range(3))
def test_the_partner_is_the_interacting_column_and_not_a_correlated_one(seed):
    found = cohort(seed=seed)
    assert strongest_partner(found, 0) == 2
    assert strongest_partner(found, 1) is None


def test_noise_has_no_partner():
    found = cohort()
    noise = np.random.default_rng(1).normal(0, 0.05, found.x.shape)
    assert [strongest_partner(made(found.x, noise), at) for at in range(4)] == [None] * 4


@given(st.lists(st.none() | st.integers(0, 2) | st.floats(0, 1), min_size=1, max_size=60))
def test_cells_hold_five_patients_or_more(values):
    values = np.array(values, dtype=float)
    found = made(np.round(values[:, None] * [9, 1, 1, 1]), np.outer(range(len(values)), [1e-3] * 4))
    for column in range(4):
        assert (trend(found, column).counts >= 5).all() and (swarm(found, column).counts >= 5).all()
    known, unknown = np.bincount(np.isnan(values), minlength=2)
    assert trend(found, 0).counts.sum() == known * (known >= 5) + unknown * (unknown >= 5)


def test_binned_plots_hold_no_patients_figure():
    found = cohort()
    own = np.concatenate([found.x[:, [0, 1, 3]].ravel(), 100 * found.contributions[:, :2].ravel()])

    def shared(figure):
        drawn = np.array(numbers_in(json.loads(figure.to_json())["data"]))
        return np.isin(drawn.astype(np.float32), own.astype(np.float32)).sum()

    assert shared(beeswarm(found)) >= 800 and shared(dependence(found, 0)) >= 800
    assert shared(binned_beeswarm(found)) == shared(binned_dependence(found, 0)) == 0


def test_an_outlier_leaves_no_trace_on_the_binned_axis():
    x = np.zeros((25, 4))
    x[:, 0] = [*range(24), 1e6]
    figure = binned_dependence(made(x, np.zeros_like(x)), 0)
    assert list(figure.data[0].x) == [1.5, 6.5, 11.5, 16.5, 21.5]


def test_every_point_names_its_own_row_and_unknown_is_no_value():
    found = cohort()
    figure = dependence(found, 3, 2)
    rows = np.concatenate([trace.customdata[:, 0] for trace in figure.data]).astype(int)
    x, y = (np.concatenate([trace[axis] for trace in figure.data]) for axis in "xy")
    assert sorted(rows) == list(range(400))
    assert y == pytest.approx(100 * found.contributions[rows, 3])
    unknown = np.isnan(found.x[rows, 3])
    assert x[~unknown] == pytest.approx(found.x[rows, 3][~unknown])
    assert figure.layout.xaxis.ticktext[-1] == "Unknown"
    assert set(x[unknown]) == {figure.layout.xaxis.tickvals[-1]}


def test_users_text_stays_text():
    for figure in every_figure(cohort(60)):
        text = json.dumps(json.loads(figure.to_json()))
        assert "<b>x" not in text and "<i>mid" not in text


@pytest.mark.parametrize("value", [np.nan, 1.0])
@pytest.mark.parametrize(("rows", "effect"), [(1, 0.01), (12, 0.0), (12, -0.01)])
def test_degenerate_explanations_are_drawn_and_worded(value, rows, effect):
    found = made(np.full((rows, 4), value), np.full((rows, 4), effect))
    assert all(figure.to_json() for figure in every_figure(found))
    assert "Too few" in wording.dependence_sentence(found, 0, strongest_partner(found, 0))
    assert ("same risk" in wording.importance_sentence(found, "SVM")) == (effect == 0)


@given(st.integers(0, 1000), st.sampled_from([1, 0.001, -0.37, 12345]))
def test_a_sentences_average_is_that_of_the_patients_it_names(seed, unit):
    """Counts of nodes have a long tail, along which the contribution keeps changing."""
    nodes = np.random.default_rng(seed).negative_binomial(1, 0.2, 300)
    values, effects = unit * nodes, np.sqrt(nodes) / 10
    found = made(np.tile(values[:, None], 4), np.tile(effects[:, None], 4))
    sentence = wording.dependence_sentence(found, 1, None).replace("−", "-")
    claims = re.findall(r"([-+]?[\d.]+) (?:percentage points )?when it is (.+?)[,.] ", sentence)
    assert len(claims) == 2
    for average, span in claims:
        limits = [float(each.replace(",", "")) for each in re.findall(r"-?[\d,.]+", span)]
        named = values >= limits[0] if span[0] == "f" or "more" in span else np.full(300, True)
        if "under" in span:
            named &= values < limits[-1]
        elif "more" not in span:
            named = np.isclose(values, limits[0])
        assert 100 * effects[named].mean() == pytest.approx(float(average), abs=0.051)


def test_a_patients_reasons():
    found = made([[31, np.nan, 2, 0]], [[0.12, -0.04, 0.05, 0.001]])
    assert wording.reasons_sentence(found, 0) == (
        "Compared with the average patient, the risk is raised most by Size (31 mm) and "
        "Grade (high). It is lowered most by Age (unknown)."
    )
    figure = waterfall(found, most=2)
    assert figure.data[0].x == pytest.approx([30, 12, 5, -3.9, 43.1])
    assert figure.layout.yaxis.ticktext[1:4] == ("Size: 31 mm", "Grade: high", "2 other fields")


def test_a_cohorts_sentences():
    found = cohort()
    assert wording.importance_sentence(found, "SVM").startswith(
        "SVM relies most on Size, Age and Grade."
    )
    assert wording.dependence_sentence(found, 2, None).startswith(
        "The contribution of Grade averages +2.0 percentage points when it is high, "
        "and −2.0 when it is low."
    )
    assert "a random 400 of 9,000" in wording.precision_sentence(found, 9000)
    table = pd.DataFrame({"A": [3, 1], "B": [2, 1], "C": [1, 2]}, index=["size", "age"])
    titles = {"size": "Size", "age": "Age"}
    assert "Size: 2 of 3" in wording.consensus_sentence(Importances(table, titles, 9))
    agreed = Importances(table[["A", "B"]], titles, 9)
    assert wording.consensus_sentence(agreed) == "All 2 models put Size first."
