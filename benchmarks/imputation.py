"""How often the regression table's pooled 95% intervals hold the truth.

    python -m benchmarks.imputation [REPLICATES]

A skewed marker, a three-level category and a yes/no column are each missing at random, with a
chance that depends on age and on the outcome, so the complete cases are biased.
"""

import sys

import numpy as np
import pandas as pd
from scipy.special import expit

from bccore.analyses.ratios import RegressionTable, regression_table
from bccore.compute.progress import finish
from bccore.data.columns import Column
from bccore.data.dataset import Dataset
from bccore.data.observed import Observed
from bccore.data.outcome import Outcome

ROWS = 500
TRUTH = {"age": 0.4, "marker": 0.5, "type b": 0.4, "type c": 0.8, "treated": -0.5}


def simulate(seed: int, timed: bool, rows: int = ROWS) -> Dataset:
    random = np.random.default_rng(seed)
    age = random.normal(size=rows)
    marker = np.exp(0.25 * age + 0.5 * random.normal(size=rows))
    kind = np.digitize(0.5 * age + 0.5 * marker + random.logistic(size=rows), [0, 1.5])
    treated = random.random(rows) < expit(0.5 * age)
    linear = np.column_stack([age, marker, kind == 1, kind == 2, treated]) @ list(TRUTH.values())
    if timed:
        until, lost = random.exponential(15 * np.exp(-linear)), random.uniform(2, 10, rows)
        observed = Observed(until <= lost, np.minimum(until, lost), 5.0)
    else:
        observed = Observed(random.random(rows) < expit(linear - 1.2))
    frame = pd.DataFrame(
        {
            "age": age,
            "marker": marker,
            "type": pd.Categorical.from_codes(kind, ["a", "b", "c"]),
            "treated": pd.Categorical.from_codes(treated * 1, ["no", "yes"]),
        }
    )
    chance = expit(-1.8 + observed.event * (0.6 + 0.8 * age))
    for name in ("marker", "type", "treated"):
        frame[name] = frame[name].mask(random.random(rows) < chance)
    numbers = Column("age", "number"), Column("marker", "number")
    columns = *numbers, Column("type", "category"), Column("treated", "category")
    return Dataset("simulated", frame, columns, Outcome("event", ("1",)), observed)


def analyse(data: Dataset, seed: int = 0, imputations: int | None = None) -> RegressionTable:
    step = {"age": 1.0, "marker": 1.0}
    return finish(regression_table(data, (), (), {"type": "a"}, step, imputations, seed))


def main(replicates: int) -> None:
    truth = np.exp(list(TRUTH.values()))
    for timed in (False, True):
        tables = [analyse(simulate(seed, timed), seed) for seed in range(replicates)]
        complete = np.mean([table.complete for table in tables]) / ROWS
        print(f"{tables[0].ratio}s: {replicates} tables of {ROWS} rows, {complete:.0%} complete")
        for which in ("adjusted", "complete_cases"):
            ratios = [[getattr(term, which) for term in table.terms] for table in tables]
            estimate, lower, upper = np.array(
                [[list(ratio.to_json().values()) for ratio in row] for row in ratios]
            ).transpose(2, 0, 1)
            covered = ((lower <= truth) & (truth <= upper)).mean(axis=0)
            bias = np.log(estimate / truth).mean(axis=0)
            cells = zip(TRUTH, covered, bias, strict=True)
            print(f"  {which}:", ", ".join(f"{n} {c:.1%} (bias {b:+.3f})" for n, c, b in cells))


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 1000)
