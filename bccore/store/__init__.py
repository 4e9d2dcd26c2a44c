"""Saved models, recipes and projects: files that hold numbers and names, and never code."""
