import numpy as np
import pandas as pd
import pytest

from rheotrap.fake_hardware import Simulation, film
from tests.app.sample_files import BEAD, command, write_table
from tests.drivers.video import writers as w

SCALES = ("--rate", "1000Hz", "--pixel-size", "100nm", *BEAD)


@pytest.fixture(scope="module")
def frames():
    simulation = Simulation(real_time=False)
    return film(simulation, 600, simulation.centred_roi(64, 64))[0]


def test_the_table_of_a_lossy_video_is_judged_like_the_video(tmp_path, capsys, frames):
    video = w.write_container(tmp_path / "a.mp4", frames, "libx264", "yuv420p", crf="36")
    assert command(capsys, "track", video).code == 0
    table = pd.read_csv(tmp_path / "a.csv")
    assert list(table)[:4] == ["frame", "t_s", "x_px", "y_px"]
    table.to_csv(tmp_path / "resaved.csv", sep=";", decimal=",", index=False)
    files = video, tmp_path / "a.csv", tmp_path / "resaved.csv"
    results = command(capsys, "analyze", *files, *SCALES, "--json", "--jobs", "1").objects
    assert len(results) == 3
    for result in results:
        assert result["parameters"]["viscosity"]["value"] is None
        assert {"lossy", "lossy_spoiled"} <= {warning["code"] for warning in result["warnings"]}
    assert "lossy compression" in command(capsys, "analyze", files[1], *SCALES, "--free-beads").err


def test_a_folder_s_table_keeps_its_whole_name_and_replaces_no_image(tmp_path, capsys, frames):
    folder = w.write_folder(tmp_path / "0.5 mM", frames[:60])
    assert command(capsys, "track", folder).code == 0
    assert "lossy" not in pd.read_csv(tmp_path / "0.5 mM.csv")
    image = next(folder.iterdir())
    before = image.read_bytes()
    assert "as CSV" in command(capsys, "track", folder, "-o", image, "--overwrite").err
    assert image.read_bytes() == before


@pytest.mark.parametrize("option", ["--water", "--stuck"])
def test_a_calibration_file_is_never_an_output(tmp_path, capsys, option):
    run, other = write_table(tmp_path / "run.csv"), write_table(tmp_path / "other.csv")
    assert "is an input" in command(capsys, "analyze", run, *BEAD, option, other, "-o", other, "--overwrite").err


def test_a_constant_axis_is_left_out(tmp_path, capsys):
    path = write_table(tmp_path / "run.csv")
    pd.read_csv(path).assign(y_nm=0).to_csv(path, index=False)
    (result,) = command(capsys, "analyze", path, *BEAD, "--json").objects
    assert np.isfinite(result["parameters"]["stiffness_x"]["value"])
    assert "stiffness_y" not in result["parameters"]


@pytest.mark.parametrize("padding", [1.2, 2.0])
def test_a_video_that_copies_pad_to_its_playback_rate_gives_the_same_viscosity(tmp_path, capsys, frames, padding):
    padded = frames[(np.arange(round(len(frames) * padding)) / padding + 1e-9).astype(int)]
    files = [w.write_container(tmp_path / f"{i}.avi", stack, "ffv1") for i, stack in enumerate((frames, padded))]
    plain, converted = command(capsys, "analyze", *files, *SCALES, "--json", "--jobs", "1").objects
    assert converted["parameters"] == plain["parameters"]
    assert "duplicated_frames" in {warning["code"] for warning in converted["warnings"]}
