from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from rheotrap.analysis import (
    AnalysisError,
    Conditions,
    Fluid,
    MaxwellMode,
    Trajectory,
    cleaned,
    cramer_rao,
    fit,
    tracking_noise,
    water_viscosity,
)
from rheotrap.fake_hardware import Effects, Line, simulate

RATE = 500.0
BEAD = Conditions(radius=1.95e-6, temperature=295.15)
CAMERA = replace(BEAD, exposure=2e-3, noise=5e-9)
WATER, POLYMER = Fluid(1e-3), Fluid.jeffreys(1e-3, 0.015, 0.25)
EVERYTHING = Effects(rotation=0.5, drift=(2e-9, 0), wander=5e-9, lines=(Line(360, 1e-8),), glitches=1e-4, dropped=0.05)


def record(fluid=WATER, duration=40, seed=0, effects=Effects(), stiffness=1.4e-6):  # noqa: B008
    return simulate(fluid, stiffness, CAMERA, RATE, duration, seed, effects)


def codes(result):
    return {notice.code for notice in result.warnings}


def near(estimate, truth):
    """Within about three standard errors."""
    return abs(np.log(estimate.value / truth)) < 1.6 * estimate.precision


def test_is_at_the_bound_and_covers():
    results = [fit(record(duration=10, seed=seed), replace(BEAD, exposure=2e-3)) for seed in range(200)]
    bounds = cramer_rao(WATER, 1.4e-6, CAMERA, RATE, 10)
    for name, truth in (("viscosity", 1e-3), ("stiffness_x", 1.4e-6)):
        estimates = [result.parameters[name] for result in results]
        errors = np.array([e.value / truth - 1 for e in estimates if e.value])
        assert len(errors) >= 195
        assert 0.85 < np.sqrt(np.mean(errors**2)) / bounds[name] < 1.2
        assert 0.91 <= np.mean([e.covers(truth) for e in estimates]) <= 0.99
    assert sum(result.model != "newtonian" for result in results) <= 2
    assert not any("unsteady" in codes(result) for result in results)
    assert 0.9 <= np.mean([result.equipartition["stiffness_y"].covers(1.4e-6) for result in results]) <= 0.99
    assert 0.03 < np.mean([result.goodness.p_value < 0.1 for result in results]) < 0.2


def test_covers_where_the_record_is_too_short_for_the_trap():
    results = [fit(record(Fluid(0.1), 4, seed), BEAD, "newtonian") for seed in range(80)]
    stiffnesses = [result.parameters["stiffness_x"] for result in results]
    assert np.mean([e.covers(1.4e-6) for e in stiffnesses]) >= 0.9
    assert np.mean([e.value is None and e.low is None for e in stiffnesses]) > 0.6
    assert all(result.deborah_is_lower_bound for result in results)
    assert np.mean([result.parameters["viscosity"].covers(0.1) for result in results]) >= 0.88


@pytest.mark.parametrize("fluid", [WATER, POLYMER])
def test_every_camera_effect_is_corrected_and_named(fluid):
    truth = replace(CAMERA, height=9.75e-6)
    trajectory = simulate(fluid, (1.4e-6, 2.5e-6), truth, RATE, 400, 1, EVERYTHING)
    result = fit(trajectory, replace(truth, noise=None))
    assert len(result.fluid.modes) == len(fluid.modes)
    for name, value in (("viscosity", fluid.viscosity), ("stiffness_x", 1.4e-6), ("stiffness_y", 2.5e-6)):
        assert near(result.parameters[name], value)
    sizes = {correction.code: correction.size for correction in result.corrections}
    blurred = 1e-8 * np.sinc(360 * 2e-3)
    expected = {"exposure": 2e-3, "noise": 5e-9, "gaps": 10_000, "line": blurred, "rotation": 0.5, "faxen": 0.126}
    assert {code: sizes[code] for code in expected} == pytest.approx(expected, rel=0.15, abs=0)
    assert {"glitches", "drift", "wander"} <= set(sizes)
    assert result.missing == len(trajectory) - trajectory.samples


