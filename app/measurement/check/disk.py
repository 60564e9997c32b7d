"""Whether a folder can take a run."""

import os
import tempfile
import time
from pathlib import Path

from ...errors import describe
from ...files.recording import forecast_disk
from ...units import format_number
from .findings import Finding, Grade

CHUNK_BYTES, MOST_CHUNKS, MOST_SECONDS = 2**22, 32, 2.0
HEADROOM = 1.5
LEAST_ROOM = 600.0
"""Seconds of a run with video."""
LOCAL_DISK = "Save runs on a local SSD, in a folder that is not synchronised, and copy them afterwards."


def check_disk(folder: Path, rate: float, frame_bytes: int) -> Finding:
    try:
        forecast = forecast_disk(folder, rate, frame_bytes)
        speed = _writing_speed(folder)
    except OSError as error:
        return Finding("disk", Grade.FAULT, f"{folder} cannot be written to: {describe(error)}", LOCAL_DISK)
    writes, needs = format_number(speed / 1e6), format_number(forecast.bytes_per_second / 1e6)
    measured = f"It writes {writes} MB/s, and video needs {needs} MB/s."
    if forecast.seconds < LEAST_ROOM:
        return Finding("disk", Grade.FAULT, f"{measured} {forecast}", "Free some space, or record without video.")
    slow = speed < HEADROOM * forecast.bytes_per_second
    return Finding.of("disk", slow, measured, f"{LOCAL_DISK} Or record without video.")


def _writing_speed(folder: Path) -> float:
    """Of data that cannot be compressed, and that have really left the cache."""
    chunk, chunks = os.urandom(CHUNK_BYTES), 0
    with tempfile.TemporaryFile(dir=folder, buffering=0) as file:
        began = time.perf_counter()
        while chunks < MOST_CHUNKS and time.perf_counter() < began + MOST_SECONDS:
            file.write(chunk)
            os.fsync(file.fileno())
            chunks += 1
        return chunks * CHUNK_BYTES / (time.perf_counter() - began)
