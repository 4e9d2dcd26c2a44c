"""From raw values to the numbers that a model takes, learned from training rows alone."""
