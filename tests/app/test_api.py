import inspect
import pickle
import subprocess
import sys
from pathlib import Path

import matplotlib
import numpy as np
import pandas as pd
import pytest

import rheotrap as rt
from rheotrap.app.files.amendments import amend
from rheotrap.app.files.series import Series
from tests.app.sample_files import command, pdf_text

KNOWN = {"radius": 1e-6, "temperature": "22C"}
HOSTILE = "<img src=x onerror=alert(1)>"


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    matplotlib.use("agg")
    rt.simulate("run.csv", viscosity="2mPa.s", duration=4, dropped=0.01)


def viscosity(result):
    return result.parameters["viscosity"].value


def test_every_kind_of_source_gives_the_commands_number(capsys):
    before, data = set(Path().iterdir()), rt.load("run.csv", radius="1um")
    results = [
        rt.analyze("run.csv", **KNOWN),
        rt.analyze(Path("run.csv"), radius="1 µm", temperature=np.float64(295.15)),
        rt.analyze(data, temperature="22C"),
        rt.analyze(data.trajectory, **KNOWN),
        rt.analyze(data.positions.T, rate=1000, **KNOWN),
        rt.analyze(data.positions * 1e7, rate="1kHz", unit="px", pixel_size="100nm", **KNOWN),
        rt.analyze(data.to_frame(), **KNOWN),
        rt.analyze(pd.read_csv("run.csv", index_col="t_s"), **KNOWN),
        *rt.analyze(["run.csv", Path("run.csv")], **KNOWN),
        *rt.analyze("*.csv", **KNOWN),
    ]
    assert capsys.readouterr() == ("", "") and set(Path().iterdir()) == before
    (printed,) = command(capsys, "analyze", "run.csv", "--radius", "1um", "--temperature", "22C", "--json").objects
    assert viscosity(results[0]) == printed["parameters"]["viscosity"]["value"] == pytest.approx(2e-3, rel=0.1)
    assert list(map(viscosity, results)) == pytest.approx([viscosity(results[0])] * 11, rel=1e-6)
    assert {(result.missing, result.status) for result in results} == {(printed["missing"], results[0].status)}


def test_tables_are_the_commands():
    results = rt.analyze(["run.csv"], **KNOWN, end="3s", output="all.csv", moduli="moduli.csv")
    result = pickle.loads(pickle.dumps(results[0]))
    assert result.to_frame().loc["viscosity", "high"] == result.parameters["viscosity"].high
    for frame, name in ((result.to_frame("moduli"), "moduli.csv"), (results.to_frame(), "all.csv")):
        written = pd.read_csv(name)
        assert list(frame) == list(written)
        numbers = written.select_dtypes("number").dropna(axis=1, how="all")
        np.testing.assert_allclose(frame[list(numbers)], numbers, rtol=1e-6)


def test_a_video_tracked_or_not_on_disk_or_not():
    video, scales = rt.simulate("bead.npy", duration=0.5), {"rate": 1000, "pixel_size": 1e-7, "radius": 1e-6}
    direct = viscosity(rt.analyze(video, **scales))
    assert viscosity(rt.analyze(np.load(video), **scales)) == direct
    assert viscosity(rt.analyze(rt.track(np.load(video), rate=1000), **scales)) == pytest.approx(direct, rel=1e-6)


@pytest.mark.filterwarnings("ignore:.*Frames are being lost")
def test_record_then_track_plot_and_report():
    result = rt.record("run.h5", duration=1, fast=True, save_video=True, roi=(48, 48), fault="drop@0.5s+0.1s=50%")
    assert result.missing and result == rt.analyze("run.h5")
    assert viscosity(rt.analyze(rt.track("run.h5"))) == pytest.approx(viscosity(result), rel=1e-6)
    assert len(rt.plot(result).axes) == 4
    ax = matplotlib.pyplot.subplots()[1]
    assert rt.plot(result, "timeline", ax=ax) is ax.figure and ax.get_title("left") + ax.get_title()
    assert f"{result.samples:,} positions" in pdf_text(rt.report(result, "run.pdf"))
    with pytest.raises(rt.RheotrapError, match="exists"):
        rt.report("run.h5", "run.pdf")


def test_simulated_data_know_the_set_up_but_not_the_answer():
    data = rt.simulate(viscosity=5e-3, radius="0.5um", duration=5, seed=3)
    assert (data.conditions.radius, data.conditions.stiffness, data.positions.shape) == (5e-7, None, (5000, 2))
    assert rt.analyze(data).parameters["viscosity"].covers(5e-3)
    assert viscosity(rt.analyze(data, radius=1e-6)) == pytest.approx(viscosity(rt.analyze(data)) / 2, rel=0.01)


