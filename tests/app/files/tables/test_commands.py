import json

import numpy as np
import pytest

from rheotrap.analysis import Conditions, Fluid
from rheotrap.app.cli.main import run
from rheotrap.fake_hardware import Simulation, film, simulate
from tests.app.files.tables.samples import lines, saved
from tests.drivers.video import writers as w

TIMES = np.arange(500) / 1000


def test_a_resaved_table_gives_the_same_result(tmp_path, capsys):
    x = (1e9 * simulate(Fluid(1e-3), 4e-6, Conditions(radius=1e-6), 1000.0, 0.5).positions[:, 0]).round(3)
    plain = saved(tmp_path, ["t_s,x_nm", *lines(TIMES, x)])
    rows = [row.replace(".", ",") for row in lines(x, TIMES, separator=";")]
    resaved = saved(tmp_path, "\r\n".join(["\ufeffWater;", ";", "X [NM];Time (s)", *rows, ";"]), "resaved.csv")
    results = []
    for path in (plain, resaved):
        assert run(["analyze", str(path), "--radius", "1um", "--model", "newtonian", "--json"]) == 0
        results.append(json.loads(capsys.readouterr().out)["parameters"])
    assert results[0] == results[1]


@pytest.mark.parametrize(
    ("rows", "cause"),
    [
        ([], "empty"),
        (["t_s,x_nm", "a,b"], "no numbers"),
        (["t_s,x_nm", *lines(TIMES, [5.5] * 500)], "constant|never|not move"),
        (["t_s,x_nm", *lines(TIMES[:5], [3, 1, 4, 1, 5])], "at least|few|short"),
        (["t_s,x_m", *lines(TIMES, np.random.default_rng(0).normal(0, 30, 500))], "unit"),
    ],
)
def test_an_unusable_table_gets_one_line(tmp_path, capsys, rows, cause):
    assert run(["analyze", str(saved(tmp_path, rows))]) == 1
    (line,) = (line for line in capsys.readouterr().err.splitlines() if "ompiling" not in line)
    assert any(word in line for word in cause.split("|"))


def test_each_lossless_container_gives_the_same_positions(tmp_path):
    simulation = Simulation(real_time=False)
    frames = film(simulation, 60, simulation.centred_roi(62, 64))[0]
    paths = [
        w.write_npy(tmp_path / "a.npy", frames),
        w.write_tiff(tmp_path / "a.tif", w.coloured(frames)),
        w.write_container(tmp_path / "a.avi", frames, "rawvideo"),
        w.write_container(tmp_path / "a.mp4", frames, "libx264", qp="0"),
        w.write_cine(tmp_path / "a.cine", frames),
        w.write_folder(tmp_path / "images", frames),
    ]
    tracks = []
    for path in paths:
        assert run(["track", str(path), "-o", str(tmp_path / "track.csv"), "--overwrite"]) == 0
        tracks.append(np.loadtxt(tmp_path / "track.csv", delimiter=",", skiprows=1, usecols=(0, 2, 3)))
    assert all(np.array_equal(track, tracks[0]) for track in tracks)
