"""Whatever state a camera is in, it films plainly and as asked, says where it cannot, and is left as it was found."""

import copy

import pytest

from rheotrap.drivers import CameraSettings, Roi, SourceError, open_camera
from rheotrap.drivers.cameras import basler
from rheotrap.drivers.cameras.camera import GenICamCamera
from rheotrap.fake_hardware import SimulatedCamera, Simulation
from rheotrap.fake_hardware.sdk.firmware import Firmware, Model
from rheotrap.fake_hardware.sdk.harvesters import fake_gentl
from rheotrap.fake_hardware.sdk.pylon import fake_basler
from tests.drivers.sources import fake_camera, take

pytestmark = pytest.mark.usefixtures("fake_time")
ROI = Roi(48, 32, 64, 64)
MAKERS = ["Basler", "old Basler", "Point Grey", "Daheng", "Allied Vision"]
BINNED = {"BinningHorizontal": "2", "BinningVertical": "2"}


def state(firmware):
    return {name: copy.copy(each.value) for name, each in firmware.features.items() if not callable(each.value)}


def said(camera):
    return {shortfall.setting: shortfall.message for shortfall in camera.shortfalls}


@pytest.mark.parametrize("sdk", [fake_basler, fake_gentl])
@pytest.mark.parametrize("maker", MAKERS)
def test_each_makers_camera_films_plainly_as_asked_and_is_restored(sdk, maker):
    firmware = Firmware(Model(maker=maker), Simulation(sensor=(160, 128)))
    found = state(firmware)
    camera = GenICamCamera(sdk(firmware))
    info = camera.configure(CameraSettings(ROI, rate=700.0, exposure=3e-4, bit_depth=12))
    assert (info.binning, info.sensor_width, info.shutter, camera.shortfalls) == (1, 160, "rolling", ())
    assert (info.rate, firmware.resulting_rate(), info.exposure) == pytest.approx((700, 700, 3e-4))
    assert (firmware.value("SharpeningEnable"), firmware.value("BinningVertical")) == (False, 1)
    camera.start()
    take(camera, 3)
    camera.close()
    assert state(firmware) == found


def test_binning_that_is_asked_for_is_reported_and_unequal_binning_is_refused():
    info = fake_camera(fake_gentl, Model(), BINNED)[0].info
    assert (info.binning, info.sensor_width, info.sensor_height) == (2, 80, 64)
    assert fake_camera(fake_gentl, Model(stuck=tuple(BINNED)))[0].info.binning == 2

    firmware = Firmware(Model(), Simulation(sensor=(160, 128)))
    found = state(firmware)
    with pytest.raises(SourceError, match="combines 2×1 pixels"):
        GenICamCamera(fake_gentl(firmware), {"BinningHorizontal": "2"})
    assert state(firmware) == found


def test_processing_that_stays_on_is_named_unless_it_was_asked_for():
    assert "SharpeningEnable" in said(fake_camera(fake_gentl, Model(stuck=("SharpeningEnable",)))[0])["processing"]
    assert not fake_camera(fake_gentl, Model(), {"SharpeningEnable": "1"})[0].shortfalls


def test_units_and_true_exposure():
    camera, firmware = fake_camera(fake_gentl, Model(exposure_unit="s", gain_as_factor=True))
    info = camera.configure(CameraSettings(ROI, exposure=2e-4, gain=6.0))
    assert (firmware.value("ExposureTime"), firmware.value("Gain")) == pytest.approx((2e-4, 2), rel=0.01)
    assert (info.exposure, info.gain) == pytest.approx((2e-4, 6))
    camera, _ = fake_camera(fake_basler, Model(exposure_offset=14e-6))
    assert camera.configure(CameraSettings(ROI, exposure=2e-4)).exposure == pytest.approx(214e-6)


