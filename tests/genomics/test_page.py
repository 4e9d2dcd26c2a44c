import re

import numpy as np
import pytest
from streamlit.testing.v1 import AppTest

from bccore.cohorts.loading import inspect_table, load_table
from bccore.paths import APP_FOLDER
from bccore.server.workspace import Workspace
from bccore.ui.patient.desk import Entry, desks


@pytest.fixture
def open_genes(monkeypatch):
    def opened(source):
        workspace, table = Workspace(), load_table(source)
        workspace.open_table(table, inspect_table(table))
        monkeypatch.setattr("bccore.ui.shell.open_page", lambda: workspace)
        app = AppTest.from_file(str(APP_FOLDER / "pages/genes.py"), default_timeout=300)
        return app.run(), workspace

    return opened


def press(app, label):
    next(button for button in app.button if button.label == label).click().run()


def test_a_table_without_genes_offers_metabric(open_genes):
    app, _ = open_genes("gamma")
    assert "looks like gene expression" in app.info[0].value
    assert app.button[0].label.startswith("Run it on METABRIC")
    assert "in place of" in app.button[0].label


def test_an_unconfirmed_follow_up_is_pointed_out(open_genes, cohort):
    app, _ = open_genes(cohort[0].assign(followup_months=np.resize(np.arange(1, 120), 400)))
    assert "If 'followup_months' is the follow-up" in re.sub(
        r"[\u2060\\]", "", app.warning[0].value
    )


def test_every_section_draws_after_a_run(open_genes, cohort):
    app, workspace = open_genes(cohort[0])
    press(app, "Run the gene test")
    workspace.jobs["genes"][1].wait(300)
    for section, words in {
        "Answer": "told from the clinical record",
        "Each gene": "held-out R²",
        "The panel": "two folds agree",
        "Risk": "the record itself has an AUC of",
    }.items():
        app.query_params["genes sections"] = section
        assert not app.run().exception
        assert words in app.info[0].value
    app.query_params["genes sections"] = "One patient"
    app.run()
    app.query_params["genes sections"] = "One patient"
    desk = desks(workspace)[app.session_state["genes desk"]]
    desk.entry = Entry({"age": "61,5", "size": "30", "grade": ""})
    assert app.run().metric[0].label == "From the clinical record"


def test_a_good_matrix_is_read_after_a_refused_file(open_genes, cohort):
    frame = cohort[0].set_index("sample_id")
    app, workspace = open_genes(frame[["age", "size", "status"]].reset_index())
    app.file_uploader[0].set_value(("empty.csv", b"", "text/csv")).run()
    assert app.error
    matrix = frame.filter(like="GENE").T.to_csv(index_label="symbol").encode()
    app.file_uploader[0].set_value(("matrix.csv", matrix, "text/csv")).run()
    assert workspace.state["genes"].matrix.name == "matrix.csv"
    assert not app.error
