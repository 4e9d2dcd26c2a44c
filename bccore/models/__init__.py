"""The catalogue of models, how each is fitted, and the fitted model."""
