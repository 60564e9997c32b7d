class RheotrapError(Exception):
    """The base of every error that rheotrap raises on purpose. The message names the cause."""
