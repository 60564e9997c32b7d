"""What the frames say about the positions' errors reaches the fit, through every kind of file."""

import json
from dataclasses import replace

import av
import numpy as np
import pandas as pd
import pytest
import tifffile
from imagecodecs import png_encode

from rheotrap.app.files.recording import read_recording
from rheotrap.app.measurement import offline
from rheotrap.app.measurement.live import measure
from rheotrap.app.measurement.offline.exporting import export_recording
from rheotrap.app.measurement.settings import CameraChoice, RunSettings
from rheotrap.app.measurement.video_tracking import track_video
from rheotrap.app.results.wording import status
from rheotrap.fake_hardware import Fault, Simulation, film
from tests.app.measurement.runs import run
from tests.app.sample_files import command
from tests.drivers.video.writers import write_container
from tests.tracking.diffraction import Microscope, trapped

SCOPE, VISCOSITY, STIFFNESS = Microscope(40), 1e-3, 2e-6
GIVEN = offline.Overrides(1e-6, 295.0, 0.0, rate=500.0, pixel_size=1e-7, model="newtonian")


def water(seed, count=2000):
    rng = np.random.default_rng(seed)
    memory = np.exp(-STIFFNESS / (6e-6 * np.pi * VISCOSITY * 500))
    return rng, 1 + SCOPE.contrast(19.5 + trapped(rng, count, (1.380649e-23 * 295 / STIFFNESS) ** 0.5 / 1e-7, memory))


def viscosity(path, **more):
    return offline.analyse_file(path, replace(GIVEN, **more)).result.parameters["viscosity"]


def test_the_noise_comes_from_the_frames_unless_it_is_given(tmp_path):
    np.save(tmp_path / "a.npy", SCOPE.expose(*water(0, 500)))
    dataset = offline.load(tmp_path / "a.npy", GIVEN)
    assert dataset.recipe.origin("noise") == "frames"
    assert 1e-9 < dataset.conditions.noise < 2e-9
    given = offline.load(tmp_path / "a.npy", replace(GIVEN, noise=3e-9), earlier=dataset)
    assert (given.conditions.noise, given.conditions.noise_uncertainty) == (3e-9, 0.05)
    assert offline.load(tmp_path / "a.npy", GIVEN, earlier=given).conditions == dataset.conditions


def test_a_ring_is_corrected_in_the_video_and_its_table_and_taken_out_by_a_background(tmp_path, capsys):
    (rng, light), ring = water(1), 0.25 * SCOPE.contrast([20, 19])
    np.save(video := tmp_path / "a.npy", SCOPE.expose(rng, light + ring))
    learned = viscosity(video)
    assert learned.value == pytest.approx(VISCOSITY, rel=0.15)
    assert learned.low < VISCOSITY < learned.high
    assert command(capsys, "track", video).code == 0
    table = viscosity(tmp_path / "a.csv")
    assert (table.low, table.value, table.high) == pytest.approx((learned.low, learned.value, learned.high), rel=1e-4)

    empty = SCOPE.expose(rng, np.repeat(1 + ring, 30, axis=0))
    np.save(tmp_path / "film.npy", empty)
    np.save(tmp_path / "mean.npy", empty.mean(axis=0))
    tifffile.imwrite(tmp_path / "mean.tif", empty.mean(axis=0, dtype="f"))
    (tmp_path / "one.png").write_bytes(png_encode(empty.mean(axis=0).round().astype("u1")))
    for name in ("film.npy", "mean.npy", "mean.tif", "one.png"):
        known = viscosity(video, background=str(tmp_path / name))
        assert known.value == pytest.approx(VISCOSITY, rel=0.07)
        assert known.precision < 0.07
    np.save(tmp_path / "small.npy", empty[:, :30])
    assert "40×30 pixels" in command(capsys, "track", video, "--background", tmp_path / "small.npy", "--overwrite").err


