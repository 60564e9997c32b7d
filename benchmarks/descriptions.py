"""Open, configure and close a camera for each GenICam description in a folder, through the real GenApi.

    python -m benchmarks.descriptions FOLDER

Each camera is first left as another program might leave it. It is then judged by reading its nodes directly.
"""

import contextlib
import math
import re
import sys
from pathlib import Path

from genicam import genapi

from rheotrap.drivers import CameraSettings, Roi
from rheotrap.drivers.cameras.camera import GenICamCamera
from rheotrap.fake_hardware.sdk.described import DescribedDevice

ASKED = CameraSettings(Roi(32, 16, 64, 64), rate=800.0, exposure=0.4e-3, gain=6.0)
SOUND = {
    r"(Binning|Decimation)(Horizontal|Vertical)|Binning|LegacyBinningVertical": "1|X1|BinOff|Off",
    r"(Exposure|Gain|BlackLevel|Contrast|AcquisitionFrameRate)Auto|TriggerMode|Sequence(rMode|Enable)": "Off|0",
    r"(Gamma|LUT|Contrast|Sharpening|Sharpness|Denoising)Enabled?|PgiMode|ConvolutionMode|EdgeFilter": "Off|0",
    r"TestPattern|TestImageSelector": "Off|Normal",
    r"Reverse[XY]|MedianFilter|DigitalShift|BslContrast|NoiseReduction(Abs)?": "Off|0",
    r"Gamma|SharpnessEnhancement(Abs)?": "1",
}
"""For features by their names, the values that leave the image alone."""


def text_of(node):
    try:
        return f"{node.value:.4g}" if isinstance(node.value, int | float) else str(node.value)
    except (genapi.GenericException, AttributeError):
        return None


def attempt(node, *values):
    for value in values:
        with contextlib.suppress(genapi.GenericException, TypeError):
            node.value = value
            return


def leave_in_a_mess(nodes):
    """Returns how many features were left at a value that would spoil a measurement."""
    for name, node in nodes.items():  # blank memory is no state that a camera starts in
        if isinstance(node, genapi.IEnumeration) and (text_of(node) is None or name == "PixelFormat"):
            attempt(node, *sorted(node.symbolics, key=lambda entry: "Mono" not in entry))
        elif re.match("(Binning|Decimation|Scaling)(Horizontal|Vertical)", name):
            attempt(node, 1)
    for pattern, sound in SOUND.items():
        for node in (node for name, node in nodes.items() if re.fullmatch(pattern, name)):
            if isinstance(node, genapi.IEnumeration):
                attempt(node, *(entry for entry in node.symbolics if not re.fullmatch(sound, entry)))
            else:
                attempt(node, *([True] if isinstance(node, genapi.IBoolean) else [2, 0.5]))
    return len(list(spoiling(nodes)))


def spoiling(nodes):
    for pattern, sound in SOUND.items():
        for name, node in nodes.items():
            if re.fullmatch(pattern, name) and (text := text_of(node)) and not re.fullmatch(sound, text):
                # An amount that is locked has been switched off, or was never in use.
                amount = isinstance(node, genapi.IFloat) and not genapi.is_writable(node)
                if not amount:
                    yield f"{name} is {text}"


def mistimed(nodes, camera):
    told = {shortfall.setting for shortfall in camera.shortfalls}
    for setting, pattern in ("rate", "(Acquisition)?FrameRate(Abs)?"), ("exposure", "ExposureTime(Abs)?|.*ExpTime"):
        wanted, present = getattr(ASKED, setting), [node for name, node in nodes.items() if re.fullmatch(pattern, name)]
        for node in present:
            scale = 1e-6 if setting == "exposure" and node.unit != "s" else 1
            if text_of(node) is None or not math.isclose(node.value * scale, wanted, rel_tol=0.01):
                yield f"{node.node.name} is {text_of(node)}"
        if present and not math.isclose(getattr(camera.info, setting) or 0, wanted, rel_tol=0.01):
            yield f"the {setting} is reported as {getattr(camera.info, setting)}"
        if bool(present) == (setting in told):
            yield f"the {setting} is {'said to fall short' if present else 'ignored without a word'}"
    for name, node in nodes.items():
        if re.fullmatch("AcquisitionFrameRate(Enabled?|Mode)", name) and text_of(node) in ("0", "Off"):
            yield f"{name} is off"


def examine(description):
    """How many features were in a mess, what the driver said it could not do, and what it did wrong."""
    device = DescribedDevice(description)
    nodes = {node.node.name: node for node in device.nodes.nodes if node.node.is_feature()}
    messy = leave_in_a_mess(nodes)
    before = {name: text_of(node) for name, node in nodes.items()}
    camera = GenICamCamera(device)
    camera.configure(ASKED)
    faults = [*spoiling(nodes), *mistimed(nodes, camera)]
    if camera.info.binning != 1:
        faults.append(f"binning is reported as {camera.info.binning}")
    camera.close()
    faults += [
        f"{name} was {text}, and is left at {text_of(nodes[name])}"
        for name, text in before.items()
        if text not in (None, text_of(nodes[name]))
    ]
    return messy, [shortfall.setting for shortfall in camera.shortfalls], faults


def main(folder):
    files, failed = sorted(Path(folder).rglob("*.xml")), 0
    for file in files:
        try:
            messy, lacking, faults = examine(file.read_text(encoding="utf-8", errors="replace"))
        except Exception as error:
            messy, lacking, faults = 0, [], [repr(error)]
        failed += bool(faults)
        note = f"; says that it cannot set the {', '.join(lacking)}" if lacking else ""
        print(f"{file.stem}: " + ("WRONG: " + "; ".join(faults) if faults else f"{messy} features put right{note}"))
    print(f"{len(files) - failed} of {len(files)} cameras were opened, configured and restored.")
    return 1 if failed or not files else 0


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]) if len(sys.argv) == 2 else __doc__)
