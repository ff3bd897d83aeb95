"""Generators of the synthetic data in the embedded study."""
