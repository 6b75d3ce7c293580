"""Measuring honestly: runs, cross-validation, sweeps, tuning and reports."""
