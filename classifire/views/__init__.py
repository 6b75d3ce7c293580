"""The window: one widget a file. Each draws what the workspace holds."""
