"""Log-linear mixture models for images."""
