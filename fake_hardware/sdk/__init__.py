"""Fakes of the pypylon and harvesters objects that the drivers use, for what their emulators lack."""
