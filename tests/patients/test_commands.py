import io

import numpy as np
import pandas as pd
import pytest

import bccore
from bccore.cli.main import main
from bccore.models.catalogue import CATALOGUE
from bccore.patients.scoring import one_patient, score_patients
from bccore.store.models import load_model, save_model
from tests.patients.clinic import PATIENT, ROLES, clinic, dataset, model_named, score, trained

OUTCOME = "--outcome died --event yes --time months --horizon 36"


@pytest.fixture
def run(capsys, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def run(line):
        with pytest.raises(SystemExit) as leaving:
            main(line.split())
        return leaving.value.code, *capsys.readouterr()

    return run


@pytest.fixture
def predict(run, tmp_path):
    def predict(frame, name="logistic", options=""):
        (tmp_path / "model").write_bytes(save_model(model_named(name), accept_rows=True))
        frame.to_csv("patients.csv", index=False)
        return run(f"predict model patients.csv {options}")

    return predict


@pytest.mark.parametrize("name", CATALOGUE)
def test_form_file_and_command_on_a_reopened_model_agree(name, predict):
    model, frame = model_named(name), clinic(8, seed=3)
    frame.loc[2, ["age", "stage"]] = None
    forms = [
        score_patients(model, one_patient(model.schema, row.dropna().to_dict())).risk[0]
        for _, row in frame.iterrows()
    ]
    status, out, _ = predict(frame.iloc[:, ::-1].rename(columns=str.upper), name)
    assert status == 0
    assert np.ptp(forms) > 0
    for risks in (score(model, frame).risk, pd.read_csv(io.StringIO(out))["risk"]):
        np.testing.assert_allclose(risks, forms, rtol=0, atol=1e-6, equal_nan=False)


def test_one_impossible_row_costs_only_its_own_risk(predict):
    frame = pd.DataFrame([PATIENT, PATIENT | {"age": -3}, PATIENT]).assign(note="=1+1")
    status, out, err = predict(frame, options="--interval")
    result = pd.read_csv(io.StringIO(out))
    assert status == 0
    assert (result["risk_lower"] < result["risk"]).tolist() == [True, False, True]
    assert result["flags"][1].startswith("Refused")
    assert result["note"][0] == "'=1+1"
    assert "2 of 3" in err


@pytest.mark.parametrize(
    ("frame", "words"),
    [
        (pd.DataFrame([PATIENT | {"age": -3}]), "age cannot be below 0"),
        (pd.DataFrame([dict.fromkeys(PATIENT) | {"id": "a"}]), "Nothing that the model uses"),
        (pd.DataFrame([PATIENT]).drop(columns="marker"), '"marker"'),
        (pd.DataFrame(columns=list(PATIENT)), "no "),
    ],
)
def test_a_file_without_a_risk_exits_2(predict, frame, words):
    status, out, err = predict(frame)
    assert (status, out) == (2, "")
    assert words in err


def test_train_saves_the_model_that_the_page_would_fit(run):
    clinic().to_csv("data.csv", index=False)
    status, out, _ = run(f"train data.csv {OUTCOME} --model logistic --output m.bccore")
    assert status == 0
    assert "AUC" in out
    expected = score(trained(dataset(clinic(), ROLES), "logistic"), clinic(5)).risk
    np.testing.assert_allclose(score(load_model("m.bccore"), clinic(5)).risk, expected)
    assert run(f"train data.csv {OUTCOME} --model logistic --output data.csv")[0] == 2
    assert run(f"train data.csv {OUTCOME} --model knn --accept-rows --output m.bccore")[0] == 0


@pytest.mark.parametrize("choice", ["svm", "stacking --members logistic,knn"])
def test_rows_are_refused_before_any_training(run, monkeypatch, tmp_path, choice):
    monkeypatch.setattr("bccore.workflows.training.cross_fit", lambda *_: pytest.fail("trained"))
    status, _, err = run(f"train gamma --model {choice} --output m.bccore")
    assert status == 2
    assert "--accept-rows" in err
    assert not list(tmp_path.iterdir())


def test_risks_at_other_times_rise_through_the_headline():
    model, patients = model_named("xgboost"), clinic(5, seed=4)
    patients.loc[1, "size"] = 1e9
    found = bccore.predict(model, patients, at=[12, 36, 60.5], interval=True)
    assert found.loc[1].filter(like="risk").isna().all()
    found = found.drop(index=1)
    assert found["risk_at_36"].tolist() == pytest.approx(found["risk"].tolist())
    assert (found["risk_at_12"] < found["risk"]).all() and (
        found["risk"] < found["risk_at_60.5"]
    ).all()
    assert (found["risk_at_12_lower"] < found["risk_at_12"]).all()
    assert list(bccore.predict(model, patients, at=12))[-3:] == ["risk", "risk_at_12", "flags"]


def test_python_warns_of_a_sheet_of_patients_that_it_did_not_read(tmp_path):
    with pd.ExcelWriter(path := tmp_path / "week.xlsx") as writer:
        for sheet, rows in (("Monday", 3), ("Tuesday", 1)):
            pd.DataFrame([PATIENT] * rows).to_excel(writer, sheet_name=sheet, index=False)
    with pytest.warns(UserWarning, match='also has "Tuesday"') as said:
        assert len(bccore.predict(model_named("logistic"), path)) == 3
        assert len(bccore.predict(model_named("logistic"), path, sheet="Tuesday")) == 1
    assert [each.filename for each in said] == [__file__]
