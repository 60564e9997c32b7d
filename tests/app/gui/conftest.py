import numpy as np
import pytest
from PyQt6.QtCore import QCoreApplication, QEvent, QTimer

from rheotrap.analysis import Conditions, Fluid
from rheotrap.app.gui.state.preferences import Folders
from rheotrap.app.gui.window import MainWindow
from rheotrap.fake_hardware import Simulation, simulate
from tests.app.gui.user import User


@pytest.fixture(autouse=True)
def no_camera_search(monkeypatch):
    from rheotrap import drivers

    monkeypatch.setattr(drivers, "list_cameras", lambda: pytest.fail("searched for cameras"), raising=False)


@pytest.fixture
def open_window(qtbot, tmp_path):
    """Opens a window on the fast simulated camera, or on a file. Windows of one test share their settings."""
    windows = []

    def opened(path=None, **simulation):
        folders = Folders(tmp_path / "config", tmp_path / "data")
        windows.append(window := MainWindow(folders, Simulation(**{"real_time": False} | simulation), path))
        window.resize(1366, 700)
        window.show()
        window.activateWindow()
        qtbot.wait(1)
        return User(qtbot, window)

    yield opened
    for window in windows:
        window.close()
        assert not [timer for timer in window.findChildren(QTimer) if timer.isActive()]
        window.deleteLater()
    # Without a running event loop, Qt would keep the windows until some later test.
    QCoreApplication.sendPostedEvents(None, QEvent.Type.DeferredDelete)


@pytest.fixture
def write_table(tmp_path):
    """A table at 1 kHz of a 1 µm bead in a 2 µN/m trap, from (viscosity, seconds) stretches."""

    def written(name, *stretches, header="t_s,x_nm,y_nm"):
        conditions = Conditions(radius=1e-6, temperature=295.15)
        parts = [simulate(Fluid(eta), 2e-6, conditions, 1000, time, seed=i) for i, (eta, time) in enumerate(stretches)]
        positions = np.concatenate([part.positions for part in parts]) * 1e9
        cells = np.column_stack([np.arange(len(positions)) / 1000, positions])
        np.savetxt(tmp_path / name, cells, "%.3f", ",", header=header, comments="")
        return tmp_path / name

    return written
