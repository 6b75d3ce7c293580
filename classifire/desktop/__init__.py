"""ClassiFIRE on the user's desktop: its menu entry, its file types and its log of faults."""
