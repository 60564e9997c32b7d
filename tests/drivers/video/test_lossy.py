import numpy as np
import pytest

from rheotrap.analysis import Fluid
from rheotrap.drivers.video import open_video
from rheotrap.drivers.video.lossy import spoiled_by_compression
from rheotrap.fake_hardware import Simulation, film
from rheotrap.tracking import Tracker
from tests.drivers.video import writers as w


def walk(step, count):
    return np.random.default_rng(0).normal(0, step, (count, 2)).cumsum(axis=0)


@pytest.mark.parametrize(
    ("codec", "options", "spoiled"),
    [
        ("libx264", {"layout": "yuv420p", "crf": "28", "preset": "veryfast"}, True),
        ("mjpeg", {"layout": "yuvj420p", "qmin": "5", "qmax": "5"}, False),
        ("ffv1", {}, False),
    ],
)
def test_small_motion_is_refused_only_where_the_codec_shrinks_it(tmp_path, codec, options, spoiled):
    simulation = Simulation(fluid=Fluid(1e-3), stiffness=4e-6, real_time=False)
    frames, truth = film(simulation, 1200, simulation.centred_roi(48, 48))
    with open_video(w.write_container(tmp_path / "a.mkv", frames, codec, **options)) as video:
        tracker = Tracker()
        rows = np.concatenate([tracker.track(video.read(1200).pixels), tracker.flush()])
        positions = np.column_stack([rows["x"], rows["y"]])
        assert (video.spoiled(positions) is not None) == spoiled
    gain = np.nanstd(np.diff(positions, axis=0)) / np.diff(truth, axis=0).std()
    assert (gain < 0.95) == spoiled


@pytest.mark.parametrize(("step", "count", "spoiled"), [(0.03, 5000, True), (0.2, 100, True), (0.6, 100, False)])
def test_where_sticking_cannot_show_the_step_decides(step, count, spoiled):
    assert (spoiled_by_compression(walk(step, count)) is not None) == spoiled


def test_glitches_and_gaps_are_not_sticking():
    positions = walk(0.2, 5000)
    positions[::700] += 9
    positions[100:200] = np.nan
    assert spoiled_by_compression(positions) is None
    assert spoiled_by_compression(np.empty((0, 2))) is None
    assert spoiled_by_compression(np.zeros((50, 2))).code == "lossy_spoiled"
