"""What a newcomer sees, and what leaves the window as data."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from PyQt6.QtGui import QGuiApplication

import rheotrap as rt
from rheotrap.analysis import Estimate
from rheotrap.app.api.calling import options_of
from rheotrap.app.cli.inputs import known_settings
from rheotrap.app.files.figures import save_figure
from rheotrap.app.gui.panels.history_plots import estimates_plot
from rheotrap.app.gui.widgets.table import TableView
from rheotrap.app.measurement.status import Moment
from tests.app.sample_files import made_up_result


def test_a_file_without_images_fills_the_screen_and_saves_every_position(open_window, write_table, tmp_path):
    path = write_table("water.csv", (1e-3, 12))
    user = open_window(path)
    user.until(lambda: user.state.review.analysis)
    page, instrument = user.steps.review, user.window.instrument
    user.type(page.corrections["radius"], "1")
    user.click(page.more)
    user.until(lambda: page.corrections["height"].height() > 10 and page.corrections["noise"].height() > 10)
    for name, text in (("height", "5"), ("noise", "0"), ("exposure", "0"), ("stiffness", "2; 2.01")):
        user.type(page.corrections[name], text)
    user.settle()
    same = rt.analyze(path, radius=1e-6, height=5e-6, noise=0, exposure=0, stiffness="2uN/m,2.01uN/m")
    assert user.result.parameters == same.parameters
    assert not instrument.viewer.isVisible()
    assert instrument.viewer.transport.isVisible()
    assert instrument.monitor.message.text() == "A run to ±5% would last about 20 s."
    assert instrument.monitor.facts["Precision"].text() == f"±{100 * same.zero_shear.precision:.2g}%"
    user.until(lambda: user.state.readings.growth)
    drawn = user.plot("Estimates").layers[0]
    assert (len(drawn.x), drawn.y[-1]) == (6, pytest.approx(user.value() * 1e3))

    raw = pd.read_csv(path)
    for tab in ("Trace", "Cloud"):
        assert len(user.plot(tab).layers[0].x) <= 2000
        user.click(user.plots[tab].save)
        user.give_path(tmp_path / f"{tab}.csv")
        assert np.allclose(pd.read_csv(tmp_path / f"{tab}.csv"), raw)
    rt.analyze(path, positions=tmp_path / "command.csv")
    assert (tmp_path / "command.csv").read_bytes() == (tmp_path / "Trace.csv").read_bytes()

    instrument.details.copy_all()
    assert "\nStiffness x\t" in QGuiApplication.clipboard().text()
    recent = user.window.menuBar().recent
    recent.aboutToShow.emit()
    assert [entry.text().split()[0] for entry in recent.actions()] == ["water.csv"]


def test_review_has_a_field_for_every_condition(open_window, write_table):
    page = open_window(write_table("short.csv", (1e-3, 1))).steps.review
    asked_on_opening = {"columns", "unit", "sheet", "bead", "bead_at", "rate_of_images"}
    by_other_controls = {"method", "two_step", "free_beads", "start", "end", "window", "water", "stuck"}
    missing = options_of(known_settings).keys() - page.corrections.keys() - asked_on_opening - by_other_controls
    assert [name for name in missing if not hasattr(page, name)] == []


def test_a_layout_that_was_seen_is_offered_again(open_window, write_table):
    first, second = (write_table(name, (1e-3, 2), header="") for name in ("first.txt", "second.txt"))
    user = open_window(first)
    dialog = user.dialog()
    for choice, role in zip(dialog.roles, ("time", "x", "y"), strict=True):
        user.choose(choice, role)
    user.choose(dialog.unit, "nm")
    user.choose(dialog.time_unit, "s")
    user.confirm(dialog)
    expected = user.result.parameters
    user.window.close()

    user = open_window(second)
    dialog = user.dialog()
    assert "as for first.txt" in dialog.text.text()
    user.confirm(dialog)
    assert user.result.parameters == expected


HELD_AFTER_A_SECOND = """
import time
from rheotrap.app.measurement.acquisition.recorder import Recorder
write = Recorder._write
def held(recorder, block):
    write(recorder, block)
    while recorder.frames > 1000 and not (recorder.ending or recorder.duration > 5 and os.path.exists({gate!r})):
        time.sleep(0.01)
