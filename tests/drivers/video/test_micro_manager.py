"""Stacks laid out byte for byte as Micro-Manager writes them, and other OME sets."""

import json
import struct

import numpy as np
import pytest
import tifffile

from rheotrap.drivers import SourceError
from rheotrap.drivers.video import open_video
from tests.drivers.video import writers as w

NUMBERS = np.delete(np.arange(43), [7, 25, 26])
FRAMES = w.noise(len(NUMBERS), 16)


def write_part(path, frames, notes, ome):
    """Each page is its tags, its pixels and its notes. The descriptions come last, if the run ended well."""
    descriptions = [ome.encode() + b"\0", b"ImageJ=1.53c\nframes=40\nhyperstack=true\n\0"] if ome else []
    data = bytearray(b"II*\0" + struct.pack("<9I", 40, 54773648, 0, 483765892, 0, 99384722, 0, 2355492, 0))
    height, width = frames.shape[1:]
    for index, (frame, note) in enumerate(zip(frames, notes, strict=True)):
        text, own = json.dumps(note).encode(), [] if index else descriptions
        text += b" " * (len(text) % 2)
        start = len(data) + 6 + 12 * (10 + len(own))
        end = start + frame.nbytes + len(text)
        tags = [(256, 4, 1, width), (257, 4, 1, height), (258, 3, 1, 16), (259, 3, 1, 1), (262, 3, 1, 1)]
        tags += [(270, 2, len(description), 0) for description in own]
        tags += [(273, 4, 1, start), (277, 3, 1, 1), (278, 3, 1, height), (279, 4, 1, frame.nbytes)]
        tags += [(51123, 2, len(text), start + frame.nbytes)]
        data += struct.pack("<H", len(tags)) + b"".join(struct.pack("<HHII", *tag) for tag in tags)
        data += struct.pack("<I", end if index + 1 < len(frames) else 0) + frame.tobytes() + text
    for index, description in enumerate(descriptions):
        struct.pack_into("<I", data, 42 + 12 * (5 + index) + 8, len(data))
        data += description
    path.write_bytes(data)


def acquisition(folder, names, files, places=None, times=2.0 * NUMBERS, described="each"):
    """`files` and `places` say for each plane which file and which stage position it belongs to."""
    files, places = np.array(files), np.zeros(len(files), int) if places is None else np.array(places)
    pages, counts = ([np.sum(keys[:i] == key) for i, key in enumerate(keys)] for keys in (files, places))
    images = ""
    for place in np.unique(places):
        own = np.flatnonzero(places == place)
        images += f'<Image><Pixels DimensionOrder="XYCZT" SizeC="1" SizeZ="1" SizeT="{len(own)}">'
        for i in own:
            images += f'<TiffData FirstT="{counts[i]}" IFD="{pages[i]}" PlaneCount="1">'
            images += f'<UUID FileName="{names[files[i]]}">urn:uuid:{files[i]}</UUID></TiffData>'
            images += f'<Plane TheC="0" TheZ="0" TheT="{counts[i]}" DeltaT="{times[i]}" DeltaTUnit="ms" '
            images += 'ExposureTime="0.5" ExposureTimeUnit="ms"/>'
        images += "</Pixels></Image>"
    for file, name in enumerate(names):
        own = np.flatnonzero(files == file)
        notes = [
            {
                "Exposure-ms": 0.5,
                "ElapsedTime-ms": times[i],
                "FrameIndex": int(counts[i]),
                "PositionIndex": int(places[i]),
            }
            for i in own
        ]
        body = f'<BinaryOnly MetadataFile="{names[-1]}"/>' if described == "last" and name != names[-1] else images
        head = f'<OME xmlns="http://www.openmicroscopy.org/Schemas/OME/2016-06" UUID="urn:uuid:{file}">'
        write_part(folder / name, FRAMES[own], notes, described and f"{head}{body}</OME>")
    return [folder / name for name in names]


PARTS = [f"run_MMStack_Pos0{part}.ome.tif" for part in ("", "_1", "_2")]
SPLIT = [0] * 20 + [1] * 19 + [2]


@pytest.mark.parametrize("described", ["each", "last", None])
@pytest.mark.parametrize("opened", range(3))
def test_any_part_opens_the_whole_film(tmp_path, described, opened):
    pixels, ids, _, notes, info = w.play(acquisition(tmp_path, PARTS, SPLIT, described=described)[opened], 7)
    np.testing.assert_array_equal(pixels, FRAMES)
    np.testing.assert_array_equal(ids, NUMBERS)
    assert (info.rate, info.exposure, notes) == (pytest.approx(500), 0.5e-3, {"dropped_frames"})


