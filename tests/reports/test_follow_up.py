"""Performance over time, proportional hazards, and patients who cannot be judged."""

import numpy as np
import pandas as pd
import pytest

from bccore.cohorts.loading import load_dataset
from bccore.compute.progress import finish
from bccore.data.roles import Roles
from bccore.reports.study import StudyReport
from bccore.store.recipes import RecipeFile
from bccore.validation.crossfit import compare
from bccore.validation.timeline import hazards_check, timeline
from tests.reports.reading import Report
from tests.tables import quick


def followed(early, late, rows=1500, closing=np.inf):
    """The marker's hazard ratio is `early` for two years and `late` afterwards."""
    rng = np.random.default_rng(0)
    marker, size, year = rng.integers(2, size=rows), rng.normal(size=rows), rng.uniform(0, 10, rows)
    first, second = (
        rng.exponential(8 / np.exp(0.7 * size) / ratio**marker) for ratio in (early, late)
    )
    time = np.where(first < 2, first, 2 + second)
    end = np.minimum(rng.uniform(6, 16, rows), closing - year)
    frame = pd.DataFrame({"marker": marker, "size": size, "entry": year, "died": 1 * (time < end)})
    roles = Roles(outcome="died", event=("1",), time="years", horizon=5, keep=("entry",))
    data = load_dataset(frame.assign(years=np.minimum(time, end)), roles)
    return compare(data, quick(models=("cox",)))


def test_an_effect_that_reverses_is_named_and_a_steady_one_is_not():
    check = hazards_check(followed(3, 0.5))
    assert [column.lower() for column in check.columns] == ["marker"]
    assert check.ratios[0].ratio.lower < 3 < check.ratios[0].ratio.upper
    assert check.ratios[1].ratio.upper < 1
    assert "is higher in years 0 to 2, lower in years 2 to 5" in [*check.sentences()][1]
    assert "no evidence against" in next(hazards_check(followed(2, 2)).sentences())
    assert "not checked" in next(hazards_check(followed(2, 2, rows=40)).sentences())


def test_true_proportional_hazards_are_calibrated_at_every_time():
    line = timeline(followed(2, 2), "cox")
    assert line.times == pytest.approx((1, 2, 3, 4, 5, 7.5, 10))
    assert line.predicted == pytest.approx([each.estimate for each in line.observed], abs=0.015)
    assert "at 1 year to" in line.sentence()


def test_the_report_counts_those_who_are_not_judged():
    comparison = followed(2, 2, rows=800, closing=10.5)
    count = comparison.design.extrapolated
    report = Report(finish(StudyReport(comparison, RecipeFile()).steps()).html)
    flow = dict(report.tables["From the table to the analysis"])
    entry = comparison.data.frame["entry"].drop(index=comparison.design.rows)
    assert len(entry) == count > 100
    assert entry.min() > 5.5  # too late to reach five years
    assert flow["Not judged, since their risk is an extrapolation"] == str(count)
    assert (flow["Judged"], "Held out for testing" in flow) == (str(800 - count), False)
    assert f"{count} of the 800 patients" in report.text.split("From the table to the")[0]
    assert {"AUC over time", "Calibration over time", "Each model against no skill"} < {
        *report.figures
    }
