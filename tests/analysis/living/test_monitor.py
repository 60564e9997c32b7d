from dataclasses import replace

import numpy as np
import pytest

from rheotrap.analysis import AnalysisError, Conditions, Fluid, Trajectory, fit
from rheotrap.analysis.living import ViscosityMonitor, follow_viscosity, monitor
from rheotrap.fake_hardware import Effects, simulate

GIVEN = Conditions(radius=1e-6, temperature=295.0, exposure=1e-3)
WATER = Fluid(1e-3)


def record(*stretches, **effects):
    """Stretches of (fluid, stiffness, noise, seconds), one after the other."""
    parts = [
        simulate(fluid, stiffness, replace(GIVEN, noise=noise), 1000.0, seconds, seed, Effects(**effects)).positions
        for seed, (fluid, stiffness, noise, seconds) in enumerate(stretches)
    ]
    return Trajectory(np.vstack(parts), 1000.0)


def test_intervals_cover_under_blur_noise_gaps_and_drift():
    timeline = follow_viscosity(record((Fluid(0.01), 2e-6, 3e-9, 120), dropped=0.05, drift=(2e-8, 0)), GIVEN)
    assert 0.91 <= np.mean((timeline.low < 0.01) & (timeline.high > 0.01)) <= 0.99
    assert np.exp(np.log(timeline.values).mean()) == pytest.approx(0.01, rel=0.02)
    assert timeline.notice is None


def test_a_window_agrees_with_the_full_fit():
    trajectory = record((WATER, 2e-6, 2e-9, 3))
    timeline = follow_viscosity(trajectory, GIVEN)
    whole = fit(trajectory.between(1.5, 2.5), GIVEN, "newtonian").parameters["viscosity"]
    assert timeline.times[3] == 2.0
    assert (timeline.values[3], timeline.low[3], timeline.high[3]) == pytest.approx(
        (whole.value, whole.low, whole.high), rel=0.015
    )


def test_a_change_too_small_for_the_fits_own_check_widens_its_limits():
    trajectory = record((WATER, 2e-6, 2e-9, 40), (Fluid(1.11e-3), 2e-6, 2e-9, 35))
    result = fit(trajectory, GIVEN, "newtonian")
    assert not result.zero_shear.covers(1.11e-3)
    spanning = follow_viscosity(trajectory, GIVEN).spanned_by(result)
    assert spanning.zero_shear.covers(1e-3) and spanning.zero_shear.covers(1.11e-3)
    assert spanning.parameters["stiffness_x"] == result.parameters["stiffness_x"]


@pytest.mark.parametrize(("before", "after"), [(1e-3, 2e-3), (0.02, 0.01)])
def test_a_twofold_step_is_located_within_a_second(before, after):
    timeline = follow_viscosity(record((Fluid(before), 2e-6, 2e-9, 8.3), (Fluid(after), 2e-6, 2e-9, 7)), GIVEN)
    (change,) = timeline.changes
    assert 7.3 < change.earliest <= 8.3 <= change.latest < 9.3
    assert (change.before, change.after) == pytest.approx((before, after), rel=0.07)
    assert timeline.notice.code == "sample_changed"
    assert ("rose" if after > before else "fell") in timeline.notice.message


def test_a_steady_viscoelastic_fluid_raises_no_alarm():
    assert follow_viscosity(record((Fluid.jeffreys(1e-3, 0.02, 0.3), 1.4e-6, 2e-9, 60)), GIVEN).notice is None


def test_a_change_of_noise_is_no_change_of_the_sample():
    assert follow_viscosity(record((WATER, 2e-6, 1e-9, 15), (WATER, 2e-6, 15e-9, 15)), GIVEN).notice is None


def test_a_stiffening_sample_shows_in_the_stiffness():
    soft, stiff = (Fluid.jeffreys(1e-3, polymer, 0.3) for polymer in (0.02, 0.06))
    timeline = follow_viscosity(record((soft, 1e-6, 2e-9, 15), (stiff, 1e-6, 2e-9, 15)), GIVEN)
    (change,) = timeline.stiffness_changes
    assert change.time == pytest.approx(15, abs=1.5)
    assert timeline.notice is not None


def test_block_sizes_do_not_matter():
    trajectory = record((WATER, 2e-6, 2e-9, 4))
    live = ViscosityMonitor(1000.0, GIVEN)
    for block in np.split(trajectory.positions, [0, 1, 499, 500, 1700, 1701, 3999]):
        live.extend(block)
    np.testing.assert_array_equal(live.timeline().values, follow_viscosity(trajectory, GIVEN).values)


def test_a_lost_or_stuck_bead_gives_no_value():
    positions = record((WATER, 2e-6, 2e-9, 9)).positions
    positions[2000:4000] = np.nan
    positions[6000:8000] = 2e-9 * np.random.default_rng(0).standard_normal((2000, 2))
    timeline = follow_viscosity(Trajectory(positions, 1000.0), GIVEN)
    assert np.isnan(timeline.values[np.isin(timeline.times, [2.5, 3, 3.5, 6.5, 7, 7.5])]).all()
    assert timeline.values[np.isin(timeline.times, [1, 5, 8.5])] == pytest.approx(1e-3, rel=0.2)


def test_old_windows_are_forgotten_and_times_stay_right(monkeypatch):
    trajectory = record((WATER, 2e-6, 2e-9, 8))
    whole = follow_viscosity(trajectory, GIVEN)
    monkeypatch.setattr(monitor, "MOST_WINDOWS", 6)
    recent = follow_viscosity(trajectory, GIVEN)
    assert 3 <= len(recent.times) <= 6
    np.testing.assert_array_equal(recent.times, whole.times[-len(recent.times) :])
    np.testing.assert_array_equal(recent.values, whole.values[-len(recent.times) :])


def test_without_a_radius_it_follows_the_drag_of_one_axis():
    timeline = follow_viscosity(Trajectory(record((WATER, 2e-6, 0, 5)).positions[:, 0], 1000.0))
    assert (timeline.quantity, timeline.unit) == ("drag", "N s/m")
    assert timeline.values.mean() == pytest.approx(6e-9 * np.pi, rel=0.12)


def test_an_empty_monitor_has_an_empty_timeline():
    timeline = ViscosityMonitor(1000.0).timeline()
    assert len(timeline.times) == 0 and timeline.p_value is None


@pytest.mark.parametrize("window", [0.01, -1, np.nan, np.inf])
def test_an_impossible_window_is_refused(window):
    with pytest.raises(AnalysisError, match="50 frames"):
        ViscosityMonitor(1000.0, window=window)
