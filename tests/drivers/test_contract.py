"""What every frame source promises: simulated, emulated, faked or on disk."""

import numpy as np
import pytest
import tifffile

from rheotrap.drivers import CameraSettings, Roi, SourceError, open_camera
from rheotrap.drivers.cameras import camera as camera_module
from rheotrap.drivers.video import open_video
from rheotrap.fake_hardware import SimulatedCamera, Simulation, film
from rheotrap.fake_hardware.sdk.firmware import Model
from rheotrap.fake_hardware.sdk.harvesters import fake_gentl
from rheotrap.fake_hardware.sdk.pylon import fake_basler
from tests.drivers.sources import emulator_playing, fake_camera, take

SMALL = Simulation(sensor=(160, 128))
ROI = Roi(16, 8, 104, 100)
FAST = CameraSettings(ROI, rate=2000.0)
FRAMES = 24

GIGE = Model(gige=True, maker="old Basler", tick_rate=125e6, first_id=65530)
BARE = Model(tick_rate=None, missing=("OffsetX", "OffsetY", "CenterX", "CenterY", "Gain", "ResultingFrameRate"))
PADDED = Model(formats=("Mono12Packed",), row_padding=6)


def video(path):
    frames = film(SMALL, FRAMES)[0]
    tifffile.imwrite(path, frames) if path.suffix == ".tif" else np.save(path, frames.astype(np.uint16) * 16)
    return open_video(path)


EMULATORS = {
    "pypylon emulator": lambda folder, viky: open_camera(emulator_playing(film(SMALL, FRAMES)[0], folder / "png")),
    "harvesters on viky": lambda folder, viky: open_camera(f"gentl:{viky}"),
}
CAMERAS = {
    "simulated": lambda folder, viky: SimulatedCamera(SMALL),
    "simulated, not in real time": lambda folder, viky: SimulatedCamera(Simulation(real_time=False, bit_depth=16)),
    **EMULATORS,
    "fake Basler USB": lambda folder, viky: fake_camera(fake_basler)[0],
    "fake Basler GigE": lambda folder, viky: fake_camera(fake_basler, GIGE)[0],
    "fake GenTL GigE": lambda folder, viky: fake_camera(fake_gentl, GIGE)[0],
    "fake Point Grey": lambda folder, viky: fake_camera(fake_gentl, Model(maker="Point Grey"))[0],
    "fake Allied Vision": lambda folder, viky: fake_camera(fake_gentl, Model(gige=True, maker="Allied Vision"))[0],
    "fake GenTL, few features": lambda folder, viky: fake_camera(fake_gentl, BARE)[0],
    "fake GenTL, padded rows": lambda folder, viky: fake_camera(fake_gentl, PADDED)[0],
}
FILES = {
    "TIFF": lambda folder, viky: video(folder / "bead.tif"),
    "NumPy": lambda folder, viky: video(folder / "bead.npy"),
}


def opened(names):
    @pytest.fixture(params=list(names))
    def fixture(request, tmp_path, viky):
        request.getfixturevalue("patience_with_emulators" if request.param in EMULATORS else "fake_time")
        source = names[request.param](tmp_path, viky)
        yield source
        source.close()

    return fixture


source, camera, file = opened(CAMERAS | FILES), opened(CAMERAS), opened(FILES)


def test_frames_are_as_described_and_each_start_counts_from_zero(source):
    info = source.configure(FAST)
    assert info == source.info
    assert (info.roi.width, info.roi.height) == (ROI.width, ROI.height)
    for _ in range(2):
        source.start()
        first = source.read(3, 60)
        kept = first.pixels.copy()
        rest = take(source, FRAMES - 3)
        source.stop()

        assert 1 <= len(first.pixels) == len(first.ids) == len(first.times) <= 3
        assert first.pixels.shape[1:] == (ROI.height, ROI.width)
        assert first.pixels.flags.c_contiguous
        assert first.pixels.dtype == (np.uint8 if info.bit_depth == 8 else np.uint16)
        assert first.pixels.min() < first.pixels.max() < 2**info.bit_depth
        np.testing.assert_array_equal(first.pixels, kept)

        assert (first.ids.dtype, first.times.dtype) == (np.int64, np.float64)
        ids, times = np.r_[first.ids, rest.ids], np.r_[first.times, rest.times]
        np.testing.assert_array_equal(ids, np.arange(len(ids)))
        if info.clock == "none":
            assert np.isnan(times).all()
        else:
            assert times[0] == 0
            assert (np.diff(times) > 0).all()
        if info.clock == "camera" and info.rate:
            np.testing.assert_allclose(times, ids / info.rate, atol=1e-8)


def test_region_stays_on_the_sensor_and_none_is_the_full_field(source):
    width, height = source.info.sensor_width, source.info.sensor_height
    full = Roi(0, 0, width, height)
    assert source.info.roi == full
    for wish in Roi(width - 20, height - 20, 101, 101), Roi(-9, -9, 10**5, 10**5), Roi(np.int64(3), 5, np.int64(1), 1):
        roi = source.configure(CameraSettings(wish)).roi
        assert 0 <= roi.x < roi.x + roi.width <= width
        assert 0 <= roi.y < roi.y + roi.height <= height
    assert source.configure(CameraSettings()).roi == full
    source.stop()
    source.close()
    source.close()


def test_camera_keeps_settings_and_refuses_misuse(camera):
    info = camera.configure(CameraSettings(ROI, rate=np.float32(20), exposure=2e-3, gain=3.0))
    assert info.rate == pytest.approx(20)
    assert info.exposure in (None, pytest.approx(2e-3))
    assert info.gain in (None, pytest.approx(3, abs=0.05))
    for bad in CameraSettings(rate=0), CameraSettings(exposure=float("nan")), CameraSettings(Roi(0, 0, 0, 10)):
        with pytest.raises(SourceError, match="positive"):
            camera.configure(bad)
    assert camera.configure(CameraSettings(ROI)) == info

    with pytest.raises(SourceError, match="not been started"):
        camera.read(1, 0)
    camera.start()
    for misuse in camera.start, lambda: camera.configure(FAST):
        with pytest.raises(SourceError, match="running"):
            misuse()
    if info.live:  # polled faster than it films, it returns blocks without frames
        empty = next(block for block in (camera.read(100, 0) for _ in range(100)) if not len(block.ids))
        assert empty.pixels.shape == (0, ROI.height, ROI.width)
    camera.close()
    with pytest.raises(SourceError, match="closed"):
        camera.start()


def test_camera_fits_exposure_to_rate_and_waits_for_a_late_reader(camera):
    camera.configure(CameraSettings(ROI, rate=50.0, exposure=0.015))
    info = camera.configure(CameraSettings(ROI, rate=200.0))
    assert info.rate == pytest.approx(200)
    assert (info.exposure or 0) <= 1 / 200
    camera.start()
    camera_module.time.sleep(0.1)  # twice as long as either SDK's default buffers last
    np.testing.assert_array_equal(take(camera, 25).ids, np.arange(25))


def test_file_ends_with_none(file):
    assert (file.info.live, file.info.frame_count) == (False, FRAMES)
    file.start()
    take(file, FRAMES)
    assert file.read(10, 0) is None
