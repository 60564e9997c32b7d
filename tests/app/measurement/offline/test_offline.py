import multiprocessing
import shutil
from dataclasses import replace

import av
import numpy as np
import pytest

from rheotrap.analysis import Fluid
from rheotrap.app.errors import Cancelled, MissingInput
from rheotrap.app.files.recording import read_recording
from rheotrap.app.files.series import Series
from rheotrap.app.measurement import offline
from rheotrap.app.measurement.live import measure
from rheotrap.app.measurement.offline import Overrides, Request
from rheotrap.app.measurement.settings import CameraChoice, RunSettings
from rheotrap.fake_hardware import Simulation, film
from tests.app.sample_files import write_table

SCENE = Simulation(real_time=False)
FILMED = Overrides(radius=SCENE.radius, rate=SCENE.rate, pixel_size=SCENE.pixel_size, exposure=SCENE.exposure)


def viscosity(analysis):
    return analysis.result.parameters["viscosity"].value


@pytest.fixture(scope="module")
def recorded(tmp_path_factory):
    path = tmp_path_factory.mktemp("recorded") / "run.h5"
    conditions = replace(SCENE.conditions, stiffness=SCENE.stiffness, fluid_density=0)
    measure(CameraChoice(simulation=SCENE), RunSettings(path, conditions, model="newtonian", duration=3.0))
    return path


def test_a_recording_gives_its_live_result(recorded):
    live, again = read_recording(recorded).result, offline.analyse_file(recorded).result
    assert again.parameters["viscosity"].value == pytest.approx(live.parameters["viscosity"].value, rel=1e-6)
    assert again.probabilities.keys() == live.probabilities.keys()


def test_a_correction_lasts_and_leaves_the_data_alone(recorded, tmp_path):
    series = Series(tmp_path)
    path = shutil.copy(recorded, series.next_path("water", 1))
    before = offline.analyse_file(path)
    series.add_run(path, "water", 1, before.result)
    given = Overrides(radius=2 * SCENE.radius)
    offline.keep(offline.analyse_file(path, given))
    assert viscosity(offline.analyse_file(path)) == viscosity(series.runs[0])
    assert viscosity(series.runs[0]) == pytest.approx(viscosity(before) / 2, rel=1e-3)
    assert viscosity(offline.analyse_file(path, Overrides(radius=SCENE.radius))) == viscosity(before)
    assert path.read_bytes() == recorded.read_bytes()


def test_another_pixel_size_voids_the_stiffness_that_rested_on_the_old_one(recorded):
    analysis = offline.analyse_file(recorded, Overrides(pixel_size=2 * SCENE.pixel_size))
    assert analysis.result.conditions.stiffness is None
    assert viscosity(analysis) == pytest.approx(SCENE.medium.viscosity / 4, rel=0.15)


@pytest.fixture(scope="module")
def stack(tmp_path_factory):
    path = tmp_path_factory.mktemp("stack") / "bead.npy"
    np.save(path, film(SCENE, 3000, SCENE.centred_roi(64, 64))[0])
    return path


def test_a_video_needs_its_scales(stack):
    for option in ("rate", "pixel_size"):
        with pytest.raises(MissingInput) as asked:
            offline.load(stack, replace(FILMED, **{option: None}))
        assert asked.value.option == option
    assert viscosity(offline.analyse_file(stack, FILMED)) == pytest.approx(SCENE.medium.viscosity, rel=0.15)


def test_spoiling_compression_gives_no_numbers(tmp_path):
    scene = replace(SCENE, stiffness=1e-4, fluid=Fluid(0.02))
    with av.open(tmp_path / "small.mp4", "w") as container:
        stream = container.add_stream("libx264", 25, width=64, height=64, options={"crf": "28"})
        for image in film(scene, 300, scene.centred_roi(64, 64))[0]:
            container.mux(stream.encode(av.VideoFrame.from_ndarray(image, "gray")))
        container.mux(stream.encode())
    analysis = offline.analyse_file(tmp_path / "small.mp4", FILMED, Request(curves=True))
    assert {(e.value, e.low, e.high) for e in analysis.result.parameters.values()} == {(None, None, None)}
    assert "lossy_spoiled" in [warning.code for warning in analysis.result.warnings]
    assert (analysis.moduli, analysis.plots) == (None, {})


def cancel_at(word):
    def progress(text, fraction):
        if word in text:
            raise Cancelled

    return progress


def test_a_cancelled_report_leaves_no_file(stack, tmp_path):
    for stage in ("Tracking", "Drawing"):
        with pytest.raises(Cancelled):
            offline.write_report([stack], tmp_path / "out.pdf", FILMED, progress=cancel_at(stage))
    assert list(tmp_path.iterdir()) == []


def test_a_batch_outlives_a_dead_worker(tmp_path):
    paths = [write_table(tmp_path / f"{n}.csv", seconds=1, seed=n) for n in range(2)]
    earlier, killed = set(multiprocessing.active_children()), []

    def kill_once(text, fraction):
        while not killed:
            # Another thread starts the worker, and may not have done so yet.
            for worker in set(multiprocessing.active_children()) - earlier:
                killed.append(worker)
                worker.kill()

    outcomes = list(offline.analyse_files(paths, progress=kill_once, jobs=2))
    assert [outcome.result.samples for outcome in outcomes] == [1000, 1000]
    assert set(multiprocessing.active_children()) <= earlier
