"""Settings are resolved once, and kept with the data that they were given for."""

import ast
import csv
import dataclasses
import inspect
import json
import math
import re
import shutil
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from rheotrap.analysis import Conditions, Estimate, Fluid
from rheotrap.app.cli.inputs import known_settings
from rheotrap.app.files.amendments import Amendments, amend, read_amendments
from rheotrap.app.files.profiles import ProfileStore, RigProfile
from rheotrap.app.files.recording import write_stack
from rheotrap.app.files.series import Series
from rheotrap.app.measurement import offline
from rheotrap.app.measurement.opening import Overrides, resolve
from rheotrap.app.measurement.replay import Replay
from rheotrap.app.results.recipe import Settings
from rheotrap.drivers import CameraSettings
from rheotrap.fake_hardware import Simulation, film, simulate
from tests.app.measurement.runs import PATIENCE
from tests.app.sample_files import BEAD, CONDITIONS, command, write_table
from tests.drivers.video import writers


def names(settings):
    return {field.name for field in dataclasses.fields(settings)}


def analysed(capsys, *arguments):
    (result,) = command(capsys, "analyze", *arguments, "--json").objects
    assert "error" not in result, result
    return result


def viscosity(result):
    return result["parameters"]["viscosity"]["value"]


def remarks(result):
    return {remark["code"] for remark in result["remarks"]}


def test_every_condition_is_a_setting_and_every_setting_an_option():
    assert names(Conditions) <= names(Settings)
    assert names(Settings) - set(inspect.signature(known_settings).parameters) <= {"gain_uncertainty"}


def test_only_the_commands_speak_of_their_options():
    root = Path(__file__).parents[3]
    folders = ("analysis", "drivers", "tracking", "app/files", "app/measurement", "app/results")
    for path in (path for folder in folders for path in (root / folder).rglob("*.py")):
        nodes = list(ast.walk(ast.parse(path.read_text(encoding="utf-8"))))
        docstrings = {node.value for node in nodes if isinstance(node, ast.Expr)}
        texts = [node.value for node in nodes if isinstance(node, ast.Constant) and node not in docstrings]
        assert not [text for text in texts if isinstance(text, str) and re.search(r"(^| )--[a-z]", text)], path


def test_each_setting_comes_from_the_strongest_origin():
    rig = RigProfile("rig", conditions=Conditions(radius=3e-6, temperature=303.0, height=30e-6))
    kept = Amendments(Settings(radius=2e-6, temperature=302.0))
    own = Settings(radius=4e-6, temperature=304.0, height=40e-6, exposure=1e-3)
    recipe = resolve(Overrides(radius=1e-6, profile=rig), kept, own)
    assert recipe.conditions == Conditions(radius=1e-6, temperature=302.0, height=30e-6, exposure=1e-3)
    origins = [recipe.origin(name) for name in ("radius", "temperature", "height", "exposure", "noise")]
    assert origins == ["given", "kept", "profile", "file", "default"]


def test_a_given_stretch_or_method_replaces_the_kept_one_whole():
    kept = Amendments(Settings(start=1.0, end=2.0, two_step=True, model="jeffreys"))
    assert resolve(Overrides(start=5.0, method="cnn"), kept).settings == Settings(start=5.0, method="cnn")


@pytest.fixture
def kept(tmp_path, capsys):
    path = write_table(tmp_path / "run.csv", seconds=2)
    return path, viscosity(analysed(capsys, path, "--radius", "2um", "--end", "1s", "--keep"))


def test_kept_settings_leave_a_later_file_of_the_same_name_alone(kept, capsys):
    path, _ = kept
    amend(path, rejected="dust")
    later = analysed(capsys, write_table(path, seconds=2, seed=1))
    assert (later["conditions"]["radius"], later["samples"], later["rejected"]) == (None, 2000, None)
    assert remarks(later) == {"kept_for_other_data"}


def test_a_renamed_file_finds_its_settings_even_after_another_took_its_name(kept, capsys):
    path, value = kept
    renamed = path.rename(path.with_name("water.csv"))
    assert viscosity(analysed(capsys, renamed)) == value
    analysed(capsys, write_table(path, seconds=2, seed=1), *BEAD, "--keep")
    found = analysed(capsys, renamed)
    assert (viscosity(found), remarks(found)) == (value, {"renamed", "kept_settings"})
    amend(renamed, notes="mine")
    assert read_amendments(renamed).overrides.radius == 2e-6
    assert len(list(path.parent.glob("*.rheotrap.json"))) == 2


