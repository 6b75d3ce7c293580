"""Criteria, optimisers and schedules."""
