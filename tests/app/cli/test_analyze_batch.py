import os

import pytest

from rheotrap.analysis import Fluid
from rheotrap.app.measurement.offline import batch as batches
from tests.app.sample_files import BEAD, command, read_csv, write_table


@pytest.fixture
def folder(tmp_path):
    write_table(tmp_path / "run1.csv", fluid=Fluid(1e-3), seconds=20)
    (tmp_path / "run2.csv").write_text("nothing here\n")
    write_table(tmp_path / "run10.csv", fluid=Fluid(3e-3), seconds=3)
    return tmp_path


def batch(capsys, folder, *more):
    return command(capsys, "analyze", folder / "run*.csv", *BEAD, "--json", *more)


def test_one_line_and_one_row_for_each_input_in_order(capsys, folder):
    ran = batch(capsys, folder, "-o", folder / "all.csv", "--msd", folder / "msd.csv")
    assert ran.refused("run2.csv")
    files = [str(folder / f"run{n}.csv") for n in (1, 2, 10)]
    assert [line["file"] for line in ran.objects] == files
    assert ["error" in line for line in ran.objects] == [False, True, False]
    first, bad, last = read_csv(folder / "all.csv")
    assert [float(row["viscosity_pa_s"]) for row in (first, last)] == pytest.approx([1e-3, 3e-3], rel=0.15)
    assert bad["error"] and not bad["viscosity_pa_s"]
    assert {row["file"] for row in read_csv(folder / "msd.csv")} == {files[0], files[2]}


def test_the_terminal_gets_one_table(capsys, folder, monkeypatch):
    monkeypatch.chdir(folder)
    out = command(capsys, "analyze", "run1.csv", "run10.csv", "--radius", "1um").out
    assert (out.count("Result"), out.count("mPa·s"), out.count("Warning for all")) == (1, 2, 1)


def test_processes_give_the_same(capsys, folder):
    assert batch(capsys, folder, "--jobs", "2") == batch(capsys, folder, "--jobs", "1")


def test_this_process_works_while_the_others_start(capsys, folder, monkeypatch):
    here, analyse_file = [], batches.analyse_file
    monkeypatch.setattr(batches, "analyse_file", lambda path, *rest: here.append(path) or analyse_file(path, *rest))
    monkeypatch.setattr(batches, "_affordable_workers", lambda: 2)
    monkeypatch.setattr(batches, "WORTH_SPAWNING_FILES", 12)
    files = [folder / "run10.csv", folder / "run2.csv"] * 6
    ran = command(capsys, "analyze", *files, *BEAD, "--json")
    assert [line["file"] for line in ran.objects] == list(map(str, files))
    assert 0 < len(here) < len(files)


def test_a_file_that_kills_its_process_costs_no_other(folder, monkeypatch):
    class Fatal(type(folder)):
        def __reduce__(self):
            return os._exit, (1,)

    monkeypatch.setattr(batches, "WORTH_SPAWNING_BYTES", 0)
    outcomes = list(batches.analyse_files([Fatal(folder / "run1.csv"), folder / "run2.csv"], jobs=2))
    assert ["died" in str(outcome.error) for outcome in outcomes] == [True, False]


def test_a_cluster_gives_the_same(capsys, folder):
    distributed = pytest.importorskip("distributed")
    local = {"host": "127.0.0.1", "protocol": "tcp://", "dashboard_address": None, "processes": False}
    scheduler = {"dashboard": False, "dashboard_address": "127.0.0.1:0"}
    with distributed.LocalCluster(n_workers=1, threads_per_worker=2, scheduler_kwargs=scheduler, **local) as cluster:
        remote = batch(capsys, folder, "--scheduler", cluster.scheduler_address)
        assert cluster.workers[0].state.executed_count == 3
    distributed.utils._offload_executor.shutdown()  # Dask itself keeps this thread until the process ends
    assert remote.objects == batch(capsys, folder).objects
    assert remote.code == 1
