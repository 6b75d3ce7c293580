"""The live camera: its frames, the verdicts on them, and recordings."""
