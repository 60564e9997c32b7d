class TrackingError(Exception):
    """No bead can be followed in these frames. The message names the cause."""
