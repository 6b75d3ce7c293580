"""The open project: its images, labels, settings and runs, and their changes."""
