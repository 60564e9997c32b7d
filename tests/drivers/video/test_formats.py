import struct
import sys
from functools import partial

import h5py
import numpy as np
import pims
import pytest
import tifffile
from hypothesis import given
from hypothesis import strategies as st

from rheotrap.drivers import CameraSettings, Roi, SourceError
from rheotrap.drivers.video import is_video, open_video
from tests.drivers.video import writers as w


def in_colour(write):
    return lambda path, frames: write(path, w.coloured(frames))


def container(codec, layout="gray", **options):
    return partial(w.write_container, codec=codec, layout=layout, **options)


ANY_DEPTH = {
    "plain.tif": w.write_tiff,
    "big.tif": partial(w.write_tiff, bigtiff=True),
    "imagej.tif": partial(w.write_tiff, imagej=True, byteorder=">"),
    "imagej-past-4GB.tif": partial(w.write_tiff, imagej=True, truncate=True),
    "stack.ome.tif": partial(w.write_tiff, metadata={"axes": "TYX"}),
    "lzw.tif": partial(w.write_tiff, compression="lzw"),
    "colour.tif": in_colour(w.write_tiff),
    "pages.TIFF": w.write_pages,
    "big-endian-pages.tif": partial(w.write_pages, file={"byteorder": ">", "bigtiff": True}),
    "strips.tif": partial(w.write_pages, rowsperstrip=3),
    "tiles.tif": partial(w.write_pages, tile=(16, 16)),
    "png": w.write_folder,
    "colour-png": in_colour(w.write_folder),
    "tif": partial(w.write_folder, suffix=".tif"),
    "stack.npy": w.write_npy,
    "colour.npy": in_colour(w.write_npy),
    "int32.npy": lambda path, frames: w.write_npy(path, frames.astype(">i4")),
    "stack.h5": w.write_hdf5,
    "grey.cine": w.write_cine,
    "colour.cine": in_colour(w.write_cine),
    "grey.seq": w.write_seq,
    "colour.seq": in_colour(w.write_seq),
}
EIGHT_BITS = {
    "raw.avi": container("rawvideo"),
    "padded-colour.avi": in_colour(container("rawvideo", "bgr24")),
    "ffv1.avi": container("ffv1"),
    "ffv1.mkv": container("ffv1"),
    "png.mov": container("png"),
    "x264.mp4": container("libx264", qp="0"),
    "x264-colour.mp4": in_colour(container("libx264rgb", "rgb24", qp="0")),
}
SIXTEEN_BITS = {"ffv1.mkv": container("ffv1", "gray16le"), "colour.mov": in_colour(container("png", "rgb48be"))}
CASES = [
    pytest.param(name, write, bits, id=f"{name}-{bits}")
    for bits, formats in ((8, ANY_DEPTH | EIGHT_BITS), (16, ANY_DEPTH | SIXTEEN_BITS))
    for name, write in formats.items()
]


@pytest.mark.parametrize(("name", "write", "bits"), CASES)
def test_every_lossless_format_gives_the_same_frames(tmp_path, name, write, bits):
    frames = w.noise(bits=bits)
    path = write(tmp_path / name, frames)
    pixels, ids, _, notes, info = w.play(path)
    np.testing.assert_array_equal(pixels, frames)
    assert is_video(path)
    assert (ids.tolist(), notes, info.frame_count, info.lossy) == (list(range(12)), set(), 12, False)
    with open_video(path) as video:
        for index in (11, 0, 7, 6):
            np.testing.assert_array_equal(video.frame(index), frames[index])


@pytest.mark.parametrize("name", [*ANY_DEPTH, *EIGHT_BITS])
def test_damaged_bytes_give_frames_or_a_clear_error(tmp_path, name):
    path = (ANY_DEPTH | EIGHT_BITS)[name](tmp_path / name, w.noise(6))
    file = min(path.iterdir()) if path.is_dir() else path
    whole, rng = np.frombuffer(file.read_bytes(), "u1"), np.random.default_rng(1)
    for _ in range(6):
        damaged = whole[: rng.choice([len(whole), rng.integers(len(whole))])].copy()
        damaged[rng.integers(min(len(damaged), 300), size=3)] = rng.integers(256, size=3)
        file.write_bytes(damaged)
        try:
            with open_video(path) as video:
                assert sum(len(block.ids) for block in iter(lambda: video.read(9), None)) <= len(video)
        except SourceError as error:
            assert path.name in str(error)
            assert "\n" not in str(error)


def test_the_test_files_are_those_that_pims_reads(tmp_path):
    frames = w.noise(bits=16, shape=(8, 12))
    with pims.Cine(str(w.write_cine(tmp_path / "a.cine", frames))) as cine:
        np.testing.assert_array_equal(cine[3], frames[3])
    with pims.Cine(str(w.write_cine(tmp_path / "b.cine", frames >> 4, packing=12))) as cine:
        np.testing.assert_array_equal(cine[3], frames[3] >> 4)
    with pims.NorpixSeq(str(w.write_seq(tmp_path / "a.seq", frames))) as sequence:
        np.testing.assert_array_equal(sequence[3], frames[3])


@pytest.mark.parametrize("shape", [(8, 12), (6, 13)])
def test_packed_rows_keep_their_width(tmp_path, shape):
    frames = w.noise(bits=12, shape=shape)
    pixels, *_, info = w.play(w.write_cine(tmp_path / "a.cine", frames, packing=12))
    np.testing.assert_array_equal(pixels, frames)
    assert info.bit_depth == 12


