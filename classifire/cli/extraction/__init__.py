"""What `classifire extract` writes, and where."""
