"""Each kind of input gives one number and one status, through whichever door it comes."""

import math
import shutil

import numpy as np
import pytest

from rheotrap.app.files.series import Series
from rheotrap.app.files.series_tables import save_series_table
from rheotrap.app.measurement import offline
from rheotrap.app.measurement.live import measure
from rheotrap.app.measurement.settings import CameraChoice, RunSettings
from rheotrap.app.results.wording import parameter_rows, status
from rheotrap.fake_hardware import Simulation, film
from tests.app.sample_files import command, pdf_text, read_csv, write_table

SCENE = Simulation(real_time=False, sensor=(48, 48))
SCALES = {"rate": (1000.0, "1000Hz"), "pixel_size": (1e-7, "100nm")}
CORRECTIONS = {"radius": (1.25e-6, "1.25um"), "start": (0.25, "0.25s"), "model": ("newtonian", "newtonian")}


def recording(folder):
    measure(CameraChoice(simulation=SCENE), RunSettings(folder / "run.h5", SCENE.conditions, duration=1.0))
    return folder / "run.h5", {}


def padded_video(folder):
    np.save(folder / "run.npy", film(SCENE, 1000)[0][(np.arange(1200) / 1.2 + 1e-9).astype(int)])
    return folder / "run.npy", SCALES


def table(folder):
    return write_table(folder / "run.csv", seconds=2), {}


def free_beads(folder):
    walks = np.random.default_rng(1).normal(0, 0.07, (8, 100, 2)).cumsum(axis=1)
    rows = [f"{i / 50},{bead},{x},{y}" for bead, walk in enumerate(walks) for i, (x, y) in enumerate(walk)]
    (folder / "run.csv").write_text("\n".join(["t_s,particle,x_um,y_um", *rows]), encoding="utf-8")
    return folder / "run.csv", {"free_beads": (True, None)}


@pytest.fixture(scope="module", params=[recording, padded_video, table, free_beads])
def original(request, tmp_path_factory):
    return request.param(tmp_path_factory.mktemp("input"))


@pytest.mark.parametrize("is_kept", [False, True])
def test_one_number_and_one_status(original, is_kept, open_window, tmp_path, capsys):
    source, needed = original
    path = tmp_path / source.name
    shutil.copy(source, path)
    settings = needed | (CORRECTIONS if is_kept else {})
    given = {name: value for name, (value, _) in settings.items()}
    options = [word for name, (_, text) in settings.items() for word in (f"--{name.replace('_', '-')}", text) if word]
    expected = offline.analyse_file(path, offline.Overrides(**given))
    if is_kept:
        assert command(capsys, "analyze", path, *options, "--keep").code == 0
        given, options = {}, []
    name = expected.result.conditions.friction_name
    answers = {}

    def of_result(result):
        return result.zero_shear.value, status(result)

    def of_table(file):
        (row,) = read_csv(file)
        return float(next(row[key] for key in row if key.startswith(name))), row["status"]

    answers["Python"] = of_result(offline.analyse_file(path, offline.Overrides(**given)).result)
    (printed,) = command(capsys, "analyze", path, *options, "--json", "-o", tmp_path / "results.csv").objects
    answers["command"] = printed["parameters"][name]["value"], printed["status"]
    answers["CSV"] = of_table(tmp_path / "results.csv")

    user = open_window(path)
    user.until(lambda: user.state.review.file)
    user.state.player.set_speed(math.inf)
    user.state.review.change(**given)
    user.settle()
    answers["window"] = of_result(user.result)
    assert user.answer.count.text().removeprefix("⚠ ") == expected.status.replace("Good", "")
    if not expected.recipe.settings.free_beads:  # a replay follows one bead
        user.play_to_the_end()
        answers["replay"] = of_result(user.state.status.outcome.result)
    user.add_to_series()
    user.settle()
    series = Series(user.state.series.folder)
    answers["series"] = of_result(series.runs[0].result)
    save_series_table(series.contents(), tmp_path / "series.csv", "runs")
    answers["series CSV"] = of_table(tmp_path / "series.csv")

    assert answers == dict.fromkeys(answers, (pytest.approx(of_result(expected.result)[0], rel=1e-9), expected.status))
    assert command(capsys, "report", series.folder, "-o", tmp_path / "series.pdf").code == 0
    text, (row,) = pdf_text(tmp_path / "series.pdf"), parameter_rows({name: expected.result.zero_shear})
    assert f"{row.label} {row.value} {row.interval}" in text
    assert f"Status: {expected.status}." in text


def test_keep_holds_the_stretch_the_model_and_the_method(open_window, write_table):
    path = write_table("step.csv", (0.002, 2), (0.006, 2))
    user = open_window(path)
    user.settle()
    page = user.steps.review
    assert not page.keep.isEnabled()
    user.type(page.end, "2")
    user.choose(page.model, "Newtonian")
    user.choose(page.method, "Bayesian, in two steps")
    user.settle()
    user.click(page.keep)
    user.settle()
    assert not page.keep.isEnabled()
    assert offline.analyse_file(path).result == user.result
    assert (user.result.method, user.result.samples, user.result.model_was_chosen) == ("two-step", 2000, False)

    user.drop(path)
    user.settle()
    assert page.end.value == 2
    user.type(page.start, "1")
    user.settle()
    assert user.result.samples == 1000
