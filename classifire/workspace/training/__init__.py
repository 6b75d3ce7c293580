"""Training, sweeping and measuring, whatever the task."""
