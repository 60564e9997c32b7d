import numpy as np
import pandas as pd
import pytest

from rheotrap.analysis.summary.made_up import drop_made_up
from rheotrap.analysis.summary.running_medians import may_hold_running_medians, running_medians
from tests.analysis.lost_frames import FILLINGS, in_bursts
from tests.analysis.test_pulled_rows import SOUND, motion


@pytest.mark.parametrize("decimals", [10, 30])
@pytest.mark.parametrize(("width", "axes", "bursts"), [(21, 1, False), (10, 2, False), (5, 2, True), (21, 1, True)])
def test_rows_that_hold_a_running_median_become_gaps(width, axes, bursts, decimals):
    whole, rng = motion(1, 8192)[:, :axes], np.random.default_rng(2)
    lost = in_bursts(whole, 0.1, rng) if bursts else rng.random(len(whole)) < 0.03
    table = pd.DataFrame(np.where(lost[:, None], np.nan, whole))
    x = table.fillna(table.rolling(width, 1, center=True).median()).to_numpy().round(decimals).T.copy()
    drop_made_up(x, 3)
    assert np.isnan(x[0, lost]).mean() > 0.8
    assert np.isnan(x[0, ~lost]).sum() < 0.3 * lost.sum()


@pytest.mark.parametrize("kind", SOUND)
def test_no_measured_rows_are_taken_for_medians(kind):
    x = SOUND[kind](motion(3, 8192), np.random.default_rng(3)).round(10).T.copy()
    assert not may_hold_running_medians(x[0])
    assert running_medians(x) is None


@pytest.mark.parametrize("filling", ["held", "interpolated", "filled by pchip"])
def test_other_fillings_are_not_taken_for_medians(filling):
    x = FILLINGS[filling](motion(4, 4096), np.random.default_rng(4).random(4096) < 0.08)
    assert running_medians(x.T.copy()) is None
