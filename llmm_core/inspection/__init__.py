"""Looking inside a classifier: what its densities stand for, and what one patch does."""
