import json
import shutil
from pathlib import Path

import numpy as np
import openpyxl
import pytest

import rheotrap as rt
from rheotrap.analysis import Conditions
from rheotrap.app.errors import Cancelled, InputError
from rheotrap.app.files.amendments import read_amendments
from rheotrap.app.files.profiles import RigProfile
from rheotrap.app.files.report import document
from rheotrap.app.files.series import OTHER_DATA, Series
from rheotrap.app.files.series_tables import TABLES
from rheotrap.app.measurement import offline
from rheotrap.app.measurement.offline import analysing
from rheotrap.app.measurement.offline.importing import copy_into
from rheotrap.app.measurement.opening import Overrides
from rheotrap.app.measurement.series_editing import SeriesEditor
from rheotrap.app.results.plots.series import main_figure
from rheotrap.app.results.series import Amount
from rheotrap.fake_hardware import Simulation, film
from tests.app.sample_files import ODD_NAMES, STIFFNESS, VISCOSITY, command, made_up_result, read_csv, write_table
from tests.drivers.video.test_micro_manager import write_part
from tests.drivers.video.writers import write_folder, write_npy

VERSION_1 = Path(__file__).parents[1] / "files" / "stored" / "version-1"
KNOWN = {"radius": "1um", "temperature": "22C", "model": "newtonian", "fluid_density": 0}


def filed(series, sample, bead):
    path = series.next_path(sample, bead)
    path.write_text(path.name)
    series.add_run(path, sample, bead, made_up_result(1e-3))
    return path


def places(series):
    return [(run.sample, run.bead) for run in series.runs]


@pytest.fixture
def editor(tmp_path):
    series = Series(tmp_path / "day")
    for place in (("PEO", 1), ("PEO", 2), ("POE", 1), ("POE", 1), ("POE", 2)):
        filed(series, *place)
    return SeriesEditor(series)


def test_a_merge_pools_no_beads_and_a_rename_merges_nothing(editor):
    editor.describe("POE", variables={"pH": Amount(7)})
    with pytest.raises(InputError, match="already"):
        editor.rename("POE", "PEO")
    editor.merge("POE", "PEO")
    assert places(editor.series) == [("PEO", bead) for bead in (1, 2, 3, 3, 4)]
    assert [sample.described for sample in editor.series.samples] == ["pH 7"]


@pytest.mark.parametrize("seed", range(3))
def test_any_edits_are_undone_and_redone_exactly(editor, seed):
    rng, series = np.random.default_rng(seed), editor.series
    states = [series.contents()]
    while len(states) < 9 and series.runs:
        run, other = series.runs[rng.integers(len(series.runs))], str(rng.choice(["PEO", "POE", "new"]))
        edit, *arguments = [
            (editor.move, [run.path], other, int(rng.integers(3)) or None),
            (editor.remove, [run.path]),
            (editor.remove_samples, [other]),
            (editor.rename, run.sample, other),
            (editor.merge, run.sample, other),
            (lambda path: editor.annotate([path], rejected="dust"), run.path),
            (lambda name: editor.describe(name, notes="stirred"), other),
        ][rng.integers(7)]
        try:
            edit(*arguments)
        except InputError:
            assert series.contents() == states[-1]
        states += [series.contents()] * (series.contents() != states[-1])
    for step, expected in ((editor.undo, states[-2::-1]), (editor.redo, states[1:])):
        for state in expected:
            step()
            assert series.contents() == state
    assert len(list(series.folder.glob("*.h5"))) == 5


def test_an_undo_keeps_later_runs_and_pools_them_with_no_other_bead(editor):
    series = editor.series
    editor.move([series.runs[1].path], "POE")
    filed(series, "PEO", 2)
    editor.rename("POE", "PAM")
    filed(series, "PAM", 2)
    filed(series, "PAM", 4)
    editor.undo()
    editor.undo()
    assert places(series)[1] == ("PEO", 2)
    assert places(series)[5:] == [("PEO", 3), ("POE", 2), ("POE", 4)]
    assert [sample.name for sample in series.samples] == ["PEO", "POE"]


@pytest.fixture
def day(tmp_path):
    edits = rt.edit_series(tmp_path / "day")
    for seed in range(3):
        edits.add(write_table(tmp_path / "data.csv", seconds=4, seed=seed), "A" if seed else "B", **KNOWN)
    return edits, tmp_path / "day"


def viscosities(folder):
    return np.array([run.result.zero_shear.value for run in rt.load_series(folder).runs])


def losses(folder):
    return rt.load_series(folder).to_frame("moduli").set_index(["sample", "omega_rad_s"])["loss_pa"]


