"""The page's sentences and tables."""