@pytest.mark.parametrize(
    ("codec", "options", "has_value"),
    [
        ("libx264", {"layout": "yuv420p", "crf": "22"}, True),
        ("mjpeg", {"layout": "yuvj420p", "qmin": "4", "qmax": "4"}, True),
        ("mpeg4", {"layout": "yuv420p", "qmin": "14", "qmax": "14"}, False),
    ],
)
def test_compression_is_carried_in_the_limits_or_refused_also_in_a_tiff(tmp_path, codec, options, has_value):
    video = write_container(tmp_path / "a.mkv", SCOPE.expose(*water(2, 1000)), codec, **options)
    with av.open(video) as container:
        frames = np.array([frame.to_ndarray(format="gray") for frame in container.decode(video=0)])
    tifffile.imwrite(tmp_path / "a.tif", frames[:, 1:, 3:], photometric="minisblack")
    for path in (video, tmp_path / "a.tif"):
        result = offline.analyse_file(path, GIVEN).result
        found = result.parameters["viscosity"]
        assert result.warning("lossy")
        assert result.conditions.noise is None
        assert found.low < VISCOSITY < found.high if has_value else found.value is None


@pytest.mark.parametrize("seed", range(3))
def test_noise_that_a_codec_copies_does_not_pass_for_a_faint_beads_motion(tmp_path, seed):
    rng, scope = np.random.default_rng(seed), Microscope(40, electrons=3)
    light = 1 + 0.17 * scope.contrast(19.5 + trapped(rng, 1500, 0.15, 0.8))
    video = write_container(tmp_path / "a.mkv", scope.expose(rng, light), "mpeg4", "yuv420p", qmin="2", qmax="2")
    assert viscosity(video).value is None


@pytest.mark.parametrize(("sd", "has_value"), [(0.3, False), (4, True)])
def test_the_table_of_a_lossy_video_from_release_0_1_0_is_judged_by_its_motion(tmp_path, sd, has_value):
    x, y = trapped(np.random.default_rng(0), 2000, sd, 0.8).T
    pd.DataFrame({"frame": range(2000), "x_px": x, "y_px": y, "lossy": 1}).to_csv(tmp_path / "a.csv", index=False)
    result = offline.analyse_file(tmp_path / "a.csv", GIVEN).result
    assert (result.parameters["viscosity"].value is not None) == has_value
    assert result.conditions.gain_uncertainty > 0.01


def test_a_live_run_with_a_background_agrees_with_its_file_its_table_and_its_frames(tmp_path):
    empty = film(Simulation(scene="empty"), 20)[0].astype(float)
    # A speck that the run does not have: taking it out puts a still pattern in.
    empty[:, 124:131, 156:163] *= 0.9
    np.save(tmp_path / "empty.npy", empty)
    outcome = run(path := tmp_path / "run.h5", duration=3, save_video=True, background=tmp_path / "empty.npy")
    stored, live = read_recording(path), outcome.result.parameters["viscosity"]
    assert stored.track.errors.gain != (1, 1)
    assert live.low < Simulation().medium.viscosity < live.high
    assert track_video(path).rows.tobytes() == stored.track.rows.tobytes()
    export_recording(path, tmp_path / "run.csv")
    for file in (path, tmp_path / "run.csv"):
        result = offline.analyse_file(file).result
        assert result.parameters["viscosity"].value == pytest.approx(live.value, rel=0.01)
        assert result.conditions.gain_uncertainty == outcome.result.conditions.gain_uncertainty


def test_a_run_that_lost_a_quarter_of_its_frames_to_a_second_bead_says_so(tmp_path, capsys):
    outcome = run(tmp_path / "run.h5", Fault("second_bead", 0.5, 0.5), duration=2)
    assert "second bead" in outcome.result.warning("flagged_frames").message
    assert outcome.result.conditions.noise > 0
    assert status(outcome.result) != "Good"
    found = json.loads(command(capsys, "analyze", tmp_path / "run.h5", "--json").out)
    assert "flagged_frames" in {warning["code"] for warning in found["warnings"]}


def test_a_weak_trap_gets_a_larger_region(tmp_path):
    simulation = Simulation(stiffness=2e-7, pixel_size=40e-9, real_time=False)
    settings = RunSettings(tmp_path / "run.h5", simulation.conditions, duration=0.5)
    measure(CameraChoice(simulation=simulation), settings)
    stored = read_recording(settings.path)
    assert stored.header.source.roi.width >= 96
    assert not stored.track.rows["flags"].any()
