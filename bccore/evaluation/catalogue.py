"""Every metric's name, its label, what it means, and how it is written."""

from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True)
class Metric:
    label: str
    tooltip: str
    style: Literal["decimal", "percent", "ratio"] = "decimal"
    digits: int = 2
    at_threshold: bool = False
    needs_time: bool = False

    def format(self, value: float) -> str:
        if self.style == "percent":
            return f"{value:.{self.digits}%}"
        if self.style == "ratio" and value >= 10:
            return f"{value:,.{0 if value >= 100 else 1}f}"
        return f"{value:z.{3 if self.style == 'ratio' and value < 0.1 else self.digits}f}"


def _share(label: str, tooltip: str) -> Metric:
    return Metric(label, tooltip, "percent", 1, at_threshold=True)


METRICS = {
    "auc": Metric(
        "AUC",
        "The chance that a patient with the event has a higher risk than one without; 0.5 is luck.",
        digits=3,
    ),
    "harrell_c": Metric(
        "Harrell's C",
        "The chance that, of two patients, the one whose event came first has the higher risk.",
        digits=3,
        needs_time=True,
    ),
    "uno_c": Metric(
        "Uno's C",
        "Harrell's C for events up to the horizon, corrected for patients lost to follow-up.",
        digits=3,
        needs_time=True,
    ),
    "brier": Metric(
        "Brier score",
        "The mean squared gap between risk and outcome: lower is better and 0 is perfect.",
        digits=3,
    ),
    "log_loss": Metric(
        "Log loss",
        "An error score that punishes confident mistakes hardest: lower is better.",
        digits=3,
    ),
    "calibration_slope": Metric(
        "Calibration slope",
        "1 is ideal; above 1 the risks are too cautious, below 1 too extreme, below 0 backwards.",
    ),
    "calibration_in_the_large": Metric(
        "Calibration intercept",
        "0 is ideal; below 0 the risks are too high overall, and above 0 too low.",
    ),
    "oe_ratio": Metric(
        "Observed / expected",
        "The events that happened over the events predicted: 1 is ideal.",
    ),
    "sensitivity": _share("Sensitivity", "Of patients with the event, the share flagged."),
    "specificity": _share("Specificity", "Of patients without the event, the share not flagged."),
    "ppv": _share("PPV", "Of flagged patients, the share with the event; also called precision."),
    "npv": _share("NPV", "Of patients not flagged, the share without the event."),
    "fdr": _share("False discovery rate", "Of flagged patients, the share without the event."),
    "accuracy": _share(
        "Accuracy",
        "The share of patients classed correctly, which flatters any model when the event is rare.",
    ),
    "balanced_accuracy": _share("Balanced accuracy", "The mean of sensitivity and specificity."),
    "f1": Metric(
        "F1", "The harmonic mean of sensitivity and PPV: 1 is perfect.", at_threshold=True
    ),
    "mcc": Metric(
        "MCC",
        "Matthews' correlation between flag and outcome: 0 is chance and 1 is perfect.",
        at_threshold=True,
    ),
    "lr_pos": Metric(
        "Positive likelihood ratio",
        "Being flagged multiplies the odds of the event by this much.",
        "ratio",
        at_threshold=True,
    ),
    "lr_neg": Metric(
        "Negative likelihood ratio",
        "Not being flagged multiplies the odds of the event by this much.",
        "ratio",
        at_threshold=True,
    ),
    "dor": Metric(
        "DOR",
        "The diagnostic odds ratio: the odds of the event if flagged, over the odds if not.",
        "ratio",
        1,
        at_threshold=True,
    ),
    "net_benefit": Metric(
        "Net benefit",
        "Events found per patient, less false alarms weighed as the threshold implies.",
        digits=3,
        at_threshold=True,
    ),
    "weighted_precision": _share(
        "Weighted precision", "PPV and NPV, averaged by the numbers with and without the event."
    ),
    "weighted_recall": _share(
        "Weighted recall",
        "Sensitivity and specificity, averaged by the size of each outcome; it equals accuracy.",
    ),
    "weighted_f1": _share(
        "Weighted F1", "The F1 of each outcome, averaged by the numbers with and without the event."
    ),
}
