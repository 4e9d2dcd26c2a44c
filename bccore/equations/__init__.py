"""A regression as others can use it: its equation, and a spreadsheet of the same lines."""
