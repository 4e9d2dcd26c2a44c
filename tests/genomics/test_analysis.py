import json
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from bccore.cli.main import main
from bccore.cohorts.loading import load_dataset
from bccore.compute.progress import finish
from bccore.compute.workers import Threads
from bccore.genomics import wording
from bccore.genomics.analysis import GeneTest, run_gene_test
from bccore.genomics.loading import load_genes
from bccore.genomics.patient import train_reader
from bccore.genomics.stages import FEATURE_SETS, Plan, learn_stages
from bccore.genomics.wording import coefficients
from bccore.models.training import EncodedData
from bccore.studies.registry import load_study
from benchmarks.gene_selection import generate


def test_only_the_gene_that_follows_the_record_can_be_told(named):
    esr1, noise = named.genes
    assert esr1.r2.lower < 0.64 < esr1.r2.upper
    assert esr1.agreement.lower > esr1.chance
    assert noise.r2.estimate < 0.02
    assert "ESR1 can be partly told from the clinical record; GENE1 cannot" in (
        wording.genes_sentence(named)
    )
    assert next(iter(wording.coefficients(named, 0))) == "age (per SD)"


def test_feature_sets_share_their_folds(named):
    folds = [each.predictions()["fold"].tolist() for each in named.comparisons.values()]
    assert folds == [folds[0]] * 5


def test_one_patient_gets_states_only_for_genes_that_can_be_told(named):
    reader = train_reader(named)
    old, young = (reader.read({"age": a, "size": s, "grade": 2}) for a, s in ((85, 45), (38, 20)))
    assert old.calls[0].text.startswith("over-expressed")
    assert young.calls[0].text.startswith("under-expressed")
    assert old.calls[1].text == "cannot be told from the clinical record"
    assert old.scored.risk[0] > 2 * young.scored.risk[0]
    assert 0 < old.risk_from_genes < 1
    for refused in ({}, {"age": 1e9, "size": 20, "grade": 2}):
        assert not reader.read(refused).calls


def test_with_nothing_planted_nothing_is_found():
    frames = (generate(400, 600, effect=0, seed=seed)[0] for seed in range(3))
    tests = [
        finish(run_gene_test(load_genes(load_dataset(frame)), Plan(folds=4))) for frame in frames
    ]
    aucs = [[test.metrics(name)["auc"].estimate for name in FEATURE_SETS] for test in tests]
    assert np.abs(np.mean(aucs, axis=0) - 0.5).max() < 0.07  # one table alone varies by about 0.05
    test = tests[0]
    assert not any(gene.can_be_told for gene in test.genes)
    assert test.shared_genes < 2
    for name in ("predicted", "states"):  # in each fold, one risk for everyone
        risks = test.comparisons[name].predictions().groupby("fold")["stacking"]
        assert (risks.max() - risks.min()).median() < 1e-9
        assert risks.mean().tolist() == pytest.approx([0.25] * 4, abs=0.06)
    assert train_reader(test).read({"age": 60, "size": 30, "grade": 2}).risk_from_genes is None


def test_the_command_joins_a_matrix_and_finds_the_planted_genes(cohort, tmp_path, capsys):
    frame, planted = cohort
    frame.iloc[:, :5].to_csv(tmp_path / "clinical.csv", index=False)
    matrix = frame.set_index("sample_id").iloc[:, 4:].T.rename_axis("Hugo_Symbol")
    matrix.to_csv(tmp_path / "matrix.txt", sep="\t")
    files = [str(tmp_path / "clinical.csv"), "--expression", str(tmp_path / "matrix.txt")]
    with pytest.raises(SystemExit, match="0"):
        main(["genes", *files, "--funnel", "20,5,5", "--folds", "4", "--json"])
    result = json.loads(capsys.readouterr().out)
    assert set(result["genes"]) == set(planted)
    assert set(result["genes"][planted[0]]["r2"]) == {"estimate", "lower", "upper"}
    auc = {name: metrics["auc"]["estimate"] for name, metrics in result["models"].items()}
    assert auc["measured"] > 0.9 > 0.82 > auc["clinical"] > 0.68
    assert auc["predicted"] < auc["clinical"] + 0.03


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["rotterdam"], "looks like gene expression"),
        (["rotterdam", "--funnel", "9,x"], "Give a whole number (--funnel)"),
        (["rotterdam", "--funnel", "9,5,2", "--genes", "A"], "no funnel"),
        (["rotterdam", "--pca", "--genes", "A"], "no funnel"),
    ],
)
def test_bad_input_exits_with_a_plain_message(arguments, message, capsys):
    with pytest.raises(SystemExit, match="2"):
        main(["genes", *arguments])
    assert message in capsys.readouterr().err