def test_a_file_that_is_sorted_into_a_subfolder_finds_its_settings(kept, capsys):
    path, value = kept
    (path.parent / "good").mkdir()
    moved = path.rename(path.parent / "good" / path.name)
    assert viscosity(analysed(capsys, moved)) == value
    amend(moved, notes="mine")
    assert read_amendments(moved).overrides.radius == 2e-6


def test_the_table_of_results_says_that_kept_settings_apply(kept, tmp_path, capsys):
    command(capsys, "analyze", kept[0], "-o", tmp_path / "results.csv")
    assert next(csv.DictReader((tmp_path / "results.csv").read_text().splitlines()))["remarks"] == "kept_settings"


def test_a_copy_takes_nothing_from_an_original_that_is_still_there(kept, capsys):
    assert analysed(capsys, shutil.copy(kept[0], kept[0].with_name("copy.csv")))["conditions"]["radius"] is None


def test_a_side_file_of_format_1_applies_and_is_then_bound_to_the_content(tmp_path, capsys):
    path, side = write_table(tmp_path / "run.csv", seconds=2), tmp_path / "run.csv.rheotrap.json"
    side.write_text(json.dumps({"format": "rheotrap amendments", "format_version": 1, "overrides": {"radius": 2e-6}}))
    assert analysed(capsys, path, "--keep")["settings"]["radius"] == {"value": 2e-6, "origin": "kept"}
    assert analysed(capsys, write_table(path, seconds=3))["conditions"]["radius"] is None


def test_a_series_follows_what_is_kept_for_a_file_outside_its_folder(kept, tmp_path, capsys):
    series = Series(tmp_path / "day")
    offline.add_to_series(offline.analyse_file(kept[0]), series, "water")
    changed = viscosity(analysed(capsys, kept[0], "--radius", "1um", "--keep"))
    assert series.runs[0].result.zero_shear.value == changed == pytest.approx(2 * kept[1], rel=0.01)


def test_analyze_and_record_drop_a_noise_floor_of_another_exposure_alike(tmp_path, capsys):
    rig = RigProfile("noisy", camera_settings=CameraSettings(exposure=5e-4), conditions=CONDITIONS)
    ProfileStore().save(rig.with_noise_floor(Estimate(1e-9, 0.99e-9, 1.01e-9, "m")))
    table = write_table(tmp_path / "run.csv", seconds=2)
    assert analysed(capsys, table, "--profile", "noisy", "--exposure", "0.5ms")["conditions"]["noise"] == 1e-9
    other = "--profile", "noisy", "--exposure", "0.2ms", "--json"
    for ran in (
        command(capsys, "analyze", table, *other),
        command(capsys, "record", *other, "--fast", "--duration", "0.5s", "-o", tmp_path / "run.h5"),
    ):
        assert ran.objects[0]["conditions"]["noise"] != 1e-9
        assert "the exposure was" in ran.err
    assert analysed(capsys, tmp_path / "run.h5", "--profile", "noisy")["settings"]["noise"]["origin"] == "frames"


def test_exports_give_the_corrected_answer_without_options(tmp_path, capsys):
    run = tmp_path / "run.h5"
    command(capsys, "record", "--fast", "--duration", "1s", "--save-video", "-o", run)
    kept = viscosity(analysed(capsys, run, "--rate", "500Hz", "--pixel-size", "80nm", "--keep"))
    for verb, name in (("export", "a.csv"), ("export", "a.tif"), ("track", "b.csv")):
        assert command(capsys, verb, run, "-o", tmp_path / name).code == 0
        assert viscosity(analysed(capsys, tmp_path / name)) == pytest.approx(kept, rel=1e-6)
    (tmp_path / "a.csv.rheotrap.json").unlink()
    alone = analysed(capsys, tmp_path / "a.csv", *BEAD, "--exposure", "0.5ms")
    assert (alone["rate_hz"], alone["pixel_size_m"]) == (500, pytest.approx(80e-9))


