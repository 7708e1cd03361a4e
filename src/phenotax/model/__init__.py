"""A fitted model: align features, transform, predict, explain, save and load. NumPy only."""
