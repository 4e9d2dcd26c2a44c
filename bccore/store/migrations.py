"""From the JSON of each older format of a saved model to that of the next."""

from collections.abc import Callable
from typing import Any

Tree = dict[str, Any]


def _from_1(model: Tree) -> Tree:
    """It has no course over time, and keeps its own fill values and its replicas' interval."""
    uncertainty = {
        "splines": [],
        "root": None,
        "by_risk": model.pop("calibration_variance", (0, 0, 0)),
        "replicas": model.pop("replicas"),
    }
    return model | {"uncertainty": uncertainty, "hazards": None, "follow_up": None}


_STEPS: tuple[Callable[[Tree], Tree], ...] = (_from_1,)
FORMAT = len(_STEPS) + 1


def migrated(model: Tree, written_in: int) -> Tree:
    for step in _STEPS[written_in - 1 :]:
        model = step(model)
    return model
