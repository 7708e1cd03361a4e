"""Ways to get a fitted model. Any of them can be augmented, searched and calibrated."""
