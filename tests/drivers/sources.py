"""Helpers for the tests of frame sources."""

import time

import numpy as np
from PIL import Image

from rheotrap.drivers import FrameBlock
from rheotrap.drivers.cameras.camera import GenICamCamera
from rheotrap.fake_hardware import Simulation
from rheotrap.fake_hardware.sdk.firmware import Firmware, Model


def fake_camera(sdk, model=None, assignments=None, **simulation):
    firmware = Firmware(model or Model(), Simulation(sensor=(160, 128), **simulation))
    return GenICamCamera(sdk(firmware), assignments), firmware


def emulator_playing(frames, folder):
    """The address of pypylon's emulator, showing these frames in a loop."""
    folder.mkdir()
    for number, frame in enumerate(frames):
        Image.fromarray(frame).save(folder / f"{number:06}.png", compress_level=0)
    return f"basler,TestImageSelector=Off,ImageFileMode=On,ImageFilename={folder}"


def take(source, frames):
    """The next so many frames as one block."""
    blocks, deadline = [], time.monotonic() + 200
    while (left := frames - sum(len(block.ids) for block in blocks)) > 0:
        assert time.monotonic() < deadline
        blocks.append(source.read(left, 0.5))
    return FrameBlock(*(np.concatenate([getattr(b, part) for b in blocks]) for part in ("pixels", "ids", "times")))
