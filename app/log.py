"""The log, which is all that tells of a fault at a distant rig. One file a day, shared by every process."""

import contextlib
import datetime
import faulthandler
import logging
import os
from pathlib import Path

from .folders import log_folder

KEPT_FILES = 30
LONGEST_EXCERPT = 2**19


def start_log(take_output: bool = False) -> None:
    """With `take_output`, what compiled code prints, and where it crashes, go into the log too.

    Files are not rotated, because Windows cannot rename one that another process writes to.
    """
    logger = logging.getLogger("rheotrap")
    with contextlib.suppress(OSError):  # a measurement matters more than its log
        log_folder().mkdir(parents=True, exist_ok=True)
        handler = logging.FileHandler(log_folder() / f"{datetime.date.today()}.log", "a", "utf-8", errors="replace")
        handler.setFormatter(logging.Formatter("%(asctime)s [%(process)d] %(levelname)s %(module)s: %(message)s"))
        logger.addHandler(handler)
        logger.setLevel(logging.INFO)
        if take_output and handler.stream:
            for output in (1, 2):
                os.dup2(handler.stream.fileno(), output)
            faulthandler.enable(handler.stream)
        for old in _files()[:-KEPT_FILES]:
            old.unlink()


def recent_log() -> str:
    """Its end, which may reach back over several days."""
    text = b""
    for path in reversed(_files()):
        with contextlib.suppress(OSError), path.open("rb") as file:
            file.seek(max(0, path.stat().st_size - (LONGEST_EXCERPT - len(text))))
            text = file.read(LONGEST_EXCERPT - len(text)) + text
    return text.decode(errors="replace")


def _files() -> list[Path]:
    return sorted(log_folder().glob("????-??-??.log"))
