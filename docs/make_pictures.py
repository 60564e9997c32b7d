"""Make the pictures of the README and the tutorials, from the real window and from the tutorials' own examples.

Run it on a display: `python docs/make_pictures.py`, or the same after `xvfb-run -s "-screen 0 1920x1080x24"`.
To make only some, name them: water, mucus, series or notebook.
"""

import contextlib
import re
import shlex
import sys
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path

import matplotlib
from PIL import Image
from PyQt6.QtCore import QEventLoop, QTimer
from PyQt6.QtWidgets import QApplication

from rheotrap.app.cli.main import run
from rheotrap.app.gui.launch import open_window
from rheotrap.app.gui.state.preferences import Folders
from rheotrap.app.gui.window import MainWindow
from rheotrap.app.measurement.lab_rules import Purpose

DOCS = Path(__file__).resolve().parent
PROGRESS = 0.7
"""How far the run in mucus has come when its picture is taken."""


def wait(milliseconds: int) -> None:
    loop = QEventLoop()
    QTimer.singleShot(milliseconds, loop.quit)
    loop.exec()


def wait_for(condition: Callable[[], object]) -> None:
    while not condition():
        wait(50)


def keep(file: str, name: str, width: int = 1280) -> None:
    """With a palette, which makes it a third of the size."""
    with Image.open(file) as image:
        image.thumbnail((width, width), Image.Resampling.LANCZOS)
        image.convert("RGB").quantize(256, dither=Image.Dither.NONE).save(DOCS / "figures" / name, optimize=True)


def photograph(window: MainWindow, name: str) -> None:
    wait(1000)
    window.grab().save("window.png")
    keep("window.png", name)


def follow(tutorial: str) -> None:
    names, page = {}, (DOCS / tutorial).read_text(encoding="utf-8")
    for kind, text in re.findall(r"^```(python|console)\n(.*?)^```", page, re.MULTILINE | re.DOTALL):
        if kind == "python":
            exec(text, names)
        else:
            run(shlex.split(text)[1:])


@contextlib.contextmanager
def fresh_window() -> Iterator[MainWindow]:
    window = open_window(folders=Folders(Path.cwd() / "settings", Path.cwd() / "data"))
    window.resize(1280, 740)
    window.theme.choose("light")
    wait_for(lambda: window.state.preview and window.state.status.state == "preview")
    yield window
    window.close()


def calibrate(window: MainWindow) -> None:
    window.commands.run(Purpose.WATER)
    wait_for(lambda: window.state.rig.profile.water)


def water() -> None:
    with fresh_window() as window:
        window.steps.turn_to(window.steps.set_up)
        photograph(window, "set-up.png")
        window.steps.turn_to(window.steps.calibrate)
        window.instrument.docks[0].tabs.setCurrentWidget(window.instrument.plots["Spectrum"])
        calibrate(window)
        photograph(window, "water.png")


def mucus() -> None:
    with fresh_window() as window:
        state = window.state
        calibrate(window)
        state.rig.choose_simulated_sample("Bead in mucus (power law)")
        state.series.choose_sample("Simulated mucus")
        window.instrument.docks[1].tabs.setCurrentWidget(window.instrument.plots["Moduli"])
        window.commands.start.trigger()
        wait_for(
            lambda: (
                not state.runs.is_active
                or (state.status.progress.elapsed > 30 and state.status.progress.fraction > PROGRESS)
            )
        )
        photograph(window, "window.png")


def series() -> None:
    follow("polymer-series.md")
    keep("trend.png", "series-trend.png", 560)
    with fresh_window() as window:
        window.commands.open_path(Path("polymer").resolve())
        wait_for(lambda: window.series.series.runs and window.series.is_current)
        photograph(window, "series-window.png")


def notebook() -> None:
    follow("notebook.md")
    keep("overview.png", "notebook.png", 960)


if __name__ == "__main__":
    matplotlib.use("agg")
    application = QApplication([])
    for make in (water, mucus, series, notebook):
        if make.__name__ in sys.argv[1:] or not sys.argv[1:]:
            with tempfile.TemporaryDirectory() as scratch, contextlib.chdir(scratch):
                make()
