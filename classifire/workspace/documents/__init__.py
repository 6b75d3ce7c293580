"""Projects on the disk: opening data, saving, recovering, and the command of a run."""
