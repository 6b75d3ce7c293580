"""Where the user says that the reason lies, and what is to be ignored."""
