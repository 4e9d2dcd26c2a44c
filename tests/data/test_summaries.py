import json

import numpy as np
import pytest
from click.testing import CliRunner
from hypothesis import given
from hypothesis import strategies as st

from bccore.cli.inspect import command
from bccore.cohorts.loading import load_dataset
from bccore.data import summaries
from bccore.data.table_one import DIFFERENCE, difference_of_shares, table_one
from bccore.plots.data import correlation_figure, distribution_figure, missing_figure


def test_table_one_agrees_with_pandas(patients):
    patients.loc[:6, "age"] = np.nan
    table = table_one(load_dataset(patients))
    age = patients.groupby("status")["age"].agg(["mean", "std"])
    line = table.iloc[0]
    assert line.iloc[3] == "{:.1f} ({:.1f})".format(*age.loc["dead"])
    assert line["Missing"] == 7
    expected = abs(age["mean"].diff().iloc[1]) / np.sqrt((age["std"] ** 2).mean())
    assert line[DIFFERENCE] == pytest.approx(expected, abs=5e-4)
    high = patients["grade"][patients["status"] == "alive"] == "high"
    assert table.set_index("Value").loc["high"].iloc[3] == f"{high.sum()} ({high.mean():.1%})"


def test_table_one_does_not_count_the_censored_as_event_free():
    assert list(table_one(load_dataset("gbsg")).columns[3:6]) == [
        "Event (n = 285)",
        "No event (n = 121)",
        "Censored earlier (n = 280)",
    ]


@given(st.lists(st.tuples(st.integers(1, 99), st.integers(1, 99)), min_size=2, max_size=5))
def test_the_difference_of_shares_is_yang_and_daltons(counts):
    first, second = np.array(counts, dtype=float).T
    a, b = (first / first.sum())[1:], (second / second.sum())[1:]
    covariance = -(np.outer(a, a) + np.outer(b, b)) / 2
    np.fill_diagonal(covariance, (a * (1 - a) + b * (1 - b)) / 2)
    expected = np.sqrt((a - b) @ np.linalg.solve(covariance, a - b))
    assert difference_of_shares(first, second) == pytest.approx(expected, abs=1e-9)


def test_each_class_adds_up_to_one_in_every_distribution(patients):
    data = load_dataset(patients.assign(ward=[f"w{n % 15}" for n in range(400)]))
    for column in data.predictors:
        found = summaries.distribution(data, column)
        assert [found.with_event.sum(), found.without_event.sum()] == pytest.approx([1, 1])


def test_users_text_stays_text_in_every_figure(patients):
    patients.loc[:9, "age"] = np.nan
    frame = patients.rename(columns={"age": "<b>x</b>"})
    data = load_dataset(frame.assign(grade=np.resize(["<b>x</b>", "$a$"], 400)))
    for figure in (
        *(
            distribution_figure(summaries.distribution(data, data.column(n)))
            for n in ("<b>x</b>", "grade")
        ),
        missing_figure(summaries.missing_shares(data)),
        correlation_figure(summaries.correlations(data, data.predictors)),
    ):
        text = str(figure.to_dict())
        assert "&lt;b&gt;x" in text
        assert "<b>" not in text


def test_inspect_prints_the_agreed_keys():
    result = json.loads(CliRunner().invoke(command, ["gbsg", "--json"]).stdout)
    assert result["rows"] == 686
    assert {"column": "status", "event": "1", "events": 299}.items() <= result["outcome"].items()
    roles = {column["name"]: column["role"] for column in result["columns"]}
    assert [roles[name] for name in ("pid", "age", "rfstime")] == ["id", "predictor", "time"]
    assert set(result["findings"][0]) == {"code", "severity", "column", "message", "remedy"}


def test_inspect_states_the_open_question(patients, tmp_path):
    patients.assign(status=np.resize([2, 4], 400)).to_csv(tmp_path / "t.csv", index=False)
    result = json.loads(CliRunner().invoke(command, [str(tmp_path / "t.csv"), "--json"]).stdout)
    assert (result["outcome"], result["question"]["choices"]) == (None, ["2", "4"])
    assert "--event" in CliRunner().invoke(command, [str(tmp_path / "t.csv")]).stdout
