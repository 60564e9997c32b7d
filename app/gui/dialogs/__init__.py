"""Questions to the user. None blocks the window."""
