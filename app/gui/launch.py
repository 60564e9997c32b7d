"""Open the window, or say why it cannot open."""

import signal
import sys
from pathlib import Path
from typing import TYPE_CHECKING

from .display import require_display
from .interpreter import favour_the_window

if TYPE_CHECKING:
    from ...fake_hardware import Simulation
    from .state.preferences import Folders
    from .window import MainWindow


def launch(path: Path | None) -> int:
    """Run the window until it is closed, replaying `path` if one is given. Returns the exit code."""
    require_display()

    from PyQt6.QtCore import QTimer
    from PyQt6.QtWidgets import QApplication

    application = QApplication(sys.argv[:1])
    window = open_window(path)
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda *_: QTimer.singleShot(0, application.quit))
    try:
        return application.exec()
    finally:
        window.close()


def open_window(
    path: Path | None = None, folders: "Folders | None" = None, simulation: "Simulation | None" = None
) -> "MainWindow":
    """Show the window in a running application, and fit the interpreter to it."""
    from ...fake_hardware import Simulation
    from .state.preferences import Folders
    from .window import MainWindow

    favour_the_window()
    window = MainWindow(folders or Folders.of_user(), simulation or Simulation(), path)
    # PyQt aborts the process on an exception in a slot, unless a hook takes it.
    sys.excepthook = lambda _kind, error, _traceback: window.state.notices.report(error)
    window.show()
    return window
