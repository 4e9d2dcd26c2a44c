import numpy as np
import pandas as pd
import pytest

from bccore.cohorts.loading import load_dataset, load_table
from bccore.data.roles import Roles
from bccore.errors import BccoreError
from bccore.genomics.columns import gene_columns, guess_genes
from bccore.genomics.loading import GeneColumns, load_genes

RECORD = ["age", "size", "grade"]


def record_of(table):
    return [column.name for column in table.clinical.predictors]


def messages(table):
    return " ".join(finding.message for finding in table.findings)


@pytest.fixture
def clinical(cohort):
    return cohort[0][["sample_id", *RECORD, "status"]].copy()


def with_numbers(clinical, names):
    values = np.random.default_rng(0).normal(size=(len(clinical), len(names)))
    return clinical.join(pd.DataFrame(values, columns=names))


def as_cbioportal(samples, symbols, values):
    matrix = pd.DataFrame(values, columns=samples)
    matrix.insert(0, "Entrez_Gene_Id", 1000 + 7 * np.arange(len(symbols)))
    matrix.insert(0, "Hugo_Symbol", symbols)
    return load_table(matrix.to_csv(sep="\t", index=False, na_rep="NA").encode(), "matrix.txt")


def test_a_few_genes_are_told_from_clinical_measurements(clinical):
    genes = ["TP53", "PTEN", "esr1", "NM_000888", "1007_s_at", "gene_7"]
    others = ["BMI", "Ki67", "CA15-3", "albumin", "tumor_size", "waist", "LDH"]
    assert guess_genes(load_dataset(with_numbers(clinical, others + genes))) == tuple(genes)


def test_in_a_block_of_genes_odd_names_and_silent_genes_are_genes(clinical):
    genes = [f"ABC{number}" for number in range(50)]
    genes[20:20] = ["myb", "rare1"]
    frame = with_numbers(clinical, [*genes[:30], "bmi", *genes[30:]])
    frame["rare1"] = (frame["rare1"] > 1).astype(float)
    assert guess_genes(load_dataset(frame)) == tuple(genes)


def test_nki_keeps_its_clinical_record(cohort_files):
    roles = Roles(outcome="eventdeath")
    table = load_genes(load_dataset(cohort_files / "nki.csv.gz", roles))
    assert record_of(table) == [
        *("chemo", "hormonal", "amputation", "histtype", "age", "diam", "posnodes", "grade"),
        *("angioinv", "lymphinfil"),
    ]
    assert len(table.genes) == 1554


def test_the_guess_can_be_corrected(clinical):
    data = load_dataset(with_numbers(clinical, ["alpha", "beta", "gamma", "TP53", "PTEN"]))
    assert gene_columns(data, ["Alpha:gamma"], ["beta", "pten"]) == ("alpha", "gamma", "TP53")
    assert load_genes(data, panel=["BETA"]).genes == ("beta", "TP53", "PTEN")
    with pytest.raises(BccoreError, match="'status' cannot be a gene"):
        gene_columns(data, ["status"])


def test_results_of_an_assay_are_not_clinical_unless_asked_for(clinical):
    rng = np.random.default_rng(0)
    frame = with_numbers(clinical, ["TP53", "Oncotype DX"]).assign(
        subtype=rng.choice(["BRCA_LumA", "BRCA_LumB", "BRCA_Basal"], 400),
        histology=rng.choice(["Ductal", "Lobular"], 400),
        tp53_mut=rng.integers(0, 2, 400),
    )
    data = load_dataset(frame)
    assert record_of(load_genes(data)) == [*RECORD, "histology"]
    counted_in = load_genes(data, GeneColumns(subtypes=True))
    assert {"subtype", "Oncotype DX"} < set(record_of(counted_in))
    assert "overstate" in messages(counted_in)


def test_tables_that_cannot_be_tested_say_why(clinical):
    with pytest.raises(BccoreError, match="looks like gene expression"):
        load_genes(load_dataset(clinical))
    with pytest.raises(BccoreError, match="no clinical record"):
        load_genes(load_dataset(with_numbers(clinical[["status"]], ["TP53", "PTEN"])))


def test_a_misspelt_gene_gets_a_suggestion(table):
    assert table.names(table.positions(["esr1", "ESR1", "Gene2"])) == ["ESR1", "GENE2"]
    with pytest.raises(BccoreError, match="Did you mean 'ESR1'"):
        table.positions(["ESR2"])


