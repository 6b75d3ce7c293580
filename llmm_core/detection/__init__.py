"""Finding objects with a classifier of windows (section 3.6)."""
