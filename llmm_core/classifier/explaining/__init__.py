"""An image's patches and their shares: as numbers, as words and as regions."""
