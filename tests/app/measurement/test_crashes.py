import math
import os
import shutil
import subprocess
import sys

import h5py
import numpy as np
import psutil
import pytest

from rheotrap.app.files.recording import Journal, read_recording
from rheotrap.app.measurement.acquisition import link
from rheotrap.app.measurement.live import LiveCamera
from rheotrap.app.measurement.settings import CameraChoice, RunSettings
from rheotrap.app.measurement.status import Finish, State
from rheotrap.app.results.stored import store_result
from rheotrap.fake_hardware import Simulation
from tests.app.measurement.runs import PATIENCE, until

pytestmark = pytest.mark.own_process
FAST = CameraChoice(simulation=Simulation(real_time=False))


def has_ended(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def rows_in(journal):
    return len(journal.records()) if journal.path.exists() else 0


def test_a_killed_acquisition_is_recovered_with_its_result(tmp_path):
    with LiveCamera(FAST, preview=False) as camera:
        camera.start(RunSettings(tmp_path / "run.h5", duration=math.inf, save_video=True))
        seen = until(lambda: camera.status.progress.result).samples
        psutil.Process(camera.process_id).kill()
        outcome = camera.wait(PATIENCE)
        assert (outcome.reason, camera.status.state) == (Finish.INTERRUPTED, State.FAILED)
    assert [path.name for path in tmp_path.iterdir()] == ["run.h5"]
    stored = read_recording(outcome.path)
    assert store_result(stored.result) == store_result(outcome.result)
    with h5py.File(outcome.path) as file:
        assert len(file["frames"]) == len(stored.track) >= seen


def test_the_acquisition_outlasts_a_frozen_parent_and_finishes_for_a_killed_one(tmp_path):
    journal = Journal(tmp_path / "run.h5")
    source = f"""
import math, time
from rheotrap.app.measurement.live import LiveCamera, RunSettings
camera = LiveCamera()
camera.start(RunSettings({str(journal.path)!r}, duration=math.inf))
time.sleep(200)
"""
    # On Windows a virtual environment's python.exe is a launcher, whose end takes all that it has started with it.
    python, environment = sys._base_executable, os.environ | {"__PYVENV_LAUNCHER__": sys.executable}
    python = python if sys.platform == "win32" else sys.executable
    parent = psutil.Popen([python, "-c", source], stdin=subprocess.DEVNULL, env=environment)
    try:
        until(lambda: rows_in(journal))
        children = parent.children()
        parent.suspend()
        frozen_at = rows_in(journal)
        # Long enough for the previews to fill the pipe.
        seen = until(lambda: (rows := rows_in(journal)) > frozen_at + 700 and rows)
    finally:
        parent.kill()
        parent.wait()
    until(lambda: all(map(has_ended, children)))
    assert children and not journal.folder.exists()
    stored = read_recording(journal.path)
    assert stored.finish == Finish.INTERRUPTED
    assert len(stored.track) >= seen


@pytest.mark.skipif(not hasattr(psutil, "RLIMIT_FSIZE"), reason="limits another process's file size")
def test_a_full_disk_keeps_every_whole_frame(tmp_path):
    with LiveCamera(FAST, preview=False) as camera:
        until(lambda: camera.status.state is State.PREVIEW)
        psutil.Process(camera.process_id).rlimit(psutil.RLIMIT_FSIZE, (2**23, 2**23))
        camera.start(RunSettings(tmp_path / "run.h5", save_video=True))
        outcome = camera.wait(PATIENCE)
    assert outcome.reason is Finish.DISK_FULL
    stored = read_recording(outcome.path)
    assert stored.finish == Finish.DISK_FULL
    assert (2**23 - 2**16) // 4096 == len(stored.track) == outcome.result.samples
    np.testing.assert_array_equal(stored.track.rows["frame"], np.arange(len(stored.track)))


@pytest.mark.parametrize("stop", [False, True])
def test_a_frozen_acquisition_is_ended_and_its_data_are_saved(tmp_path, monkeypatch, stop):
    with LiveCamera(FAST, preview=False) as camera:
        camera.start(RunSettings(tmp_path / "run.h5", duration=math.inf, estimate=False))
        seen = until(lambda: camera.status.progress.frames)
        psutil.Process(camera.process_id).suspend()
        for limit in ("SILENCE", "SILENCE_AT_STOP", "LONGEST_WAIT"):  # so that only one of them can end it
            monkeypatch.setattr(link, limit, 0.5 if limit == "SILENCE" + "_AT_STOP" * stop else math.inf)
        if stop:
            camera.stop()
        outcome = camera.wait(PATIENCE)
    assert (outcome.reason, "no longer answered" in outcome.message) == (Finish.INTERRUPTED, True)
    assert len(read_recording(outcome.path).track) == outcome.saved >= seen


@pytest.mark.skipif(sys.platform == "win32", reason="Windows does not delete open files")
@pytest.mark.parametrize("killed", [False, True])
def test_a_deleted_journal_is_rescued_or_said_to_be_lost(tmp_path, killed):
    with LiveCamera(FAST, preview=False) as camera:
        camera.start(RunSettings(tmp_path / "run.h5", duration=math.inf, estimate=False, save_video=True))
        seen = until(lambda: camera.status.progress.frames)
        process = psutil.Process(camera.process_id)
        process.suspend()
        shutil.rmtree(tmp_path / "run.h5.journal")
        process.kill() if killed else process.resume()
        outcome = camera.wait(PATIENCE)
    assert not outcome.success and "was deleted" in outcome.message and "safe" not in outcome.message
    if killed:
        assert (outcome.path, outcome.saved, "None of its positions" in outcome.message) == (None, None, True)
    else:
        with h5py.File(outcome.path) as file:
            assert len(file["frames"]) == outcome.saved >= seen
