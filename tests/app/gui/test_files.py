from dataclasses import replace

import numpy as np
import pytest
import tifffile

from rheotrap.analysis import Fluid, Notice
from rheotrap.app.errors import MissingInput
from rheotrap.app.files.amendments import amend
from rheotrap.app.measurement import offline
from rheotrap.app.results.recipe import Settings
from rheotrap.fake_hardware import Simulation, film
from tests.app.sample_files import write_table
from tests.drivers.video.writers import write_folder


def test_a_video_is_asked_for_its_rate_and_then_replayed(open_window, tmp_path):
    import av

    truth = Simulation(real_time=False)
    with av.open(tmp_path / "bead.mkv", "w") as container:
        stream = container.add_stream("ffv1", rate=25, width=64, height=64, pix_fmt="gray")
        for frame in film(truth, 2000, truth.centred_roi(64, 64))[0]:
            container.mux(stream.encode(av.VideoFrame.from_ndarray(frame, "gray")))
        container.mux(stream.encode())
    user = open_window(tmp_path / "bead.mkv")
    dialog = user.dialog()
    assert dialog.header.text() == "Use the header's 25 Hz"
    user.click(dialog.yes)
    assert dialog.problem.text() == "Give the true frame rate."
    user.click(dialog.header)
    assert dialog.rate.value == 25
    for field, text in ((dialog.rate, "1kHz"), (dialog.pixel_size, "100"), (dialog.radius, "1")):
        user.type(field, text)
    user.confirm(dialog)

    assert user.value() == pytest.approx(truth.medium.viscosity, rel=0.25)
    user.until(lambda: user.state.readings.status.outcome)
    played = user.state.readings.status.outcome.result
    assert played.parameters["viscosity"].value == pytest.approx(user.value(), rel=1e-6)
    assert user.state.preview.index == 1999
    assert user.state.preview.position == pytest.approx((31.5, 31.5), abs=2)


def test_a_bare_table_is_asked_for_its_columns_and_unit(open_window, write_table):
    user = open_window(write_table("bare.txt", (0.002, 8), header=""))
    dialog = user.dialog()
    assert dialog.table.cells.rows[2][0] == "0.001"
    assert "--" not in dialog.text.text()
    for choice, role in zip(dialog.roles, ("time", "x", "y"), strict=True):
        user.choose(choice, role)
    user.click(dialog.yes)
    assert "unit" in dialog.problem.text()
    user.choose(dialog.unit, "m")
    user.click(dialog.yes)
    assert "unit of the times" in dialog.problem.text()
    user.choose(dialog.time_unit, "s")
    user.type(dialog.radius, "1")
    user.confirm(dialog)
    assert user.answer.value.text() == "—"
    assert "unit" in user.answer.warnings.text()

    user.click(user.steps.review.columns)
    dialog = user.dialog()
    user.choose(dialog.unit, "nm")
    user.confirm(dialog)
    assert user.value() == pytest.approx(0.002, rel=0.1)


def test_times_without_a_unit_are_asked_about(open_window, write_table):
    user = open_window(write_table("a.csv", (0.002, 2), header="time,x_nm,y_nm"))
    dialog = user.dialog()
    assert dialog.time_unit.value is None
    user.choose(dialog.time_unit, "ms")
    user.confirm(dialog)
    user.until(lambda: user.state.review.dataset)
    assert user.state.review.dataset.trajectory.rate == pytest.approx(1e6)


