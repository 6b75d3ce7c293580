"""The list of labelled images."""
