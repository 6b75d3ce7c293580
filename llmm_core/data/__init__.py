"""Images and their labels, as people store them."""
