"""What puts the parts together: the measurement engine, files, commands and the window."""
