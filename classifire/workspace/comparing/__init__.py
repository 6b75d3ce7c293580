"""Holding two runs, or two moments of one, against each other."""
