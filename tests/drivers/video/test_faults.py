import tracemalloc
from functools import partial

import numpy as np
import pytest

from rheotrap.drivers import SourceError
from rheotrap.drivers.video import open_video
from rheotrap.drivers.video.container import ContainerStack
from tests.drivers.video import writers as w


def write_ome(path, frames, times):
    planes = {"DeltaT": (1e3 * np.asarray(times)).tolist(), "DeltaTUnit": ["ms"] * len(times)}
    return w.write_tiff(path, frames, metadata={"axes": "TYX", "Plane": planes})


STAMPED = pytest.mark.parametrize(
    ("name", "write"), [("a.cine", w.write_cine), ("a.seq", w.write_seq), ("a.ome.tif", write_ome)]
)


def moving(count):
    """Smooth enough for an encoder to predict frames from their neighbours.

    On frames that are narrower than 64 pixels, x265's encoder writes past its buffers, and some later test aborts.
    """
    y, x = np.mgrid[:64, :80]
    return np.array([128 + 100 * np.sin(x / 5 + i / 7) * np.cos(y / 6 - i / 11) for i in range(count)]).astype("u1")


@pytest.mark.parametrize(
    ("name", "write"),
    [
        ("a.avi", partial(w.write_container, codec="ffv1", rate=25)),
        ("a.mp4", partial(w.write_container, codec="libx264", rate=25)),
        ("a.tif", partial(w.write_tiff, imagej=True, metadata={"axes": "TYX", "finterval": 0.04})),
    ],
)
def test_a_header_rate_is_offered_but_never_used(tmp_path, name, write):
    _, _, times, _, info = w.play(write(tmp_path / name, w.noise()))
    assert (info.rate, info.clock, info.playback_rate) == (None, "none", 25)
    assert np.isnan(times).all()


@STAMPED
def test_camera_times_give_the_rate_and_the_lost_frames(tmp_path, name, write):
    numbers = np.delete(np.arange(15), [4, 9, 10])
    path = write(tmp_path / name, w.noise(), numbers / 1000)
    _, ids, times, notes, info = w.play(path)
    assert (ids.tolist(), notes, info.clock) == (numbers.tolist(), {"dropped_frames"}, "camera")
    assert info.rate == pytest.approx(1000, rel=1e-5)
    np.testing.assert_allclose(times, numbers / 1000, atol=1e-8)
    with open_video(path) as video:
        assert [video.index_of(frame_id) for frame_id in (0, 4, 5, 99)] == [0, 3, 4, 11]


def test_camera_times_overrule_the_header(tmp_path):
    *_, notes, info = w.play(w.write_cine(tmp_path / "a.cine", w.noise(), np.arange(12) / 900, rate=9000))
    assert (info.rate, notes) == (pytest.approx(900, rel=1e-5), {"rate_mismatch"})


@STAMPED
@pytest.mark.parametrize("times", [np.zeros(12), np.random.default_rng(0).random(12), [*range(11), 1e6]])
def test_nonsense_times_give_no_rate(tmp_path, name, write, times):
    _, ids, _, notes, info = w.play(write(tmp_path / name, w.noise(), times))
    assert (ids.tolist(), notes, info.rate) == (list(range(12)), {"bad_timestamps"}, None)


def test_a_repeated_time_stamp_loses_no_frame(tmp_path):
    times = np.arange(40) / 500
    times[20] = times[19]
    _, ids, times, _, info = w.play(w.write_seq(tmp_path / "a.seq", w.noise(40), times, rate=500))
    assert ids.tolist() == list(range(40))
    assert info.rate == pytest.approx(500, rel=1e-3)
    assert (np.diff(times) > 0).all()


@pytest.mark.parametrize("name", ["a.avi", "a.mkv", "a.mov"])
def test_a_container_shows_its_dropped_frames(tmp_path, name):
    stamps = np.delete(np.arange(15), [4, 9, 10])
    path = w.write_container(tmp_path / name, w.noise(), "mjpeg", "yuvj420p", stamps=stamps, rate=30)
    _, ids, _, notes, info = w.play(path)
    assert (ids.tolist(), notes, info.rate) == (stamps.tolist(), {"dropped_frames"}, None)


@pytest.mark.parametrize("rate", [700, 3000])
def test_mkv_times_in_whole_milliseconds_make_no_gaps(tmp_path, rate):
    frames = w.noise(100)
    path = w.write_container(tmp_path / "a.mkv", frames, "ffv1", rate=rate)
    _, ids, _, notes, _ = w.play(path)
    assert (ids.tolist(), notes) == (list(range(100)), set())
    with open_video(path) as video:
        assert all((video.frame(index) == frames[index]).all() for index in (99, 50, 13, 12, 61))