def test_a_moved_series_is_corrected_as_a_whole_and_its_data_stay(day, tmp_path):
    with pytest.raises(InputError, match="already, as bead 2 of A"):
        day[0].add(tmp_path / "data.csv", "B", **KNOWN)
    (tmp_path / "data.csv").unlink()
    folder = day[1].rename(tmp_path / "moved")
    edits, series, before = rt.edit_series(folder), rt.load_series(folder), viscosities(folder)
    raw, loss = [run.path.read_bytes() for run in series.runs], losses(folder)
    edits.correct(series.runs, radius="2um")
    assert viscosities(folder) == pytest.approx(before / 2, rel=1e-3)
    ratios = (losses(folder) / loss).dropna()
    assert ratios.tolist() == pytest.approx([0.5] * max(len(ratios), 20), rel=1e-3)
    assert offline.analyse_file(series.runs[0].path).result.zero_shear.value == viscosities(folder)[0]
    assert edits.undo() == "Correct 3 runs"
    assert viscosities(folder).tolist() == before.tolist()
    assert not offline.lacking_curves(rt.load_series(folder))
    assert [run.path.read_bytes() for run in series.runs] == raw


def test_keeping_settings_for_the_original_loses_no_correction_of_its_copy(day, tmp_path):
    edits, folder = day
    edits.correct(rt.load_series(folder).runs[2], radius="2um")
    offline.keep(offline.analyse_file(tmp_path / "data.csv", Overrides(temperature=300.0)))
    assert rt.load_series(folder).runs[2].result.conditions.radius == pytest.approx(2e-6)


def test_a_cancelled_correction_changes_nothing(day):
    series = Series(day[1])
    before = series.contents(), [read_amendments(run.path) for run in series.runs]

    def progress(text, _):
        if text.startswith("3 of"):
            raise Cancelled

    with pytest.raises(Cancelled):
        SeriesEditor(series, jobs=1).correct([run.path for run in series.runs], Overrides(radius=2e-6), progress)
    assert before == (series.contents(), [read_amendments(run.path) for run in series.runs])


def test_a_samples_own_stiffness_goes_with_the_sample(day, tmp_path):
    edits, folder = day

    def stiffnesses():
        return [run.result.conditions.stiffness for run in rt.load_series(folder).runs]

    edits.describe("A", stiffness="4uN/m")
    edits.add(write_table(tmp_path / "more.csv", seconds=4, seed=9), "A", **KNOWN)
    assert stiffnesses() == [None, *[pytest.approx(STIFFNESS)] * 3]
    edits.move(rt.load_series(folder).runs[1], "B")
    assert stiffnesses()[:2] == [None, None]
    edits.undo()
    assert read_amendments(rt.load_series(folder).runs[1].path).overrides.stiffness == pytest.approx(STIFFNESS)


def test_a_series_of_the_first_release_gets_its_curves_and_keeps_its_results(tmp_path):
    series = Series(Path(shutil.copytree(VERSION_1, tmp_path / "old")))
    outside = write_table(tmp_path / "outside.csv", seconds=4)
    index = json.loads((series.folder / "series.json").read_text())
    index["runs"].append(index["runs"][0] | {"file": outside.as_posix(), "bead": 2})
    (series.folder / "series.json").write_text(text := json.dumps(index))
    assert "curves are missing" in main_figure(series.contents()).caption
    assert not offline.complete_curves(series, jobs=1)
    assert (series.folder / "series.json").read_text() == text
    SeriesEditor(series).gather()
    outside.unlink()
    assert all(run.path.exists() for run in series.runs)
    assert "msd" in series.contents().runs[1].curves.tables


