"""A case-control study chose its own share of cases, so its risks need a prevalence."""

from dataclasses import dataclass, replace

import numpy as np
from scipy.special import expit, logit

from bccore.arrays import Floats
from bccore.errors import BccoreError, Use
from bccore.models.calibration import RISK_LIMIT
from bccore.models.model import Model
from bccore.models.pipeline import Pipeline


@dataclass(frozen=True, eq=False)
class Adjusted(Pipeline):
    """A study's pipeline under another prevalence. It is never saved."""

    study: Pipeline
    prevalence: float
    shift: float  # in log-odds

    def risk(self, x: Floats) -> Floats:
        """Unknowns are drawn as in the study, so their average is taken before the shift."""
        return expit(logit(self.study.risk(x)) + self.shift).clip(RISK_LIMIT, 1 - RISK_LIMIT)


def prevalence_of(model: Model) -> float | None:
    return model.pipeline.prevalence if isinstance(model.pipeline, Adjusted) else None


def lacks_prevalence(model: Model) -> bool:
    return model.outcome.case_control and prevalence_of(model) is None


def likelihood_ratio(model: Model, risk: float) -> float:
    """What a case-control study can tell alone, from a risk at its own share of cases."""
    return float(np.exp(logit(risk) - logit(model.origin.event_rate)))


def with_prevalence(model: Model, prevalence: float | None) -> Model:
    """The model for new patients. A case-control study's needs a prevalence, and no other has one.

    The intercept moves by the difference in log-odds (Prentice and Pyke 1979).
    """
    if not model.outcome.case_control:
        if prevalence is None:
            return model
        raise BccoreError(
            "This model is not from a case-control table, so its risks need no prevalence.",
            "Leave it out, or mark the table and train again.",
            *(Use("prevalence"), Use("case_control")),
        )
    if prevalence is None:
        raise BccoreError(
            "This model is from a case-control study, which chose its own share of cases.",
            f"For a risk, give the share of people like yours who have {model.outcome.title}.",
            Use("prevalence"),
        )
    if not 0 < prevalence < 1:
        raise BccoreError(
            "The prevalence must be above 0 and below 1.", "1% is 0.01.", Use("prevalence")
        )
    study, shift = model.pipeline, float(logit(prevalence) - logit(model.origin.event_rate))
    line = study.calibration.last_line
    calibration = replace(study.calibration, last_line=np.append(line[:-1], line[-1] + shift))
    # Explanations start from the average person, who is no longer as likely to be a case.
    weights = np.cumsum(1 + np.expm1(shift) * study.risk(model.background))
    drawn = np.searchsorted(weights, (np.arange(len(weights)) + 0.5) / len(weights) * weights[-1])
    return replace(
        model,
        pipeline=Adjusted(study.preparation, study.scorers, calibration, study, prevalence, shift),
        background=model.background[drawn],
        threshold=float(expit(logit(model.threshold) + shift)),
    )
