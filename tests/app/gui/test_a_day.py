import csv

import pytest
from PyQt6.QtCore import QPointF, Qt
from PyQt6.QtTest import QTest

from rheotrap.analysis import fit
from rheotrap.app.files.profiles import ProfileStore
from rheotrap.app.files.recording import read_recording
from rheotrap.fake_hardware import Simulation


def test_all_six_steps(open_window, tmp_path):
    user = open_window()
    for step in (set_up, trap, calibrate, measure, review, publish):
        step(user, tmp_path)


def set_up(user, folder):
    user.step(1)
    page = user.steps.set_up
    user.click(page.copy)
    dialog = user.dialog()
    user.type(dialog.field, "Rig A")
    user.confirm(dialog)
    user.type(page.fields["laser_power"], "20")
    user.type(page.fields["pixel_size"], "80 nm")
    user.put_on_stage("Graticule, 2 µm lines")
    user.type(page.spacing, "2")
    user.click(page.from_camera)
    user.settle()
    saved = ProfileStore(folder / "config" / "profiles").load("Rig A")
    assert saved.pixel_size == pytest.approx(100e-9, rel=2e-3)
    assert saved.conditions.pixel_size_uncertainty == pytest.approx(0.005, rel=0.2)
    assert saved.laser_power == pytest.approx(0.02)


def trap(user, _):
    user.press("Ctrl+2")
    page, state, image = user.steps.trap, user.state, user.window.instrument.viewer.image
    user.put_on_stage("Stuck bead")
    user.until(lambda: state.preview.beads)
    QTest.mouseClick(image, Qt.MouseButton.LeftButton, pos=image.on_screen(*state.preview.beads[0]).toPoint())
    user.until(lambda: state.preview.pixels.shape == (64, 64))
    assert (state.preview.roi.x + 32, state.preview.roi.y + 32) == pytest.approx(Simulation().trap_centre, abs=2)

    user.type(page.settings["gain"], "12")
    user.until(page.saturation.isVisible)
    user.type(page.settings["gain"], "0")
    user.type(page.settings["exposure"], "0.4")
    user.until(lambda: page.achieved.text() == "1000 Hz, 400 µs" and not page.saturation.isVisible())
    user.until(lambda: page.focus.value() > 0)
    assert state.preview.pixels.shape == (64, 64)


def calibrate(user, _):
    user.step(3)
    page = user.steps.calibrate
    user.click(page.record_noise)
    user.settle()
    assert 0.2e-9 < user.state.rig.profile.noise_floor.noise.value < 1e-9
    user.put_on_stage("Bead in water")
    user.click(page.measure_water)
    user.settle()
    assert page.water.text().startswith("Pass")
    assert not user.state.series.contents.runs


def measure(user, _):
    user.step(4)
    page = user.steps.measure
    user.choose(page.options.rule, "Duration")
    user.type(page.options.limits["duration"], "4")
    user.type(page.sample, "=1+1")
    user.type(page.concentration, "0")
    for _ in range(3):
        user.press("F6")
        user.settle()
    assert user.answer.title.text() == "=1+1, bead 3"
    assert user.result.conditions.stiffness == pytest.approx((4e-6, 4e-6), rel=0.08)
    user.type(page.notes, "looked dented")
    user.press("F7")
    dialog = user.dialog()
    user.type(dialog.field, "a doublet")
    user.confirm(dialog)

    user.step(1)
    user.type(user.steps.set_up.fields["laser_power"], "30 mW")
    user.step(4)
    user.put_on_stage("Bead in glycerol solution")
    user.type(page.sample, "../<b>$x_")
    user.type(page.concentration, "45")
    user.click(page.options.video)
    assert "an hour" in page.options.disk.text()
    user.press("F5")
    user.settle()
    assert "laser power was 20 mW and is now 30 mW" in user.banners
    assert user.result.conditions.stiffness is None
    assert user.value() == pytest.approx(0.005, rel=0.15)
    assert user.state.status.path.parent == user.state.series.folder


def review(user, _):
    path, live = user.state.status.path, user.value()
    raw = path.read_bytes()
    user.press("F8")
    user.settle()
    page, viewer, player = user.steps.review, user.window.instrument.viewer, user.state.player
    assert user.steps.current is page
    assert user.value() == pytest.approx(live, rel=1e-3)

    user.until(viewer.speed.isEnabled)
    user.choose(viewer.speed, "0.01×")
    if player.is_playing:
        user.press("Space")
    QTest.keyClick(viewer.slider, Qt.Key.Key_End)
    QTest.keyClick(viewer.slider, Qt.Key.Key_Left)
    user.until(lambda: user.state.preview.index == len(read_recording(path).track.rows) - 2)
    user.click(viewer.play)
    user.until(lambda: player.replay.status.outcome)

    user.plot("Trace")
    view = user.window.instrument.trace.view
    edge, middle = (view.mapFromScene(view.box.mapViewToScene(QPointF(time, 0))) for time in (0, 2))
    user.drag(view.viewport(), edge, middle)
    user.settle()
    assert user.result.duration == pytest.approx(2, abs=0.1)
    assert "stretch" in user.answer.remark.text()
    user.type(page.start, "0")

    user.type(page.corrections["radius"], "2")
    user.settle()
    # Not quite half, since a larger bead also has more inertia.
    halved = fit(read_recording(path).trajectory(), user.result.conditions).parameters["viscosity"].value
    assert (user.result.conditions.radius, user.value()) == pytest.approx((2e-6, halved), rel=1e-3, abs=0)
    user.click(page.keep)
    user.settle()
    assert user.state.series.run_at(path).result.parameters["viscosity"].value == pytest.approx(halved, rel=1e-3)
    assert path.read_bytes() == raw


def publish(user, folder):
    user.press("Ctrl+6")
    page, view = user.steps.publish, user.window.series
    user.until(lambda: len(view.runs.cells.rows) == 4)
    assert [row[:3] for row in view.samples.cells.rows] == [("=1+1", "0", "2"), ("../<b>$x_", "45", "1")]
    assert view.runs.cells.rows[2][4:6] == ("Rejected: a doublet", "looked dented")
    assert view.frame.plot.x.label == "Concentration"

    (folder / "runs.csv").write_text("mine", encoding="utf-8")
    for button, name in ((page.runs, "runs.csv"), (page.figure, "figure.svg"), (page.report, "report")):
        user.click(button)
        user.give_path(folder / name)
        assert "Saved" in user.banners
    assert (folder / "runs.csv").read_text(encoding="utf-8") == "mine"
    with (folder / "runs-2.csv").open(encoding="utf-8-sig", newline="") as file:
        samples = [row["sample"] for row in csv.DictReader(file)]
    assert len(samples) == 4
    assert samples[0].endswith("=1+1")
    assert not samples[0].startswith("=")
    assert "<svg" in (folder / "figure.svg").read_text(encoding="utf-8")
    assert (folder / "report.pdf").read_bytes().startswith(b"%PDF")