def test_a_clean_record_of_hours_has_no_false_corrections():
    result = fit(record(POLYMER, 6000), replace(BEAD, exposure=2e-3))
    assert {correction.code for correction in result.corrections} == {"exposure", "noise", "inertia"}
    assert not result.warnings
    assert near(result.parameters["solvent_viscosity"], 1e-3)


def test_an_aliased_mains_line_is_named():
    result = fit(simulate(WATER, 1.4e-6, BEAD, 145, 100, 0, Effects(lines=(Line(100, 1e-8),))), BEAD)
    assert any("45 Hz (probably an alias of mains at 100 Hz)" in c.message for c in result.corrections)


def test_an_unsteady_line_is_left_out():
    positions = record(duration=200).positions
    phase = (
        2 * np.pi * 130 / RATE * np.arange(len(positions))
        + np.random.default_rng(0).normal(0, 0.08, len(positions)).cumsum()
    )
    shaken = Trajectory(positions + 6e-9 * np.sin(phase)[:, None], RATE)
    assert near(fit(shaken, BEAD).parameters["viscosity"], 1e-3)
    steps = [np.var(np.diff(x, axis=0)) for x in (positions, cleaned(shaken).positions, shaken.positions)]
    assert abs(steps[1] - steps[0]) < 0.1 * (steps[2] - steps[0])


@pytest.mark.parametrize("gap", [slice(0, 9000), slice(3000, 5000), slice(4000, 17000), slice(11000, None)])
def test_long_gaps_stay_gaps(gap):
    positions = record().positions.copy()
    positions[gap] = np.nan
    result = fit(Trajectory(positions, RATE), BEAD)
    assert near(result.parameters["viscosity"], 1e-3)
    assert near(result.parameters["stiffness_y"], 1.4e-6)


def test_glitches_of_several_frames_are_gaps():
    positions = record(duration=100).positions.copy()
    for start in (3000, 11_000, 20_000, 33_333):
        positions[start : start + 10] += 5e-7
    result = fit(Trajectory(positions, RATE), BEAD)
    assert 40 <= next(c.size for c in result.corrections if c.code == "glitches") <= 48
    assert near(result.parameters["stiffness_x"], 1.4e-6)


def test_a_slow_swing_is_a_line_and_no_relaxation():
    positions = record(duration=200).positions
    swing = 3e-8 * np.sin(2 * np.pi * np.arange(len(positions))[:, None] / RATE / 20 + [0, 1])
    result = fit(Trajectory(positions + swing, RATE), BEAD)
    assert result.model == "newtonian"
    assert near(result.parameters["stiffness_x"], 1.4e-6)
    assert next(c.size for c in result.corrections if c.code == "line") == pytest.approx(4.2e-8, rel=0.15)


def test_a_record_with_hardly_any_adjacent_frames_is_fitted_at_a_slower_rate_or_refused():
    positions = record().positions.copy()
    positions[::2] = np.nan
    result = fit(Trajectory(positions, RATE), BEAD)
    assert (result.rate, codes(result)) == (RATE / 2, {"slower_rate"})
    assert near(result.parameters["viscosity"], 1e-3)
    with pytest.raises(AnalysisError, match="hardly any position"):
        fit(record(effects=Effects(dropped=0.8)), BEAD)


def test_two_modes_are_found():
    fluid = Fluid(1e-3, (MaxwellMode(4e-3, 0.03), MaxwellMode(0.05, 1.0)))
    result = fit(record(fluid, 1000, stiffness=4e-6), replace(BEAD, exposure=2e-3))
    assert result.model == "maxwell:2"
    assert near(result.parameters["relaxation_time_1"], 0.03)
    assert near(result.parameters["polymer_viscosity_2"], 0.05)


def test_modes_that_are_not_there_get_no_value():
    result = fit(record(), BEAD, "maxwell:4")
    assert all(result.parameters[f"relaxation_time_{i}"].value is None for i in range(1, 5))
    assert result.parameters["stiffness_x"].covers(1.4e-6)
    viscosity, solvent = result.parameters["viscosity"], result.parameters["solvent_viscosity"]
    assert (viscosity.low or 0) >= (solvent.low or 0)


