import numpy as np
import pytest

from rheotrap.analysis import Conditions, Effect, Fluid, Trajectory, fit
from rheotrap.analysis.summary.despiking import Ties
from rheotrap.fake_hardware import simulate
from tests.analysis.lost_frames import despiked

GIVEN = Conditions(radius=1e-6, temperature=295.0, exposure=0.0)


def thermal(seed, viscosity=1e-3):
    return simulate(Fluid(viscosity), 2e-6, GIVEN, 500, 40, seed).positions


@pytest.mark.parametrize(("rows", "deviations"), [(11, 3), (21, 3), (21, 2), (31, 2.5), (51, 3)])
def test_the_limits_allow_for_a_hampel_filter(rows, deviations):
    result = fit(Trajectory(despiked(thermal(rows), rows, deviations), 500), GIVEN, "newtonian")
    assert result.correction(Effect.DESPIKING)
    assert result.parameters["viscosity"].covers(1e-3) and result.parameters["stiffness_x"].covers(2e-6)


@pytest.mark.parametrize("viscosity", [1e-3, 0.05])
@pytest.mark.parametrize("last_digit", [1e-12, 1e-10, 1e-9, 5e-9, 2e-8])
def test_rounding_is_no_filter(viscosity, last_digit):
    for seed in range(4):
        assert Ties.of(np.round(thermal(seed, viscosity).T.copy() / last_digit) * last_digit).share == 0


def test_a_strong_line_or_a_bead_that_hardly_leaves_its_last_digit_is_no_filter():
    slow = thermal(0, 0.3).T.copy()
    assert Ties.of(np.round((slow + 1e-7 * np.sin(0.2 * np.pi * np.arange(slow.shape[1]))) / 1e-9)).share == 0
    assert Ties.of(np.round(slow / 4e-8)).share == 0
