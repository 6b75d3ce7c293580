"""The list of new images with their predictions, and its exports."""
