"""Ways to get a fitted model."""
