import subprocess
import sys

import pytest

from rheotrap.app.errors import InputError
from rheotrap.app.gui import display
from rheotrap.app.gui.launch import launch

on_linux = pytest.mark.skipif(sys.platform != "linux", reason="other systems always have a display")


@pytest.fixture
def headless(monkeypatch):
    for name in ("DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM", "XDG_SESSION_TYPE"):
        monkeypatch.delenv(name, raising=False)


@on_linux
def test_no_display(headless):
    with pytest.raises(InputError, match=r"no display.*rheotrap record"):
        launch(None)


@on_linux
def test_a_platform_that_qt_aborts_on(headless, monkeypatch):
    monkeypatch.setenv("QT_QPA_PLATFORM", "none-such")
    with pytest.raises(InputError, match="rheotrap record"):
        launch(None)


@on_linux
@pytest.mark.parametrize(
    ("log", "expected"),
    [
        (
            "cannot load: libxcb-cursor.so.0: cannot open shared object file",
            r"libxcb-cursor\.so\.0, which.*apt install",
        ),
        ("ImportError: libEGL.so.1: cannot open shared object file", r"libEGL\.so\.1, which.*apt install"),
        ("could not connect to display\nFrom 6.5.0, libxcb-cursor0 is needed", "display :9 does not answer"),
    ],
)
def test_the_cause_is_named(headless, monkeypatch, log, expected):
    monkeypatch.setenv("DISPLAY", ":9")
    monkeypatch.setattr(display, "TRIAL", f"raise SystemExit({log!r})")
    with pytest.raises(InputError, match=expected):
        launch(None)


def test_an_error_in_a_slot_is_shown_and_the_window_lives_on(tmp_path):
    script = f"""
from pathlib import Path
from PyQt6.QtCore import QTimer
from PyQt6.QtWidgets import QApplication
from rheotrap.app.gui.launch import open_window
from rheotrap.app.gui.state.preferences import Folders

application, folder = QApplication([]), Path({str(tmp_path)!r})
window = open_window(folder, Folders(folder, folder))
window.state.notices.changed.connect(lambda: "Zero" in str(window.banners.shown) and application.exit(7))
QTimer.singleShot(0, lambda: 1 / 0)
code = application.exec()
window.close()
raise SystemExit(code)
"""
    assert subprocess.run([sys.executable, "-c", script], capture_output=True, timeout=200).returncode == 7
