"""The Analyses page."""
