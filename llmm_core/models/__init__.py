"""Gaussian mixtures, log-linear mixtures and tied models, with their compiled kernels."""
