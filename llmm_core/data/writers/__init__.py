"""Writing labels in the formats that other programs read."""
