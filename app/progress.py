"""How long work tells of its progress."""

from collections.abc import Callable

OnProgress = Callable[[str, float | None], None]
"""Called with what is being done, and the share that is done if that is known. Raising from it cancels the work."""


def quiet(text: str, fraction: float | None) -> None:
    """The progress callback of those who give none."""
