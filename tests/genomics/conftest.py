import numpy as np
import pytest

from bccore.cohorts.loading import load_dataset
from bccore.compute.progress import finish
from bccore.genomics.analysis import run_gene_test
from bccore.genomics.loading import load_genes
from bccore.genomics.stages import Plan
from benchmarks.gene_selection import generate


@pytest.fixture(scope="session")
def cohort():
    """400 patients and 60 genes. The record explains 64% of ESR1, and nothing of the others."""
    frame, planted = generate(400, 60, effect=1.0)
    age = (frame["age"] - 61) / 11
    frame["ESR1"] = 0.8 * age + 0.6 * np.random.default_rng(1).standard_normal(400)
    return frame, planted


@pytest.fixture(scope="session")
def table(cohort):
    return load_genes(load_dataset(cohort[0]))


@pytest.fixture(scope="session")
def named(table):
    return finish(run_gene_test(table, Plan(("esr1", "gene1"), folds=4)))