@pytest.mark.parametrize("maker", MAKERS)
@pytest.mark.parametrize(("overlapped", "exposure"), [(True, 3e-3), (False, 3e-3), (False, 0.95e-3)])
def test_a_long_exposure_is_named_with_a_cure_that_works(maker, overlapped, exposure):
    camera, firmware = fake_camera(fake_gentl, Model(maker=maker, overlapped=overlapped))
    info = camera.configure(CameraSettings(ROI, rate=1000.0, exposure=exposure))
    assert (info.exposure, info.rate) == pytest.approx((exposure, firmware.resulting_rate()))
    cure = float(said(camera)["rate"].split("shorten it to ")[1].split()[0]) / 1000
    for settings in CameraSettings(ROI, 1000.0, cure), CameraSettings(ROI, exposure=exposure), CameraSettings(ROI, 1e3):
        camera.configure(settings)
        if settings.rate:
            assert (firmware.resulting_rate(), camera.shortfalls) == (pytest.approx(1000, rel=0.02), ())


def test_caps_on_the_rate_are_lifted_only_while_needed():
    camera, firmware = fake_camera(fake_basler, Model(link_limit=10**6))
    assert camera.configure(CameraSettings(ROI, rate=5000.0)).rate == 5000
    assert firmware.value("SensorReadoutMode") == "Fast"
    camera.configure(CameraSettings(ROI, rate=100.0))
    assert (firmware.value("SensorReadoutMode"), firmware.value("DeviceLinkThroughputLimit")) == ("Normal", 10**6)


@pytest.mark.parametrize(
    ("model", "assignments", "settings", "setting", "words"),
    [
        (Model(), {}, CameraSettings(ROI, rate=9000.0), "rate", "fewer rows"),
        (Model(), {"DeviceLinkThroughputLimit": "1000000"}, CameraSettings(ROI, rate=900.0), "rate", "link"),
        (Model(stuck=("AcquisitionFrameRate",)), {}, CameraSettings(ROI, rate=300.0), "rate", "maker's viewer"),
        (Model(), {}, CameraSettings(ROI, exposure=1e-6), "exposure", "0.02 ms"),
        (Model(), {}, CameraSettings(Roi(150, 0, 64, 64)), "region", "64×64 pixels at 96,0"),
        (Model(stuck=("OffsetX",)), {}, CameraSettings(Roi(96, 0, 64, 64)), "region", "at 96,0 asked for"),
        (Model(maker="Allied Vision"), {}, CameraSettings(ROI, gain=3.0), "gain", "GainRaw"),
        (Model(), {}, CameraSettings(ROI, gain=40.0), "gain", "24 dB"),
        (Model(formats=("Mono8",)), {}, CameraSettings(ROI, bit_depth=12), "bit_depth", "sends 8"),
    ],
)
def test_what_cannot_be_met_is_said(model, assignments, settings, setting, words):
    camera, _ = fake_camera(fake_gentl, model, assignments)
    camera.configure(settings)
    assert list(said(camera)) == [setting]
    assert words in said(camera)[setting]


def test_simulated_camera_says_so_too():
    camera = SimulatedCamera()
    camera.configure(CameraSettings(rate=1000.0, exposure=3e-3))
    assert "333.33 Hz, not at the 1000 Hz" in said(camera)["rate"]


def test_pylons_emulator_is_unbinned_and_then_restored():
    left = {"BinningHorizontal": 2, "BinningVertical": 2, "Gamma": 0.5, "ReverseX": True, "DigitalShift": 2}
    device = basler.open_device(None)
    device.close, close = lambda: None, device.close
    try:
        for name, value in left.items():
            getattr(device._camera, name).Value = value
        found = device.features.listing()
        camera = GenICamCamera(device)
        camera.configure(CameraSettings(ROI, rate=500.0, exposure=1e-3, gain=3.0, bit_depth=12))
        assert [camera.features()[name] for name in left] == [1, 1, 1, False, 0]
        camera.close()
        assert device.features.listing() == pytest.approx(found)
    finally:
        close()
    camera = open_camera("basler,BinningHorizontal=2,BinningVertical=2")
    assert camera.info.binning == 2
    camera.close()
