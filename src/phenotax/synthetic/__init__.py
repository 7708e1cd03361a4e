"""The negative binomial: fitting it, augmenting real samples, and simulating cohorts."""

from phenotax.synthetic.augmentation import augment_shares, augment_table
from phenotax.synthetic.simulation import planted_cohort, simulate

__all__ = ["augment_shares", "augment_table", "planted_cohort", "simulate"]
