import struct
import tracemalloc
from datetime import datetime, timedelta

import numpy as np
import pytest
from PIL import Image

from rheotrap.drivers import SourceError
from rheotrap.drivers.video import open_video
from rheotrap.drivers.video.clock import fit_clock
from rheotrap.drivers.video.image_names import image_series
from tests.drivers.video import writers as w

KEPT = np.delete(np.arange(700), [30, 31])


def series(folder, names):
    for name in names:
        (folder / name).touch()
    return image_series(folder)


@pytest.mark.parametrize(
    ("name", "step"),
    [
        (lambda n: f"t_{n * 0.002:g}", 1),
        (lambda n: f"t_{n * 0.002}", 1),
        (lambda n: f"t_{n * 2e-5:g}s", 1),
        (lambda n: f"0.50mW_t{n * 0.25:.2f}".replace(".", ","), 1),
        (lambda n: f"run1.{n}", 1),
        (lambda n: f"run1.{n:04d}", 1),
        (lambda n: f"2024.03.05_{n}", 1),
        (lambda n: f"image_{10 * n + 3:06d}", 10),
        (lambda n: f"{1_700_000_000_000_000_000 + 2_000_000 * int(n)}", 2_000_000),
    ],
)
def test_names_give_the_order_and_the_gaps(tmp_path, name, step):
    names = [f"{name(n)}.png" for n in KEPT]
    found = series(tmp_path, names)
    assert (found.names, found.step) == (names, step)
    np.testing.assert_allclose(found.numbers / found.numbers[1], KEPT)


def test_one_number_twice_has_no_order(tmp_path):
    with pytest.raises(SourceError, match="same number"):
        series(tmp_path, ["a1.png", "a2.png", "a02.png"])


@pytest.mark.parametrize("side", [11_000, 40_000])
@pytest.mark.parametrize(("suffix", "at", "layout"), [(".png", 16, ">II"), (".bmp", 18, "<ii")])
@pytest.mark.parametrize("place", [0, 2])
def test_an_oversize_image_is_refused_by_its_header(tmp_path, suffix, at, layout, side, place):
    for number, frame in enumerate(w.noise(3)):
        Image.fromarray(frame).save(tmp_path / f"a{number}{suffix}")
    data = bytearray((tmp_path / f"a{place}{suffix}").read_bytes())
    struct.pack_into(layout, data, at, side, side)
    (tmp_path / f"a{place}{suffix}").write_bytes(data)
    tracemalloc.start()
    with pytest.raises(SourceError, match="limit of 100,000,000 pixels"):
        open_video(tmp_path)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 20e6


def moment(frame):
    return datetime(2024, 1, 31, 12, 59, 58) + timedelta(milliseconds=2 * int(frame))


@pytest.mark.parametrize(
    "name",
    [
        lambda frame, _: f"Basler_acA640__22334455__{moment(frame):%Y%m%d_%H%M%S%f}"[:-3] + f"_{frame:04d}",
        lambda frame, saved: f"Basler_acA640__22334455__{moment(frame):%Y%m%d_%H%M%S%f}"[:-3] + f"_{saved:04d}",
        lambda frame, _: f"cam-{moment(frame):%m%d%Y%H%M%S}-{frame}",
        lambda frame, saved: f"img_{saved:05d}_{2 * frame}ms",
        lambda frame, _: f"{moment(frame):%Y-%m-%d_%H-%M-%S.%f}"[:-3],
        lambda frame, _: f"{moment(frame):%Y-%m-%d_%H-%M-%S-%f}"[:-3],
    ],
)
def test_a_counter_or_a_time_among_several_numbers_shows_the_lost_frames(tmp_path, name):
    frames = np.flatnonzero(np.random.default_rng(0).random(1500) > 0.1)
    found = series(tmp_path, [f"{name(frame, saved)}.png" for saved, frame in enumerate(frames)])
    assert found.step == 1
    np.testing.assert_array_equal(fit_clock(found.numbers).frames, frames - frames[0])


@pytest.mark.parametrize(
    ("name", "step"),
    [
        (lambda n: f"cam-{moment(5 * n):%m%d%Y%H%M%S}-{10 * n}", 10),
        (lambda n: f"f{max(1, 10 * n)}", 10),
        (lambda n: f"f{min(10 * n, 2987)}", 10),
        (lambda n: f"f{round(n * 10 / 3)}", 3.33),
    ],
)
def test_numbers_that_mostly_advance_by_more_than_one_have_that_step(tmp_path, name, step):
    assert series(tmp_path, [f"{name(n)}.png" for n in range(300)]).step == step


@pytest.mark.parametrize(
    "name",
    [
        lambda n: f"img_channel{n % 2:03d}_position{n // 2 % 2:03d}_time{n // 4:09d}_z000",
        lambda n: f"img_{n:05d}_c{n % 2}",
    ],
)
def test_channels_and_positions_are_no_film(tmp_path, name):
    with pytest.raises(SourceError, match="several series"):
        series(tmp_path, [f"{name(n)}.png" for n in range(200)])
