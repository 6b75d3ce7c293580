"""Lessons: what they hold, their files, and playing and recording them."""
