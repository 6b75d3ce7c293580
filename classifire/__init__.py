"""The ClassiFIRE application: the window and the command line."""
