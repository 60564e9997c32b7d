import json
import os
import shutil
from dataclasses import replace
from pathlib import Path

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
from rheotrap.app.measurement.opening import open_input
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
    rows = np.zeros(count, head.row_type)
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
        assert (file.attrs["format_version"], file.attrs["finish"]) == (2, "duration")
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


def codes(stored):
    return {warning.code for warning in stored.warnings}


def overwrite(file, start, data):
    with file.open("r+b") as opened:
        opened.seek(start)
        opened.write(data[: file.stat().st_size - start])


@given(st.integers(0, 150), st.integers(0, 1000))
def test_a_crash_loses_only_torn_records(tmp_path_factory, row_bytes, frame_bytes):
    writer, rows, pixels = written(tmp_path_factory.mktemp("crash") / "run.h5", 40)
    writer.unlock()
    for file, cut in ((writer.track_file, row_bytes), (writer.frames_file, frame_bytes)):
        os.truncate(file, file.stat().st_size - cut)
    whole_rows, whole_frames = len(writer.records()), 40 + -frame_bytes // pixels[0].nbytes
    stored = read_recording(writer.path)
    assert len(stored.track) == max(whole_rows, whole_frames) and whole_rows >= 36
    assert stored.track.rows[:whole_rows].tobytes() == rows[:whole_rows].tobytes()
    np.testing.assert_array_equal(frames_of(writer.path)[:whole_frames], pixels[:whole_frames])
    assert "interrupted" in codes(stored)
    assert writer.folder.exists() == (whole_frames < whole_rows)


@given(st.booleans(), st.sampled_from(["zeros", "garbage", "misplaced"]), st.data())
def test_damage_anywhere_becomes_a_gap_and_the_journal_is_kept(tmp_path_factory, video, kind, data):
    writer, rows, pixels = written(tmp_path_factory.mktemp("damage") / "run.h5", 400, header(16, save_video=video))
    writer.unlock()
    size = writer.records().type.itemsize
    before = {file: file.read_bytes() for file in (writer.track_file, writer.frames_file)[: 1 + video]}
    for file, start in ((writer.track_file, 0), (writer.frames_file, 2**16))[: 1 + video]:
        for _ in range(data.draw(st.integers(0, 2))):
            at, length = (
                data.draw(st.integers(start, len(before[file]) - 1)),
                data.draw(st.sampled_from([1, 512, 4096])),
            )
            blocks = {"zeros": bytes(length), "garbage": np.random.default_rng(at).bytes(length)}
            overwrite(file, at, blocks.get(kind, before[file][max(start, at - 5 * size) :][:length]))

    def untouched(file):
        same = np.frombuffer(file.read_bytes(), "u1") == np.frombuffer(before[file], "u1")
        return same[2**16 * (file == writer.frames_file) :].reshape(400, -1).all(axis=1)

    track, good_rows = writer.track_file.read_bytes(), untouched(writer.track_file)
    good_frames = untouched(writer.frames_file) if video else np.ones(400, bool)
    for stored in (read_recording(writer.path), read_recording(writer.path)):
        placed = stored.track.rows["flags"] == 0
        assert stored.track.rows[placed].tobytes() == rows[good_rows].tobytes()
        assert (np.diff(stored.track.rows["frame"]) > 0).all()
        assert ("damaged" in codes(stored)) == (not (good_rows & good_frames).all()) == writer.folder.exists()
    assert not writer.folder.exists() or writer.track_file.read_bytes() == track
    if video:
        with open_input(writer.path) as opened:
            assert len(opened.frames()) == len(stored.track)
        np.testing.assert_array_equal(frames_of(writer.path)[placed], (pixels * good_frames[:, None, None])[good_rows])


@pytest.mark.parametrize("name", ["header.json", "events.jsonl", "ending.json", "../run.h5"])
@pytest.mark.parametrize("harm", ["zeros", "garbage", "deleted"])
def test_no_side_file_blocks_recovery(tmp_path, name, harm):
    writer, rows, _ = written(tmp_path / "run.h5", 40)
    writer.unlock()
    (writer.folder / "events.jsonl").write_text('{"time":1,"code":"a","message":"b"}\n')
    (writer.folder / "ending.json").write_text('{"reason":"user","message":""}')
    if harm == "deleted":
        (writer.folder / name).unlink()
    else:
        overwrite(writer.folder / name, 0, bytes(4096) if harm == "zeros" else np.random.default_rng(1).bytes(4096))
    assert read_recording(writer.path).track.rows.tobytes() == rows.tobytes()
    assert writer.folder.exists() == (harm != "deleted" and name in ("events.jsonl", "ending.json"))


def test_frames_that_were_saved_while_the_bead_was_learned_are_kept(tmp_path):
    writer, pixels = JournalWriter(tmp_path / "run.h5", header()), np.full((30, 16, 20), 7, "u1")
    writer.append(np.empty(0, ROW), pixels)
    writer.close()
    writer.unlock()
    stored = read_recording(writer.path)
    np.testing.assert_array_equal(frames_of(writer.path), pixels)
    np.testing.assert_allclose(stored.track.rows["t"], np.arange(30) / 100, atol=1e-12)
    assert np.isnan(stored.trajectory().positions).all() and "untracked" in codes(stored)