@pytest.mark.parametrize(
    ("name", "codec", "options"),
    [
        ("a.mp4", "libx264", {"g": "10", "bf": "3"}),
        ("open-gop.mp4", "libx264", {"g": "10", "x264-params": "open-gop=1:b-adapt=0"}),
        ("a.mkv", "libx264", {"g": "10", "bf": "3"}),
        ("a.avi", "libx264", {"g": "10", "bf": "3"}),
        ("mpeg4.avi", "mpeg4", {"g": "10", "bf": "2"}),
        ("a.mov", "libx265", {"x265-params": "keyint=10:log-level=none"}),
        ("trimmed.mp4", "libx264", {"g": "10", "stamps": range(-3, 57)}),
    ],
)
def test_seeking_is_exact_and_starts_at_the_nearest_key_frame(tmp_path, monkeypatch, name, codec, options):
    path = w.write_container(tmp_path / name, moving(60), codec, "yuv420p", **options)
    pixels, ids, _, notes, info = w.play(path)
    count = 57 if "stamps" in options else 60
    assert (ids.tolist(), notes, info.lossy) == (list(range(count)), set(), True)
    decoded, original = [], ContainerStack._decoded
    monkeypatch.setattr(ContainerStack, "_decoded", lambda *args: (decoded.append(1) or f for f in original(*args)))
    with open_video(path) as video:
        for index in reversed(range(count)):
            decoded.clear()
            np.testing.assert_array_equal(video.frame(index), pixels[index])
            assert len(decoded) <= 15
        with pytest.raises(SourceError, match=f"no frame {count}"):
            video.frame(count)


@pytest.mark.parametrize(
    ("name", "write"),
    [
        ("a.npy", w.write_npy),
        ("block.tif", w.write_tiff),
        ("imagej.tif", partial(w.write_tiff, imagej=True)),
        ("pages.tif", w.write_pages),
        ("zip.tif", partial(w.write_pages, compression="zlib")),
        ("a.cine", w.write_cine),
        ("a.seq", w.write_seq),
        ("raw.avi", partial(w.write_container, codec="rawvideo")),
        ("a.avi", partial(w.write_container, codec="ffv1")),
        ("a.mkv", partial(w.write_container, codec="ffv1")),
        ("a.mp4", partial(w.write_container, codec="libx264", qp="0", muxer={"movflags": "faststart"})),
    ],
)
def test_a_file_that_is_cut_short_gives_its_whole_frames(tmp_path, name, write):
    frames = w.noise(40, shape=(48, 48))
    pixels, _, _, notes, info = w.play(w.cut(write(tmp_path / name, frames), 0.61))
    assert notes == {"cut_short"}
    assert 20 <= len(pixels) == info.frame_count <= 27
    np.testing.assert_array_equal(pixels, frames[: len(pixels)])


@pytest.mark.parametrize(("number", "code"), [(11, "cut_short"), (7, "damaged")])
def test_a_damaged_image_ends_the_folder(tmp_path, number, code):
    folder = w.write_folder(tmp_path / "run", w.noise())
    w.cut(folder / f"cam2_{number}.png", 0.5)
    _, ids, _, notes, _ = w.play(folder)
    assert (len(ids), notes) == (number, {code})


def test_an_mp4_without_its_index_names_the_cause(tmp_path):
    with pytest.raises(SourceError, match="cut short before its index"):
        open_video(w.cut(w.write_container(tmp_path / "a.mp4", w.noise(), "libx264"), 0.5))


def test_a_playlist_named_like_a_video_is_not_followed(tmp_path):
    w.write_container(tmp_path / "other.avi", w.noise(), "ffv1")
    (tmp_path / "a.avi").write_text("ffconcat version 1.0\nfile other.avi\n", encoding="utf-8")
    with pytest.raises(SourceError, match="not an AVI"):
        open_video(tmp_path / "a.avi")


@pytest.mark.parametrize(("shape", "cause"), [((2, 20_000, 20_000), "pixels"), ((10**9, 4, 4), "frames are over")])
def test_size_limits(tmp_path, shape, cause):
    with (tmp_path / "a.npy").open("wb") as file:
        np.lib.format.write_array_header_1_0(file, {"descr": "|u1", "fortran_order": False, "shape": shape})
    with pytest.raises(SourceError, match=cause):
        open_video(tmp_path / "a.npy")


def test_memory_does_not_grow_with_the_length(tmp_path):
    stack = np.lib.format.open_memmap(tmp_path / "a.npy", "w+", "u1", (20_000, 64, 64))
    stack[:, 32, 0] = np.arange(len(stack)) % 256
    del stack
    tracemalloc.start()
    with open_video(tmp_path / "a.npy") as video:
        assert sum(len(block.ids) for block in iter(lambda: video.read(10**6), None)) == 20_000
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    (tmp_path / "a.npy").unlink()
    assert peak < 30e6


def test_a_title_that_is_not_utf8_does_no_harm(tmp_path):
    path = w.write_container(tmp_path / "a.avi", w.noise(), "ffv1")
    data = path.read_bytes()
    assert b"Lavf" in data
    path.write_bytes(data.replace(b"Lavf", b"\xb5m\xe9\xff"))
    with open_video(path) as video:
        assert len(video) == 12
