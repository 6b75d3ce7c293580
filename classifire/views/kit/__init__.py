"""Plain widgets, which know nothing of a session."""
