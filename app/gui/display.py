"""Whether Qt can open a window here. Qt itself only aborts when it cannot, so a child process tries first."""

import os
import re
import subprocess
import sys

from ..errors import InputError

PATIENCE = 20
WITHOUT_WINDOW = "To measure without a window, use `rheotrap record` (see `rheotrap record --help`)."
DEBIAN_PACKAGES = (
    "libegl1 libgl1 libglib2.0-0 libdbus-1-3 libfontconfig1 libxkbcommon-x11-0 libxcb-cursor0 libxcb-icccm4 "
    "libxcb-keysyms1 libxcb-shape0"
)
TRIAL = """
import resource
resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
from PyQt6.QtWidgets import QApplication
QApplication([])
"""


def require_display() -> None:
    """Raise `InputError` with the remedy if there is no display or Qt lacks a system library."""
    if sys.platform in ("win32", "darwin"):
        return  # These always have a display, and the wheel brings every library.
    if not any(os.environ.get(name) for name in ("DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM")):
        raise InputError(
            f"There is no display to open the window on. Start it from a desktop, or over `ssh -X`. {WITHOUT_WINDOW}"
        )
    try:
        trial = subprocess.run(
            [sys.executable, "-P", "-c", TRIAL],
            env={**os.environ, "QT_DEBUG_PLUGINS": "1", "QT_FORCE_STDERR_LOGGING": "1", "LC_ALL": "C.UTF-8"},
            capture_output=True,
            encoding="utf-8",
            errors="replace",
            timeout=PATIENCE,
        )
    except subprocess.TimeoutExpired:
        raise InputError(f"{_remedy('')} {WITHOUT_WINDOW}") from None
    if trial.returncode:
        raise InputError(f"{_remedy(trial.stderr)} {WITHOUT_WINDOW}")


def _remedy(log: str) -> str:
    # Qt blames libxcb-cursor for every failure of its X11 plugin, so only the loader's own words are believed.
    if missing := re.search(r"(lib[\w.+-]+): cannot open shared object file", log):
        return (
            f"Qt needs the system library {missing[1]}, which is not installed. "
            f"On Debian or Ubuntu: `sudo apt install {DEBIAN_PACKAGES}`."
        )
    if failed := re.search(r"^(?:Import|ModuleNotFound)Error: (.*)", log, re.MULTILINE):
        return f"Qt does not load ({failed[1]}). Reinstall it with `pip install --force-reinstall PyQt6`."
    if platform := os.environ.get("QT_QPA_PLATFORM"):
        return f"Qt cannot reach a display with QT_QPA_PLATFORM={platform}. Unset that variable, or check DISPLAY."
    display = os.environ.get("DISPLAY") or os.environ.get("WAYLAND_DISPLAY")
    return f"The display {display} does not answer. Start the window from a desktop, or reconnect with `ssh -X`."
