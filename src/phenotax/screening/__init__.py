"""Scoring many labels at once, on one set of splits."""
