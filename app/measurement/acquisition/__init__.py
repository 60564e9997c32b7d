"""The acquisition process, which owns the camera and the journal, and the link to it."""
