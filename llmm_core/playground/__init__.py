"""Bags of patches in two dimensions, on which the real trainer can be watched."""