def test_the_workbook_and_the_tables_of_a_series(day, tmp_path, capsys):
    edits, folder = day
    texts = [*ODD_NAMES, "水凝胶 ж", "{=1+1}", "http://a.b", "<r>&</r>", "007"]
    (tmp_path / "sweep.csv").write_text("omega_rad_s,loss_pa\n" + "".join(f"{w},{w * 2e-3}\n" for w in range(1, 9)))
    edits.describe("A", {"=pH": 7, "Concentration": (1, "mg/mL")}, rheometer=tmp_path / "sweep.csv")
    for text in texts:
        edits.describe(text)
    edits.reject(rt.load_series(folder).runs[0], "=dust")
    outputs = [
        f"--{name}={tmp_path / file}"
        for name, file in (("workbook", "a.xlsx"), ("figure", "a.svg"), ("table", "a.csv"))
    ]
    assert "1 mg/mL" in command(capsys, "series", folder, *outputs).out
    book = openpyxl.load_workbook(tmp_path / "a.xlsx")
    assert [row[0].value for row in book["Samples"]][3:] == texts
    assert {cell.data_type for sheet in book for row in sheet for cell in row} == {"s", "n", "b"}
    headings, *rows = book["Moduli"].values
    moduli = [row for row in (dict(zip(headings, row, strict=True)) for row in rows) if row["loss_pa"]]
    assert {row["sample"] for row in moduli} == {"A"}
    assert [row["loss_pa"] / row["omega_rad_s"] for row in moduli] == pytest.approx([VISCOSITY] * len(moduli), rel=0.1)
    assert sum(bool(row["rheometer_loss_pa"]) for row in read_csv(tmp_path / "a.csv")) == 8
    assert "G″ rheometer" in (tmp_path / "a.svg").read_text(encoding="utf-8")
    assert command(capsys, "series", folder, *outputs).refused("already exists")
    assert command(capsys, "series", folder, "--against", "age").refused("=pH, Concentration (mg/mL)")
    assert len(rt.plot(rt.load_series(folder), "moduli", "msd").axes) == 2

    assert command(capsys, "analyze", folder, "--moduli", tmp_path / "moduli.csv").code == 0
    found = {(row["sample"], row["bead"], row["rejected"]) for row in read_csv(tmp_path / "moduli.csv")}
    assert found == {("B", "1", "'=dust"), ("A", "1", ""), ("A", "2", "")}


def test_record_files_each_run_as_a_new_bead(tmp_path, capsys):
    folder = tmp_path / "day"
    rt.edit_series(folder).describe("gel", stiffness="4uN/m")
    assert command(capsys, "record", "--series", folder, "--fast").refused("both")
    ran = command(capsys, "record", "--series", folder, "--sample", "gel", "--fast", "--duration", "1s")
    assert ran.code == 0 and "gel_bead01_run01.h5" in ran.out
    result = rt.record(series=folder, sample="gel", fast=True, duration=1)
    runs = rt.load_series(folder).runs
    assert [(run.sample, run.bead) for run in runs] == [("gel", 1), ("gel", 2)]
    assert (runs[1].path, runs[1].result.conditions.stiffness) == (result.path, pytest.approx(4e-6))
    assert {"loss", "msd"} <= runs[0].curves.tables.keys()


def test_a_recorded_stiffness_leaves_with_its_sample(tmp_path):
    edits, series = rt.edit_series(tmp_path), Series(tmp_path)
    edits.describe("gel", stiffness="5uN/m")
    path = rt.record(series=tmp_path, sample="gel", fast=True, duration=1, model="newtonian").path

    def stiffness():
        (run,) = series.runs
        assert run.result.conditions == offline.analyse_file(path).result.conditions
        return run.result.conditions.stiffness

    edits.describe("gel", stiffness=None)
    assert stiffness() is None
    edits.undo()
    assert stiffness() == 5e-6
    rig = series.keep_calibrations(RigProfile("rig", conditions=Conditions(stiffness=4e-6)))
    series.add_run(path, "gel", 1, series.runs[0].result, rig=rig)
    edits.describe("gel", stiffness="6uN/m")
    edits.correct(path, temperature="23C")
    edits.move(path, "water")
    assert stiffness() == 4e-6


def test_swapped_files_do_not_swap_a_rejection(day, tmp_path):
    edits, folder = day
    _, good, bad = (run.path for run in rt.load_series(folder).runs)
    edits.reject(bad, "dust")
    before = viscosities(folder)

    def swap():
        spare = good.rename(tmp_path / "spare")
        bad.rename(good)
        spare.rename(bad)
        return [run.rejected for run in rt.load_series(folder).runs]

    assert swap() == [None, OTHER_DATA, OTHER_DATA]
    assert swap() == [None, None, "dust"]
    swap()
    edits.correct([good, bad])
    assert [run.rejected for run in rt.load_series(folder).runs] == [None, "dust", None]
    assert viscosities(folder).tolist() == before[[0, 2, 1]].tolist()


def test_a_report_knows_the_samples_of_one_run_and_of_named_files(day, tmp_path, monkeypatch):
    edits, folder = day
    reported, paths = [], [run.path for run in rt.load_series(folder).runs]
    monkeypatch.setattr(document, "save_report", lambda _, series, *more: reported.append(series))
    offline.write_report(paths, tmp_path / "a.pdf", jobs=1)
    assert [run.sample for run in reported[0].runs] == ["B", "A", "A"]
    (tmp_path / "sweep.csv").write_text("omega_rad_s,loss_pa\n" + "".join(f"{w},{w * 2e-3}\n" for w in range(1, 9)))
    edits.describe("B", rheometer=tmp_path / "sweep.csv")
    edits.remove(paths[1:])
    offline.write_report([folder], tmp_path / "a.pdf", jobs=1)
    assert "G″ of B by rheometer" in [layer.label for layer in main_figure(reported[1]).plots[0].layers]


