"""Measure a simulated bead in the real window, and save what it shows as figures/window.png.

Run it on a display: `python docs/make_screenshot.py`, or the same after `xvfb-run -s "-screen 0 1920x1080x24"`.
"""

import tempfile
from collections.abc import Callable
from pathlib import Path

from PyQt6.QtTest import QTest
from PyQt6.QtWidgets import QApplication

from rheotrap.app.gui.launch import open_window
from rheotrap.app.gui.state.preferences import Folders
from rheotrap.app.measurement.lab_rules import Purpose

PICTURE = Path(__file__).parent / "figures" / "window.png"
PROGRESS = 0.7
"""How far the run has come when the picture is taken."""


def wait_for(condition: Callable[[], object]) -> None:
    while not condition():
        QTest.qWait(20)  # type: ignore[call-arg]


def main() -> None:
    application = QApplication([])
    with tempfile.TemporaryDirectory() as scratch:
        window = open_window(folders=Folders(Path(scratch), Path(scratch)))
        state, instrument = window.state, window.instrument
        window.resize(1280, 740)
        window.theme.choose("light")
        application.processEvents()
        window.commands.run(Purpose.WATER)
        wait_for(lambda: state.rig.profile.water)
        state.rig.choose_simulated_sample("Bead in mucus (power law)")
        state.series.choose_sample("Simulated mucus")
        instrument.docks[1].tabs.setCurrentWidget(instrument.plots["Moduli"])
        window.commands.start.trigger()
        wait_for(
            lambda: (
                not state.runs.is_active
                or (state.status.progress.elapsed > 30 and state.status.progress.fraction > PROGRESS)
            )
        )
        PICTURE.parent.mkdir(exist_ok=True)
        window.grab().save(str(PICTURE))
        window.close()


if __name__ == "__main__":
    main()
