"""The built-in cohorts: what each is, where it comes from, and how to read it."""

from bccore.cohorts.catalogue import COHORTS, Cohort

__all__ = ["COHORTS", "Cohort"]
