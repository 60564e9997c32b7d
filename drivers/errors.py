from ..errors import RheotrapError


class SourceError(RheotrapError):
    """A camera or video file cannot deliver frames. The message names the cause and what to do."""
