"""What the window knows and does, without any widget. Each class calls the engine and announces changes."""
