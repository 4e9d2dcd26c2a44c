from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.optimize import approx_fprime, brentq, minimize_scalar

import bccore
from bccore.analyses.firth import Firth
from bccore.analyses.inference import Fitted
from bccore.analyses.likelihoods import Cox, Logistic
from bccore.analyses.summary import summarise
from bccore.data.observed import Observed
from bccore.evaluation.regression import RiskSets
from bccore.validation.effects import effects
from benchmarks.imputation import TRUTH, analyse, simulate
from tests.tables import patients


@given(st.integers(0, 10**6), st.booleans())
def test_firths_gradient_and_the_rows_scores_are_the_likelihoods_own(seed, timed):
    random = np.random.default_rng(seed)
    event, time = np.arange(30) % 3 > 0, random.integers(1, 8, 30) * 1.0
    x = random.normal(size=(30, 3))
    model = Cox(x, RiskSets(time, event)) if timed else Logistic(x, event)
    at = random.normal(size=model.x.shape[1])
    slope = approx_fprime(at, lambda b: Firth.at(model, b).value, 1e-7)
    assert Firth.at(model, at).gradient == pytest.approx(slope, abs=1e-4)
    assert model.scores(at).sum(axis=0) == pytest.approx(model.likelihood(at)[1]()[0])


def test_an_empty_cell_gives_the_odds_ratio_with_a_half_added_to_each_cell():
    exposed, event = np.repeat([1.0, 0, 0], [12, 15, 25]), np.repeat([1, 1, 0], [12, 15, 25]) == 1
    fit = Fitted(lambda: iter([exposed[:, None]]), Observed(event))
    assert fit.corrected
    assert fit.ratio(0).statistic.estimate == pytest.approx(12.5 * 25.5 / (0.5 * 15.5), rel=1e-4)


def test_a_group_without_events_gets_the_limits_of_the_penalised_profile():
    group, time = np.arange(60) % 4 == 0, np.arange(1.0, 61)
    event = ~group & (time % 3 > 0)

    def penalised(log_ratio):
        """Written out for one indicator and no ties."""
        at_risk = [(group[at:].sum(), (~group[at:]).sum()) for at in np.flatnonzero(event)]
        inside, outside = np.array(at_risk).T
        share = inside * np.exp(log_ratio) / (total := inside * np.exp(log_ratio) + outside)
        return -np.log(total).sum() + np.log((share * (1 - share)).sum()) / 2

    top = minimize_scalar(lambda b: -penalised(b), (-5, 0))
    limits = [brentq(lambda b: penalised(b) + top.fun + 1.92073, top.x, end) for end in (-20, 5)]
    found = Fitted(lambda: iter([group[:, None] * 1.0]), Observed(event, time, 30.0)).ratio(0)
    assert np.log([*found.statistic.to_json().values()]) == pytest.approx(
        [top.x, *limits], abs=1e-3
    )
    assert found.p < 0.05


@pytest.mark.parametrize("timed", [False, True])
def test_imputation_recovers_what_the_complete_cases_get_wrong(timed):
    terms = analyse(simulate(0, timed, rows=6000), imputations=5).terms
    assert np.log([term.adjusted.estimate for term in terms]) == pytest.approx(
        list(TRUTH.values()), abs=0.15
    )
    assert terms[0].complete_cases.upper < np.exp(TRUTH["age"])


def test_imputation_follows_the_seed_and_adds_its_own_variance():
    data = simulate(1, timed=False)
    first, again, other = (analyse(data, seed, 5).terms for seed in (0, 0, 1))
    assert first == again != other
    filled = replace(data, frame=data.frame.ffill().bfill())
    pooled, as_if_known = (terms[1].adjusted for terms in (first, analyse(filled).terms))
    assert pooled.upper / pooled.lower > as_if_known.upper / as_if_known.lower


def test_a_ratio_is_for_its_step():
    usual = bccore.regress(patients(), column="age").terms[0]
    yearly = bccore.regress(patients(), column="age", step={"AGE": 1}).terms[0]
    assert (usual.step, yearly.step) == (10, 1)
    assert usual.crude.estimate == pytest.approx(yearly.crude.estimate**10)


def test_a_column_that_others_determine_has_no_adjusted_ratio_and_changes_none():
    frame = patients().dropna()
    both = frame.assign(total=frame.age + 3 * frame.nodes)
    table = bccore.regress(both, column=["age", "nodes", "total"])
    assert table.terms[:2] == bccore.regress(frame, column=["age", "nodes"]).terms
    assert table.terms[2].crude.estimate and table.terms[2].adjusted.estimate is None
    assert any("total, which other columns determine" in note for note in summarise(table).notes)
    assert bccore.added_value(both, base=["age", "nodes"], add="total").test is None


def test_a_table_with_no_complete_row_is_imputed_all_the_same():
    random = np.random.default_rng(0)
    frame = pd.DataFrame(random.normal(size=(300, 3)), columns=["a", "b", "c"])
    frame["outcome"] = (frame.a + random.logistic(size=300) > 0) * 1
    for at, name in enumerate("abc"):
        frame.loc[at::3, name] = np.nan
    table = bccore.regress(frame, imputations=5)
    assert table.terms[0].adjusted.lower > 1 and table.terms[0].complete_cases.estimate is None


@pytest.mark.parametrize("blanks", [0, 0.5])
def test_a_column_that_only_stands_in_for_a_curve_adds_nothing(blanks):
    random = np.random.default_rng(0)
    age, noise, marker = random.normal(size=(3, 800))
    frame = pd.DataFrame({"age": age, "frailty": age**2 + noise / 2, "marker": marker})
    frame["outcome"] = (age**2 + marker / 2 + random.logistic(size=800) > 1.5) * 1
    frame.loc[random.random(800) < blanks, "frailty"] = np.nan
    proxy, real = (
        bccore.added_value(frame, base="age", add=c, folds=2) for c in frame.columns[1:3]
    )
    assert proxy.test.p < 1e-6 and proxy.bent_test.p > 0.05 > real.bent_test.p
    assert "age does not measurably improve" in summarise(proxy).sentence
    assert "age improves" in summarise(real).sentence


def test_one_rare_level_marks_its_crude_ratio_and_the_adjusted_heading():
    frame = patients().dropna()
    frame["rare"] = (frame.outcome == "dead") & (np.arange(len(frame)) < 30)
    shown = summarise(bccore.regress(frame, column=["age", "rare"], keep="rare", yes_no=True)).frame
    assert ["†" in cell for cell in shown["Crude OR"]] == [False, True]
    assert not shown["Adjusted OR†"].str.contains("†").any()


def test_the_prediction_models_ratios_have_the_tables_references():
    frame = patients().assign(treated=np.where(np.arange(len(patients())) % 4, "yes", "no"))
    run = bccore.compare(frame, models="logistic", folds=2, repeats=1, yes_no=True)
    assert ("treated", "yes against no") in [
        (e.column, e.contrast) for e in effects(run, "logistic")
    ]


def test_what_differs_only_within_patients_has_a_ratio_but_no_curves():
    frame = pd.concat([patients(seed=s).assign(side=s, patient=lambda f: f.index) for s in (0, 1)])
    roles = {"time": "months", "horizon": 36, "patient_id": "patient", "keep": "side"}
    assert bccore.regress(frame, column="side", **roles).terms[0].p > 0.05
    with pytest.raises(bccore.BccoreError, match="only within patients"):
        bccore.survival(frame, by="side", **roles)
