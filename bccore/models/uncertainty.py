"""How far a patient's risk could be from her true one."""

from dataclasses import dataclass

import numpy as np
from scipy.special import expit, logit, stdtrit

from bccore.arrays import Bools, Floats, in_blocks, sample_rows, stands_alone
from bccore.data.observed import Observed
from bccore.evaluation.influence import Sampling, Z
from bccore.evaluation.regression import logistic_likelihood
from bccore.models.learners.base import Training
from bccore.models.pipeline import Pipeline
from bccore.models.terms import Spline, Terms, choose_terms, with_splines

LEARNED_ROWS = 50_000
MOST_ALONE = 0.1  # the share of rows that may be left out of a covariance, to hide them


@dataclass(frozen=True, eq=False)
class Uncertainty:
    """The variance of a patient's log-odds is the sum of three parts, any of which may be empty."""

    splines: tuple[Spline, ...]
    root: Floats | None  # of the covariance of a regression's coefficients, the intercept's last
    by_risk: tuple[float, float, float]  # a quadratic in the log-odds, square first
    replicas: tuple[Pipeline, ...]  # each without a fold of the rows; models of format 1 have them

    def interval(self, pipeline: Pipeline, x: Floats, risk: Floats) -> tuple[Floats, Floats]:
        """95% limits, which take in the likely values of what is unknown about a patient."""
        odds = logit(risk)
        centre, variance = odds.copy(), np.polyval(self.by_risk, odds).clip(0)
        if (root := self.root) is not None:

            def leverage(rows: Floats) -> Floats:
                terms = with_splines(pipeline.preparation.apply(rows), self.splines)
                return ((terms @ root[:-1] + root[-1]) ** 2).sum(axis=1)

            variance += in_blocks(leverage, x, len(root))
        if freedom := max(len(self.replicas) - 1, 0):  # a delete-a-group jackknife (Kott 2001)
            moves = logit([replica.risk(x) for replica in self.replicas]) - odds
            variance += (stdtrit(freedom, 0.975) / Z) ** 2 * freedom * (moves**2).mean(axis=0)
        for rows, risks in pipeline.drawn_risks(x):
            centre[rows] = logit(risks).mean(axis=0)
            variance[rows] += logit(risks).var(axis=0)
        reach = Z * np.sqrt(variance)
        return expit(np.minimum(centre - reach, odds)), expit(np.maximum(centre + reach, odds))


@dataclass(frozen=True, eq=False)
class Posterior:
    """A logistic regression on real rows. The last coefficient is the intercept."""

    terms: Terms
    coefficients: Floats
    covariance: Floats

    @property
    def root(self) -> Floats:
        values, vectors = np.linalg.eigh(self.covariance)
        return vectors * np.sqrt(values.clip(0))


def fit_posterior(
    z: Floats, continuous: Bools, labels: Floats, observed: Observed, penalty: float, splines: bool
) -> Posterior:
    """The penalty is read as a prior, so the covariance allows for the shrinkage (Nychka 1988)."""
    terms = choose_terms(z, continuous, labels, penalty, splines)
    design = np.column_stack([terms.matrix, np.ones(len(z))])
    fit, penalties = terms.fit(logistic_likelihood(design, labels), intercept=True)
    risk = expit(design @ fit.coefficients)
    # A completed label holds less information than a real one, by its own variance (Louis 1982).
    values, vectors = np.linalg.eigh(
        (design.T * (risk * (1 - risk) - labels * (1 - labels))) @ design
    )
    covariance = np.linalg.inv((vectors * values.clip(1e-6)) @ vectors.T + np.diag(penalties))
    patients = Sampling(Observed(observed.labels, groups=observed.groups))
    if not patients.simple:
        sampled = patients.sandwich(covariance, design * (labels - risk)[:, None])
        covariance = sampled + (covariance * penalties) @ covariance
    return Posterior(terms, fit.coefficients, covariance)


def fit_uncertainty(pipeline: Pipeline, rows: Training) -> Uncertainty:
    """That of a flexible regression, and the mean square by which this model departs from it.

    No part depends on how rows were dealt into folds, except through the model's calibration.
    """
    some = sample_rows(len(rows.real_z), LEARNED_ROWS)
    z, observed = rows.real_z[some], rows.observed.take(some)
    if not z.shape[1]:
        variance = 1 / (observed.known.sum() * observed.event_rate * (1 - observed.event_rate))
        return Uncertainty((), None, (0.0, 0.0, float(variance)), ())
    labels = rows.hazards.complete(z, observed) if rows.hazards else observed.completed
    posterior = fit_posterior(z, rows.continuous, labels, observed, penalty=0, splines=True)
    design = np.column_stack([posterior.terms.matrix, np.ones(len(z))])
    own, theirs = pipeline.risk_of_prepared(z), expit(design @ posterior.coefficients)
    # Where a risk is all but certain, a gap in log-odds means little.
    information = own * (1 - own)
    departure = np.average(
        (logit(own) - logit(theirs.clip(1e-6, 1 - 1e-6))) ** 2, weights=information
    )
    wide = posterior.terms.loadings.size or 2 * z.shape[1] > len(z)
    if wide or (alone := stands_alone(design)).mean() > MOST_ALONE:
        # Such a covariance would show which rows it came from, so everyone gets the mean.
        mean = np.average(((design @ posterior.root) ** 2).sum(axis=1), weights=information)
        return Uncertainty((), None, (0.0, 0.0, float(departure + mean)), ())
    if alone.any():
        z, labels, observed = z[~alone], labels[~alone], observed.take(~alone)
        posterior = fit_posterior(z, rows.continuous, labels, observed, penalty=0, splines=True)
    return Uncertainty(posterior.terms.splines, posterior.root, (0.0, 0.0, float(departure)), ())