def test_the_channel_and_the_numbering_of_images_are_asked_about(open_window, tmp_path):
    truth = Simulation(real_time=False)
    frames = film(truth, 300, truth.centred_roi(64, 64))[0]
    tifffile.imwrite(tmp_path / "a.ome.tif", np.stack([0 * frames, frames], axis=1), metadata={"axes": "TCYX"})
    user = open_window(tmp_path / "a.ome.tif")
    dialog = user.dialog()
    user.choose(dialog.stack, "channel2")
    user.confirm(dialog)
    for folder in (None, write_folder(tmp_path / "tenth", frames, range(0, 3000, 10))):
        if folder:
            user.state.review.open(folder)
        dialog = user.dialog()
        assert ("steps of 10" in dialog.text.text()) == bool(folder)
        user.type(dialog.rate, "1kHz")
        user.type(dialog.pixel_size, "100")
        user.confirm(dialog)
        user.until(lambda: user.state.review.dataset)
        assert user.state.review.dataset.trajectory.duration == pytest.approx(0.3)
    with pytest.raises(MissingInput, match="they follow at 1000 Hz"):
        offline.load(folder, offline.Overrides(rate=1e4, pixel_size=1e-7))


def test_a_table_with_several_beads_is_asked_which(open_window, tmp_path):
    steps = np.random.default_rng(0).normal(size=(2, 400, 2))
    rows = [f"{i / 100},{bead},{x},{y}" for bead in (0, 1) for i, (x, y) in enumerate(steps[bead] * (20, 40)[bead])]
    (tmp_path / "two.csv").write_text("\n".join(["t_s,particle,x_nm,y_nm", *rows]), encoding="utf-8")
    user = open_window(tmp_path / "two.csv")
    dialog = user.dialog()
    user.choose(dialog.bead, "1")
    user.confirm(dialog)
    assert user.state.review.dataset.trajectory.positions.std() == pytest.approx(40e-9, rel=0.1)
    assert not user.dialogs


def test_every_method_the_change_test_and_a_rheometer(open_window, write_table, tmp_path):
    user = open_window(write_table("step.csv", (0.002, 10), (0.006, 10)))
    user.settle()
    page = user.steps.review
    assert user.answer.quantity.text() == "Drag"
    user.type(page.corrections["radius"], "1um")
    user.settle()
    (change,) = user.plot("Over time").marks
    assert change.x == pytest.approx(10, abs=1)

    user.type(page.end, "10")
    methods = {"Bayesian, in two steps": "two-step", "Conventional ACF fit": "acf", "Neural network": "cnn"}
    for text, method in methods.items():
        user.choose(page.method, text)
        user.settle()
        assert user.result.method == method
        assert user.value() == pytest.approx(0.002, rel=0.2)

    omega = np.geomspace(1, 1000, 20)
    modulus = Fluid.jeffreys(0.001, 0.002, 0.05).modulus(omega)
    cells = np.column_stack([omega, modulus.real, modulus.imag])
    np.savetxt(tmp_path / "sweep.csv", cells, delimiter=",", header="omega_rad_s,storage_pa,loss_pa", comments="")
    user.choose(page.method, "Bayesian fit")
    user.press("Ctrl+R")
    user.give_path(tmp_path / "sweep.csv")
    user.until(lambda: user.state.readings.rheometer)
    assert {"G″", "G″ rheometer"} <= {layer.label for layer in user.plot("Moduli").layers}
    user.click(page.saves["moduli"])
    user.give_path(tmp_path / "moduli.csv")
    assert (tmp_path / "moduli.csv").read_text(encoding="utf-8-sig").startswith("omega_rad_s,storage_pa,loss_pa")


def test_free_beads(open_window, tmp_path):
    viscosity, rate = 0.002, 50
    step = np.sqrt(2 * 1.380649e-23 * 295.15 / (6 * np.pi * 1e-6 * viscosity) / rate) * 1e6
    walks = np.random.default_rng(1).normal(0, step, (12, 200, 2)).cumsum(axis=1)
    rows = [f"{i / rate},{bead},{x},{y}" for bead, walk in enumerate(walks) for i, (x, y) in enumerate(walk)]
    (tmp_path / "free.csv").write_text("\n".join(["t_s,particle,x_um,y_um", *rows]), encoding="utf-8")
    user = open_window(tmp_path / "free.csv")
    dialog = user.dialog()
    user.type(dialog.radius, "1")
    user.click(dialog.free)
    user.confirm(dialog)
    assert user.result.method == "free"
    assert user.value() == pytest.approx(viscosity, rel=0.15)
    assert user.plot("Histogram").title == "Distribution of steps"
    assert user.plot("MSD/ACF").layers[0].y[0] == pytest.approx((1e3 * step) ** 2, rel=0.15)
    assert user.plot("Moduli").layers
    user.choose(user.steps.review.model, "Power law")
    user.settle()
    assert (user.result.method, user.result.model) == ("free", "power-law")