def test_a_slow_mode_that_drift_could_mimic_leaves_the_viscosity_open():
    results = [fit(record(Fluid.jeffreys(1e-3, 0.1, 5.0), 20, seed), BEAD) for seed in range(12)]
    assert sum("drift_or_viscoelastic" in codes(result) for result in results) >= 6
    assert sum(result.parameters["viscosity"].covers(0.101) for result in results) >= 9


def test_two_steps_take_the_stiffness_from_equipartition():
    trajectory = record(POLYMER, 200)
    joint, stepped = fit(trajectory, BEAD), fit(trajectory, BEAD, two_step=True)
    assert stepped.method == "two-step"
    assert stepped.parameters["stiffness_x"] == joint.equipartition["stiffness_x"]
    assert near(stepped.parameters["polymer_viscosity"], 0.015)
    with pytest.raises(AnalysisError, match="two-step"):
        fit(record(Fluid(1.0), 5), BEAD, two_step=True)


def test_a_calibrated_stiffness_enters_with_its_uncertainty():
    result = fit(record(Fluid(0.5), 5), replace(BEAD, stiffness=1.4e-6, stiffness_uncertainty=0.05))
    assert result.parameters["stiffness_x"].precision == pytest.approx(0.098, rel=0.05)


@pytest.mark.parametrize("wrong", [{"stiffness": 1.15e-6}, {"stiffness": 2.8e-6}, {"noise": 15e-9}, {"noise": 0.0}])
def test_a_calibration_that_the_record_contradicts_is_set_aside(wrong):
    result = fit(record(Fluid(5e-3), 100), replace(CAMERA, **wrong), "auto" if "noise" in wrong else "newtonian")
    assert f"{next(iter(wrong))}_mismatch" in codes(result)
    assert near(result.parameters["viscosity"], 5e-3)


def test_without_a_radius_the_drag_is_reported():
    result = fit(record(), Conditions(temperature=295.15))
    assert set(result.parameters) == {"stiffness_x", "stiffness_y", "drag"}
    assert near(result.parameters["drag"], 6 * np.pi * 1.95e-9)


def test_systematics_match_a_refit():
    trajectory = record(duration=10)
    exact = replace(BEAD, height=5e-6, pixel_size_uncertainty=0, temperature_uncertainty=0, height_uncertainty=0)
    base, moved = (fit(trajectory, replace(exact, radius=a)).parameters["viscosity"] for a in (1.95e-6, 1.95e-6 * 1.02))
    assert base.systematic == pytest.approx(np.log(base.value / moved.value), rel=0.03)
    scale = replace(exact, radius_uncertainty=0, pixel_size_uncertainty=0.02)
    assert fit(trajectory, scale).parameters["stiffness_x"].systematic == pytest.approx(0.04)


def test_a_stuck_bead_gives_no_numbers_but_a_noise_floor():
    still = Trajectory(np.random.default_rng(0).normal(0, 2e-9, (10_000, 2)) + 1e-12 * np.arange(10_000)[:, None], RATE)
    result = fit(still, BEAD)
    assert (result.model, codes(result)) == ("undetermined", {"no_motion"})
    assert all(estimate.value is None for estimate in result.parameters.values())
    assert tracking_noise(still).covers(2e-9)
    with pytest.raises(AnalysisError, match="moves"):
        tracking_noise(record(duration=5))


@pytest.mark.parametrize("shaking", [0, 2e-8])
def test_a_bead_that_sticks_is_measured_until_then(shaking):
    positions = record().positions.copy()
    positions[9000:] = positions[9000] + np.random.default_rng(0).normal(0, 2e-9, positions[9000:].shape)
    result = fit(Trajectory(positions + shaking * np.sin(0.3 * np.arange(len(positions)))[:, None], RATE), BEAD)
    assert "stuck" in codes(result)
    assert near(result.parameters["viscosity"], 1e-3)


