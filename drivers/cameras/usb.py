"""The settings that keep USB cameras from working on Linux. Other systems have none of these files."""

import os
from pathlib import Path

BASLER = "2676"
USB3_VISION = ("ef", "05")  # interface class and subclass
BUFFER_BYTES = 512_000_000
"""The most that any camera's buffers take."""
USABLE_SHARE = 0.75
"""Of the memory for USB transfers. The rest is left to other devices."""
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
    if cameras and usb_buffer_bytes(root) < BUFFER_BYTES:
        hints.append(
            f"Linux allows USB transfers only {_text(root / MEMORY_SETTING)} MB, too little for a fast camera. "
            f"Raise it with: echo 1000 | sudo tee /{MEMORY_SETTING}"
        )
    return hints


def usb_buffer_bytes(root: Path = Path("/")) -> int:
    """How much a USB camera's buffers may take. Linux counts each one that is queued against its allowance."""
    megabytes = _text(root / MEMORY_SETTING)
    limited = megabytes.isdigit() and int(megabytes) > 0
    return min(BUFFER_BYTES, int(USABLE_SHARE * int(megabytes) * 2**20)) if limited else BUFFER_BYTES


def _is_camera(device: Path) -> bool:
    kinds = ((_text(part / "bInterfaceClass"), _text(part / "bInterfaceSubClass")) for part in device.glob("*-*"))
    return _text(device / "idVendor") == BASLER or USB3_VISION in kinds


def _text(path: Path) -> str:
    try:
        return path.read_text(encoding="utf-8", errors="replace").strip()
    except OSError:
        return ""
