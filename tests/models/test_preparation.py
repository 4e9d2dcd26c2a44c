import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from bccore.data.splits import Split
from bccore.models.recipe import Recipe
from bccore.models.training import EncodedData, Trainer
from bccore.preparation.columns import fit_preparation
from bccore.preparation.power import fit_power
from bccore.preparation.resampling import augment, oversample
from bccore.validation import preview
from tests.reference import assert_agrees_with_r, inputs
from tests.tables import dataset, patients


def test_lambda_and_its_interval_match_r():
    best = {
        name: preview.lambda_profile(values.to_numpy(float), "box-cox").best
        for name, values in inputs("boxcox").items()
    }
    assert_agrees_with_r("boxcox", best)


@pytest.mark.parametrize(
    ("transform", "reference", "shift"),
    [
        ("box-cox", stats.boxcox, 0),
        ("yeo-johnson", stats.yeojohnson, 0),
        ("yeo-johnson", stats.yeojohnson, -3),
    ],
)
def test_transforms_match_scipy_up_to_scale(transform, reference, shift):
    values = np.random.default_rng(0).gamma(2, 2, 400) + shift
    power = fit_power(values[:, None], transform, None)
    expected, lam = reference(values)
    assert power.lambdas[0] == pytest.approx(lam, abs=1e-3)
    assert stats.zscore(power.apply(values[:, None])[:, 0]) == pytest.approx(
        stats.zscore(expected), abs=1e-2
    )


@given(
    st.lists(st.integers(-5000, 5000), min_size=2, max_size=30, unique=True),
    st.sampled_from([1e-4, 1, 1e4]),
    st.sampled_from(["box-cox", "yeo-johnson", "log1p"]),
    st.one_of(st.none(), st.floats(-2, 2)),
)
def test_a_transform_is_finite_and_keeps_order_beyond_the_training_range(values, unit, kind, lam):
    training = np.array(values, dtype=float)[:, None] * unit
    later = np.sort(np.append(training, np.array([-1e6, 0, 1e6]) * unit))[:, None]
    image = fit_power(training, kind, lam).apply(later)[:, 0]
    assert np.isfinite(image).all() and (np.diff(image) >= 0).all() and image[0] < image[-1]


@pytest.mark.parametrize("transform", ["box-cox", "yeo-johnson"])
def test_a_narrow_column_is_not_flattened(transform):
    fever = (36 + np.random.default_rng(0).gamma(1, 0.6, 300)).round(1)[:, None]
    image = fit_power(fever, transform, None).apply(fever)
    assert len(np.unique(image.astype(np.float32))) == len(np.unique(fever))


def test_log1p_is_the_logarithm_of_one_more():
    counts = np.arange(20.0)[:, None]
    image = fit_power(counts, "log1p", None).apply(counts)
    assert image - image[0] == pytest.approx(np.log1p(counts))


def test_unknown_values_become_typical_and_constants_are_left_out():
    encoded = EncodedData.of(dataset())
    x = encoded.x.copy()
    x[:, 0], x[:, 2] = 7, np.nan
    preparation = fit_preparation(x, encoded.schema, Recipe(transform="box-cox"))
    assert not {0, 2} & set(preparation.sources)
    unknown = preparation.apply(np.full((1, x.shape[1]), np.nan))[0]
    stage = preparation.sources == encoded.schema.names.index("stage")
    assert unknown[stage] == pytest.approx(preparation.apply(x)[:, stage].mean(axis=0), abs=0.06)


def test_only_chosen_columns_are_transformed_and_tails_are_clipped():
    encoded = EncodedData.of(dataset())
    recipe = Recipe(
        transform="log1p", transform_on="chosen", transform_columns=("marker",), clip=0.1
    )
    preparation = fit_preparation(encoded.x, encoded.schema, recipe)
    assert [encoded.schema.names[at] for at in preparation.numbers[preparation.powered]] == [
        "marker"
    ]
    age = preparation.apply(encoded.x)[:, 0]
    assert (age == age.max()).mean() == pytest.approx(0.1, abs=0.02)