def test_an_export_yields_to_a_profile_or_a_pixel_size_as_its_recording_does(tmp_path, capsys):
    run, exports = tmp_path / "run.h5", (tmp_path / "a.csv", tmp_path / "a.tif")
    for name, known in (("then", replace(CONDITIONS, stiffness=1e-6)), ("now", Conditions(radius=2e-6))):
        ProfileStore().save(RigProfile(name, conditions=known, pixel_size=1e-7))
    command(capsys, "record", "--profile", "then", "--fast", "--duration", "0.5s", "--save-video", "-o", run)
    amend(run, rejected="dust", notes="odd")
    for export in exports:
        command(capsys, "export", run, "-o", export)
    for given in (Overrides(profile=ProfileStore().load("now")), Overrides(pixel_size=8e-8)):
        first, *others = (offline.load(path, given) for path in (run, *exports))
        for other in others:
            assert (other.conditions, other.kept.rejected, other.kept.notes) == (first.conditions, "dust", "odd")
    amend(exports[0], overrides=Settings(height=5e-6))
    command(capsys, "export", run, "-o", exports[0], "--overwrite")
    assert offline.load(exports[0]).conditions.height == 5e-6


@pytest.mark.parametrize("tracked_at", [(), ("--rate", "100Hz"), ("--rate", "50Hz")])
def test_a_rate_means_the_same_for_a_padded_video_and_its_table(tmp_path, capsys, tracked_at):
    frames, video = film(Simulation(sensor=(48, 48)), 200)[0].repeat(2, 0), tmp_path / "a.avi"
    write_stack(video, [frames], frames.shape, frames.dtype, 100)
    command(capsys, "track", video, *tracked_at)
    for rate in (100.0, 50.0):
        for path in (video, tmp_path / "a.csv"):
            dataset = offline.load(path, Overrides(rate=rate, pixel_size=1e-7))
            assert (dataset.trajectory.rate, len(dataset.trajectory)) == (50, 200)
            assert [warning.code for warning in dataset.warnings] == ["duplicated_frames"]


def test_free_beads_use_a_recording_s_radius_and_temperature(tmp_path, capsys):
    run = tmp_path / "run.h5"
    scene = "--radius 0.8um --temperature 30C --fast --duration 0.1s --save-video --roi full --free-beads 3"
    command(capsys, "record", *scene.split(), "-o", run)
    conditions = analysed(capsys, run, "--free-beads")["conditions"]
    assert (conditions["radius"], conditions["temperature"]) == pytest.approx((0.8e-6, 303.15))


def test_a_replay_opens_the_kept_sheet(tmp_path):
    import h5py

    scene = Simulation(sensor=(48, 48))
    with h5py.File(tmp_path / "two.h5", "w") as file:
        file["short"], file["long"] = film(scene, 100)[0], film(scene, 300)[0]
    amend(tmp_path / "two.h5", overrides=Settings(sheet="long"))
    with Replay(tmp_path / "two.h5") as replay:
        assert replay.length == 300


def test_changes_in_a_stretch_are_timed_on_the_file_s_clock(tmp_path):
    def changing(name, *halves):
        parts = [simulate(Fluid(eta), k, CONDITIONS, 1000, 14, seed).positions for seed, (eta, k) in enumerate(halves)]
        given = Overrides(radius=1e-6, start=6.0, changes=True, model="newtonian")
        result = offline.analyse_file(write_table(tmp_path / name, np.concatenate(parts)), given).result
        found = (re.search(r" at ([\d.]+) s", warning.message) for warning in result.warnings)
        return [float(match[1]) for match in found if match]

    stiffer, thicker = changing("a.csv", (1e-3, 2e-6), (1e-3, 6e-6)), changing("b.csv", (1e-3, 2e-6), (3e-3, 2e-6))
    assert (len(stiffer) >= 1, len(thicker)) == (True, 2)
    assert stiffer + thicker == pytest.approx([14] * (len(stiffer) + 2), abs=1)


@pytest.mark.parametrize(("stiffness", "is_used"), [("4uN/m", True), ("40uN/m", False)])
def test_the_methods_name_only_the_calibrations_that_the_fit_used(tmp_path, stiffness, is_used):
    from rheotrap.app.files.report.methods import methods_paragraphs

    def methods(given):
        return " ".join(methods_paragraphs([offline.analyse_file(table, given)], "rheotrap"))

    given = Overrides(radius=1e-6, stiffness=float(stiffness.removesuffix("uN/m")) * 1e-6, noise=1e-9)
    table = write_table(tmp_path / "run.csv", seconds=3)
    text = methods(given)
    assert ("calibrated stiffness" in text) == is_used
    assert "noise was taken" not in text  # it means nothing without the exposure
    assert "calibrat" not in methods(replace(given, method="acf"))


