"""How a number's errors depart from the normal ones that a Gaussian copula gives it.

Nodes may rise faster in large tumours than the copula allows, and scatter less. So the errors'
quantiles are kept in bands of the number's index, the score that the other columns predict for it.
"""

from dataclasses import dataclass

import numpy as np
from scipy.special import ndtr, ndtri

from bccore.arrays import Floats, Ints
from bccore.preparation.schema import LEAST_ROWS_OF_A_CATEGORY

BAND_SHARES = np.array([0.03, 0.1, 0.25, 0.5, 0.75, 0.9, 0.97])
_ERRORS = np.linspace(-1.8, 1.8, 7)  # the standard normal quantiles at which departures are kept
_SHARES = ndtr(_ERRORS)
_DENSITIES = np.exp(-(_ERRORS**2) / 2) / np.sqrt(2 * np.pi)
# What one row tells of those quantiles: the inverse of their covariance.
_INFORMATION = np.outer(_DENSITIES, _DENSITIES) * np.linalg.inv(
    np.minimum.outer(_SHARES, _SHARES) - np.outer(_SHARES, _SHARES)
)


@dataclass(frozen=True, eq=False)
class Departures:
    indices: Floats  # each band's mean
    shifts: Floats  # (bands, quantiles), in standard deviations

    def shift(self, index: Floats, error: Floats) -> Floats:
        """What to add to a standard normal error."""
        band = np.interp(index, self.indices, np.arange(len(self.indices)))
        along = ((error - _ERRORS[0]) / (_ERRORS[1] - _ERRORS[0])).clip(0, len(_ERRORS) - 1)
        lower, left = band.astype(np.intp), along.astype(np.intp)
        cell, values = lower * len(_ERRORS) + left, self.shifts.ravel()
        rises = np.append(np.diff(values), 0)
        below, above = (
            values.take(at, mode="clip") + (along - left) * rises.take(at, mode="clip")
            for at in (cell, cell + len(_ERRORS))
        )
        return below + (band - lower) * (above - below)


def fit_departures(index: Floats, error: Floats, trust: float) -> Departures | None:
    """None where chance explains them."""
    band = np.searchsorted(np.sort(index)[(BAND_SHARES * len(index)).astype(int)], index)
    counts = np.bincount(band)
    if not len(full := np.flatnonzero(counts >= LEAST_ROWS_OF_A_CATEGORY)):
        return None
    found = [np.sort(error[band == each])[(counts[each] * _SHARES).astype(int)] for each in full]
    places = ndtri((counts.cumsum() - counts / 2)[full] / len(index))
    shifts = trust * _smoothed(np.array(found) - _ERRORS, places, counts[full])
    indices = np.bincount(band, index)[full] / counts[full]
    return Departures(indices, shifts) if shifts.any() else None


def _smoothed(shifts: Floats, places: Floats, counts: Ints) -> Floats:
    """Their posterior mean as a smooth surface, which is freest in the outer bands.

    The prior's height comes from the method of moments, and may be 0.
    """
    across, along = (np.exp(-(np.subtract.outer(v, v) ** 2) / 8) for v in (places, _ERRORS))
    prior = np.kron(across * (1 + np.outer(places, places)) ** 2, along)
    weights = np.kron(np.diag(counts), _INFORMATION)
    pull, seen = weights @ shifts.ravel(), prior @ weights
    height = max((pull @ prior @ pull - seen.trace()) / (seen * seen.T).sum(), 0)
    smooth = np.linalg.solve(np.eye(len(pull)) + height * seen, height * prior @ pull)
    return np.asarray(smooth, float).reshape(shifts.shape)