@pytest.mark.parametrize("encoding", ["one-hot", "label"])
@pytest.mark.parametrize("resample", ["smote", "borderline-smote", "adasyn", "augment"])
def test_synthetic_rows_keep_categories_valid(resample, encoding):
    encoded = EncodedData.of(dataset(patients(400).dropna().head(300), timed=True))
    rows, known = np.arange(300), encoded.observed.known
    trainer = Trainer(encoded, Split(rows, rows[:0]), Recipe(resample=resample, encoding=encoding))
    training = trainer.prepared()[0]
    sources = trainer.learned()[0].sources
    for source in set(sources[~training.continuous]):
        real = {tuple(row) for row in training.real_z[:, sources == source]}
        assert {tuple(row) for row in training.z[:, sources == source]} <= real
    assert np.array_equal(training.z[:300], training.real_z)
    if resample == "augment":
        assert len(training.z) == 4 * 300
    else:
        resampled = np.append(training.labels[:300][known], training.labels[300:])
        assert resampled.mean() == pytest.approx(0.5, abs=0.04)


@pytest.mark.parametrize("coded", [False, True])
def test_smote_stays_between_near_neighbours(coded):
    """The rarer outcome has two distant clusters, and no new row may lie between them."""
    rng, labels = np.random.default_rng(0), np.arange(300) < 40
    z = rng.normal(size=(300, 3)) + np.where(np.arange(300) % 2, 20.0, -20.0)[:, None]
    z[:, 2] = rng.integers(2, size=300) if coded else z[:, 2]
    continuous = np.array([True, True, not coded])
    made, parents = oversample(z, labels, continuous, np.arange(3), Recipe(resample="smote"))
    assert len(made) == 220 and labels[parents].all()
    assert np.abs(made[:, 0]).min() > 15
    assert not np.isin(made[:, 0], z[:, 0]).any()


def test_undersampling_keeps_every_censored_row():
    encoded, rows = EncodedData.of(dataset(timed=True)), np.arange(300)
    training = Trainer(encoded, Split(rows, rows[:0]), Recipe(resample="undersample")).prepared()[0]
    kept = encoded.observed.take(training.groups)
    assert (~kept.known).sum() == (~encoded.observed.known).sum()
    assert kept.labels.sum() == (kept.known & ~kept.labels).sum() == encoded.observed.smaller_class


def test_augmentation_has_the_stated_size_and_makes_no_negative_value():
    x = np.random.default_rng(0).gamma(2, 1, (2000, 3))
    rows, parents = augment(x, np.arange(3), Recipe(), np.random.default_rng(0))
    noised, scaled, _ = np.split(rows / x[parents], 3)
    assert noised.std() == pytest.approx(0.05, abs=0.003)
    assert (scaled.min(), scaled.max()) == pytest.approx((0.9, 1.1), abs=0.003)
    assert augment(x, np.arange(3), Recipe(noise=1), np.random.default_rng(0))[0].min() == 0


def test_the_preview_shows_real_rows_in_their_own_units():
    data = dataset()
    rows = preview.resampled(data, Recipe(resample="augment", transform="box-cox"))
    assert rows.values[~rows.synthetic, 0] == pytest.approx(data.frame.age, abs=0.01)


@pytest.mark.parametrize("resample", ["none", "smote", "augment"])
def test_with_no_varying_predictor_every_row_gets_one_score(resample):
    encoded, rows = EncodedData.of(dataset()), np.arange(300)
    encoded.x[:] = 1
    trainer = Trainer(
        encoded, Split(rows[:200], rows[200:]), Recipe(select="anova", resample=resample)
    )
    assert np.array_equal(trainer.fit("xgboost").scores, np.zeros(100))
