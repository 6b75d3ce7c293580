"""Icons, lessons and the style sheet."""
