"""The failures that are shown to users as one line, not as a traceback."""

from pathlib import Path

from ..errors import RheotrapError


class InputError(RheotrapError, ValueError):
    """A file or setting cannot be used."""


class MissingInput(InputError):
    """Something that cannot be guessed, such as a unit or the frame rate, has to be asked for."""


USER_ERRORS = (RheotrapError, OSError)


class Cancelled(Exception):
    """Raised by a progress callback to abandon the work that called it."""


def require_file(path: Path) -> None:
    if not path.exists():
        raise InputError(f"There is no file {path}.")


def describe(error: BaseException) -> str:
    """One line for the user, whatever went wrong."""
    if isinstance(error, OSError) and error.strerror:
        text = f"{error.filename}: {error.strerror}." if error.filename else f"{error.strerror}."
    elif isinstance(error, USER_ERRORS):
        text = str(error)
    elif isinstance(error, MemoryError):
        text = "There is not enough memory for this."
    else:
        text = f"Unexpected {type(error).__name__}: {error}. This is a fault in rheotrap."
    return " ".join(text.split())
