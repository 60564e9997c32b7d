"""What the emulators cannot show, on fakes of both SDKs."""

import numpy as np
import pytest

from rheotrap.drivers import CameraSettings, Roi, SourceError
from rheotrap.drivers.cameras import camera as camera_module
from rheotrap.drivers.cameras import clock
from rheotrap.fake_hardware import Fault, SimulatedCamera, Simulation
from rheotrap.fake_hardware.sdk.firmware import Model
from rheotrap.fake_hardware.sdk.harvesters import fake_gentl
from rheotrap.fake_hardware.sdk.pylon import fake_basler
from tests.drivers.sources import fake_camera, take

ROI = Roi(48, 32, 64, 64)
SETTINGS = CameraSettings(ROI, rate=1000.0)
pytestmark = pytest.mark.usefixtures("fake_time")


@pytest.fixture(params=[fake_basler, fake_gentl])
def sdk(request):
    return request.param


def running(sdk, model=None, **simulation):
    camera, _ = fake_camera(sdk, model, **simulation)
    camera.configure(SETTINGS)
    camera.start()
    return camera


def test_automatic_features_are_turned_off_and_buffers_last_two_seconds(sdk):
    camera, firmware = fake_camera(sdk)
    camera.configure(SETTINGS)
    camera.start()
    assert [firmware.value(name) for name in ("ExposureAuto", "GainAuto", "TriggerMode")] == ["Off"] * 3
    assert (firmware.value("Gamma"), firmware.buffers) == (1, 2000)


def test_region_is_rounded_about_its_centre(sdk):
    camera, _ = fake_camera(sdk)
    assert camera.configure(CameraSettings(Roi(93, 61, 61, 63))).roi == Roi(88, 60, 64, 64)
    assert camera.configure(CameraSettings(Roi(0, 0, 152, 120))).roi == Roi(0, 0, 152, 120)


def test_rate_is_what_results_and_comes_back_with_a_smaller_region(sdk):
    camera, _ = fake_camera(sdk, Model(maker="old Basler"))
    assert camera.configure(CameraSettings(rate=3000.0)).rate == pytest.approx(1 / (128 * 3e-6))
    assert camera.configure(CameraSettings(ROI)).rate == 3000
    info = camera.configure(CameraSettings(ROI, exposure=2e-3))
    assert (info.rate, info.exposure) == (500, 2e-3)


def test_rate_that_is_switched_off_is_unknown(sdk):
    camera, _ = fake_camera(sdk, Model(missing=("ResultingFrameRate",)))
    assert camera.info.rate is None


@pytest.mark.parametrize("counts_lost_frames", [True, False])
@pytest.mark.parametrize("model", [{}, {"gige": True, "tick_rate": 125e6, "first_id": 65535 - 12}])
def test_lost_frames_are_gaps_across_a_wrap(sdk, model, counts_lost_frames):
    model = Model(**model, counts_lost_frames=counts_lost_frames, incomplete=frozenset({20}))
    block = take(running(sdk, model, faults=(Fault("drop", 0.0095, 0.005),)), 24)
    np.testing.assert_array_equal(block.ids, [*range(10), *range(15, 20), *range(21, 30)])
    np.testing.assert_allclose(block.times, block.ids / 1000, atol=1e-8)


@pytest.mark.parametrize("model", [Model(tick_rate=None), Model(gige=True, missing=("GevTimestampTickFrequency",))])
def test_host_clock_serves_when_ticks_cannot_be_read(sdk, model):
    assert fake_camera(sdk, model)[0].info.clock == "host"


@pytest.mark.parametrize("stated", [1e9, 125e6 / 8])
def test_wrong_tick_rate_ends_the_acquisition(sdk, stated, monkeypatch):
    monkeypatch.setattr(clock, "CLOCK_SLACK", 0.05)
    camera = running(sdk, Model(gige=True, tick_rate=125e6, stated_tick_rate=stated))
    with pytest.raises(SourceError, match="timestamps cannot be trusted"):
        take(camera, 5000)


def test_frozen_reader_does_not_blame_the_clock(sdk, monkeypatch, fake_time):
    monkeypatch.setattr(clock, "CLOCK_SLACK", 0.2)
    camera = running(sdk, buffer=0.02)
    first = camera.read(1000, 5)
    fake_time.sleep(0.3)
    assert take(camera, 60).ids[-1] > first.ids[-1] + 300


@pytest.mark.parametrize("padding", [0, 5])
@pytest.mark.parametrize(("name", "depth"), [("Mono8", 8), ("Mono12", 12), ("Mono12p", 12), ("Mono12Packed", 12)])
def test_pixels_survive_packing_and_padding(name, depth, padding):
    twin = SimulatedCamera(Simulation(sensor=(160, 128), bit_depth=depth))
    twin.configure(SETTINGS)
    twin.start()  # as the driver does on opening, to sample two frames
    twin.stop()
    twin.start()
    camera = running(fake_gentl, Model(formats=(name,), row_padding=padding))
    np.testing.assert_array_equal(take(camera, 3).pixels, take(twin, 3).pixels)


