"""The image in view with its overlays, its verdict, its patches and the curves."""
