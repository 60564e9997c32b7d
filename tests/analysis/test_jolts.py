"""Knocks, and stages that step without a record of it."""

import numpy as np
import pytest

import rheotrap as rt
from rheotrap.analysis import Caveat, Conditions, Trajectory, fit
from rheotrap.analysis.summary.stream import RecordStream
from tests.analysis.driven import POLYMER, driven, square
from tests.analysis.spectral import KELVIN, SAMPLES, WATER

TOLD = Conditions(1e-6, KELVIN, exposure=1e-3, fluid_density=0)


@pytest.mark.parametrize(("frames", "seconds"), [(1, 60), (30, 60), (30, 20)])
def test_a_knock_that_would_pass_for_a_gels_creep_leaves_no_number(frames, seconds):
    positions = SAMPLES["actin gel"].record(2, seconds, 500.0)
    positions[:, 1] += 1e-6 * np.clip((np.arange(len(positions)) - 4321) / frames, 0, 1)
    result = fit(Trajectory(positions, 500.0), TOLD)
    assert result.warning(Caveat.JOLTED) and not any(estimate.low for estimate in result.parameters.values())


@pytest.mark.parametrize(("sample", "hertz", "size"), [(WATER, 0.1, 3e-7), (POLYMER, 0.03, 3e-7), (WATER, 0.05, 4e-7)])
def test_the_steps_of_a_stage_leave_limits_that_hold_or_no_number(sample, hertz, size):
    result = fit(Trajectory(driven(sample, 1, 60, square(hertz, size, 1000)).positions, 500.0), TOLD)
    assert result.warning(Caveat.JOLTED)
    for name, truth in (("viscosity", sample.viscosity), ("stiffness_x", sample.stiffness)):
        assert result.parameters[name].low is None or result.parameters[name].covers(truth)


def test_glitches_gaps_and_a_sample_that_thickens_are_no_jolts():
    for seed, sample in enumerate([WATER, POLYMER, *SAMPLES.values()]):
        random, positions = np.random.default_rng(seed), sample.record(seed, 10 + 5 * seed, 500.0)
        positions *= np.linspace(1, 0.3, len(positions))[:, None]
        positions[random.integers(len(positions), size=8)] += 5e-7
        positions[random.random(len(positions)) < 0.03] = np.nan
        findings = RecordStream(positions).summary().findings
        assert findings.glitches and not findings.jolts


def test_no_other_method_reads_a_jolted_record():
    positions = POLYMER.record(3, 30, 500.0)
    positions[7000:, 0] += 2e-6
    given = {"rate": 500, "unit": "m", "radius": 1e-6}
    result = rt.analyze(positions, **given)
    assert result.warning(Caveat.JOLTED) and result.moduli is None
    for method in ("acf", "cnn"):
        with pytest.raises(rt.RheotrapError, match="jolted"):
            rt.analyze(positions, method=method, **given)
