import json
import os
import shutil
from dataclasses import replace

import h5py
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from rheotrap.analysis import Conditions, StoppingRule
from rheotrap.app.errors import InputError, MissingInput
from rheotrap.app.files import recording
from rheotrap.app.files.recording import (
    ROW,
    Ending,
    Event,
    Header,
    JournalWriter,
    RateMeter,
    csv_lines,
    forecast_disk,
    is_recording,
    read_recording,
)
from rheotrap.drivers import Roi, SourceInfo
from rheotrap.tracking import Flag


def header(side=16, bit_depth=8, save_video=True):
    source = SourceInfo("test", 99, 99, Roi(1, 2, side + 4, side), bit_depth, live=True, clock="camera", rate=100.0)
    conditions = Conditions(radius=1e-6, stiffness=(1e-6, 2e-6))
    return Header(
        source, conditions, 1e-7, "auto", StoppingRule(), np.inf, "template", (3.0, 4.0), save_video, "now", "0"
    )


def written(path, count, head=None):
    head, rng = head or header(), np.random.default_rng(count)
    rows = np.zeros(count, ROW)
    rows["frame"] = np.cumsum(rng.integers(1, 3, count))
    rows["t"], rows["x"], rows["y"] = rows["frame"] / 100, *rng.normal(8, 1, (2, count))
    pixels = rng.integers(0, 2**head.source.bit_depth, (count, *head.frame_type.shape), head.frame_type.base)
    writer = JournalWriter(path, head)
    writer.append(rows, pixels)
    writer.close()
    return writer, rows, pixels


def frames_of(path):
    with h5py.File(path) as file:
        return file["frames"][()]


@pytest.mark.parametrize(("count", "side", "bit_depth"), [(1, 16, 8), (13, 16, 8), (300, 16, 12), (70_000, 2, 8)])
def test_plain_h5py_reads_everything(tmp_path, count, side, bit_depth):
    path, head = tmp_path / "run.h5", header(side, bit_depth)
    writer, rows, pixels = written(path, count, head)
    writer.finish(Ending("duration", "Done."))
    assert list(tmp_path.iterdir()) == [path]
    with h5py.File(path) as file:
        assert (file.attrs["format_version"], file.attrs["finish"]) == (1, "duration")
        np.testing.assert_array_equal(file["track/x_px"], rows["x"])
        np.testing.assert_array_equal(file["frames"], pixels)
        assert json.loads(file["settings"][()])["conditions"]["radius"] == 1e-6
    stored = read_recording(path)
    assert stored.header == head
    assert stored.track.rows.tobytes() == rows.tobytes()


def test_events_survive_a_torn_line(tmp_path):
    writer = JournalWriter(tmp_path / "run.h5", header())
    writer.note(Event(0.5, "drift", "=1+1 µm"))
    writer.close()
    writer.unlock()
    with (writer.folder / "events.jsonl").open("ab") as file:
        file.write(b'{"time": 0.')
    assert read_recording(writer.path).events == (Event(0.5, "drift", "=1+1 µm"),)


def test_the_frames_are_not_copied(tmp_path):
    writer, _, _ = written(tmp_path / "run.h5", 100)
    identity = writer.frames_file.stat().st_ino
    writer.finish()
    assert writer.path.stat().st_ino == identity


