import pickle
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.linalg import toeplitz
from scipy.signal import welch

from rheotrap.analysis import AnalysisError, AxisModel, Conditions, Fluid, Trajectory, fit
from rheotrap.analysis.curves import Correlator, curves_of
from rheotrap.analysis.curves.multitau import LAGS, WIDTHS
from rheotrap.fake_hardware import Effects, Line, simulate

NAMES = ("msd", "acf", "nmsd", "npaf", "spectrum", "allan")
RATE = 1000.0
CAMERA = Conditions(radius=1e-6, exposure=1e-3, noise=3e-9)
FLUID = Fluid.jeffreys(1e-3, 3e-3, 0.02)
MODEL = AxisModel.of(FLUID, 2e-6, CAMERA, RATE)


def trace(duration, seed=0, **effects):
    return simulate(FLUID, 2e-6, CAMERA, RATE, duration, seed=seed, effects=Effects(**effects))


def direct_msd(x, lag, width):
    """Over every pair of frames that lie in whole blocks `lag` frames apart."""
    blocks = x[: len(x) // width * width].reshape(-1, width)
    return np.nanmean((blocks[lag // width :, :, None] - blocks[: -(lag // width), None, :]) ** 2)


@given(frames=st.integers(100, 1500), dropped=st.sampled_from([0, 0.05, 0.4]), seed=st.integers(0, 1000))
def test_msd_and_variance_equal_direct_sums(frames, dropped, seed):
    x = trace(frames / RATE, seed, dropped=dropped).positions
    curves = curves_of(Trajectory(x, RATE))
    direct = [direct_msd(x[:, 1], int(LAGS[i]), int(WIDTHS[i])) for i in curves.indices]
    np.testing.assert_allclose(curves.msd.value[:, 1], direct, rtol=1e-11)
    np.testing.assert_allclose(curves.variance, np.nanvar(x, axis=0), rtol=1e-11)
    np.testing.assert_allclose(curves.nmsd.value + curves.npaf.value, 1)
    assert (curves.samples, curves.frames) == (np.isfinite(x[:, 0]).sum(), frames)


def test_allan_deviation_equals_its_definition():
    trajectory = trace(5)
    allan, x = curves_of(trajectory).allan, trajectory.positions[:, 0]
    widths = np.rint(allan.x * RATE).astype(int)
    means = [x[: len(x) // width * width].reshape(-1, width).mean(axis=1) for width in widths]
    np.testing.assert_allclose(allan.value[:, 0], [np.sqrt(np.mean(np.diff(m) ** 2) / 2) for m in means], rtol=1e-9)
    assert widths[-1] == 512


def test_spectrum_agrees_with_scipy_and_shows_a_line():
    trajectory = trace(60, lines=(Line(50.0, 1e-8),))
    spectrum = curves_of(trajectory).spectrum
    frequencies, power = welch(trajectory.positions[:, 0], RATE, ("tukey", 0.4), 1024, noverlap=0)
    high = spectrum.x > 150
    np.testing.assert_allclose(spectrum.value[high, 0], np.interp(spectrum.x[high], frequencies, power), rtol=0.02)
    assert spectrum.x[np.argmax(spectrum.value[:, 0] / spectrum.model([MODEL])[:, 0])] == pytest.approx(50, abs=1)
    assert (np.diff(spectrum.x) > 0).all()


@given(cuts=st.lists(st.integers(0, 20_000), max_size=6))
def test_block_sizes_and_snapshots_change_nothing(cuts):
    trajectory = trace(20, dropped=0.01)
    whole, correlator = curves_of(trajectory), Correlator(RATE)
    for block in np.split(trajectory.positions, sorted(cuts)):
        correlator.extend(block)
        latest = correlator.snapshot()
    for name in NAMES:
        size = np.abs(getattr(whole, name).value).max()
        np.testing.assert_allclose(getattr(latest, name).value, getattr(whole, name).value, 1e-9, 1e-12 * size)


def test_an_offset_of_a_million_standard_deviations_changes_nothing():
    trajectory = trace(5, dropped=0.02)
    near, far = curves_of(trajectory), curves_of(Trajectory(trajectory.positions + 0.05, RATE))
    for name in NAMES:
        assert np.abs((getattr(far, name).value - getattr(near, name).value) / getattr(near, name).error).max() < 1e-4


def test_memory_does_not_grow():
    correlator, block = Correlator(RATE), trace(50).positions
    sizes = []
    for _ in range(20):
        correlator.extend(block)
        sizes.append(len(pickle.dumps(correlator)))
    assert max(sizes) < 1.5 * sizes[0]


def test_model_curves_equal_averages_over_the_full_covariance_matrix():
    curves = curves_of(trace(0.6))
    covariance = toeplitz(MODEL.autocovariance(np.arange(curves.frames)))
    variance = covariance[0, 0] - covariance.mean()
    blocks = zip(LAGS[curves.indices].astype(int), WIDTHS[curves.indices].astype(int), strict=True)
    msd = np.array([2 * (covariance[0, 0] - covariance[:width, lag : lag + width].mean()) for lag, width in blocks])
    allan = [
        covariance[:w, :w].mean() - covariance[:w, w : 2 * w].mean() for w in np.rint(curves.allan.x * RATE).astype(int)
    ]
    np.testing.assert_allclose(curves.msd.model([MODEL])[:, 0], msd, rtol=1e-9)
    np.testing.assert_allclose(curves.npaf.model([MODEL])[:, 0], 1 - msd / 2 / variance, atol=1e-9)
    np.testing.assert_allclose(curves.allan.model([MODEL])[:, 0] ** 2, allan, rtol=1e-9)
    assert curves.msd.model(None) is None


@pytest.mark.parametrize("gaps", ["none", "scattered", "bursts"])
def test_curves_are_unbiased_and_error_bars_cover(gaps):
    rng, frames = np.random.default_rng(1), 20_000
    missing = {"none": 0, "scattered": rng.random(frames) < 0.2, "bursts": np.repeat(rng.random(400) < 0.2, 50)}[gaps]
    runs = []
    for seed in range(30):
        positions = np.where(np.reshape(missing, (-1, 1)), np.nan, trace(frames / RATE, seed).positions)
        runs.append(curves_of(Trajectory(positions, RATE)))
    for name in NAMES:
        curves = [getattr(run, name) for run in runs]
        misses = np.hstack([curve.value - curve.model([MODEL, MODEL]) for curve in curves])
        errors = np.hstack([curve.error for curve in curves])
        assert 0.9 < np.mean(np.abs(misses) < 1.96 * errors) < 0.99, name
        assert np.abs(misses.mean(axis=1) / errors.mean(axis=1)).max() < 0.65, name


def test_model_of_a_rotated_trap_is_drawn_on_the_cameras_axes():
    trajectory = simulate(Fluid(1e-3), (1e-6, 3e-6), CAMERA, RATE, 60, effects=Effects(rotation=0.5))
    msd, result = curves_of(trajectory).msd, fit(trajectory, CAMERA, "newtonian")
    assert np.abs((msd.value - msd.model(result)) / msd.error).max() < 3
    assert np.abs((msd.value - msd.model(replace(result, rotation=0.0))) / msd.error).max() > 6


@given(
    frames=st.integers(0, 5000),
    period=st.integers(1, 1500),
    kept=st.integers(0, 40),
    scale=st.sampled_from([0.0, 1.0]),
    bad=st.sampled_from([np.nan, np.inf]),
)
@pytest.mark.filterwarnings("error")
def test_any_pattern_of_gaps_gives_finite_curves_or_none(frames, period, kept, scale, bad):
    positions = trace(5).positions[:frames] * [1, scale]
    positions[np.arange(frames) % period >= kept, 0] = bad
    correlator = Correlator(RATE)
    correlator.extend(positions)
    if (curves := correlator.snapshot()) is None:
        assert min(kept, period) < 3 or np.isfinite(positions[:, 0]).sum() < 16
        return
    for name in NAMES:
        curve = getattr(pickle.loads(pickle.dumps(curves)), name)
        assert curve.value.shape == curve.error.shape == curve.model([MODEL, MODEL]).shape == (len(curve.x), 2)
        assert np.isfinite([curve.value, curve.error]).all()


def test_bad_input_is_named():
    with pytest.raises(AnalysisError, match="2 axes, not 1"):
        Correlator(RATE).extend(np.zeros(10))
    with pytest.raises(AnalysisError, match="frame rate"):
        Correlator(0.0)
    with pytest.raises(AnalysisError, match="at least 16"):
        curves_of(trace(0.01))
