import pytest

from bccore.cohorts.loading import build_dataset, load_table
from bccore.compute.progress import finish
from bccore.data.roles import Roles
from bccore.reports.study import StudyReport
from bccore.store.recipes import RecipeFile
from bccore.validation.crossfit import compare
from tests.reports.reading import awkward_csv
from tests.tables import quick


@pytest.fixture(scope="session")
def awkward():
    """The comparison of the awkward table, and its report."""
    roles = Roles(outcome="outcome", event=("dead",))
    data = build_dataset(load_table(awkward_csv(), "zqfile.csv"), roles)
    choices = RecipeFile(quick(models=("logistic", "naive-bayes")), roles)
    comparison = compare(data, choices.recipe)
    columns = ["stage", "smoker", "transfusions", "age"]
    return comparison, finish(
        StudyReport(comparison, choices, "logistic", 2, subgroups=columns).steps()
    ).html
