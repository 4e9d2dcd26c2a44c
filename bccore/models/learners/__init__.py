"""The base models. Each is a function from training rows to a scorer."""
