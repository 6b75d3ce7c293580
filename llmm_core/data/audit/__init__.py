"""What the pictures themselves tell: whether they can be read, their copies, and shortcuts."""
