"""Pictures: where they come from, how they are found, decoded and scaled."""