Recorder._write = held
"""


def test_a_timed_run_can_be_extended_and_its_rule_outlasts_a_restart(open_window, tmp_path, meddle):
    meddle(HELD_AFTER_A_SECOND.format(gate=str(gate := tmp_path / "gate")))
    user = open_window()
    user.put_on_stage("Bead in mucus (power law)")
    user.step(4)
    options, monitor = user.steps.measure.options, user.window.instrument.monitor
    user.choose(options.rule, "Duration")
    user.type(options.limits["duration"], "5")
    user.click(options.fold)
    user.type(options.band, "100 to 20")
    assert "lower one first" in options.band.problem
    user.type(options.band, "20 to 100")
    user.type(options.frequency, "100")
    user.press("F5")
    user.until(lambda: monitor.extend.isVisible() and user.state.status.progress.frames)
    user.click(monitor.extend)
    user.until(lambda: "lasts 10 s" in monitor.message.text())
    gate.touch()
    user.settle()
    assert user.result.duration == pytest.approx(10, abs=0.01)
    assert user.answer.quantity.text() == "Moduli at 100 rad/s"
    assert user.value("loss_modulus") == pytest.approx(0.454, rel=0.2)
    assert np.isfinite(user.plot("Moduli", "tan δ").layers[0].y).any()
    user.plot("Trace", "Whole record")
    user.click(user.plots["Trace"].save)
    user.give_path(tmp_path / "live.csv")
    assert len(pd.read_csv(tmp_path / "live.csv")) == 10_000
    user.window.close()

    runs = open_window().state.runs
    assert (runs.options.duration, runs.options.rule.band, runs.frequency) == (5, (20, 100), 100)


def test_a_whole_table_is_copied_and_its_text_stays_text(qtbot):
    table = TableView()
    qtbot.addWidget(table)
    table.show_rows(["Sample", "Viscosity"], [["=1+1", "2 mPa·s"], ["粘液", "a\tb"]])
    table.copy.trigger()
    assert QGuiApplication.clipboard().text() == 'Sample\tViscosity\n\'=1+1\t2 mPa·s\n粘液\t"a\tb"\n'


def test_review_takes_its_stiffness_from_a_run_in_water(open_window, tmp_path):
    water = rt.simulate(tmp_path / "water.csv", duration=10)
    user = open_window(rt.simulate(tmp_path / "gel.csv", viscosity=5e-3, plateau_modulus=2, duration=4))
    user.until(lambda: user.state.review.analysis)
    page = user.steps.review
    user.type(page.corrections["radius"], "1")
    user.settle()
    assert "includes any elastic plateau" in user.answer.remark.text()
    user.click(page.more)
    user.until(lambda: page.from_water.height() > 10)
    user.click(page.from_water)
    user.give_path(water)
    assert "Pass" in user.banners
    assert user.answer.quantity.text() == "Plateau modulus"
    assert user.value("plateau_modulus") == pytest.approx(2, rel=0.1)


def test_the_estimates_go_on_past_a_bound(tmp_path):
    numbers = [(2.0, 1.0, 3.0), (None, 1.5, None), (2.2, 1.8, None)]
    history = tuple(Moment(2.0**i, {"viscosity": Estimate(*e, "Pa s")}, None, {}) for i, e in enumerate(numbers))
    plot = estimates_plot(history, ["viscosity"], replace(made_up_result(1.0), parameters=history[-1].parameters))
    line, band, bound, _ = plot.layers
    assert (line.x.tolist(), line.y.tolist(), bound.y.tolist()) == ([1, 4], [2.0, 2.2], [1.5])
    assert (band.low.tolist(), band.high.tolist()) == ([1.0, 1.5, 1.8], [3.0, np.inf, np.inf])
    save_figure(plot, tmp_path / "estimates.svg")
    assert "lower bound" in (tmp_path / "estimates.svg").read_text(encoding="utf-8")
