from ..errors import RheotrapError


class AnalysisError(RheotrapError, ValueError):
    """The input cannot be analysed. The message names the cause."""