@given(st.integers(0, 3 * ROW.itemsize), st.integers(0, 1000), st.integers(0, 100))
def test_a_crash_loses_only_torn_records(tmp_path_factory, row_bytes, frame_bytes, zeros):
    writer, rows, pixels = written(tmp_path_factory.mktemp("crash") / "run.h5", 40)
    writer.unlock()
    row_bytes -= row_bytes % ROW.itemsize if zeros else 0
    for file, cut in ((writer.track_file, row_bytes), (writer.frames_file, frame_bytes)):
        os.truncate(file, file.stat().st_size - cut)
    with writer.track_file.open("ab") as file:
        file.write(bytes(zeros))
    whole = 40 - max(-(-row_bytes // ROW.itemsize), -(-frame_bytes // pixels[0].nbytes))
    stored = read_recording(writer.path)
    assert stored.track.rows.tobytes() == rows[:whole].tobytes()
    np.testing.assert_array_equal(frames_of(writer.path), pixels[:whole])
    assert [warning.code for warning in stored.warnings] == ["interrupted"]


def test_finishing_can_be_repeated_after_it_failed(tmp_path, monkeypatch):
    writer, rows, pixels = written(tmp_path / "run.h5", 100)
    writer.unlock()
    os.truncate(writer.frames_file, writer.frames_file.stat().st_size - 10 * pixels[0].nbytes)

    def full(*_):
        raise OSError(28, "No space left on device")

    with monkeypatch.context() as patch:
        patch.setattr("rheotrap.app.files.recording.hdf5._verify", full)
        stored = read_recording(writer.path)
    assert stored.track.rows.tobytes() == rows[:90].tobytes()
    assert "unfinished" in [warning.code for warning in stored.warnings]
    assert len(read_recording(writer.path).track) == 90
    np.testing.assert_array_equal(frames_of(writer.path), pixels[:90])
    assert not writer.folder.exists()


def test_a_journal_in_use_is_left_alone(tmp_path, monkeypatch):
    monkeypatch.setattr("rheotrap.app.files.recording.reading.LOCK_PATIENCE", 0)
    writer, _, _ = written(tmp_path / "run.h5", 20)
    assert is_recording(writer.path)
    with pytest.raises(InputError, match="still being recorded"):
        read_recording(writer.path)
    writer.finish()
    assert len(read_recording(writer.path).track) == 20


def test_nothing_is_overwritten(tmp_path):
    path = tmp_path / "run.h5"
    writer, _, _ = written(path, 20)
    writer.unlock()
    path.unlink()
    with pytest.raises(InputError, match="never overwrites"):
        JournalWriter(path, header())
    path.write_text("someone's notes")
    with pytest.raises(InputError, match="another run"):
        read_recording(path)
    shutil.rmtree(writer.folder)
    with pytest.raises(InputError, match="never overwrites"):
        JournalWriter(path, header())
    assert path.read_text() == "someone's notes"


def test_files_that_cannot_be_read_say_why(tmp_path):
    writer, _, _ = written(tmp_path / "run.h5", 20)
    shutil.copy(writer.path, tmp_path / "placeholder.h5")
    writer.finish()
    (tmp_path / "cut.h5").write_bytes(writer.path.read_bytes()[:3000])
    with h5py.File(writer.path, "r+") as file:
        file.attrs["format_version"] = 2
    for name, cause in (("placeholder.h5", "never finished"), ("cut.h5", "damaged"), ("run.h5", "newer rheotrap")):
        with pytest.raises(InputError, match=cause):
            read_recording(tmp_path / name)


def test_lost_and_flagged_frames_are_gaps():
    rows = np.zeros(4, ROW)
    rows["frame"], rows["x"], rows["flags"] = [5, 6, 8, 9], [1, 2, 3, 4], [0, Flag.SECOND_BEAD, Flag.SATURATED, 0]
    rows["t"] = np.nan
    with pytest.raises(MissingInput, match="rate"):
        recording.Track(rows).trajectory(2.0)
    np.testing.assert_array_equal(recording.Track(rows).trajectory(2.0, 10).positions[:, 0], [2, np.nan, np.nan, 6, 8])


@given(st.lists(st.integers(0, 500), max_size=5))
def test_the_rate_is_the_slope_however_the_rows_come(cuts):
    rows = np.zeros(500, ROW)
    rows["frame"] = 10**7 + np.arange(500)
    rows["t"] = rows["frame"] / 813 + np.random.default_rng(0).uniform(0, 0.004, 500)
    meter = RateMeter()
    for block in np.split(rows, sorted(cuts)):
        meter.add(block)
    assert meter.rate == pytest.approx(1 / np.polyfit(np.arange(500), rows["t"], 1)[0], rel=1e-8)


@given(st.lists(st.floats(allow_infinity=False), min_size=1))
def test_csv_numbers_read_back_exactly(values):
    lines = csv_lines([np.arange(len(values)), np.array(values)]).decode().splitlines()
    np.testing.assert_array_equal([float(line.split(",")[1] or "nan") for line in lines], values)


def test_the_forecast_keeps_room_for_finishing(tmp_path, monkeypatch):
    usage = shutil.disk_usage(tmp_path)._replace(free=10**9)
    monkeypatch.setattr(shutil, "disk_usage", lambda _: usage)
    forecast = forecast_disk(tmp_path, 1000.0, 4096)
    assert "14.9 GB an hour" in str(forecast)
    assert 0.99e9 < forecast.seconds * 1000 * (4096 + 2 * ROW.itemsize) < 1e9
    assert forecast_disk(tmp_path, 1000.0, frames_so_far=10**9 // ROW.itemsize).seconds == 0


def test_a_recording_without_video_has_no_frames(tmp_path):
    writer, _, _ = written(tmp_path / "run.h5", 20, replace(header(), save_video=False))
    writer.finish()
    assert not read_recording(writer.path).has_frames
    with h5py.File(writer.path) as file:
        assert "frames" not in file
