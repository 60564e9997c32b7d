from pathlib import Path

import pytest


@pytest.fixture(autouse=True)
def emulators_only(monkeypatch):
    """A search for real cameras would broadcast on the network."""
    monkeypatch.setenv("PYLON_CAMEMU", "1")
    monkeypatch.delenv("GENICAM_GENTL64_PATH", raising=False)


@pytest.fixture
def fake_time(virtual_time, monkeypatch):
    """A real GenTL producer has to be waited for, but the fake one goes by the virtual clock too."""
    monkeypatch.setattr("rheotrap.drivers.cameras.gentl.time", virtual_time)
    return virtual_time


@pytest.fixture
def patience_with_emulators(monkeypatch):
    """On a busy computer they really are late, and really pause."""
    for limit in ("SAMPLE_SECONDS", "PAUSE_SECONDS"):
        monkeypatch.setattr(f"rheotrap.drivers.cameras.camera.{limit}", 60.0)


@pytest.fixture
def viky():
    """The GenTL producer with an emulated camera that the genicam package ships."""
    import genicam

    return Path(genicam.__file__).with_name("viky.cti")
