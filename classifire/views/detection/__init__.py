"""What finding objects brings to the window."""