def test_bad_files_get_a_message_and_long_work_can_be_cancelled(open_window, write_table, tmp_path):
    user = open_window(write_table("good.csv", (0.002, 2)))
    user.settle()
    user.drop(tmp_path / "gone.csv")
    user.settle()
    assert "There is no file" in user.banners
    (tmp_path / "empty.csv").touch()
    user.drop(tmp_path / "empty.csv")
    user.settle()
    assert "empty" in user.answer.warnings.text()
    assert user.answer.value.text() == "—"

    def endless(task):
        while not task.cancelled.wait(0.01):
            task.report("Counting", 0.5)

    user.state.tasks.run(endless, lambda _: pytest.fail("a cancelled task was delivered"), "Counting")
    user.click(user.window.status.cancel)
    user.until(lambda: not user.state.tasks.running)
    assert not user.window.status.cancel.isVisible()


def test_positions_that_compression_spoiled_give_no_number_in_the_replay_either(open_window, write_table, monkeypatch):
    spoiled, load = (Notice("lossy_spoiled", "Spoiled by compression."),), offline.load
    monkeypatch.setattr(offline, "load", lambda *given: replace(load(*given), warnings=spoiled))
    user = open_window(write_table("spoiled.csv", (0.002, 2)))
    user.settle()
    user.play_to_the_end()
    assert user.answer.value.text() == "not determined"
    assert user.state.status.outcome.result is None
    assert not user.state.status.progress.history


def test_review_takes_a_video_s_empty_field(open_window, tmp_path):
    for name, scene in (("bead", "trapped"), ("empty", "empty")):
        np.save(tmp_path / f"{name}.npy", film(Simulation(sensor=(48, 48), scene=scene), 300)[0])
    amend(tmp_path / "bead.npy", overrides=Settings(radius=1e-6, rate=1000.0, pixel_size=1e-7))
    user = open_window(tmp_path / "bead.npy")
    user.settle()
    before, page = user.value(), user.steps.review
    user.click(page.more)
    user.until(lambda: page.background.isVisible() and page.background.height() > 10)
    user.click(page.background)
    user.give_path(tmp_path / "empty.npy")
    assert page.background.text() == "empty.npy"
    assert before != user.value() == pytest.approx(before, rel=0.02)


def test_frames_in_steps_are_asked_what_the_rate_counts(open_window, tmp_path):
    rows = [f"{10 * i},{x}" for i, x in enumerate(np.random.default_rng(0).normal(0, 30, 400))]
    (tmp_path / "tenth.csv").write_text("\n".join(["frame,x_nm", *rows]), encoding="utf-8")
    user = open_window(tmp_path / "tenth.csv")
    for rate in ("5kHz", "500Hz"):
        dialog = user.dialog()
        assert ("steps of 10" in dialog.text.text()) == (rate == "500Hz")
        user.type(dialog.rate, rate)
        user.confirm(dialog)
    user.until(lambda: user.state.review.dataset)
    assert user.state.review.dataset.trajectory.rate == 500


def test_a_table_leaves_the_spare_height_of_its_cards_to_the_plots(open_window, tmp_path):
    table = write_table(tmp_path / "run.csv", seconds=3)
    user = open_window()
    instrument = user.window.instrument
    user.settle()
    with_image = instrument.splitter.height()
    user.drop(table)
    user.until(lambda: instrument.answer.value.text() != "—" and not instrument.is_behind)
    assert instrument.answer.needed_height() <= instrument.answer.height() < 0.8 * with_image
    user.window.commands.back.trigger()
    user.until(lambda: instrument.viewer.isVisible())
    assert instrument.splitter.height() == with_image
