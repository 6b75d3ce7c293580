"""The readers of the formats in which tools write boxes."""
