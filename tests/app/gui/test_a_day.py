import openpyxl
import pandas as pd
import pytest
from PyQt6.QtCore import QPointF, Qt
from PyQt6.QtTest import QTest

from rheotrap.app.files.profiles import ProfileStore
from rheotrap.app.files.recording import read_recording
from rheotrap.app.files.series import Series
from rheotrap.app.gui.state.simulated_samples import SIMULATED_SAMPLES
from rheotrap.fake_hardware import Simulation

GLYCEROL, POLYMER, GEL = "=1+1", "../<b>$x_", "gel"
STAGES = {GLYCEROL: "Bead in glycerol solution", POLYMER: "Bead in polymer solution", GEL: "Bead in soft gel"}


def test_three_samples_from_set_up_to_the_paper(open_window, tmp_path):
    user = open_window()
    for step in (set_up, trap, calibrate, measure, review):
        step(user, tmp_path)
    user.window.close()
    user = open_window()
    for step in (measure_after_a_restart, mend, publish):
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


def run(user, key):
    user.press(key)
    user.settle()


def begin(user, name, stage, amount, unit):
    page = user.steps.measure
    user.put_on_stage(STAGES[stage])
    user.type(page.sample, name)
    user.type(page.unit, unit)
    user.type(page.concentration, amount)


def set_duration(user):
    user.step(4)
    options = user.steps.measure.options
    user.choose(options.rule, "Duration")
    user.type(options.limits["duration"], "12")


def measure(user, folder):
    set_duration(user)
    page = user.steps.measure
    user.click(page.choose)
    (folder / "day").mkdir()
    user.give_path(folder / "day")
    begin(user, GLYCEROL, GLYCEROL, "45", "% w/w")
    for key in ("F5", "F6", "F6"):
        run(user, key)
    assert user.answer.title.text() == "=1+1, bead 3"
    assert user.result.conditions.stiffness == pytest.approx((4e-6, 4e-6), rel=0.08)
    (folder / "sweep.csv").write_text("omega_rad_s,loss_pa\n" + "".join(f"{w},{w * 5e-3}\n" for w in (1, 3, 9, 27, 81)))
    user.press("Ctrl+R")
    user.give_path(folder / "sweep.csv")
    user.until(lambda: user.state.readings.rheometer)

    begin(user, POLYMER, POLYMER, "1", "mg/mL")
    run(user, "F5")
    assert user.state.readings.rheometer is None
    run(user, "F6")
    user.type(page.sample, POLYMER.upper())  # a typo
    user.click(page.options.video)
    assert "an hour" in page.options.disk.text()
    run(user, "F6")
    user.click(page.options.video)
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
    assert user.result.duration == pytest.approx(12 - 2, abs=0.1)
    assert "stretch" in user.answer.remark.text()
    user.type(page.start, "0")

    user.type(page.corrections["radius"], "2")
    user.settle()
    halved = user.value()
    assert halved == pytest.approx(live / 2, rel=0.1)
    user.click(page.keep)
    user.settle()
    assert user.state.series.run_at(path).result.parameters["viscosity"].value == pytest.approx(halved, rel=1e-3)
    assert path.read_bytes() == raw


def measure_after_a_restart(user, _):
    user.settle()
    if user.steps.current is user.steps.measure:
        user.step(1)
    set_duration(user)
    page = user.steps.measure
    user.put_on_stage(STAGES[GEL])
    run(user, "F5")  # still under yesterday's name
    assert user.answer.title.text() == f"{POLYMER.upper()}, bead 2"
    begin(user, GEL, GEL, "2", "mg/mL")
    run(user, "F5")
    run(user, "F5")
    assert user.answer.title.text() == "gel, bead 1"
    user.type(page.notes, "looked dented")
    user.press("F7")
    user.type(user.dialog().field, "a doublet")
    user.confirm(user.dialog())

    user.step(1)
    user.type(user.steps.set_up.fields["laser_power"], "30 mW")
    user.step(4)
    user.click(page.more_of_sample)
    user.type(user.dialog().stiffness, "4")
    user.confirm(user.dialog())
    run(user, "F6")
    assert "laser power was 20 mW and is now 30 mW" in user.banners
    assert user.result.conditions.stiffness == pytest.approx(4e-6)


