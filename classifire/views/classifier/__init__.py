"""What labelling whole images brings to the window."""
