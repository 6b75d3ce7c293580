"""Lessons on the example."""