def test_a_plan_is_the_commands(capsys):
    plan = rt.plan(viscosity=5e-3, precision="2%")
    (printed,) = command(capsys, "plan", "--viscosity", "5mPa.s", "--precision", "2%", "--json").objects
    assert (plan.duration, plan.to_frame()["precision"].to_dict()) == (printed["duration"], printed["precision"])
    assert "±2%" in repr(plan)


def test_a_series_and_its_users_text():
    amend(Path("run.csv"), notes=HOSTILE + "\x1b[2J")
    result = rt.analyze("run.csv", **KNOWN, keep=True)
    Series(Path("day")).add_run(Path("run.csv"), HOSTILE, 1, result)
    series = rt.load_series("day")
    assert list(series.to_frame()["sample"]) == [HOSTILE]
    assert series.summary().set_index("parameter")["mean"]["viscosity"] == pytest.approx(viscosity(result))
    with pytest.warns(UserWarning, match="kept"):
        assert viscosity(rt.analyze(series)[0]) == viscosity(result)
    assert len(rt.plot(series).axes) == 1
    for shown in (result, series):
        assert HOSTILE in str(shown) and "mPa·s" in str(shown) and "\x1b" not in str(shown)
        assert "<img" not in shown._repr_html_() and "&lt;img" in shown._repr_html_()


def test_a_series_goes_on_past_a_damaged_side_file():
    for path in (Path("run.csv"), rt.simulate("other.csv", duration=1)):
        Series(Path()).add_run(path, "water", None, None)
    Path("other.csv.rheotrap.json").write_text("{")
    with pytest.warns(UserWarning, match="left out.*damaged"):
        assert [result.path.name for result in rt.analyze(".", **KNOWN)] == ["run.csv"]
    with pytest.raises(rt.RheotrapError, match="damaged"):
        rt.analyze(["run.csv", "other.csv"], **KNOWN)


def test_a_file_that_changed_is_not_plotted_as_the_old_result():
    result = rt.analyze("run.csv", **KNOWN)
    rt.simulate("run.csv", duration=2, overwrite=True)
    with pytest.raises(rt.RheotrapError, match="changed"):
        rt.plot(result)


@pytest.mark.parametrize(
    ("attempt", "words"),
    [
        (lambda: rt.analyze("run.csv", raduis=1e-6), "Did you mean radius"),
        (lambda: rt.analyze("run.csv", radius="1"), "radius: '1' needs a unit"),
        (lambda: rt.analyze("run.csv", radius=[1e-6]), "radius"),
        (lambda: rt.analyze("run.csv", temperature=22), "Check its unit"),
        (lambda: rt.analyze("run.csv", rate=-5), "rate: .*more than zero"),
        (lambda: rt.analyze("run.csv", rate=float("nan")), "rate: "),
        (lambda: rt.analyze("run.csv", method="guess"), "method: "),
        (lambda: rt.analyze("run.csv", model=2), "model: "),
        (lambda: rt.analyze("run.csv", stiffness=(1e-6, 1e-6, 1e-6)), "stiffness: "),
        (lambda: rt.analyze(["run.csv", "gone.csv"]), "gone.csv"),
        (lambda: rt.analyze(np.random.default_rng(0).normal(0, 1e-8, (99, 2))), "option rate"),
        (lambda: rt.analyze(np.ones((99, 2)), rate=100, keep=True), "name of a file"),
        (lambda: rt.analyze(None), "NoneType is no file name"),
        (lambda: rt.track(np.zeros((20, 32, 32), "u1")), "No bead"),
        (lambda: rt.load_series("."), "not a series"),
        (lambda: rt.plot(rt.load("run.csv"), "cloud"), "Choose from trace"),
        (lambda: rt.simulate("run.csv"), "exists"),
    ],
)
def test_every_error_has_one_base_and_speaks_python(attempt, words):
    with pytest.raises(rt.RheotrapError, match=words) as raised:
        attempt()
    assert "--" not in str(raised.value)


def test_the_import_is_light_and_a_batch_starts_no_process():
    script = """
import sys
import rheotrap as rt
assert not {"numpy", "typer", "pandas"} & sys.modules.keys()
import psutil
from rheotrap.app.measurement.offline import batch
batch.WORTH_SPAWNING_BYTES = 0
assert len(rt.analyze(["run.csv"] * 2, radius=1e-6)) == 2
assert not psutil.Process().children() and not {"PyQt6", "matplotlib"} & sys.modules.keys()
"""
    Path("script.py").write_text(script)
    subprocess.run([sys.executable, "script.py"], check=True)


def test_every_public_name_loads_and_explains_itself():
    assert all(inspect.getdoc(getattr(rt, name)) for name in rt.__all__)