def test_a_table_that_is_padded_from_145_to_150_hz(tmp_path, capsys):
    metres = simulate(Fluid(1e-3), 1e-6, CONDITIONS, 145, 20).positions
    padded = metres[(np.arange(3000) * 145 / 150 + 1e-9).astype(int)]
    for name, rows, rate in (("plain.csv", metres, 145), ("padded.csv", padded, 150)):
        cells = np.column_stack([np.arange(len(rows)) / rate, rows * 1e9])
        np.savetxt(tmp_path / name, cells, ("%.5f", "%.2f", "%.2f"), ",", header="t_s,x_nm,y_nm", comments="")
    plain = viscosity(analysed(capsys, tmp_path / "plain.csv", *BEAD))
    for rate in ((), ("--rate", "145Hz"), ("--rate", "150Hz")):
        result = analysed(capsys, tmp_path / "padded.csv", *BEAD, *rate)
        assert (viscosity(result), result["missing"]) == (pytest.approx(plain, rel=1e-3), 0)


@pytest.mark.parametrize("ratio", [150 / 145, 2])
def test_a_padded_video_is_the_same_tracked_replayed_or_as_free_beads(tmp_path, capsys, ratio):
    frames = film(Simulation(sensor=(48, 48)), 400)[0]
    plain, padded = tmp_path / "plain.npy", tmp_path / "padded.npy"
    np.save(plain, frames)
    np.save(padded, frames[(np.arange(math.ceil(400 * ratio)) / ratio + 1e-9).astype(int)])
    scales = "--rate", "1000Hz", "--pixel-size", "100nm", *BEAD
    truth = pytest.approx(viscosity(analysed(capsys, plain, *scales)), rel=1e-6)
    for rate in ((), scales[:2]):
        command(capsys, "track", padded, "--overwrite", *rate)
        assert viscosity(analysed(capsys, tmp_path / "padded.csv", *scales)) == truth
    free = [viscosity(analysed(capsys, path, *scales, "--free-beads")) for path in (plain, padded)]
    assert free[0] == free[1]
    with Replay(padded, Overrides(1e-6, 295.15, rate=1000.0, pixel_size=1e-7), speed=math.inf) as replay:
        replay.play()
        assert replay.wait(PATIENCE).result.zero_shear.value == truth
        replay.seek(2)  # which leaves the answer to the running estimate
        replay.play()
        running = replay.wait(PATIENCE).result
        assert (running.missing, running.zero_shear.value) == (0, pytest.approx(truth.expected, rel=0.05))


def test_a_single_copied_frame_is_a_gap(tmp_path):
    frames = film(Simulation(sensor=(48, 48)), 100)[0]
    frames[[1, 60, 61]] = frames[[0, 59, 59]]
    dataset = offline.load(writers.write_npy(tmp_path / "a.npy", frames), Overrides(rate=1000.0, pixel_size=1e-7))
    assert np.flatnonzero(np.isnan(dataset.trajectory.positions[:, 0])).tolist() == [1, 60, 61]
    assert "duplicated_frames" in [warning.code for warning in dataset.warnings]


@pytest.mark.parametrize(
    ("kept", "unserved", "served"),
    [
        ({"method": "cnn"}, {"model": "jeffreys"}, {"model": "newtonian"}),
        ({"free_beads": True}, {"changes": True}, {"model": "jeffreys"}),
    ],
)
def test_a_kept_method_yields_to_an_option_that_it_cannot_serve(kept, unserved, served):
    amendments = Amendments(Settings(**kept))
    assert resolve(Overrides(**unserved), amendments).settings == Settings(**unserved)
    assert resolve(Overrides(**served), amendments).settings == Settings(**kept, **served)


def test_a_profile_that_was_kept_in_format_1_yields_to_another(tmp_path):
    path = write_table(tmp_path / "run.csv", seconds=1)
    kinds = "stiffness", "noise", "radius", "pixel_size", "temperature", "height"
    kept = {"radius": 2e-6, "rate": 500.0} | {f"{kind}_uncertainty": 0.02 for kind in kinds}
    document = {"format": "rheotrap amendments", "format_version": 1, "overrides": kept}
    (tmp_path / "run.csv.rheotrap.json").write_text(json.dumps(document))
    for _ in ("as stored", "once it has been written again"):
        other = offline.load(path, Overrides(profile=RigProfile("other", conditions=Conditions(radius=3e-6))))
        assert (offline.load(path).conditions.radius, other.conditions.radius) == (2e-6, 3e-6)
        assert other.trajectory.rate == 500
        amend(path, notes="seen")
