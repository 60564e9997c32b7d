from dataclasses import replace

import numpy as np
import pytest

from rheotrap.analysis import Conditions, Estimate, Result
from rheotrap.app.files.recording import read_recording
from rheotrap.app.files.series import Series
from rheotrap.app.measurement.lab_rules import why_rejected
from rheotrap.app.measurement.status import Finish, Outcome
from rheotrap.app.units import estimate_parts
from rheotrap.fake_hardware import Fault, Simulation


def test_start_measures_the_simulated_bead_and_stops_by_itself(open_window):
    user, truth = open_window(), Simulation()
    assert user.state.runs.options.duration is None
    user.click(user.window.toolbar.start)
    assert user.window.toolbar.start.text() == "Stop"
    user.settle()

    outcome = user.state.status.outcome
    assert outcome.reason is Finish.PRECISION
    assert not user.dialogs
    assert not user.banners
    assert user.value("viscosity") == pytest.approx(truth.medium.viscosity, rel=0.06)
    assert user.value("stiffness_x") == pytest.approx(truth.stiffness, rel=0.08)
    assert user.value("stiffness_y") == pytest.approx(truth.stiffness, rel=0.08)
    value, interval = estimate_parts(read_recording(outcome.path).result.parameters["viscosity"])
    assert (user.answer.value.text(), user.answer.interval.text()) == (value, f"95% interval {interval}")
    assert user.window.instrument.monitor.state.text() == "Done"
    assert user.window.toolbar.start.text() == "Start"

    for name, tab in user.plots.items():
        if name == "Activity":  # it needs a drive
            continue
        for view in set(tab.tab.views) - {"Relaxation time", "Exponent", "tan δ", "MSD of each bead"}:
            assert user.plot(name, view).y.label
    with pytest.raises(AssertionError, match="for beads without a trap"):
        user.plot("MSD/ACF", "MSD of each bead")
    assert "fit" in [layer.label for layer in user.plot("Spectrum").layers]


def test_a_running_measurement_is_guarded_and_closing_finishes_its_file(open_window, write_table):
    user = open_window(real_time=True, buffer=600.0, faults=(Fault("second_bead", 0.5),))
    user.step(4)
    user.choose(user.steps.measure.options.rule, "Duration")
    user.type(user.steps.measure.options.limits["duration"], "1h", then=None)
    user.press("F5")
    assert user.state.runs.options.duration == 3600
    user.until(lambda: "second bead" in user.banners.lower())

    commands, steps = user.window.commands, user.steps
    spoilers = steps.set_up.camera, steps.trap.settings["exposure"], steps.calibrate.measure_water, steps.measure.sample
    assert not any(each.isEnabled() for each in (*spoilers, commands.open, commands.next_bead, commands.full_field))
    user.drop(write_table("other.csv", (0.001, 1)))
    assert "Stop it before" in user.banners
    user.type(steps.measure.notes, "closed early", then=None)
    user.window.close()

    (run,) = Series(user.state.series.folder).runs
    assert run.notes == "closed early"
    assert len(read_recording(run.path).track.rows) >= 500
    assert not list(run.path.parent.glob("*.journal"))


@pytest.mark.parametrize(("width", "is_kept"), [(0.1, True), (0.5, False)])
def test_a_run_that_is_stopped_too_early_is_rejected(width, is_kept):
    viscosity = Estimate(1e-3, 1e-3 * (1 - width), 1e-3 * (1 + width), "Pa s")
    result = Result("bayes", "newtonian", 100, 0, 1000, Conditions(), {"viscosity": viscosity})
    assert (why_rejected(Outcome(Finish.USER, "", result)) is None) == is_kept


def test_a_lost_bead_is_no_success_and_stays_out_of_the_series(open_window):
    user = open_window(faults=(Fault("lose_bead", 1.0),))
    user.step(1)
    user.type(user.steps.set_up.fields["radius"], "1 m")
    user.press("F5")
    assert "Radius" in user.banners
    assert not user.state.runs.is_active

    user.type(user.steps.set_up.fields["radius"], "1")
    user.press("F5")
    user.settle()
    assert user.window.instrument.monitor.state.text() == "Bead lost"
    assert "bead" in user.banners
    (run,) = user.state.series.contents.runs
    assert run.rejected
    assert run.path.exists()


def test_the_empty_field_is_kept_with_the_profile_and_taken_out_of_a_run_that_says_what_it_lost(open_window):
    user = open_window(faults=(Fault("second_bead", 1.0, 1.0),))
    user.put_on_stage("Empty field")
    user.step(3)
    user.click(user.steps.calibrate.film_field)
    user.until(lambda: user.state.rig.profile.empty_field)
    assert "Filmed" in user.steps.calibrate.field.text()

    user.put_on_stage("Bead in water")
    user.state.runs.options = replace(user.state.runs.options, duration=4.0)
    user.click(user.window.toolbar.start)
    user.settle()
    assert read_recording(user.state.status.outcome.path).background.shape == (64, 64)
    assert user.value("viscosity") == pytest.approx(Simulation().medium.viscosity, rel=0.06)
    assert user.window.instrument.monitor.state.text() == "Done, with gaps"
    user.until(lambda: "unusable" in user.window.statusBar().lost.text())

    user.state.rig.change(objective="another")
    assert user.state.rig.profile.background()[0] is None


def test_the_histogram_sees_saturation_below_full_scale(open_window):
    histogram = open_window().steps.trap.histogram
    pixels = np.random.default_rng(0).normal(3800, 150, (64, 64)).astype(np.uint16)
    histogram.show_pixels(pixels, 16)
    assert histogram.saturated == 0
    histogram.show_pixels(np.minimum(pixels, 4095), 16)
    assert histogram.saturated == np.mean(pixels >= 4095)
