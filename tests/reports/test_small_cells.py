"""No count of 1 to 4 patients is in Table 1 or the subgroups, or follows from them."""

import numpy as np
import pandas as pd
from hypothesis import example, given, settings
from hypothesis import strategies as st
from scipy.optimize import linprog

from bccore.data.table_one import DIFFERENCE, table_one
from bccore.evaluation.metrics import measure
from bccore.reports.small_cells import WITHHELD, pooled, safe_subgroups, safe_table_one
from tests.reports.reading import Report
from tests.tables import dataset, patients

SIDES = {"Event": ("dead", 20), "No event": ("alive", 90), "Censored earlier": ("alive", 30)}
HEADINGS = {"All": SIDES, "No event or censored": [*SIDES][1:]}
COUNT = st.integers(0, 6) | st.integers(5, 30)


def cohort(counts):
    """Patients in each stage by SIDES, and 30 of either outcome whose stage is missing."""
    stages = {f"stage {number}": row for number, row in enumerate(counts)} | {None: (30, 30, 0)}
    rows = [
        (stage, *side)
        for stage, row in stages.items()
        for side, count in zip(SIDES.values(), row, strict=True)
        for _ in range(count)
    ]
    frame = pd.DataFrame(rows, columns=["stage", "outcome", "months"])
    frame["marker"] = np.random.default_rng(0).normal(size=len(frame))
    return dataset(frame, timed=True, keep=("stage",))


def published(data, values):
    """Every count in Table 1 and the subgroups, as (stage, the sides that it sums, number)."""
    for line in safe_table_one(data, [data.column("stage")]).to_dict("records"):
        for heading, cell in line.items():
            if " (n = " in heading and cell not in (WITHHELD, ""):
                side = heading.split(" (")[0]
                yield line["Value"], HEADINGS.get(side, [side]), int(cell.split()[0])
    metrics = measure(data.observed, np.linspace(0.1, 0.9, len(data)), 0.5)
    for group in safe_subgroups(metrics, values)[0]:
        if group.name != "Not recorded":
            yield from [(group.name, ["Event"], group.events), (group.name, SIDES, group.rows)]


@settings(max_examples=80)
@given(st.lists(st.tuples(COUNT, COUNT, st.just(0) | COUNT).filter(any), min_size=2, max_size=5))
@example([(2, 20, 0), (9, 9, 0), (20, 20, 0), (30, 30, 0)])  # a subgroup is the complement
@example([(9, 9, 2), (9, 9, 9), (20, 20, 20)])  # a few are censored
@example([(0, 2, 9), (0, 20, 9)])  # no event has a stage
@example([(1, 9, 0), (1, 9, 0), (20, 20, 0)])  # two small cells are not each other's complement
def test_no_small_count_is_shown_or_can_be_worked_out(counts):
    data = cohort(counts)
    observed = data.observed
    values = pooled(data.frame["stage"], observed, data.column("stage").ordered)
    side = np.select([observed.labels, observed.known], [*SIDES][:2], [*SIDES][2])
    truth = values.groupby([values, side], observed=False).size()

    def summed(stages, sides):
        return [stage in stages and side in sides for stage, side in truth.index]

    known = [(summed([stage], sides), n) for stage, sides, n in published(data, values)]
    assert all(truth[cells].sum() == n and not 0 < n < 5 for cells, n in known)
    # Percentages tell how many of each side have a stage. So let the reader know every such total.
    totals = [summed(values.cat.categories, [side]) for side in SIDES]
    equations = np.array([*(cells for cells, _ in known), *totals], dtype=float)
    for at in np.flatnonzero(truth.between(1, 4) & (values.nunique() > 1)):
        cell = np.eye(len(truth))[at]
        low, high = (
            sign * linprog(sign * cell, A_eq=equations, b_eq=equations @ truth).fun
            for sign in (1, -1)
        )
        assert high - low > 0.99


def test_only_the_small_cell_and_its_complement_are_withheld():
    data = cohort([(30, 30, 9), (2, 20, 9), (9, 9, 9)])
    full, safe = (table(data, [data.column("stage")]) for table in (table_one, safe_table_one))
    assert (safe.iloc[:, 2:6] == WITHHELD).to_numpy().tolist() == [
        [False, False, False, False],
        [False, True, True, False],
        [False, True, True, False],
    ]
    assert safe.iloc[0, :-1].tolist() == full.iloc[0, :-1].tolist()
    assert safe[DIFFERENCE][0] == WITHHELD


def test_a_few_censored_patients_join_those_without_the_event():
    data = cohort([(30, 30, 2), (20, 20, 18)])
    first = safe_table_one(data, [data.column("stage")]).iloc[0, 2:-2]
    assert first.to_dict() == {
        "All (n = 180)": "62 (51.7%)",
        "Event (n = 80)": "30 (60.0%)",
        "No event or censored (n = 100)": "32 (45.7%)",
    }


def test_a_cell_counts_patients_and_not_their_rows():
    frame = patients(600).assign(patient=np.arange(600) // 6, stage=np.repeat(["I", "II"], 300))
    frame.loc[:299, "outcome"] = np.repeat(["dead", "alive"], [24, 276])
    data = dataset(frame, patient_id="patient")
    assert table_one(data, [data.column("stage")]).iloc[0, 3].startswith("24 (")
    assert safe_table_one(data, [data.column("stage"), data.column("age")]).iloc[0, 3] == WITHHELD


def test_the_report_says_what_it_withholds(awkward):
    assert "Counts of 1 to 4 patients" in Report(awkward[1]).text


def test_a_rare_value_is_pooled_until_the_pool_is_large():
    frame = patients()
    frame.loc[:1, "stage"] = "IV"
    data = dataset(frame)
    counts = frame["stage"].value_counts()
    table = safe_table_one(data, [data.column("stage")])
    assert table["Value"].iloc[-1] == f"{counts.index[2]}, with rarer values"
    assert table.iloc[-1, 2].startswith(f"{counts.iloc[2] + 2} (")


def test_a_lone_censored_patient_is_not_described():
    frame = patients()
    frame.loc[frame["outcome"] == "alive", "months"] += 61
    frame.loc[0, ["outcome", "months", "marker"]] = "alive", 5, np.nan
    data = dataset(frame, timed=True)
    full, safe = table_one(data), safe_table_one(data, data.predictors)
    assert "Censored earlier (n = 1)" in full
    assert not safe.columns.str.startswith("Censored").any()
    pd.testing.assert_frame_equal(safe.iloc[:, :4], full.iloc[:, :4])
