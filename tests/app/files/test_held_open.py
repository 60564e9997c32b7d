"""Windows cannot replace a file that anyone holds open. Other systems are made to behave so here."""

import contextlib
import sys
import threading
from dataclasses import replace
from pathlib import Path

import pytest

from rheotrap.analysis import Conditions, StoppingRule
from rheotrap.app.errors import InputError
from rheotrap.app.files import output
from rheotrap.app.files.profiles import ProfileStore, RigProfile
from rheotrap.app.files.recording import Ending, Header, JournalWriter, read_recording, rows_of
from rheotrap.app.files.series import Series
from rheotrap.app.files.spreadsheet import write_csv
from rheotrap.fake_hardware import SimulatedCamera


@pytest.fixture
def holding(monkeypatch):
    held, real = set(), Path.replace
    monkeypatch.setattr(output, "PATIENCE", 0.05)
    monkeypatch.setattr(output, "BRIEFLY", 0.05)

    def refusing(source, target):
        if {source, Path(target)} & held:
            raise PermissionError(13, "Access is denied")
        return real(source, target)

    if sys.platform != "win32":
        monkeypatch.setattr(Path, "replace", refusing)

    @contextlib.contextmanager
    def hold(*paths):
        with contextlib.ExitStack() as files:
            for path in paths:
                files.enter_context(path.open("rb"))
            held.update(paths)
            yield
        held.clear()

    return hold


def test_an_output_waits_for_a_reader_or_is_saved_beside_the_held_file(tmp_path, holding, monkeypatch):
    write_csv(["old"], [], path := tmp_path / "table.csv")
    with holding(path), pytest.raises(InputError, match=r"held open.*saved as table-2\.csv"):
        write_csv(["new"], [], path, overwrite=True)
    assert {file.name: file.read_text() for file in tmp_path.iterdir()} == {
        "table.csv": "old\n",
        "table-2.csv": "new\n",
    }

    monkeypatch.setattr(output, "PATIENCE", 30)
    reader = contextlib.ExitStack()
    reader.enter_context(holding(path))
    (timer := threading.Timer(0.2, reader.close)).start()
    write_csv(["newer"], [], path, overwrite=True)
    timer.join()
    assert path.read_text() == "newer\n"


def test_a_held_series_and_profile_lose_no_change(tmp_path, holding):
    series, store = Series(tmp_path / "series"), ProfileStore(tmp_path / "profiles")
    series.add_run(series.next_path("water", 1), "water", 1, None)
    store.save(RigProfile("rig"))
    with holding(*tmp_path.rglob("*.json")):
        for bead in (2, 3):
            series.add_run(series.next_path("water", bead), "water", bead, None)
        store.save(RigProfile("rig", objective="100×"))
        assert (store.names(), store.load("rig").objective) == (["rig"], "100×")
    assert Series(series.folder).next_bead("water") == 4
    series.add_run(series.next_path("water", 4), "water", 4, None)
    store.save(store.load("rig"))
    assert (Series(series.folder).next_bead("water"), list(tmp_path.rglob("*.new"))) == (5, [])


def test_a_held_recording_keeps_its_data_its_changed_settings_and_its_ending(tmp_path, holding):
    path, header = (
        tmp_path / "run.h5",
        Header(
            SimulatedCamera().info, Conditions(), 1e-7, "auto", StoppingRule(), None, "template", None, False, "", ""
        ),
    )
    journal = JournalWriter(path, header)
    journal.append(rows_of({"frame": [0, 1], "t": [0.0, 1e-3], "x": [1.0, 2.0], "y": [1.0, 2.0], "flags": [0, 0]}))
    with holding(path, *journal.folder.glob("header*")):
        journal.amend(replace(header, conditions=Conditions(radius=2e-6)))
        journal.close()
        with pytest.raises(PermissionError) as caught:
            journal.finish(Ending("duration", "It lasted as long as was asked."))
        assert "held open" in journal.why_unfinished(caught.value)
    journal.unlock()
    stored = read_recording(path)
    assert (len(stored.track), stored.header.conditions.radius, stored.finish) == (2, 2e-6, "duration")


def test_a_table_has_a_byte_order_mark_only_where_excel_needs_one(tmp_path):
    for name, start in ("water", b"sample"), ("2 µm beads", b"\xef\xbb\xbfsample"):
        write_csv(["sample"], [[name]], tmp_path / "table.csv", overwrite=True)
        assert (tmp_path / "table.csv").read_bytes().startswith(start)
