"""Splits, scores, checks for leaks and confounders, and running the fits."""
