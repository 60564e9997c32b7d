import math
from pathlib import Path

import numpy as np
import pytest

from rheotrap.analysis import Conditions, Fluid, Result, fit
from rheotrap.app.files.recording import ROW
from rheotrap.app.measurement.health import Health
from rheotrap.app.measurement.history import MOST_MOMENTS, MOST_OVERVIEW_ROWS, EstimateHistory, PositionHistory
from rheotrap.app.measurement.offline import Dataset
from rheotrap.app.measurement.replay import Replay
from rheotrap.app.measurement.status import State
from rheotrap.app.results.recipe import Recipe, Settings
from rheotrap.fake_hardware import Simulation, film, simulate
from rheotrap.tracking import Flag
from tests.app.measurement.runs import PATIENCE, until


def test_histories_stay_small_and_span_the_run():
    estimates, positions = EstimateHistory(), PositionHistory(1)
    for step in range(1, 3000):
        estimates.add(Result("bayes", "newtonian", step**2, 0, 1.0, Conditions(), {}))
        positions.add(np.arange((step - 1) * 37.0, step * 37.0)[:, None])
    times = [moment.time for moment in estimates.moments]
    assert MOST_MOMENTS / 2 < len(times) <= MOST_MOMENTS
    assert (times[0], times[-1]) == (1, 2999**2)
    assert times == sorted(set(times))
    assert len(positions.overview(1.0).times) <= MOST_OVERVIEW_ROWS
    for trace in (positions.trace(1.0), positions.overview(1.0)):
        np.testing.assert_array_equal(trace.positions[:, 0], trace.times)


def test_alarms_come_and_go():
    health = Health()

    def alarms(start, stop, flags=0):
        rows = np.zeros(stop - start, ROW)
        rows["frame"], rows["flags"] = np.arange(start, stop), flags
        health.add(rows)
        return [alarm.code for alarm in health.alarms(100.0, None)]

    assert alarms(5, 100) == []
    assert alarms(100, 200, Flag.SECOND_BEAD) == ["second_bead"]
    assert alarms(210, 310, Flag.LOST) == ["bead_lost", "lost_frames"]
    assert health.absence(100.0) == pytest.approx(2.1)
    assert alarms(310, 900) == []
    assert (health.frames, health.lost, health.flagged) == (885, 10, 200)


@pytest.mark.parametrize("axes", [1, 2])
def test_a_trajectory_replays_to_its_fit(axes):
    conditions = Conditions(1e-6, 295.0)
    trajectory = simulate(Fluid(1e-3), 2e-6, conditions, 500.0, 10.0, axes=axes)
    trajectory.positions[100:110] = np.nan
    with Replay(Dataset(Path(), trajectory, Recipe(Settings.of(conditions))), speed=math.inf) as replay:
        replay.play()
        assert replay.wait(PATIENCE).result == fit(trajectory, conditions)


def test_a_video_without_a_rate_plays_and_says_what_is_missing(tmp_path):
    np.save(tmp_path / "bead.npy", film(Simulation(sensor=(64, 64)), 2000)[0])
    with Replay(tmp_path / "bead.npy", speed=10) as replay:
        replay.play()
        until(lambda: replay.preview.position)
        replay.pause()
        assert replay.status.state is State.PAUSED
        assert replay.index < 2000
        replay.speed = math.inf
        replay.play()
        assert replay.wait(PATIENCE).result is None
        assert {alarm.code for alarm in replay.status.progress.alarms} == {"no_rate", "no_pixel_size"}
        assert replay.status.progress.frames == 2000
