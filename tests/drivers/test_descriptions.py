"""The real GenApi, on small descriptions with the quirks of real cameras."""

import pytest

from benchmarks import descriptions
from rheotrap.drivers import CameraSettings
from rheotrap.drivers.cameras import known_state
from rheotrap.drivers.cameras.camera import GenICamCamera
from rheotrap.fake_hardware.sdk.described import DescribedDevice


def number(name, kind="Integer", unit="", gate=""):
    unit = unit and f"<Unit>{unit}</Unit>"
    return f'<{kind} Name="{name}">{gate}<Value>1</Value><Min>0</Min><Max>4096</Max>{unit}</{kind}>'


def choice(name, *entries, gate=""):
    listed = "".join(f'<EnumEntry Name="{entry}"><Value>{n}</Value></EnumEntry>' for n, entry in enumerate(entries))
    return f'<Enumeration Name="{name}">{gate}{listed}<Value>0</Value></Enumeration>'


def switch(name, address):
    register = f"<Address>{address}</Address><Length>4</Length><AccessMode>RW</AccessMode><pPort>Device</pPort>"
    return (
        f'<Boolean Name="{name}"><pValue>{name}Reg</pValue></Boolean><IntReg Name="{name}Reg">{register}'
        "<Endianess>LittleEndian</Endianess></IntReg>"
        f'<IntSwissKnife Name="Not{name}"><pVariable Name="ON">{name}Reg</pVariable><Formula>ON = 0</Formula>'
        "</IntSwissKnife>"
    )


def locked(by):
    return f"<pIsLocked>{by}</pIsLocked>"


def description(**features):
    features = {
        **{name: number(name) for name in ("Width", "Height", "OffsetX", "OffsetY")},
        "PixelFormat": choice("PixelFormat", "Mono8", "Mono16"),
        "ExposureTime": number("ExposureTime", "Float", "us"),
        "AcquisitionFrameRate": number("AcquisitionFrameRate", "Float", "Hz"),
    } | features
    versions = "SchemaMajorVersion SchemaMinorVersion MajorVersion MinorVersion SubMinorVersion SchemaSubMinorVersion"
    guid = "00000000-0000-0000-0000-000000000001"
    return (
        'Found a camera\n<RegisterDescription ModelName="Small" VendorName="Test" StandardNameSpace="None" '
        + " ".join(f'{name}="1"' for name in versions.split())
        + f' ProductGuid="{guid}" VersionGuid="{guid}" xmlns="http://www.genicam.org/GenApi/Version_1_1">'
        + f'<Category Name="Root">{"".join(f"<pFeature>{name}</pFeature>" for name in features)}</Category>'
        + f'<Port Name="Device"/>{"".join(features.values())}</RegisterDescription>'
    )


QUIRKS = {
    "a rate behind two locks": description(
        AcquisitionFrameRateEnabled=switch("AcquisitionFrameRateEnabled", 0),
        AcquisitionFrameRateAuto=choice(
            "AcquisitionFrameRateAuto", "Continuous", "Off", gate=locked("NotAcquisitionFrameRateEnabled")
        ),
        AcquisitionFrameRate=number("AcquisitionFrameRate", "Float", gate=locked("NotAcquisitionFrameRateEnabled")),
    ),
    "a sequencer that locks the rest": description(
        BinningVertical=number("BinningVertical", gate=locked("SequenceEnableReg")),
        BinningHorizontal=number("BinningHorizontal", gate=locked("SequenceEnableReg")),
        ExposureTime=number("ExposureTime", "Float", gate=locked("SequenceEnableReg")),
        SequenceEnable=switch("SequenceEnable", 4),
    ),
    "binning as an enumeration": description(
        BinningVertical=choice("BinningVertical", "X1", "X2"),
        BinningHorizontal=choice("BinningHorizontal", "X1", "X2"),
    ),
    "exposure in seconds": description(
        ExposureTime=number("ExposureTime", "Float", "s"), Gamma=number("Gamma", "Float")
    ),
    "whole numbers": description(
        ExposureTime=number("ExposureTime"),
        AcquisitionFrameRate=number("AcquisitionFrameRate"),
        PgiMode=choice("PgiMode", "Off", "On"),
    ),
    "gain as a category": description(
        Gain='<Category Name="Gain"><pFeature>LUTEnable</pFeature></Category>', LUTEnable=switch("LUTEnable", 8)
    ),
}


@pytest.mark.parametrize("quirk", QUIRKS)
def test_camera_is_put_right_and_restored(quirk):
    messy, lacking, faults = descriptions.examine(QUIRKS[quirk])
    assert messy
    assert (lacking, faults) == (["gain"], [])


def test_gain_is_a_factor_unless_it_is_said_to_be_in_decibels():
    for unit, expected in ("", 10), ("dB", 20):
        camera = GenICamCamera(DescribedDevice(description(Gain=number("Gain", "Float", unit))))
        assert camera.configure(CameraSettings(gain=20.0)).gain == pytest.approx(20)
        assert camera.features()["Gain"] == pytest.approx(expected)


def test_script_goes_through_a_folder_and_fails_on_a_careless_driver(tmp_path, capsys, monkeypatch):
    for name, text in QUIRKS.items():
        (tmp_path / f"{name}.xml").write_text(text, encoding="utf-8")
    assert descriptions.main(tmp_path) == 0
    monkeypatch.setattr(known_state, "unbin", lambda features: None)
    assert descriptions.main(tmp_path) == 1
    assert "WRONG: BinningVertical is X2" in capsys.readouterr().out
