"""From pixels to bags of patch vectors."""
