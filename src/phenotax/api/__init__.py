"""The Python API: one verb a file, with the results and the estimators."""
