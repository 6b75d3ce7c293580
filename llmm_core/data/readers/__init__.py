"""One reader for each way of writing labels down. None of them reads a pixel."""