def test_undoing_a_stiffness_takes_it_from_later_runs_too(tmp_path):
    edits = rt.edit_series(tmp_path / "day")
    edits.describe("A", stiffness="40uN/m")
    edits.add(write_table(tmp_path / "data.csv", seconds=2), "A", **KNOWN)
    for step, stiffness in ((edits.undo, None), (edits.redo, 40e-6)):
        step()
        (run,) = rt.load_series(tmp_path / "day").runs
        assert (
            run.result.conditions.stiffness == offline.analyse_file(run.path).result.conditions.stiffness == stiffness
        )


def test_a_copy_stays_simulated_and_is_not_a_second_bead(tmp_path):
    edits = rt.edit_series(tmp_path / "day")
    rt.simulate(tmp_path / "a.csv", duration=2, seed=1)
    assert offline.analyse_file(edits.add(tmp_path / "a.csv", "A", **KNOWN)).is_simulated
    with pytest.raises(InputError, match="already, as bead 1 of A"):
        edits.add(shutil.copy(tmp_path / "a.csv", tmp_path / "b.csv"), "A", **KNOWN)


def test_one_variable_in_two_spellings_and_units(editor):
    edits = rt.edit_series(editor.series.folder)
    edits.describe("PEO", {"Temperature": (22, "°C"), "concentration": (1, "g/L"), "T": 1, "t": 2})
    edits.describe("POE", {"temperature ": (310.15, "K"), "CONCENTRATION": (2, "mg/mL")})
    series = rt.load_series(editor.series.folder)
    assert list(map(str, series.variables)) == ["Temperature (°C)", "Concentration (g/L)", "T", "t"]
    assert series.to_frame("samples")["Temperature (°C)"].tolist() == [22, 37]
    edits.describe("POE", {"TEMPERATURE": None})
    assert editor.series.sample("POE").described == "Concentration 2 mg/mL"


@pytest.mark.parametrize("kind", ["file", "images", "set"])
def test_a_video_travels_with_its_series_and_its_empty_field(tmp_path, kind):
    (camera := tmp_path / "camera").mkdir()
    frames, empty = (film(Simulation(sensor=(48, 48), scene=scene), 300)[0] for scene in ("trapped", "empty"))
    if kind == "set":
        notes = [{"FrameIndex": number, "ElapsedTime-ms": number} for number in range(300)]
        for name, part in (("", slice(200)), ("_1", slice(200, None))):
            write_part(video := camera / f"a_MMStack{name}.ome.tif", frames[part].astype("u2"), notes[part], "")
    else:
        video = write_npy(camera / "a.npy", frames) if kind == "file" else write_folder(camera / "a", frames)
    options = KNOWN | {"rate": 1000, "pixel_size": "100nm", "background": write_npy(camera / "empty.npy", empty)}
    edits = rt.edit_series(tmp_path / "day")
    edits.add(video, "A", **options)
    with pytest.raises(InputError, match="already"):
        edits.add(video, "B", **options)
    before = viscosities(tmp_path / "day")
    shutil.rmtree(camera)
    folder = (tmp_path / "day").rename(tmp_path / "moved")
    rt.edit_series(folder).correct(rt.load_series(folder).runs, radius="2um")
    assert viscosities(folder) == pytest.approx(before / 2, rel=1e-3)


def test_a_cancelled_copy_of_a_video_leaves_nothing(tmp_path):
    def cancel(*_):
        raise Cancelled

    with pytest.raises(Cancelled):
        copy_into(Series(tmp_path / "day"), write_npy(tmp_path / "a.npy", np.zeros((9, 9, 9))), Overrides(), cancel)
    assert list((tmp_path / "day" / "imported").iterdir()) == []


def test_the_report_holds_the_stored_results_and_fits_nothing(day, tmp_path, monkeypatch):
    series, reported = Series(day[1]), []
    first, second, _ = series.contents().runs
    series.add_run(first.path, first.sample, first.bead, made_up_result(0.123), first.curves)
    second.path.unlink()
    monkeypatch.setattr(analysing, "_fit", lambda *_: pytest.fail("fitted"))
    monkeypatch.setattr(document, "save_report", lambda *arguments: reported.extend(arguments))
    assert rt.report(series.folder, tmp_path / "day.pdf")
    (_, gone, whole), contents, failures, *_ = reported
    assert not failures
    for table in TABLES.values():
        assert repr(table(contents)) == repr(table(series.contents()))
    assert "no file" in gone.remarks[0].message
    x, _, fit, _ = whole.plots["spectrum"].layers
    assert np.median(x.y / np.interp(x.x, fit.x, fit.y)) == pytest.approx(1, abs=0.15)
