"""The image in view, what is drawn on it, and the tab in front."""
