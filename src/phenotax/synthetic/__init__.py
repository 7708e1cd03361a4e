"""The negative binomial: fitting it, augmenting real samples, and simulating cohorts."""