def test_a_sample_that_thickens_is_flagged_and_not_taken_for_a_stuck_bead():
    positions = np.vstack([record(duration=20).positions, record(Fluid(0.01), 20, 1).positions])
    result = fit(Trajectory(positions, RATE), BEAD)
    assert not {"stuck", "was_stuck"} & codes(result)
    (notice,) = (notice for notice in result.warnings if notice.code == "unsteady")
    assert float(notice.message.split(" at ")[1].split()[0]) == pytest.approx(20, abs=0.6)


def test_axes_that_disagree_are_flagged():
    assert "axes_disagree" in codes(fit(Trajectory(record().positions * [2.6, 1], RATE), BEAD))


def test_cleaning_leaves_the_thermal_motion():
    effects = Effects(drift=(5e-9, 0), lines=(Line(100, 2e-8),), glitches=5e-4)
    difference = cleaned(record(effects=effects)).positions - cleaned(record()).positions
    assert 0 < np.isnan(difference[:, 0]).sum() < 30
    assert np.nanstd(difference) < 1e-9


@pytest.mark.parametrize(
    ("positions", "cause"),
    [
        (np.zeros((0, 2)), "Too short"),
        (1e-8 * np.random.default_rng(0).normal(size=10), "Too short"),
        (np.full((500, 2), np.nan), "Too short"),
        (np.full((500, 2), 1e-6), "constant"),
        (1e-9 * np.arange(500), "straight line"),
        (np.random.default_rng(0).normal(size=500), "unit"),
        (1e-13 * np.random.default_rng(0).normal(size=500), "unit"),
        (np.zeros((2, 500)), "shape"),
    ],
)
def test_bad_input_names_its_cause(positions, cause):
    with pytest.raises(AnalysisError, match=cause):
        fit(Trajectory(positions, RATE), BEAD)


@settings(max_examples=30)
@given(
    st.integers(24, 14_000),
    st.sampled_from(["white", "walk", "smooth", "steps", "rounded", "sine", "heavy", "held"]),
    st.sampled_from([0, 0.01, 0.5, 0.9]),
    st.sampled_from(["auto", "jeffreys"]),
    st.sampled_from([BEAD, CAMERA, replace(CAMERA, noise=0.0, stiffness=1e-6)]),
)
def test_odd_series_give_a_sound_result_or_a_clear_error(frames, kind, dropped, model, conditions):
    random = np.random.default_rng(frames)
    white = random.normal(size=(frames, 2))
    series = {
        "white": white,
        "walk": white.cumsum(axis=0),
        "smooth": white.cumsum(axis=0).cumsum(axis=0) / frames,
        "steps": white + 100 * (np.arange(frames) > frames / 2)[:, None],
        "rounded": np.round(white / 3),
        "sine": np.sin(np.arange(frames) / 3)[:, None] + 1e-6 * white,
        "heavy": random.standard_cauchy((frames, 2)).clip(-1e3, 1e3),
        "held": white.cumsum(axis=0)[np.arange(frames) // 4 * 4],
    }[kind] * 1e-8
    series[random.random(frames) < dropped] = np.nan
    try:
        result = fit(Trajectory(series, RATE), conditions, model)
    except AnalysisError:
        return
    for estimate in (*result.parameters.values(), *result.equipartition.values()):
        numbers = [number for number in (estimate.low, estimate.value, estimate.high) if number is not None]
        assert np.isfinite(numbers).all()
        assert numbers == sorted(numbers)
    assert sum(result.probabilities.values()) == pytest.approx(0 if result.model == "undetermined" else 1)


def test_water_follows_the_tables():
    assert [water_viscosity(t) for t in (283.15, 293.15, 313.15)] == pytest.approx(
        [1.306e-3, 1.002e-3, 0.653e-3], rel=0.005
    )


def test_a_stiffness_may_be_a_numpy_number():
    stiffnesses = np.float64(1e-6), (np.float64(1e-6),) * 2, None, np.float64(0), (0, 0)
    assert [Conditions(stiffness=k).has_trap for k in stiffnesses] == [True, True, True, False, False]
