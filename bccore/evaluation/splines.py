"""Restricted cubic splines (Stone and Koo 1985)."""

import numpy as np

from bccore.arrays import Floats


def restricted_cubic(values: Floats, knots: Floats) -> Floats:
    """A constant, the value, and cubic terms that are straight beyond the outer knots."""
    # A row for each knot makes every step one pass over adjacent numbers.
    values = np.ascontiguousarray(values)
    beyond = np.maximum(values - knots[:, None], 0)
    cubes = beyond * beyond * beyond
    slopes = (cubes[:-1] - cubes[-1]) / (knots[-1] - knots[:-1, None])
    return np.vstack([np.ones(len(values)), values, slopes[:-1] - slopes[-1]]).T