def mend(user, folder):
    user.press("Ctrl+6")
    user.settle()
    page, view = user.steps.publish, user.window.series
    raw = {path: path.read_bytes() for path in (folder / "day").glob("*.h5")}

    def ask(button, **texts):
        user.click(button)
        dialog = user.dialog()
        for name, text in texts.items():
            user.type(getattr(dialog, name), text)
        return dialog

    user.select("Runs", 6)
    user.confirm(ask(page.move_runs, sample=GLYCEROL, bead="1"))
    assert "bead 1 of =1+1 disagree" in user.banners
    assert [row[4].startswith("Disagrees") for row in view.runs.cells.rows].count(True) == 2
    run(user, "Ctrl+Z")
    assert "disagree" not in user.banners
    user.confirm(ask(page.move_runs, sample=GEL))
    assert view.runs.cells.rows[8][4:6] == ["Rejected: a doublet", "looked dented"]
    user.select("Runs", 8)
    user.click(page.take_out)
    user.settle()

    user.select("Samples", 2)
    dialog = ask(page.merge)
    user.choose(dialog.into, POLYMER)
    user.confirm(dialog)
    user.select("Samples", 1)
    dialog = ask(page.correct)
    user.type(dialog.fields["radius"], "1")
    user.choose(dialog.model, "Jeffreys")
    user.confirm(dialog)
    rows = [row[:3] for row in view.samples.cells.rows]
    assert rows == [[GLYCEROL, "45 % w/w", "3"], [POLYMER, "1 mg/mL", "3"], [GEL, "2 mg/mL", "3"]]
    assert {path: path.read_bytes() for path in raw} == raw


def publish(user, folder):
    page, view = user.steps.publish, user.window.series
    user.tab(view.figures, "Trend")
    user.choose(view.variable, "Concentration (mg/mL)")
    user.settle()
    assert f"value of Concentration (mg/mL): {GLYCEROL}" in view.frame.footnote.text()

    (folder / "main.csv").write_text("mine", encoding="utf-8")
    saves = {"main.csv": page.figure, "main.svg": page.figure, "tables": page.workbook, "report": page.report}
    for name, button in saves.items():
        user.click(button)
        user.give_path(folder / name)
        assert "Saved" in user.banners
    assert (folder / "main.csv").read_text(encoding="utf-8") == "mine"
    assert "gel (n = 3)" in (folder / "main.svg").read_text(encoding="utf-8")
    assert (folder / "report.pdf").read_bytes().startswith(b"%PDF")

    book = openpyxl.load_workbook(folder / "tables.xlsx")
    sheets = {sheet.title: pd.DataFrame(rows[1:], columns=rows[0]) for sheet in book if (rows := list(sheet.values))}
    table = pd.read_csv(folder / "main-2.csv")
    assert table["loss_pa"].dropna().tolist() == pytest.approx(sheets["Moduli"]["loss_pa"].dropna().tolist())
    drawn = {layer.label: layer for layer in view.moduli.plot.layers}
    for name, stage in STAGES.items():
        fluid, moduli = SIMULATED_SAMPLES[stage]["fluid"], sheets["Moduli"].query("sample == @name")
        for part, column, label in (("imag", "loss_pa", "G″"), ("real", "storage_pa", "G′"))[: 1 + (name != GLYCEROL)]:
            known = moduli.dropna(subset=column)
            truth = getattr(fluid.modulus(known["omega_rad_s"].to_numpy()), part)
            assert len(known) >= 8
            low, high = (known[column.replace("_pa", f"_{side}_pa")] for side in ("low", "high"))
            assert ((low < truth) & (truth < high)).mean() >= 0.9
            assert abs(known[column] / truth - 1).median() < (0.08 if part == "imag" else 0.1)
            assert known[column].tolist() == pytest.approx(pd.Series(drawn[f"{label} of {name}"].y).dropna().tolist())
    gel = SIMULATED_SAMPLES[STAGES[GEL]]["fluid"]
    plateau = 2 * 1.380649e-23 * 295.15 / (4e-6 + 6 * 3.14159e-6 * gel.plateau_modulus)
    assert sheets["MSD"].query("sample == 'gel' and 0.03 < lag_s < 0.2")["msd_m2"].mean() / plateau == pytest.approx(
        1, 0.1
    )
    assert set(sheets["Rheometer"]["sample"]) == {GLYCEROL}

    user.window.close()
    moved = Series((folder / "day").rename(folder / "moved"))
    assert moved.profiles()[0].water.check.passed
    assert len(list((moved.folder / "calibration").glob("*.h5"))) == 2
