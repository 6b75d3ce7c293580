"""The tabs that serve any task."""
