"""Choosing the smallest detail of large pictures, and the region to look at."""
