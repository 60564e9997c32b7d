"""The engine that commands and the window both call. No Qt."""
