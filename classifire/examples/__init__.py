"""Image sets to try the program on."""
