"""Honest risk models for breast-cancer tables. The verbs are those of the command line.

Bad input raises `BccoreError`. An option that is None is left at its default.
"""

from importlib import import_module
from typing import TYPE_CHECKING

from bccore.errors import BccoreError as BccoreError

if TYPE_CHECKING:
    from bccore.validation.estimator import Classifier as Classifier
    from bccore.workflows.analysing import added_value as added_value
    from bccore.workflows.analysing import markers as markers
    from bccore.workflows.analysing import regress as regress
    from bccore.workflows.analysing import survival as survival
    from bccore.workflows.explaining import explanation as explanation
    from bccore.workflows.explaining import tree_explanation as tree_explanation
    from bccore.workflows.publishing import equation as equation
    from bccore.workflows.publishing import recalibrate as recalibrate
    from bccore.workflows.research import genes as genes
    from bccore.workflows.research import reproduce as reproduce
    from bccore.workflows.scoring import explain as explain
    from bccore.workflows.scoring import load as load
    from bccore.workflows.scoring import predict as predict
    from bccore.workflows.scoring import save as save
    from bccore.workflows.scoring import validate as validate
    from bccore.workflows.tables import evaluate as evaluate
    from bccore.workflows.tables import inspect as inspect
    from bccore.workflows.training import compare as compare
    from bccore.workflows.training import leaderboard as leaderboard
    from bccore.workflows.training import recommend as recommend
    from bccore.workflows.training import report as report
    from bccore.workflows.training import train as train
else:
    # The same names, imported on first use so that `bccore --help` loads no library.
    _EXPORTS = {
        "validation.estimator": ("Classifier",),
        "workflows.analysing": ("added_value", "markers", "regress", "survival"),
        "workflows.explaining": ("explanation", "tree_explanation"),
        "workflows.publishing": ("equation", "recalibrate"),
        "workflows.research": ("genes", "reproduce"),
        "workflows.scoring": ("explain", "load", "predict", "save", "validate"),
        "workflows.tables": ("evaluate", "inspect"),
        "workflows.training": ("compare", "leaderboard", "recommend", "report", "train"),
    }
    __all__ = ["BccoreError", *(name for names in _EXPORTS.values() for name in names)]

    def __getattr__(name: str) -> object:
        for module, names in _EXPORTS.items():
            if name in names:
                return getattr(import_module(f"bccore.{module}"), name)
        raise AttributeError(f"module 'bccore' has no attribute {name!r}")

    def __dir__() -> list[str]:
        return __all__
