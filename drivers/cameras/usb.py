"""The settings that keep USB cameras from working on Linux. Other systems have none of these files."""

import os
from pathlib import Path

BASLER = "2676"
USB3_VISION = ("ef", "05")  # interface class and subclass
ENOUGH_MEMORY_MB = 256
MEMORY_SETTING = "sys/module/usbcore/parameters/usbfs_memory_mb"


def usb_hints(root: Path = Path("/")) -> list[str]:
    """Advice for the USB cameras that are plugged in."""
    cameras = [device for device in sorted(root.glob("sys/bus/usb/devices/*")) if _is_camera(device)]
    hints = []
    for camera in cameras:
        name = _text(camera / "product") or "A USB camera"
        node = root / "dev/bus/usb" / _text(camera / "busnum").zfill(3) / _text(camera / "devnum").zfill(3)
        if not os.access(node, os.R_OK | os.W_OK):
            rule = f'SUBSYSTEM=="usb", ATTRS{{idVendor}}=="{_text(camera / "idVendor")}", TAG+="uaccess"'
            hints.append(
                f"{name} is plugged in, but this user may not open it. Put the udev rule {rule} "
                "into /etc/udev/rules.d/69-camera.rules and plug it in again."
            )
        if _text(camera / "speed") in ("12", "480"):
            hints.append(f"{name} is connected at USB 2 speed. Use a USB 3 port and cable.")
    memory = _text(root / MEMORY_SETTING)
    if cameras and memory.isdigit() and 0 < int(memory) < ENOUGH_MEMORY_MB:
        hints.append(
            f"Linux allows USB transfers only {memory} MB, too little for a fast camera. "
            f"Raise it with: echo 1000 | sudo tee /{MEMORY_SETTING}"
        )
    return hints


def _is_camera(device: Path) -> bool:
    kinds = ((_text(part / "bInterfaceClass"), _text(part / "bInterfaceSubClass")) for part in device.glob("*-*"))
    return _text(device / "idVendor") == BASLER or USB3_VISION in kinds


def _text(path: Path) -> str:
    try:
        return path.read_text(encoding="utf-8", errors="replace").strip()
    except OSError:
        return ""
