import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from rheotrap.analysis import AnalysisError, Trajectory
from rheotrap.analysis.network import load_networks
from rheotrap.analysis.network.inputs import step_correlations
from rheotrap.analysis.network.layers import pooled_power
from rheotrap.analysis.network.trained import SHIPPED_WEIGHTS
from rheotrap.analysis.network.windows import Tiling


@given(st.integers(0, 1000), st.integers(30, 300), st.integers(2, 25))
def test_pooled_power_is_a_convolution_squared_and_summed(seed, window, width):
    random = np.random.default_rng(seed)
    x, filters = random.standard_normal(window + 7).cumsum(), random.standard_normal((3, width))
    mean_squares, correlations = step_correlations(x, np.array([7]), window, 25)
    steps = np.diff(x[7:]) - np.diff(x[7:]).mean()
    direct = [np.sum(np.convolve(steps, f) ** 2) / (steps @ steps) / (f @ f) for f in filters]
    assert mean_squares[0] == pytest.approx(np.mean(steps**2))
    assert pooled_power(filters, correlations)[0] == pytest.approx(direct, abs=1e-5)


@given(st.lists(st.integers(0, 999), max_size=12))
def test_windows_cover_every_long_stretch_and_no_gap(gaps):
    x = np.zeros(1000)
    x[gaps] = np.nan
    tiling = Tiling.of(Trajectory(x, 1.0), 100)
    uses, coverable = np.zeros(1000), np.zeros(1000, bool)
    for start in tiling.starts:
        uses[start : start + 100] += 1
    for start in range(901):
        coverable[start : start + 100] |= not np.isnan(x[start : start + 100]).any()
    np.testing.assert_array_equal(uses > 0, coverable)
    assert tiling.covered == coverable.sum()
    if tiling.covered:
        assert tiling.independent == pytest.approx(uses.sum() ** 2 / (uses @ uses) / 100)


def test_the_shipped_weights_are_under_five_megabytes():
    assert SHIPPED_WEIGHTS.stat().st_size < 5e6


def test_weights_from_a_newer_release_are_refused(tmp_path):
    np.savez(tmp_path / "weights.npz", version=2)
    with pytest.raises(AnalysisError, match="this version"):
        load_networks(tmp_path / "weights.npz")
