"""One camera for all of these, as in a day at the window."""

import math
from dataclasses import replace

import pytest

from rheotrap.analysis import Conditions, StoppingRule, fit
from rheotrap.app.errors import InputError
from rheotrap.app.files.amendments import amend
from rheotrap.app.files.recording import read_recording
from rheotrap.app.measurement import offline
from rheotrap.app.measurement.live import LiveCamera, measure
from rheotrap.app.measurement.replay import Replay
from rheotrap.app.measurement.settings import CameraChoice, RunSettings
from rheotrap.app.measurement.status import Finish, State
from rheotrap.app.measurement.video_tracking import track_video
from rheotrap.app.results.recipe import Settings as Overrides
from rheotrap.app.results.stored import store_result
from rheotrap.drivers import CameraSettings
from rheotrap.fake_hardware import Effects, Simulation
from tests.app.measurement.runs import PATIENCE, assert_true_to_the_simulator, until

pytestmark = pytest.mark.own_process
SIMULATION = Simulation(real_time=False, bit_depth=12, effects=Effects(dropped=0.002))


@pytest.fixture(scope="module")
def camera():
    with LiveCamera(CameraChoice(simulation=SIMULATION)) as camera:
        yield camera


@pytest.fixture(scope="module")
def filmed(camera, tmp_path_factory):
    camera.start(
        RunSettings(tmp_path_factory.mktemp("run") / "run.h5", SIMULATION.conditions, duration=3, save_video=True)
    )
    return camera.wait(PATIENCE)


def test_the_preview_finds_the_bead_and_takes_settings(camera):
    camera.configure(CameraSettings(rate=500.0))
    preview = until(
        lambda: camera.preview and camera.preview.roi.width == 320 and camera.preview.beads and camera.preview
    )
    assert math.dist(preview.beads[0], SIMULATION.trap_centre) < 2
    camera.centre_on(preview.beads[0], (48, 40))
    until(lambda: camera.preview.pixels.shape == (40, 48) and camera.status.rate == pytest.approx(500))
    camera.configure(CameraSettings(rate=-1.0))
    until(lambda: "must be positive" in camera.status.message)
    camera.configure(CameraSettings(rate=1000.0))
    until(lambda: not camera.status.message)


def test_a_duration_is_exact_and_the_result_is_that_of_the_file(filmed):
    assert filmed.reason is Finish.DURATION
    assert filmed.result.samples + filmed.result.missing == 3000
    assert filmed.result.missing > 0
    assert_true_to_the_simulator(filmed.result)
    stored = read_recording(filmed.path)
    assert store_result(stored.result) == store_result(filmed.result)
    assert filmed.result == fit(stored.trajectory(), offline.load(filmed.path).conditions)


def test_the_saved_video_gives_the_live_positions(filmed):
    assert track_video(filmed.path).rows.tobytes() == read_recording(filmed.path).track.rows.tobytes()


def test_a_replay_gives_the_live_result_also_after_seeking(filmed):
    with Replay(filmed.path, speed=math.inf) as replay:
        assert replay.status.state is State.PAUSED
        replay.seek(2000)
        until(lambda: replay.preview.index == 2000 and replay.preview.beads)
        replay.play()
        assert replay.wait(PATIENCE).result.samples == replay.length - 2000
        replay.play()
        outcome = replay.wait(PATIENCE)
        assert (outcome.reason, replay.status.state) == (Finish.END_OF_FILE, State.FINISHED)
        assert outcome.result == filmed.result


def test_the_rule_ends_a_run_without_a_name(camera):
    camera.want_curves = True
    camera.start(RunSettings(conditions=replace(SIMULATION.conditions, fluid_density=0), model="newtonian"))
    outcome = camera.wait(PATIENCE)
    assert outcome.reason is Finish.PRECISION
    progress = camera.status.progress
    # How many frames follow the stop is up to the computer's load, and they may widen the limits again.
    assert outcome.result.parameters["viscosity"].precision <= 0.05 or "widened" in outcome.message
    assert f"±{progress.verdict.precision:.1%}" in outcome.message and progress.verdict.precision < 0.08
    assert progress.curves.samples == outcome.result.samples
    assert progress.history[-1].parameters == outcome.result.parameters
    assert len(progress.trace.times) == len(progress.trace.positions) > 0
    assert len(progress.timeline.values) > 0

    amend(outcome.path, overrides=Overrides(radius=2e-6))
    with Replay(outcome.path, speed=math.inf) as replay:
        replay.play()
        corrected = replay.wait(PATIENCE).result.parameters["viscosity"].value
    assert corrected == pytest.approx(outcome.result.parameters["viscosity"].value / 2, rel=1e-3)


def test_a_run_is_stopped_and_keeps_its_settings(camera, filmed, tmp_path):
    with pytest.raises(InputError, match="never overwrites"):
        camera.start(RunSettings(filmed.path))
    camera.start(RunSettings(tmp_path / "run.h5", Conditions(radius=1e-6), rule=StoppingRule(deborah=1e-9)))
    with pytest.raises(InputError, match="Stop it first"):
        camera.configure(CameraSettings())
    until(lambda: camera.status.progress.result)
    camera.stop()
    assert camera.wait(PATIENCE).reason is Finish.USER
    assert read_recording(tmp_path / "run.h5").header.conditions == Conditions(radius=1e-6, exposure=0.5e-3)


def test_a_start_that_fails_leaves_no_file_and_a_working_camera(camera, tmp_path):
    settings = RunSettings(tmp_path / "run.h5", duration=0.02, estimate=False)
    camera.start(replace(settings, tracker="psychic"))
    assert "no tracker named" in camera.wait(PATIENCE).message
    assert not list(tmp_path.iterdir())
    camera.start(settings)
    outcome = camera.wait(PATIENCE)
    assert (outcome.success, outcome.result) == (True, None)
    assert len(read_recording(outcome.path).track) >= 19  # fewer than the tracker holds back while it learns


def test_closing_finishes_the_file(tmp_path):
    with LiveCamera() as camera:
        camera.start(RunSettings(tmp_path / "run.h5", duration=math.inf))
        until(lambda: camera.status.progress.frames > 200)
    assert camera.status.state is State.CLOSED
    assert [path.name for path in tmp_path.iterdir()] == ["run.h5"]
    assert read_recording(tmp_path / "run.h5").finish == Finish.USER


def test_an_unknown_camera_is_refused_before_anything_is_started(monkeypatch, tmp_path):
    monkeypatch.delattr("rheotrap.app.measurement.live.LiveCamera")
    outcome = measure(CameraChoice("webcam"), RunSettings(tmp_path / "run.h5"))
    assert (outcome.reason, outcome.path) == (Finish.CAMERA, None)
    assert "no camera 'webcam'" in outcome.message
