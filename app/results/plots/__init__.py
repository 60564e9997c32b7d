"""Every plot, described once as plain data."""
