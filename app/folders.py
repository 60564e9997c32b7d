"""Where rheotrap keeps what the user has not given a place."""

import os
from pathlib import Path


def data_folder() -> Path:
    """In plain sight, and outside Documents, which Windows often synchronises while a run is written."""
    return Path(os.environ.get("RHEOTRAP_DATA") or Path.home() / "rheotrap-data")


def log_folder() -> Path:
    from platformdirs import user_log_path

    return user_log_path("rheotrap", appauthor=False)
