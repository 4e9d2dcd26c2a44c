"""R's answers, as `make.R` saved them."""

import json
from pathlib import Path

import pandas as pd

from bccore.evaluation.statistic import Statistic

VALUES = Path(__file__).parent / "values"


def inputs(name):
    return pd.read_csv(VALUES / f"{name}.csv")


def assert_agrees_with_r(topic, results, without=()):
    """Each of the topic's keys, unless it starts as one of `without`, is within its tolerance.

    A result is a number, a `Statistic` or its JSON.
    """
    answers = json.loads((VALUES / f"{topic}.json").read_text())
    keys = [key for key in answers if not key.startswith(without)]
    assert keys
    for key in keys:
        found, expected = results[key], answers[key]
        if isinstance(found, Statistic):
            found = found.to_json()
        elif not isinstance(found, dict):
            found = {"estimate": found}
        for part in expected.keys() - {"tolerance"}:
            gap = abs(found[part] - expected[part])
            assert gap <= expected["tolerance"], (key, part, found[part], expected[part])
