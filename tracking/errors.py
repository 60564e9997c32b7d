from ..errors import RheotrapError


class TrackingError(RheotrapError):
    """No bead can be followed in these frames. The message names the cause."""
