from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.decomposition import PCA
from sklearn.metrics import r2_score

from bccore.data.observed import Observed
from bccore.errors import BccoreError
from bccore.genomics.expression import fit_gene, r_squared
from bccore.genomics.funnel import Imputer, leading_genes, run_funnel
from bccore.genomics.stages import FEATURE_SETS, Plan, derive, learn_stages
from bccore.models.training import EncodedData

seeds = st.integers(0, 10_000)


# The funnel's genes cannot be told from the record, so only ESR1 would show a leak in the LASSO.
@pytest.mark.parametrize("plan", [Plan(sizes=(30, 10, 4)), Plan(("ESR1",))])
def test_nothing_is_learned_from_held_out_rows(table, plan):
    rng, train = np.random.default_rng(0), np.arange(300)
    expression = table.expression.copy()
    expression[rng.random(expression.shape) < 0.05] = np.nan
    encoded = EncodedData.of(table.clinical)

    def learned(expression, encoded):
        stages = learn_stages(replace(table, expression=expression), encoded, plan, train)
        by_rows = {train.tobytes(): stages}
        return [derive(name, encoded.x, by_rows, train) for name in list(FEATURE_SETS)[1:]]

    other, x, died = expression.copy(), encoded.x.copy(), encoded.observed.event.copy()
    other[:, 300:], x[300:], died[300:] = rng.normal(5, 9, (61, 100)), x[300:] * 3, ~died[300:]
    changed = learned(other, replace(encoded, x=x, observed=Observed(died)))
    for before, after in zip(learned(expression, encoded), changed, strict=True):
        np.testing.assert_array_equal(before[train], after[train])
    assert not np.array_equal(before[300:], after[300:])


def test_the_funnel_finds_planted_genes_among_more_genes_than_patients():
    rng = np.random.default_rng(0)
    died, expression = rng.random(300) < 0.3, rng.standard_normal((3000, 300), dtype=np.float32)
    expression[[5, 700, 1500, 2200, 2999]] += 1.0 * died
    funnel = run_funnel(Imputer(expression, np.arange(300)), Observed(died), (120, 18, 5))
    assert {5, 700, 1500, 2200, 2999} <= set(funnel.by_information)
    assert set(funnel.panel) < set(funnel.by_information) < set(funnel.by_svm)
    assert (len(funnel.by_svm), len(funnel.by_information), len(funnel.panel)) == (120, 18, 5)


def test_neighbours_fill_gaps_better_than_the_mean():
    rng = np.random.default_rng(0)
    truth = (rng.normal(size=(30, 1)) * rng.normal(size=200)).astype(np.float32)
    gaps = rng.random(truth.shape) < 0.1
    filled = Imputer(np.where(gaps, np.nan, truth), np.arange(150)).filled(
        slice(None), np.arange(200)
    )
    np.testing.assert_array_equal(filled[~gaps], truth[~gaps])
    assert r2_score(truth[gaps], filled[gaps]) > 0.85


@given(seeds, st.integers(1, 8))
def test_each_component_gives_its_own_gene(seed, count):
    rng = np.random.default_rng(seed)
    z = rng.normal(size=(8, 8)) @ rng.normal(size=(8, 40))
    variance, genes = leading_genes(z, count)
    reference = PCA().fit(z.T)
    np.testing.assert_allclose(variance, reference.explained_variance_ratio_, atol=1e-9)
    assert genes[0] == np.abs(reference.components_[0]).argmax()
    assert len(set(genes)) == count


@given(seeds, st.sampled_from([4, 15, 80]), st.floats(0, 3), st.booleans())
def test_state_probabilities_are_probabilities(seed, rows, strength, mostly_zero):
    rng = np.random.default_rng(seed)
    z = rng.normal(size=(rows, 4))
    expression = strength * z[:, 0] + rng.normal(size=rows)
    model = fit_gene(z, expression.clip(1) if mostly_zero else expression, None, 0)
    chances = model.probabilities(z * 10)
    assert (chances >= 0).all()
    np.testing.assert_allclose(chances.sum(axis=1), 1)


def test_the_lasso_recovers_effects_and_its_state_probabilities_hold_in_new_patients():
    rng = np.random.default_rng(0)
    z = rng.normal(size=(22_000, 6))
    expression = 3 + z @ [1, -0.5, 0, 0, 0, 0] + rng.normal(size=len(z))
    model = fit_gene(z[:2000], expression[:2000], None, 0)
    np.testing.assert_allclose(model.coefficients, [1, -0.5, 0, 0, 0, 0], atol=0.08)
    right = model.likeliest_state(z[2000:]) == model.state_of(expression[2000:])
    claimed = model.probabilities(z[2000:]).max(axis=1)
    for group in (claimed < 0.5, claimed > 0.75):
        assert right[group].mean() == pytest.approx(claimed[group].mean(), abs=0.04)
    assert not fit_gene(z[:2000], rng.normal(size=2000), None, 0).coefficients.any()


def test_r_squared_matches_scikit_learn_and_its_interval_covers():
    rng, covered = np.random.default_rng(0), []
    for _ in range(400):
        predicted = rng.normal(size=300)
        measured = predicted + rng.normal(size=300)
        r2 = r_squared(measured, predicted[None], None)
        covered.append(r2.lower < 0.5 < r2.upper)
    assert r2.estimate == pytest.approx(r2_score(measured, predicted))
    assert 0.92 < np.mean(covered) < 0.98
    twice = r_squared(np.tile(measured, 2), np.tile(predicted, (1, 2)), np.tile(np.arange(300), 2))
    assert twice.lower == pytest.approx(r2.lower)


@pytest.mark.parametrize("sizes", [(10, 18, 5), (120, 18, 0), (120, 100, 60)])
def test_impossible_funnels_are_refused(sizes):
    with pytest.raises(BccoreError):
        Plan(sizes=sizes)


@pytest.mark.parametrize("censored", [False, True])
def test_the_default_funnel_keeps_the_genes_that_predict_and_pca_does_not(censored):
    kept = {False: [], True: []}
    for seed in range(5):
        rng = np.random.default_rng(seed)
        relapsed, expression = rng.random(200) < 0.35, rng.standard_normal((300, 200), np.float32)
        expression[:5] += 1.2 * relapsed
        time, end = np.where(relapsed, rng.uniform(0, 5, 200), 99), rng.uniform(2, 15, 200)
        timed = Observed(time < end, np.minimum(time, end), 5.0)
        observed, imputer = (
            timed if censored else Observed(relapsed),
            Imputer(expression, np.arange(200)),
        )
        for pca, counts in kept.items():
            counts.append((run_funnel(imputer, observed, Plan.sizes, pca).panel < 5).sum())
    assert kept[False] == [5] * 5
    assert np.mean(kept[True]) < 3
