"""`phenotax serve`: a page in the user's own browser. It only collects arguments, calls a verb and shows the result."""
