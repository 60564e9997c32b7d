from ..errors import RheotrapError


class SourceError(RheotrapError):
    """A camera or video file cannot deliver frames. The message names the cause and what to do."""


class RateChanged(SourceError):
    def __init__(self, message: str, steady_until: float) -> None:
        super().__init__(message)
        self.steady_until = steady_until
        """The time of the last frame that is known to belong to the first rate."""
