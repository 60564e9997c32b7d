"""Finding, opening and losing cameras, on the real SDKs."""

import os
import shutil
import signal
import subprocess
import sys
from types import SimpleNamespace

import numpy as np
import pytest

from rheotrap.drivers import CameraSettings, Roi, SourceError, list_cameras, open_camera
from rheotrap.drivers.cameras.usb import MEMORY_SETTING, usb_buffer_bytes, usb_hints
from rheotrap.fake_hardware import Simulation, film
from tests.drivers.sources import emulator_playing, take

pytestmark = pytest.mark.usefixtures("patience_with_emulators")


def test_no_sdk_is_loaded_until_a_camera_is_asked_for():
    code = "import sys; from rheotrap.drivers import open_camera; assert not {'pypylon', 'genicam'} & set(sys.modules)"
    subprocess.run([sys.executable, "-c", code], check=True)


def test_missing_producer_is_explained():
    search = list_cameras()
    assert [camera.address for camera in search.cameras] == ["basler:0815-0000"]
    assert "GENICAM_GENTL64_PATH" in search.hints[-1]


def test_listed_addresses_open_although_a_producer_is_broken(viky, tmp_path, monkeypatch, capfd):
    (tmp_path / "broken.cti").write_bytes(b"not a library")
    monkeypatch.setenv("GENICAM_GENTL64_PATH", f"{tmp_path}{os.pathsep}{viky.parent}")
    search = list_cameras()
    assert [camera.serial for camera in search.cameras] == ["0815-0000", "0", "1", "2"]
    assert "broken.cti cannot be loaded" in search.hints[-1]

    handler = signal.getsignal(signal.SIGINT)
    for address, serial in (search.cameras[2].address, "1"), ("GenTL:Viky", "0"), ("gentl#2", "2"):
        camera = open_camera(address)
        assert camera.info.serial == serial
        camera.close()
    assert signal.getsignal(signal.SIGINT) is handler
    assert capfd.readouterr().err == ""


@pytest.mark.parametrize(
    ("address", "cause"),
    [
        ("webcam", "no camera 'webcam'"),
        ("basler:42", "serial number 42. Found: 0815-0000"),
        ("basler,Nonsense=1", "no feature Nonsense"),
        ("basler,PixelFormat=Mono9", "does not accept 'Mono9'"),
        ("gentl", "No GenTL producer is installed"),
        ("gentl:absent.cti", "no GenTL producer absent.cti"),
        ("gentl:{viky}#9", "serial number 9"),
    ],
)
def test_bad_address_names_its_cause(address, cause, viky):
    with pytest.raises(SourceError, match=cause):
        open_camera(address.format(viky=viky))


def test_emulator_delivers_exact_pixels_then_failed_grabs_then_is_unplugged(tmp_path):
    frames = film(Simulation(sensor=(64, 64)), 5)[0]
    camera = open_camera(emulator_playing(frames, tmp_path / "png"))
    camera.configure(CameraSettings(Roi(8, 4, 48, 40), rate=500.0))
    camera.start()
    np.testing.assert_array_equal(take(camera, 5).pixels, frames[:, 4:44, 8:56])

    emulator = camera._device._camera
    emulator.ForceFailedBufferCount.Value = 3
    emulator.ForceFailedBuffer.Execute()
    backlog = emulator.NumReadyBuffers.Value
    assert take(camera, backlog + 10).ids[-1] == 4 + backlog + 10 + 3

    emulator.FirePnPCallback.Execute()
    with pytest.raises(SourceError, match="disconnected"):
        take(camera, 10_000)
    camera.close()
    open_camera("basler").close()


def test_a_missing_sdk_says_why_and_leaves_the_other_working(viky, monkeypatch):
    monkeypatch.setitem(sys.modules, "genicam", None)
    with pytest.raises(SourceError, match="need genicam, which is not installed: it had no build for this computer"):
        open_camera(f"gentl:{viky}")
    open_camera("basler").close()


def test_a_driver_that_aborts_is_named_and_hides_no_other_camera(viky, tmp_path, monkeypatch):
    (tmp_path / "pypylon.py").write_text("import os; os.abort()", encoding="utf-8")
    monkeypatch.setenv("PYTHONPATH", str(tmp_path), prepend=os.pathsep)
    monkeypatch.setenv("GENICAM_GENTL64_PATH", str(viky.parent))
    search = list_cameras()
    assert [camera.serial for camera in search.cameras] == ["0", "1", "2"]
    assert "Basler's pylon, crashed" in search.hints[-1]


@pytest.mark.parametrize("quirk", ["undecodable module", "trailing field", "undecodable camera"])
def test_producers_that_trip_harvesters(quirk, viky, monkeypatch):
    from genicam import gentl

    real = gentl.Port.url_info_list

    def addresses(port):
        infos = real.fget(port)
        if quirk == "trailing field":
            return [SimpleNamespace(url=f"{info.url};SHA1=00") for info in infos]
        if (port.name == "Device") == (quirk == "undecodable camera"):
            b"\xc0".decode()
        return infos

    monkeypatch.setattr(gentl.Port, "url_info_list", property(addresses))
    if quirk == "undecodable camera":
        with pytest.raises(SourceError, match=r"description from viky\.cti"):
            open_camera(f"gentl:{viky}")
    else:
        camera = open_camera(f"gentl:{viky}")
        assert camera.info.sensor_width == 800
        camera.close()


@pytest.mark.skipif(sys.platform != "win32", reason="only Windows has code pages")
def test_a_producer_outside_the_code_page_is_named_as_the_cause(viky, tmp_path):
    (folder := tmp_path / "ካሜራ").mkdir()
    with pytest.raises(SourceError, match="letters outside Windows' code page"):
        open_camera(f"gentl:{shutil.copy(viky, folder)}")


def test_usb_hints(tmp_path):
    def write(path, text):
        (tmp_path / path).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / path).write_text(f"{text}\n", encoding="utf-8")

    device = "sys/bus/usb/devices/2-1"
    write(MEMORY_SETTING, 16)
    for name, text in {"idVendor": "1e10", "product": "Cam", "busnum": 2, "devnum": 5, "speed": 480}.items():
        write(f"{device}/{name}", text)
    assert usb_hints(tmp_path) == []

    write(f"{device}/2-1.0/bInterfaceClass", "ef")
    write(f"{device}/2-1.0/bInterfaceSubClass", "05")
    udev, speed, memory = usb_hints(tmp_path)
    assert 'ATTRS{idVendor}=="1e10"' in udev
    assert "USB 3" in speed
    assert "only 16 MB" in memory
    write(MEMORY_SETTING, 256)
    assert usb_buffer_bytes(tmp_path) < 256 * 2**20
    assert "only 256 MB" in usb_hints(tmp_path)[-1]

    write("dev/bus/usb/002/005", "")
    write(f"{device}/speed", 5000)
    write(MEMORY_SETTING, 0)
    assert usb_hints(tmp_path) == []
