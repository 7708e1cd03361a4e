"""The plain-array predictors that every learner ends in."""
