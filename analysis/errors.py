class AnalysisError(ValueError):
    """The input cannot be analysed. The message names the cause."""
