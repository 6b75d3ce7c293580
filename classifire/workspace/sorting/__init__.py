"""Sorting a pile: what its images look like, what is suggested, and the answers."""
