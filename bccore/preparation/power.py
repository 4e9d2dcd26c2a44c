"""Box-Cox, Yeo-Johnson and log(x+1), for many columns at once."""

from dataclasses import dataclass, replace

import numpy as np

from bccore.arrays import Bools, Floats, sample_rows
from bccore.preparation.recipe import Transform

TRANSFORMS = {
    "auto": "Automatic",
    "none": "None",
    "box-cox": "Box–Cox",
    "yeo-johnson": "Yeo–Johnson",
    "log1p": "log(x+1)",
}
LAMBDA_LIMIT = 5
SKEWED_FROM = 1.0
LIKELIHOOD_ROWS = 20_000  # λ is estimated on a sample of longer tables


@dataclass(frozen=True, eq=False)
class Power:
    """A fitted power transform, with one entry for each column. Missing values stay missing.

    A column is shifted, divided by `unit` and raised to λ. The unit, its geometric mean, changes
    neither λ nor the shape, and stops large powers from flattening or overflowing. Outside the
    training range the curve goes on as a straight line, so every later value has an image.
    """

    lambdas: Floats
    shift: Floats
    unit: Floats
    signed: Bools  # Yeo-Johnson's two-sided form, for columns with negative values
    low: Floats
    high: Floats

    def apply(self, x: Floats) -> Floats:
        inside = np.clip(x, self.low, self.high)
        logs, sign = self._logs(inside)
        exponent = _exponent(self.lambdas, sign)
        grown = np.expm1(exponent * logs)
        slope = np.exp((exponent - 1) * logs) / self.unit
        return sign * grown / exponent + slope * (x - inside)

    def _logs(self, x: Floats) -> tuple[Floats, Floats]:
        sign = np.where(self.signed & (x < 0), -1.0, 1.0)
        return np.log((sign * x + self.shift) / self.unit), sign


class Likelihood:
    """Each column's profile log-likelihood of λ (Box and Cox 1964), up to a constant."""

    def __init__(self, power: Power, x: Floats) -> None:
        logs, self._sign = power._logs(x)
        self._present = ~np.isnan(logs)
        self._count = np.maximum(self._present.sum(axis=0), 1)
        self._logs = np.where(self._present, logs, 0.0)
        self._jacobian = (self._sign * self._logs).sum(axis=0)

    def __call__(self, lambdas: Floats) -> Floats:
        exponent = _exponent(lambdas, self._sign)
        with np.errstate(all="ignore"):
            values = self._sign * np.expm1(exponent * self._logs) / exponent
            deviations = (values - values.sum(axis=0) / self._count) * self._present
            variance = (deviations**2).sum(axis=0) / self._count
            likelihood = (lambdas - 1) * self._jacobian - self._count / 2 * np.log(variance)
        return np.where(np.isfinite(likelihood), likelihood, -np.inf)

    def best(self) -> Floats:
        """Golden-section search in all columns at once; the likelihood has a single peak."""
        ratio = (np.sqrt(5) - 1) / 2
        near = np.full(len(self._count), -float(LAMBDA_LIMIT))
        far = -near
        best = near + ratio * (far - near)
        highest = self(best)
        for _ in range(26):
            probe = near + far - best
            height = self(probe)
            better = height > highest
            near, far = np.where(better, near, far), np.where(better, best, probe)
            best, highest = np.where(better, probe, best), np.maximum(height, highest)
        return best


def fit_power(x: Floats, transform: Transform, lam: float | None) -> Power:
    """Learn the transform of each column. Every column needs two different values."""
    low, high = np.nanmin(x, axis=0), np.nanmax(x, axis=0)
    signed = (low < 0) & (transform == "yeo-johnson")
    if transform == "box-cox":
        # The lowest value moves to one step of the column's own scale: 1 for a count.
        step = np.where(x > low, x - low, np.inf).min(axis=0, initial=np.inf)
        shift = np.where(low > 0, 0.0, np.maximum(step, 1e-9 * (high - low)) - low)
    elif transform == "auto":
        shift = _shift_for_logs(x, low)
    else:
        shift = np.where(signed, 1.0, 1 - np.minimum(low, 0))
    ones = np.ones(x.shape[1])
    power = Power(ones, shift, ones, signed, low, high)
    power = replace(power, unit=np.where(signed, 1, np.exp(np.nanmean(power._logs(x)[0], axis=0))))
    if transform in ("auto", "log1p"):
        return replace(power, lambdas=ones * 0)
    if lam is not None:
        return replace(power, lambdas=ones * lam)
    likelihood = Likelihood(power, x[sample_rows(len(x), LIKELIHOOD_ROWS)])
    return replace(power, lambdas=likelihood.best())


def skewness(x: Floats) -> Floats:
    """The third standardised moment of each column: 0 when it is symmetric."""
    deviations = x - np.nanmean(x, axis=0)
    squares = deviations**2
    return np.nanmean(squares * deviations, axis=0) / np.nanmean(squares, axis=0) ** 1.5


def is_skewed(x: Floats) -> Bools:
    """The amounts with a long upper tail. A column with negatives is often a logarithm already."""
    skewed = np.asarray(~(x < 0).any(axis=0))
    with np.errstate(all="ignore"):
        skewed[skewed] = skewness(x[:, skewed]) > SKEWED_FROM
    return skewed


def _shift_for_logs(x: Floats, low: Floats) -> Floats:
    """Where there are zeros, a small value of the column's own, so that they do not lie far out."""
    shift = np.zeros(x.shape[1])
    for at in np.flatnonzero(low <= 0):
        above = x[x[:, at] > low[at], at] - low[at]
        shift[at] = np.quantile(above, 0.1, method="lower") - low[at]
    return shift


def _exponent(lambdas: Floats, sign: Floats) -> Floats:
    exponent = np.where(sign < 0, 2 - lambdas, lambdas)
    return np.where(np.abs(exponent) < 1e-12, 1e-12, exponent)  # the limit at 0 is the logarithm
