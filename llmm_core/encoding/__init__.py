"""From pictures to the vectors that a model sees. Nothing here knows a label."""
