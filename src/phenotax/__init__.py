"""Predict a host's phenotype from microbiome profiles."""
