"""What the user has open: data, settings, runs, the image in view, and jobs. No widgets."""
