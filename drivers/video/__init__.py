"""Video files, image folders and array stacks as frame sources with exact random access."""

from .opening import VIDEO_SUFFIXES, is_video, open_video
from .stack import Note, WhichStack
from .video import Video

__all__ = ["VIDEO_SUFFIXES", "Note", "Video", "WhichStack", "is_video", "open_video"]
