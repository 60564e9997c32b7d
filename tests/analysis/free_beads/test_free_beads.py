import numpy as np
import pytest
from scipy.optimize import minimize_scalar

from rheotrap.analysis import AnalysisError, Conditions, Fluid
from rheotrap.analysis.free_beads import fit_free_beads
from rheotrap.fake_hardware import simulate

RATE = 25.0
GIVEN = Conditions(radius=0.5e-6, temperature=295.0)
CAMERA = Conditions(radius=0.5e-6, temperature=295.0, exposure=0.03, noise=60e-9)
WATER = Fluid(1e-3)


def table(beads, frames, seed=0, fluid=WATER, missing=0.05, stuck=0, drift=1.0):
    """Beads that drift together along a winding path, and stuck ones that do not."""
    random = np.random.default_rng(seed)
    paths = [simulate(fluid, 0.0, CAMERA, RATE, frames / RATE, [seed, bead]).positions for bead in range(beads)]
    flow = drift * np.cumsum(2e-7 * random.standard_normal((frames, 2)) + 1e-7, axis=0)
    paths = [path + flow for path in paths] + [60e-9 * random.standard_normal((frames, 2)) for _ in range(stuck)]
    positions = np.vstack([path + random.uniform(0, 1e-4, 2) for path in paths])
    positions[random.random(len(positions)) < missing] = np.nan
    return np.tile(np.arange(frames), len(paths)), np.repeat(np.arange(len(paths)), frames), positions


def viscosity(*columns):
    return fit_free_beads(*columns, RATE, GIVEN).parameters["viscosity"]


@pytest.mark.parametrize("beads", [2, 10])
def test_removing_the_drift_leaves_no_bias_and_the_intervals_cover(beads):
    tables = [table(beads, 1000 // beads, seed) for seed in range(60)]
    estimates = [viscosity(*columns) for columns in tables]
    assert np.mean([1e-3 / estimate.value for estimate in estimates]) == pytest.approx(1, abs=0.025)
    assert sum(estimate.covers(1e-3) for estimate in estimates) >= 53
    # Unless the noise is known, the limits also allow for a sluggish tracker.
    assert np.median([estimate.precision or np.inf for estimate in estimates]) < 0.25
    known = [fit_free_beads(*columns, RATE, CAMERA).zero_shear for columns in tables[:10]]
    assert np.median([estimate.precision or np.inf for estimate in known]) < 0.15


def test_two_beads_match_the_dense_likelihood_of_their_separation():
    frames, beads, positions = table(2, 150, missing=0)
    steps = np.diff(positions[:150] - positions[150:], axis=0) / np.sqrt(2)

    def profile(white):
        shape = (1 + 2 * white) * np.eye(149) - white * (np.eye(149, k=1) + np.eye(149, k=-1))
        variance = np.mean(steps * np.linalg.solve(shape, steps))
        return 149 * np.log(variance) + np.linalg.slogdet(shape)[1], variance

    best = minimize_scalar(lambda white: profile(white)[0], bounds=(-0.2, 2), method="bounded")
    diffusion = fit_free_beads(frames, beads, positions, RATE, model="newtonian").parameters["diffusion"]
    # The fit gives each axis a noise of its own, which moves it by a small part of its 13% standard error.
    assert diffusion.value == pytest.approx(profile(best.x)[1] * RATE / 2, rel=0.02, abs=0)


@pytest.mark.parametrize("stuck", [2, 20])
def test_stuck_beads_are_left_out(stuck):
    frames, beads, positions = table(8, 300, stuck=stuck)
    result = fit_free_beads(frames, beads, positions, RATE, GIVEN)
    without = viscosity(frames[beads < 8], beads[beads < 8], positions[beads < 8])
    assert result.zero_shear.value == pytest.approx(without.value, rel=1e-6)
    assert result.zero_shear.value and result.zero_shear.covers(1e-3)
    assert {c.code: c.size for c in result.corrections}["stuck_beads"] == stuck
    assert result.warnings == ()


def test_false_links_are_left_out():
    frames, beads, positions = table(8, 300)
    clean = viscosity(frames, beads, positions).value
    positions[(frames > 100) & (beads < 3)] += 8e-6
    assert viscosity(frames, beads, positions).value == pytest.approx(clean, rel=0.01)


def test_order_labels_and_frame_offset_do_not_matter():
    frames, beads, positions = table(4, 100)
    order = np.random.default_rng(0).permutation(len(frames))
    shuffled = viscosity(frames[order] + 10**12, np.array(list("abcd"))[beads[order]], positions[order])
    assert shuffled.value == pytest.approx(viscosity(frames, beads, positions).value, rel=1e-4)
    # The labels' order decides the pairs, and which simulated paths measure what the gaps took.
    assert viscosity(frames, -beads, positions).value == pytest.approx(shuffled.value, rel=shuffled.precision / 5)


def test_a_lone_bead_loses_only_a_steady_drift():
    frames, beads, positions = table(1, 3000, drift=0)
    result = fit_free_beads(frames, beads, positions + 3e-7 * frames[:, None], RATE, GIVEN)
    assert result.parameters["viscosity"].covers(1e-3)
    assert [notice.code for notice in result.warnings] == ["steady_drift_only"]


@pytest.mark.parametrize("relaxation_time", [0.5, 30])
def test_a_viscoelastic_fluid_is_not_read_as_its_solvent(relaxation_time):
    estimate = viscosity(*table(15, 2000, fluid=Fluid.jeffreys(1e-3, 0.004, relaxation_time)))
    assert estimate.low and estimate.covers(5e-3)


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda f, b, p: (f[:20], b[:20], p[:20]), "Too short"),
        (lambda f, b, p: (f[:0], b[:0], p[:0]), "Too short"),
        (lambda f, b, p: (f, b * 0, p), "two positions in frame"),
        (lambda f, b, p: (f / 25, b, p), "whole numbers"),
        (lambda f, b, p: (f[1:], b, p), "for each position"),
        (lambda f, b, p: (f, b, p * 1e6), "unit"),
        (lambda f, b, p: (f, b, p * 0), "do not diffuse"),
        (lambda f, b, p: table(0, 200, stuck=5), "do not diffuse"),
    ],
)
def test_bad_input_names_its_cause(spoil, cause):
    with pytest.raises(AnalysisError, match=cause):
        fit_free_beads(*spoil(*table(3, 100)), RATE, GIVEN)


def test_noise_beside_gaps_does_not_pass_for_diffusion():
    thick = Fluid(0.04)
    estimates = [viscosity(*table(4, 2000, seed, thick, missing=0.15)) for seed in range(6)]
    assert np.mean([estimate.value for estimate in estimates]) == pytest.approx(0.04, rel=0.04)
