import numpy as np
import pytest
from scipy.special import expit

from bccore.data.observed import Observed


@pytest.fixture(scope="session")
def simulate():
    """Patients with their true risk by time 5. Times are rounded, so they tie."""

    def cohort(rows=300, censored=True, seed=0):
        rng = np.random.default_rng(seed)
        risk = expit(rng.normal(-0.7, 1.1, rows))
        onset = np.ceil(10 * rng.exponential(5 / -np.log1p(-risk))) / 10
        if not censored:
            return Observed(onset <= 5), risk
        lost = np.ceil(10 * rng.exponential(10, rows)) / 10
        return Observed(onset <= lost, np.minimum(onset, lost), 5.0), risk

    return cohort