def test_nearest_monochrome_format_is_chosen(sdk):
    camera, firmware = fake_camera(sdk, Model(formats=("BayerRG8", "Mono12p", "Mono12", "Mono8")))
    assert camera.info.bit_depth == 8
    assert camera.configure(CameraSettings(bit_depth=16)).bit_depth == 12
    assert firmware.value("PixelFormat") == "Mono12"
    with pytest.raises(SourceError, match=r"BayerRG8.*no monochrome"):
        fake_camera(sdk, Model(formats=("BayerRG8",)))


def test_slow_and_faulty_packed_formats_are_left(sdk):
    for formats in ("Mono12p", "Mono12", "Mono8"), ("Mono14p", "Mono14Packed", "Mono16"):
        camera, firmware = fake_camera(sdk, Model(formats=formats))
        camera.configure(CameraSettings(bit_depth=14))
        assert firmware.value("PixelFormat") in ("Mono12", "Mono16")
    assert fake_camera(sdk, Model(formats=("Mono12p", "Mono12", "Mono8")))[1].value("PixelFormat") == "Mono12"


def test_features_are_set_by_name(sdk):
    assert fake_camera(sdk, Model(maker="old Basler"), {"GainRaw": "200"})[1].value("GainRaw") == 200
    with pytest.raises(SourceError, match="no feature GainRaw"):
        fake_camera(sdk, Model(), {"GainRaw": "200"})
    with pytest.raises(SourceError, match="does not accept '99' for Gain"):
        fake_camera(sdk, Model(), {"Gain": "99"})


def test_frames_before_a_disconnection_are_delivered(sdk, monkeypatch):
    camera, firmware = fake_camera(sdk, faults=(Fault("disconnect", 1.0),), real_time=False)
    monkeypatch.setattr(clock, "CLOCK_SLACK", 10)
    camera.configure(SETTINGS)
    camera.start()
    assert len(camera.read(5000, 1).ids) == 1000
    with pytest.raises(SourceError, match="removed"):
        camera.read(1, 0.01)
    camera.close()
    assert not firmware.running


@pytest.mark.parametrize(("gige", "cure", "other"), [(True, "GevSCPS", "USB"), (False, "USB 3 cable", "GevSCPS")])
def test_only_incomplete_frames_name_the_cure_for_that_link(sdk, gige, cure, other, monkeypatch):
    monkeypatch.setattr(camera_module, "MAX_INCOMPLETE_SECONDS", 0.02)
    with pytest.raises(SourceError, match=cure) as caught:
        take(running(sdk, Model(gige=gige, incomplete=range(5, 10**9))), 6)
    assert other not in str(caught.value)
    assert sdk is fake_gentl or "incompletely grabbed" in str(caught.value)


@pytest.mark.parametrize("restarts_ids", [False, True])
@pytest.mark.parametrize("model", [{"first_id": 10_000}, {"gige": True, "tick_rate": 125e6, "first_id": 10_000}])
def test_a_pause_off_the_beat_is_a_gap_of_its_length(sdk, model, restarts_ids):
    block = take(running(sdk, Model(**model, pause=(20, 0.3004), restarts_ids=restarts_ids), real_time=False), 40)
    np.testing.assert_array_equal(block.ids, [*range(20), *range(320, 340)])


@pytest.mark.parametrize("restarts_ids", [False, True])
def test_without_timestamps_a_pause_is_a_gap_and_a_held_up_delivery_is_none(restarts_ids):
    model = Model(tick_rate=None, first_id=10_000, pause=(300, 0.5), restarts_ids=restarts_ids)
    steps = np.diff(take(running(fake_basler, model, faults=(Fault("stall", 1.1, 0.3),)), 1000).ids)
    assert np.flatnonzero(steps > 1).tolist() == [299]
    assert steps[299] == pytest.approx(500, rel=0.02)


@pytest.mark.parametrize("away", [0.15, 0.6, 1.5])
@pytest.mark.parametrize("pause", [None, (400, 0.5)])
def test_without_timestamps_a_reader_that_stays_away_neither_makes_a_gap_nor_misses_one(sdk, pause, away, fake_time):
    camera = running(sdk, Model(tick_rate=None, pause=pause))
    take(camera, 390)
    fake_time.sleep(away)
    assert take(camera, 410).ids[-1] == (pytest.approx(1299, abs=10) if pause else 799)


def test_a_slow_clock_is_seen_also_when_frames_are_read_one_by_one(sdk, monkeypatch):
    monkeypatch.setattr(clock, "CLOCK_SLACK", 0.05)
    camera = running(sdk, Model(gige=True, tick_rate=125e6, stated_tick_rate=1e9))
    with pytest.raises(SourceError, match="timestamps cannot be trusted"):
        for _ in range(500):
            camera.read(1, 0.05)


def test_usb_buffers_stay_within_what_linux_allows(sdk, monkeypatch):
    monkeypatch.setattr(camera_module, "usb_buffer_bytes", lambda: 64 * 64 * 300)
    for gige, buffers in (False, 300), (True, 2000):
        camera, firmware = fake_camera(sdk, Model(gige=gige))
        camera.configure(SETTINGS)
        camera.start()
        assert firmware.buffers == buffers