def test_ten_bit_packing_is_made_linear(tmp_path):
    codes = np.array([[[64, 128, 192, 1014]]], "u2")
    pixels = w.play(w.write_cine(tmp_path / "a.cine", codes, packing=10))[0]
    np.testing.assert_allclose(pixels.ravel(), [64, 125, 193, 4064], atol=1)


def test_more_than_65536_pages(tmp_path):
    count = 66_000
    frames = np.arange(2 * count, dtype="<u4").view("<u2").reshape(count, 2, 2)
    pages = []
    for index, frame in enumerate(frames):
        at = 8 + index * 98
        tags = {256: 2, 257: 2, 258: 16, 259: 1, 262: 1, 273: at + 90, 279: 8}
        entries = b"".join(struct.pack("<HHII", code, 4, 1, value) for code, value in tags.items())
        pages.append(b"\7\0" + entries + struct.pack("<I", (at + 98) * (index < count - 1)) + frame.tobytes())
    (tmp_path / "a.tif").write_bytes(b"II*\0\x08\0\0\0" + b"".join(pages))
    np.testing.assert_array_equal(w.play(tmp_path / "a.tif", block=4096)[0], frames)


@pytest.mark.skipif(sys.platform == "win32", reason="needs a sparse file")
def test_frames_past_4_gb_in_an_imagej_file(tmp_path):
    frames = w.noise(1, shape=(2048, 2048))
    path = w.write_tiff(tmp_path / "a.tif", frames[0], description="ImageJ=1.54\nimages=1100\n", metadata=None)
    with path.open("r+b") as file:
        file.seek(path.stat().st_size + 1098 * frames.size)
        file.write(frames[0, ::-1].tobytes())
    with open_video(path) as video:
        assert len(video) == 1100
        np.testing.assert_array_equal(video.frame(1099), frames[0, ::-1])
    path.unlink()


def test_a_stack_that_was_appended_to_is_read_whole(tmp_path):
    frames = w.noise(40)
    for part in np.split(frames, 2):
        w.write_tiff(tmp_path / "a.tif", part, append=True)
    np.testing.assert_array_equal(w.play(tmp_path / "a.tif")[0], frames)


@pytest.mark.parametrize("kind", [{"imagej": True}, {"ome": True}, {}])
def test_channels_are_not_taken_for_frames(tmp_path, kind):
    tifffile.imwrite(tmp_path / "a.tif", w.noise().reshape(6, 2, 10, 13), metadata={"axes": "TCYX"}, **kind)
    with pytest.raises(SourceError, match="interleaves channels"):
        open_video(tmp_path / "a.tif")


def test_a_folder_leaves_out_strays_and_keeps_gaps(tmp_path):
    frames = w.noise()
    folder = w.write_folder(tmp_path / "run", frames, [*range(5, 11), *range(13, 19)])
    for stray in ("background.png", "._cam2_5.png", "overview1.png", "notes.txt"):
        (folder / stray).write_bytes(b"other")
    pixels, ids, _, notes, info = w.play(folder)
    np.testing.assert_array_equal(pixels, frames)
    assert (ids.tolist(), notes, info.rate) == ([*range(6), *range(8, 14)], {"dropped_frames"}, None)


@pytest.mark.parametrize("other", ["cam3_{}.png", "dark_{}.png"])
def test_two_series_in_a_folder_are_refused(tmp_path, other):
    folder = w.write_folder(tmp_path / "run", w.noise())
    for number in range(12):
        (folder / other.format(number)).write_bytes((folder / "cam2_0.png").read_bytes())
    with pytest.raises(SourceError, match="several series"):
        open_video(folder)


def test_floats_are_scaled_alike_in_all_frames(tmp_path):
    frames = np.random.default_rng(0).normal(size=(12, 10, 13)) * np.linspace(1, 2, 12)[:, None, None]
    pixels, _, _, notes, _ = w.play(w.write_npy(tmp_path / "a.npy", frames))
    assert np.corrcoef(pixels.ravel(), frames.ravel())[0, 1] > 1 - 1e-7
    assert notes == {"rescaled"}


def test_an_hdf5_file_with_two_stacks_asks_which(tmp_path):
    path = w.write_hdf5(tmp_path / "a.h5", w.noise())
    with h5py.File(path, "a") as file:
        file["dark"] = w.noise(3)
    with pytest.raises(SourceError, match="camera/images, dark"):
        open_video(path)
    with open_video(path, "dark") as video:
        assert len(video) == 3


def test_tables_are_not_videos(tmp_path):
    assert not is_video(w.write_npy(tmp_path / "a.npy", np.zeros((50, 2))))
    assert not is_video(w.write_hdf5(tmp_path / "a.h5", np.zeros((50, 2))))
    assert not is_video(tmp_path / "a.csv")


@given(start=st.integers(0, 11), block=st.integers(1, 13), x=st.integers(-3, 20), width=st.integers(1, 20))
def test_seeking_and_cropping(tmp_path_factory, start, block, x, width):
    frames = w.noise()
    with open_video(w.write_npy(tmp_path_factory.getbasetemp() / "crop.npy", frames)) as video:
        roi = video.configure(CameraSettings(roi=Roi(x, 2, width, 5))).roi
        video.seek(start)
        video.frame(3)
        got = video.read(block)
    np.testing.assert_array_equal(got.pixels, frames[start : start + block, 2:7, roi.x : roi.x + min(width, 13)])
    assert got.ids[0] == start
    assert got.pixels.flags.c_contiguous
