import json
import signal
import subprocess
import sys

import h5py
import numpy as np
import pandas as pd
import pytest
import tifffile

from rheotrap import drivers
from rheotrap.analysis import Conditions
from rheotrap.app.cli.main import run
from rheotrap.app.files.profiles import ProfileStore, RigProfile
from rheotrap.app.files.recording import Journal, read_recording
from rheotrap.drivers import CameraSettings
from rheotrap.fake_hardware import Simulation, film
from tests.app.measurement.runs import until


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def table(path):
    return pd.read_csv(path, converters=dict.fromkeys(["x_px", "y_px"], float))


def test_record_with_a_profile_then_export_and_track(capsys):
    ProfileStore().save(RigProfile("engine", "sim", CameraSettings(rate=800.0), conditions=Conditions(radius=0.8e-6)))
    line = "record --profile engine --fast --duration 4s --viscosity 3mPa.s --roi 48x48 --save-video --json -o run.h5"
    assert run(line.split()) == 0
    result = json.loads(capsys.readouterr().out)
    assert (result["samples"], result["missing"], result["rate_hz"], result["finish"]) == (3200, 0, 800, "duration")
    assert result["parameters"]["viscosity"]["value"] == pytest.approx(3e-3, rel=0.15)
    assert (result["conditions"]["radius"], result["conditions"]["stiffness"]) == (0.8e-6, None)

    for command in ("export run.h5 -o run.tif", "export run.h5 -o stored.csv", "track run.h5 -o tracked.csv"):
        assert run(command.split()) == 0
    with h5py.File("run.h5") as file:
        assert file["frames"].shape == (3200, 48, 48)
        np.testing.assert_array_equal(tifffile.imread("run.tif"), file["frames"])
        np.testing.assert_array_equal(table("tracked.csv")["x_px"], file["track/x_px"])
    assert table("stored.csv").equals(table("tracked.csv"))


@pytest.mark.skipif(sys.platform == "win32", reason="Ctrl-C cannot be sent to a single process")
def test_ctrl_c_finishes_a_recording_that_was_not_named(tmp_path):
    # A shell starts a background job deaf to Ctrl-C, and its children inherit that.
    listen = "import signal; signal.signal(signal.SIGINT, signal.default_int_handler)"
    command = [sys.executable, "-c", f"{listen}; from rheotrap.app.cli.main import main; main()", "record", "--json"]
    with subprocess.Popen([*command, "--duration", "200s"], stdout=subprocess.PIPE) as process:
        try:
            journal = Journal(until(lambda: next(tmp_path.glob("run-*.h5"), None)))
            until(lambda: len(journal.records()) >= 300)
            process.send_signal(signal.SIGINT)
            result = json.loads(process.communicate(timeout=120)[0])
        finally:
            process.kill()
    assert (process.returncode, result["finish"]) == (130, "user")
    assert not journal.folder.exists()
    assert len(read_recording(journal.path).track) == result["frames"] >= 300


@pytest.mark.parametrize(("suffix", "depth"), [("npy", 8), ("tif", 16), ("h5", 8), ("avi", 8), ("mkv", 16)])
def test_a_simulated_video_tracks_to_its_truth(suffix, depth):
    assert run(f"simulate -o bead.{suffix} --duration 0.2s --seed 3 --bit-depth {depth} --roi 64x48".split()) == 0
    assert run(["track", f"bead.{suffix}"]) == 0
    tracked = table("bead.csv")
    assert list(tracked.columns[:4]) == ["frame", "t_s", "x_px", "y_px"]
    assert tracked["t_s"].isna().all()
    truth = film(Simulation(sensor=(64, 48), seed=3, bit_depth=depth), 200)[1]
    np.testing.assert_allclose(tracked[["x_px", "y_px"]], truth, atol=0.1)


def test_track_lists_several_beads_and_follows_the_chosen_one(capsys):
    pixels, truth = film(Simulation(sensor=(64, 64)), 60)
    np.save("two.npy", np.concatenate([pixels, pixels[::-1]], axis=2))
    assert run(["track", "two.npy"]) == 0
    assert "2 beads" in capsys.readouterr().err
    assert run(["track", "two.npy", "--bead", "2", "-o", "second.csv"]) == 0
    assert abs(table("two.csv")["x_px"].mean() - table("second.csv")["x_px"].mean()) == pytest.approx(64, abs=0.1)
    assert run(["track", "two.npy", "--bead-at", "96,32", "--rate", "50Hz", "-o", "right.csv"]) == 0
    np.testing.assert_allclose(table("right.csv")["x_px"], truth[::-1, 0] + 64, atol=0.1)
    np.testing.assert_allclose(table("right.csv")["t_s"], np.arange(60) / 50)


def test_a_simulated_trajectory_analyses_to_its_truth(capsys):
    assert run(["simulate", "-o", "bead.csv", "--viscosity", "5mPa.s", "--stiffness", "2uN/m", "--dropped", "1%"]) == 0
    advice = capsys.readouterr().out.split("Analyse it with")[1].split()
    assert run(["analyze", "bead.csv", "--json", *advice]) == 0
    result = json.loads(capsys.readouterr().out)
    assert result["parameters"]["viscosity"]["value"] == pytest.approx(5e-3, rel=0.08)
    assert 50 < result["missing"] < 150


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("track empty.npy -o out.csv", "No bead"),
        ("track empty.npy -o taken.csv", "already exists"),
        ("track empty.npy --bead-at 500,5", "outside"),
        ("track nothing.avi", "no file"),
        ("export empty.npy -o out.tif", "not a rheotrap recording"),
        ("record -o taken.csv", "never overwrites"),
        ("record -o nowhere/run.h5", "does not exist"),
        ("record --roi 64", "64x64"),
        ("record --fault gremlins@1s", "no fault"),
        ("record --camera basler --seed 1", "only to --camera sim"),
        ("simulate -o out.xyz", ".csv"),
        ("simulate -o out.csv --polymer-viscosity 1mPa.s", "--relaxation-time"),
        ("simulate -o out.tif --fault drop@1s", "every frame"),
    ],
)
def test_bad_input_is_one_line_and_writes_nothing(tmp_path, capsys, monkeypatch, line, cause):
    monkeypatch.setattr("rheotrap.app.measurement.live.Link", lambda *_: pytest.fail("a camera was opened"))
    np.save("empty.npy", film(Simulation(sensor=(64, 64), scene="empty"), 10)[0])
    (tmp_path / "taken.csv").write_text("mine")
    assert run(line.split()) != 0
    (message,) = (line for line in capsys.readouterr().err.splitlines() if "ompiling" not in line)
    assert cause in message
    assert sorted(path.name for path in tmp_path.iterdir()) == ["empty.npy", "taken.csv"]
    assert (tmp_path / "taken.csv").read_text() == "mine"


def test_cameras_lists_devices_and_hints(monkeypatch, capsys):
    found = drivers.FoundCamera("basler:123", "acA640", "123")
    monkeypatch.setattr(drivers, "list_cameras", lambda: drivers.CameraSearch((found,), ("Install a producer.",)))
    assert run(["cameras"]) == 0
    printed = capsys.readouterr().out
    assert all(text in printed for text in ("basler:123", "acA640", "sim", "Install a producer."))
