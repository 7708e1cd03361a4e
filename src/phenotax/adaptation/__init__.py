"""Remaking a saved model for one laboratory, from a table of its samples."""