def test_a_matrix_is_joined_by_identifier_and_the_unmatched_are_counted(clinical):
    order = np.random.default_rng(0).permutation(400)[:390]
    values = np.random.default_rng(1).normal(size=(5, 393)).round(3)
    values[3], values[4, :300] = 0, np.nan
    samples = [*clinical["sample_id"][order], "X-1", "X-2", "X-3"]
    matrix = as_cbioportal(samples, ["TP53", None, "TP53", "FLAT", "GAPPY"], values)
    table = load_genes(load_dataset(clinical), matrix=matrix)

    assert table.genes == ("TP53", "1007", "TP53 (2)")
    np.testing.assert_allclose(table.expression, values[:3, np.argsort(order)], rtol=1e-6)
    kept = clinical.iloc[np.sort(order)]
    assert table.clinical.frame["age"].tolist() == kept["age"].tolist()
    assert table.clinical.observed.labels.tolist() == (kept["status"] == "Dead").tolist()
    assert "390 patients matched" in messages(table)
    assert "10 patients without a sample, and 3 samples without" in messages(table)
    assert "'FLAT' and 'GAPPY'" in messages(table)


@pytest.mark.parametrize("probes", [["1", "2", "3", "4", "5"], ["7892501", "7892507", "8019622"]])
@pytest.mark.parametrize("from_geo", [False, True])
def test_samples_and_probes_may_go_by_number(clinical, probes, from_geo):
    samples = [f"{'GSM' * from_geo}{5000 + 3 * row}" for row in range(400)]
    values = np.random.default_rng(0).normal(size=(len(probes), 400)).round(4)
    text = pd.DataFrame(values, probes, samples).to_csv(sep="\t", index_label="ID_REF")
    if from_geo:
        ages = [f"age: {age}" for age in clinical["age"]]
        top = ["!Sample_geo_accession", *samples], ["!Sample_characteristics_ch1", *ages]
        top = "\n".join(map("\t".join, top))
        text = f"{top}\n!series_matrix_table_begin\n{text}!series_matrix_table_end\n"
    data = load_dataset(clinical.assign(sample_id=samples))
    table = load_genes(data, matrix=load_table(text.encode(), "matrix.txt"))
    assert table.genes == tuple(probes)
    np.testing.assert_allclose(table.expression, values, rtol=1e-6)


@pytest.mark.parametrize(
    ("patient", "sample"),
    [("MB-{:04}", "MB.{:04}"), ("TCGA-A1-{:04}", "TCGA-A1-{:04}-01"), ("7{:03}", "X7{:03}")],
)
def test_identifiers_match_as_other_tools_respell_them(clinical, patient, sample):
    clinical["sample_id"] = [patient.format(2 * row) for row in range(400)]
    values = np.random.default_rng(0).normal(size=(3, 400)).round(3)
    matrix = as_cbioportal([sample.format(2 * r) for r in range(400)], ["A1", "B2", "C3"], values)
    table = load_genes(load_dataset(clinical), matrix=matrix)
    np.testing.assert_allclose(table.expression, values, rtol=1e-6)


def test_a_matrix_may_have_its_samples_in_rows_and_counts_are_logged(clinical):
    counts = np.random.default_rng(0).poisson(800, size=(400, 2))
    rows = pd.DataFrame(counts, columns=["TP53", "PTEN"]).assign(sample=clinical["sample_id"])
    table = load_genes(load_dataset(clinical), matrix=load_table(rows[::-1].reset_index(drop=True)))
    assert table.genes == ("TP53", "PTEN")
    np.testing.assert_allclose(table.expression, np.log2(counts.T + 1), rtol=1e-6)


def test_a_matrix_of_other_patients_is_refused(clinical):
    matrix = as_cbioportal(["A", "B", "C"], ["TP53", "PTEN"], [[0.1, 0.2, 0.4], [0.3, 0.1, 0.7]])
    with pytest.raises(BccoreError, match="No sample of matrix"):
        load_genes(load_dataset(clinical), matrix=matrix)


def test_beside_a_matrix_blood_tests_stay_and_a_repeated_symbol_is_said(clinical):
    values = np.random.default_rng(0).normal(size=(4, len(clinical)))
    matrix = as_cbioportal(clinical["sample_id"].tolist(), ["TP53", "CRP", "TP53", "ESR1"], values)
    data = load_dataset(with_numbers(clinical, ["CRP", "HbA1c", "SUV2", "ESR1"]))
    table = load_genes(data, matrix=matrix)
    assert record_of(table) == [*RECORD, "CRP", "HbA1c", "SUV2"]
    assert "'TP53' more than once" in messages(table)
    assert "as genes: 'ESR1'" in messages(table)
