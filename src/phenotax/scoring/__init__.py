"""From held-out predictions to scores, intervals, confounders and importance."""