def test_a_channel_is_one_more_name(tmp_path):
    head = header()
    head = replace(head, channels=head.channels | {"stage_x_nm": "<f4"}, save_video=False)
    writer = JournalWriter(tmp_path / "run.h5", head)
    rows = recording.rows_of({"frame": np.arange(3), "t": np.arange(3.0), "stage_x_nm": np.float32([5, 6, 7])})
    writer.append(rows)
    writer.close()
    writer.finish()
    assert read_recording(writer.path).track.rows.tobytes() == rows.tobytes()
    with h5py.File(writer.path) as file:
        assert list(file["track/stage_x_nm"]) == [5, 6, 7]


@pytest.mark.parametrize("start", [None, 0, 4096, 8192 + 17, 16384, 20480])
@pytest.mark.parametrize("block", [bytes(4096), np.random.default_rng(0).bytes(4096)], ids=["zeros", "garbage"])
def test_a_journal_of_format_1_keeps_all_that_is_sound(tmp_path, start, block):
    path = Path(shutil.copytree(Path(__file__).parents[1] / "stored" / "version-1", tmp_path / "old")) / "killed.h5"
    if start is not None:
        overwrite(recording.Journal(path).track_file, start, block)
    stored = read_recording(path)
    rows, frames = stored.track.rows, frames_of(path)
    slots, placed = rows["frame"] - 3 * (rows["frame"] >= 503), rows["flags"] == 0
    assert placed.sum() >= (600 if start is None else 600 - 4096 // 37 - 4)
    np.testing.assert_allclose(rows["x"][placed] + 1j * rows["y"][placed], 2 + 2j + 1j * np.exp(-1j * slots[placed]))
    np.testing.assert_array_equal(frames[:, 0, 0], slots * 16 % 251)
    assert (len(frames) == 600) == (start != 16384)  # only frames on both sides of a loss cannot be numbered
    assert stored.events == (Event(1.5, "drift", "It drifts."),) and rows.dtype == ROW
    assert recording.Journal(path).folder.exists() == (start is not None)


def test_finishing_can_be_repeated_after_it_failed(tmp_path, monkeypatch):
    writer, rows, pixels = written(tmp_path / "run.h5", 100)
    writer.unlock()
    os.truncate(writer.track_file, 90 * writer.records().type.itemsize)

    def full(*_):
        raise OSError(28, "No space left on device")

    with monkeypatch.context() as patch:
        patch.setattr("rheotrap.app.files.recording.hdf5._verify", full)
        stored = read_recording(writer.path)
    assert stored.track.rows[:90].tobytes() == rows[:90].tobytes()
    assert "unfinished" in [warning.code for warning in stored.warnings]
    assert len(read_recording(writer.path).track) == 100
    np.testing.assert_array_equal(frames_of(writer.path), pixels)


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
        file.attrs["format_version"] = 3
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
    assert "15.0 GB an hour" in str(forecast)
    assert 0.99e9 < forecast.seconds * 1000 * (4096 + 2 * ROW.itemsize + 11) < 1e9
    assert forecast_disk(tmp_path, 1000.0, frames_so_far=10**9 // ROW.itemsize).seconds == 0


def test_a_recording_without_video_has_no_frames(tmp_path):
    writer, _, _ = written(tmp_path / "run.h5", 20, replace(header(), save_video=False))
    writer.finish()
    assert not read_recording(writer.path).header.save_video
    with h5py.File(writer.path) as file:
        assert "frames" not in file


def test_one_frame_number_that_is_too_high_costs_a_journal_of_format_1_only_its_neighbours(tmp_path):
    folder = Path(shutil.copytree(Path(__file__).parents[1] / "stored" / "version-1", tmp_path / "old"))
    with (folder / "killed.h5.journal" / "track.bin").open("r+b") as file:
        file.seek(37 * 100 + 2)
        file.write(b"\x10")
    rows = read_recording(folder / "killed.h5").track.rows
    assert (rows["frame"].max(), (rows["flags"] == 0).sum()) == (602, 597)


def test_zeros_behind_the_last_row_are_no_black_frames(tmp_path):
    writer, rows, _ = written(tmp_path / "run.h5", 100)
    writer.unlock()
    writer.track_file.write_bytes(writer.track_file.read_bytes() + bytes(4096))
    stored = read_recording(tmp_path / "run.h5")
    assert len(stored.track) == len(rows)
    assert not [warning for warning in stored.warnings if "black" in warning.message]


def test_a_journal_opens_without_its_placeholder(tmp_path):
    written(tmp_path / "run.h5", 100)[0].unlock()
    (tmp_path / "run.h5").unlink()
    with open_input(tmp_path / "run.h5") as opened:
        assert len(opened.stored.track) == 100
