import json
import subprocess
import sys
from pathlib import Path

import pytest

from rheotrap.app.errors import InputError
from rheotrap.app.files.amendments import amend
from rheotrap.app.files.series import Series
from rheotrap.app.files.series_tables import save_series_table
from rheotrap.app.measurement.series_editing import SeriesEditor
from rheotrap.app.results.series import Sample
from rheotrap.app.results.series_statistics import summarise
from tests.app.sample_files import ODD_NAMES, made_up_result, read_csv


def add(series, sample, bead, viscosity):
    path = series.next_path(sample, bead)
    path.touch()
    series.add_run(path, sample, bead, made_up_result(viscosity))
    return path


def test_names_are_new_and_inside_the_folder(tmp_path):
    series = Series(tmp_path / "day")
    paths = [add(series, name, 1, 1e-3) for name in [*ODD_NAMES, "A", "a", "a"]]
    assert len(set(paths)) == len(paths)
    assert {path.parent for path in paths} == {series.folder}
    assert (series.next_bead("a"), series.next_bead("new")) == (2, 1)


def test_a_moved_series_keeps_its_notes_and_its_rejected_runs(tmp_path):
    series = Series(tmp_path / "day")
    series.change(lambda index: index.with_sample(Sample("=1+1")))
    good, bad = add(series, "=1+1", 1, 1e-3), add(series, "=1+1", 2, 9e-3)
    amend(good, notes="+fine")
    amend(bad, rejected="dust")
    with pytest.raises(InputError, match="reason"):
        amend(good, rejected=" ")
    moved = Series(series.folder.rename(tmp_path / "moved"))
    assert moved.runs[0].result.parameters == made_up_result(1e-3).parameters
    assert all(run.path.exists() for run in moved.runs)

    save_series_table(moved.contents(), tmp_path / "runs.csv", "runs")
    rows = [(row["sample"], row["notes"], row["rejected"]) for row in read_csv(tmp_path / "runs.csv")]
    assert rows == [("'=1+1", "'+fine", ""), ("'=1+1", "", "dust")]
    save_series_table(moved.contents(), tmp_path / "summary.csv", "summary")
    row = read_csv(tmp_path / "summary.csv")[0]
    assert (row["parameter"], row["mean"], row["scatter_between_beads_sd"]) == ("viscosity", "0.001", "")


def test_a_rejected_run_stays_so_when_its_files_are_archived(tmp_path):
    series = Series(tmp_path)
    SeriesEditor(series).annotate([path := add(series, "water", 1, 1e-3)], rejected="dust")
    for file in tmp_path.glob(f"{path.name}*"):
        file.unlink()
    assert series.runs[0].rejected == "dust"


FILING = """
import sys
from pathlib import Path
from rheotrap.app.files.series import Series
series = Series(Path(sys.argv[1]))
print(flush=True)
input()
for _ in range(25):
    series.add_run(series.next_path("water", 1), "water", None, None)
"""


def test_several_processes_lose_no_run_and_share_no_name_or_bead(tmp_path):
    line = [sys.executable, "-c", FILING, tmp_path]
    processes = [subprocess.Popen(line, stdin=subprocess.PIPE, stdout=subprocess.PIPE) for _ in range(3)]
    for process in processes:
        process.stdout.readline()
    for process in processes:
        process.stdin.write(b"\n")
        process.stdin.flush()
    for process in processes:
        process.communicate()
    assert sorted(run.bead for run in Series(tmp_path).runs) == list(range(1, 76))


def test_a_bead_that_is_being_recorded_is_not_numbered_twice(tmp_path):
    series = Series(tmp_path)
    Path(f"{series.next_path('water', 1)}.journal").mkdir()
    assert (series.next_bead("water"), series.next_bead("wat")) == (2, 1)


def test_two_windows_describe_one_sample(tmp_path):
    SeriesEditor(Series(tmp_path)).describe("PEO", group="A")
    SeriesEditor(Series(tmp_path)).describe("PEO", notes="old")
    assert Series(tmp_path).samples == (Sample("PEO", notes="old", group="A"),)


def test_one_damaged_side_file_or_result_costs_only_its_own_run(tmp_path):
    series = Series(tmp_path)
    paths = [add(series, "water", bead, 1e-3) for bead in (1, 2, 3)]
    Path(f"{paths[0]}.rheotrap.json").write_bytes(bytes(100))
    index = json.loads((tmp_path / "series.json").read_text())
    future = index["runs"][1]["result"] = {"version": 99, "new": [1, 2]}
    (tmp_path / "series.json").write_text(json.dumps(index))
    assert "rheotrap.json is damaged" in series.runs[0].rejected
    assert [run.result is None for run in series.runs] == [False, True, False]
    assert summarise(series.contents())[0].runs == 1
    add(series, "water", 4, 1e-3)
    assert json.loads((tmp_path / "series.json").read_text())["runs"][1]["result"] == future
