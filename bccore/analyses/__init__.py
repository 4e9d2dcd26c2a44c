"""Analyses of the table itself: regression, added value, markers and survival curves."""
