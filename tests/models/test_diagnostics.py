import pytest

from bccore.evaluation.statistic import Statistic
from bccore.validation.diagnostics import LearningPoint, learning_sentence


@pytest.mark.parametrize(
    ("auc", "margin", "verdict"),
    [(0.75, 0.2, "still rising"), (0.7, 0.02, "add little"), (0.7, 0.2, "could hide one")],
)
def test_a_flat_curve_is_trusted_only_with_enough_patients(auc, margin, verdict):
    half = LearningPoint(50, Statistic(0.7, 0.7 - margin, 0.7 + margin))
    last = LearningPoint(100, Statistic(auc, auc - margin, auc + margin))
    assert verdict in learning_sentence([half, last])
