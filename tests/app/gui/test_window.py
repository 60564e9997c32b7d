import numpy as np
import pytest
from PyQt6.QtCore import Qt
from PyQt6.QtGui import QTextDocumentFragment
from PyQt6.QtWidgets import QAbstractButton, QLabel, QScrollArea

from rheotrap import drivers
from rheotrap.app.gui.state import camera
from rheotrap.app.gui.theme import DARK
from rheotrap.app.gui.widgets.fields import Choice, TextField
from rheotrap.app.results.plots.description import Axis, Layer, Mark, Plot

HOSTILE = "<b>$x_{0}&amp;"


def as_shown(rich_text):
    return QTextDocumentFragment.fromHtml(rich_text).toPlainText()


@pytest.fixture
def user(open_window, write_table, monkeypatch):
    """A window on a short table. It opens no camera, and notes which it would have."""
    opened = []
    monkeypatch.setattr(camera.Camera, "_reopen", lambda _, choice: opened.append(choice and choice.name))
    user = open_window(write_table("bead.csv", (0.002, 3)))
    user.opened = opened
    user.settle()
    return user


def test_users_text_stays_text(user):
    user.step(4)
    user.type(user.steps.measure.sample, HOSTILE)
    user.drop(user.state.series.folder.parents[2] / "bead.csv")
    user.settle()
    user.add_to_series()
    user.settle()
    user.step(6)
    series = user.window.series
    user.until(lambda: series.frame.plot)

    cells = series.runs.cells
    assert cells.data(cells.index(0, 0)) == HOSTILE
    assert as_shown(cells.data(cells.index(0, 0), Qt.ItemDataRole.ToolTipRole)) == HOSTILE
    axis = series.frame.view.getAxis("bottom")
    assert axis.tickStrings([0], 1, 1) == [HOSTILE]
    layer = Layer(HOSTILE, np.arange(2.0), np.arange(2.0))
    series.frame.show_plot(Plot(HOSTILE, Axis("c", HOSTILE), Axis("y"), (layer,), (Mark(HOSTILE, 0.5),)), "")
    assert axis.label.toPlainText().strip() == f"c ({HOSTILE})"
    assert series.frame.legend.entries[0][0] == HOSTILE
    assert HOSTILE in [item.toPlainText() for item in series.frame.view.scene().items() if hasattr(item, "toPlainText")]
    user.answer.title.say(HOSTILE)
    assert as_shown(user.answer.title.toolTip()) == HOSTILE
    assert {label.textFormat() for label in user.window.findChildren(QLabel)} == {Qt.TextFormat.PlainText}


def test_every_step_fits_a_small_screen_and_every_control_has_a_tooltip(user):
    for number in range(1, 7):
        user.step(number)
        user.qtbot.wait(1)
        assert user.window.minimumSizeHint().height() <= 700
        area = user.steps.current.parent().parent()
        assert isinstance(area, QScrollArea)
        assert user.steps.current.minimumSizeHint().width() <= area.viewport().width()
    controls = user.window.findChildren((Choice, TextField, QAbstractButton))
    ours = [control for control in controls if type(control).__module__.startswith("rheotrap")]
    assert len(ours) > 80
    assert [control for control in ours if not control.toolTip()] == []


def test_the_layout_theme_and_profile_are_remembered(user, open_window):
    user.window.instrument.docks[1].closer.click()
    user.window.theme.choose("dark")
    user.step(1)
    user.type(user.steps.set_up.fields["temperature"], "37")
    user.window.close()

    again = open_window()
    assert again.window.theme.colours is DARK
    assert again.steps.current is again.steps.set_up
    assert again.steps.set_up.fields["temperature"].text() == "37 °C"
    again.step(1)
    assert [dock.isVisible() for dock in again.window.instrument.docks] == [True, False]


def test_a_camera_is_searched_for_on_request_and_starts_a_blank_profile_and_series(user, monkeypatch):
    found = drivers.CameraSearch((drivers.FoundCamera("basler:7", "acA640", "7"),), ())
    monkeypatch.setattr(drivers, "list_cameras", lambda: found)
    simulated_series = user.state.series.folder
    user.step(1)
    user.click(user.steps.set_up.search)
    user.settle()
    user.choose(user.steps.set_up.camera, "acA640 7")
    user.settle()
    assert user.opened[-1] == "basler:7"
    assert user.state.rig.profile.conditions.radius is None
    assert user.state.series.folder != simulated_series
    assert not user.window.toolbar.simulated_sample.isVisible()


def test_damaged_settings_do_not_keep_the_window_shut(user, open_window, tmp_path):
    user.step(1)
    user.type(user.steps.set_up.objective, "100x")
    user.window.close()
    for path in (tmp_path / "config").rglob("*.*"):
        path.write_text("[General]\ngeometry=7\n{", encoding="utf-8")
    again = open_window()
    assert again.state.rig.profile.name == "Simulator"
    assert ".json" in again.banners
