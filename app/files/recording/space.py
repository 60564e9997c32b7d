"""How fast a run fills the disk, and how long it has room for."""

import shutil
from dataclasses import dataclass
from pathlib import Path

from ...units import format_duration
from .track import ROW

SPARE_BYTES = 2**20
CHECKSUM_BYTES = 11
"""At most, beside each row in the journal."""


@dataclass(frozen=True)
class DiskForecast:
    bytes_per_second: float
    seconds: float
    """How much longer the run can go and still be finished."""

    def __str__(self) -> str:
        hourly = self.bytes_per_second * 3600
        size = f"{hourly / 1e9:.1f} GB" if hourly >= 1e9 else f"{hourly / 1e6:.0f} MB"
        room = f"has room for {format_duration(self.seconds)}" if self.seconds else "is full"
        return f"The recording takes {size} an hour, and the disk {room}."


def forecast_disk(
    folder: Path, rate: float, frame_bytes: int = 0, frames_so_far: int = 0, row_bytes: int = ROW.itemsize
) -> DiskForecast:
    """`frame_bytes` is 0 without video. Finishing needs room for a second copy of the track, but not of the frames."""
    room = shutil.disk_usage(folder).free - SPARE_BYTES - frames_so_far * row_bytes
    return DiskForecast(
        rate * (frame_bytes + row_bytes), max(0.0, room / (rate * (frame_bytes + 2 * row_bytes + CHECKSUM_BYTES)))
    )