def test_a_later_part_alone_has_its_own_times(tmp_path):
    first, second, third = acquisition(tmp_path, PARTS, SPLIT)
    first.unlink()
    third.unlink()
    pixels, ids, _, notes, _ = w.play(second.rename(tmp_path / "renamed.tif"))
    np.testing.assert_array_equal(pixels, FRAMES[20:39])
    np.testing.assert_array_equal(ids, NUMBERS[20:39] - NUMBERS[20])
    assert "cut_short" in notes


def test_one_plane_of_a_set_is_one_frame(tmp_path):
    paths = acquisition(tmp_path, [f"{t}.ome.tif" for t in range(40)], range(40))
    np.testing.assert_array_equal(w.play(paths[3])[0], FRAMES)
    (tmp_path / "alone").mkdir()
    np.testing.assert_array_equal(w.play(paths[3].rename(tmp_path / "alone" / paths[3].name))[0], FRAMES[3:4])


@pytest.mark.parametrize("described", ["each", None])
def test_stage_positions_are_never_one_film(tmp_path, described):
    times = np.arange(40.0)
    (path,) = acquisition(tmp_path, PARTS[:1], [0] * 40, [0, 1] * 20, times, described)
    with pytest.raises(SourceError, match="position1, position2"):
        open_video(path)
    with open_video(path, "position2") as video:
        np.testing.assert_array_equal(video.read(99).pixels, FRAMES[1::2])
        assert video.info.rate == pytest.approx(500)
    names = [f"apart_MMStack_Pos{place}.ome.tif" for place in (0, 1)]
    paths = acquisition(tmp_path, names, [0, 1] * 20, [0, 1] * 20, times, described)
    np.testing.assert_array_equal(w.play(paths[1])[0], FRAMES[1::2])


def test_times_that_are_all_zero_give_no_rate(tmp_path):
    _, ids, _, notes, info = w.play(acquisition(tmp_path, PARTS, SPLIT, times=0.0 * NUMBERS)[0])
    assert (len(ids), notes, info.rate) == (40, {"bad_timestamps"}, None)


def test_times_that_count_the_frames_give_no_rate_but_keep_the_gaps(tmp_path):
    (path,) = acquisition(tmp_path, PARTS[:1], [0] * 40, times=1000.0 * NUMBERS)
    _, ids, _, _, info = w.play(path)
    np.testing.assert_array_equal(ids, NUMBERS)
    assert info.rate is None


def test_the_cameras_own_count_shows_lost_frames_where_the_times_are_of_no_use(tmp_path):
    notes = [{"ElapsedTime-ms": 0, "FrameIndex": i, "ImageNumber": str(n)} for i, n in enumerate(NUMBERS)]
    write_part(tmp_path / PARTS[0], FRAMES, notes, None)
    np.testing.assert_array_equal(w.play(tmp_path / PARTS[0])[1], NUMBERS)


def test_a_channel_is_chosen(tmp_path):
    tifffile.imwrite(tmp_path / "a.ome.tif", FRAMES.reshape(20, 2, 10, 13), metadata={"axes": "TCYX"})
    with open_video(tmp_path / "a.ome.tif", "channel2") as video:
        np.testing.assert_array_equal(video.read(99).pixels, FRAMES[1::2])


@pytest.mark.parametrize("axes", ["ZYX", "CYX"])
def test_a_film_that_is_labelled_otherwise(tmp_path, axes):
    np.testing.assert_array_equal(
        w.play(w.write_tiff(tmp_path / "a.ome.tif", FRAMES, metadata={"axes": axes}))[0], FRAMES
    )


def test_times_too_coarse_for_the_lost_frames_count_them_at_a_given_rate(tmp_path):
    numbers = np.flatnonzero(np.random.default_rng(0).random(900) > 0.25)
    planes = {"DeltaT": (np.floor(numbers / 11.3) / 100).tolist(), "DeltaTUnit": ["s"] * len(numbers)}
    tifffile.imwrite(tmp_path / "a.ome.tif", w.noise(len(numbers)), metadata={"axes": "TYX", "Plane": planes})
    with open_video(tmp_path / "a.ome.tif") as video:
        assert video.info.rate is None
        video.count_lost_frames(1130)
        assert video.read(len(numbers)).ids[-1] == pytest.approx(900, abs=12)
