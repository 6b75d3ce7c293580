"""Sorting a pile of images with few answers, and finding the labels that are wrong."""