def test_metabric_gives_some_genes_partly(cohort_files, monkeypatch):
    monkeypatch.setattr("bccore.studies.gene_test.SPLITS", 1)
    last = finish(load_study("gene-test").run(Threads()))
    rows = {(row.scenario, row.model, row.metric): row for row in last.rows}
    # Computed apart with scikit-learn: from pathology alone, and with the assay's subtypes.
    expected = {"PIK3CA": (0.01, 0.04), "TP53": (0.0, 0.04), "GATA3": (0.54, 0.75)}
    for gene, figures in (expected | {"AURKA": (0.34, 0.60), "PTEN": (0.13, 0.20)}).items():
        row = rows[gene, "lasso", "r2"]
        assert row.honest.estimate == pytest.approx(figures[0], abs=0.03)
        assert row.reproduced == pytest.approx(figures[1], abs=0.05)
    auc = {name: rows[name, "stacking", "auc"].honest.estimate for name in FEATURE_SETS}
    assert 0.71 < auc["clinical"] < 0.80
    assert auc["states"] < auc["predicted"] < auc["clinical"]
    assert rows["predicted", "stacking", "accuracy"].reproduced < 0.82


def test_a_held_out_patients_assay_changes_nothing_else_in_the_fold(table):
    plan = Plan(sizes=(20, 8, 3), folds=2, repeats=1)
    before = finish(run_gene_test(table, plan))
    changed, others = np.array_split(before.design.folds[0].outer.scored, 2)
    expression = table.expression.copy()
    expression[:, changed] = 50 * table.clinical.observed.event[changed]
    after = finish(run_gene_test(replace(table, expression=expression), plan))
    for name in FEATURE_SETS:
        old, new = (test.metrics(name).risks[0] for test in (before, after))
        np.testing.assert_array_equal(old[others], new[others])
        assert (old[changed] != new[changed]).any() == (name in ("measured", "combined"))


def test_a_gene_is_uncertain_when_the_one_column_that_tells_it_is_unknown():
    rng = np.random.default_rng(0)
    positive = rng.random(300) < 0.5
    frame = pd.DataFrame(
        {
            "age": rng.normal(60, 10, 300).round(),
            "er": np.where(positive, "Positive", "Negative"),
            "ESR1": 4 * positive + rng.normal(size=300),
            "status": np.where(rng.random(300) < 0.7 - 0.5 * positive, "Dead", "Alive"),
        }
    )
    plan = Plan(("ESR1",), folds=2, repeats=1)
    reader = train_reader(finish(run_gene_test(load_genes(load_dataset(frame)), plan)))
    unknown, *known = (reader.read({"age": 60, "er": er}) for er in (None, "Positive", "Negative"))
    assert unknown.calls[0].text.startswith("uncertain")
    assert unknown.calls[0].probabilities == pytest.approx([1 / 3] * 3, abs=0.07)
    assert known[0].calls[0].text.startswith("over-expressed")
    between = np.mean([each.risk_from_genes for each in known])
    assert unknown.risk_from_genes == pytest.approx(between, abs=0.04)


def test_a_step_up_in_stage_is_not_called_one_stage(cohort):
    frame = cohort[0].assign(stage=np.resize(["I", "II", "III"], 400))
    frame["ESR1"] += 3 * (frame["stage"] != "I")
    table, plan = load_genes(load_dataset(frame)), Plan(("esr1",))
    clinical = EncodedData.of(table.clinical)
    stages = learn_stages(table, clinical, plan, np.arange(400))
    terms = coefficients(GeneTest(table, plan, clinical, stages, (), {}), 0)
    assert terms["stage: II or above"] == pytest.approx(3, abs=0.3)
    assert "stage: III or above" not in terms
