"""Predicting any number of files into a table and into folders, for every task."""
