"""The brushes "look here" and "ignore this"."""
