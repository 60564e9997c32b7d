"""One period of a drive, as the files that a function generator or a sound card plays."""

import math
import wave
from pathlib import Path

import numpy as np

from ...analysis import Waveform
from ...analysis.trajectory import Floats
from ..errors import InputError
from .output import check_new, new_file
from .recording import csv_lines

SUFFIXES = (".csv", ".wav")
SOUND_RATE = 48_000
POINTS_A_CYCLE = 32
"""Of the highest tone, at least, in a table."""


def full_scale(waveform: Waveform) -> float:
    """The excursion that ±1 in the files stands for: the waveform's own largest, in metres."""
    return float(np.abs(waveform.at(_table_times(waveform))).max())


def _table_times(waveform: Waveform) -> Floats:
    """Their number is a power of two, which generators prefer."""
    cycles = max(tone.frequency for tone in waveform.tones) * waveform.period
    points = 2 ** max(10, math.ceil(math.log2(POINTS_A_CYCLE * cycles)))
    return np.arange(points) * (waveform.period / points)


def check_waveform(path: Path, overwrite: bool) -> None:
    if path.suffix.lower() not in SUFFIXES:
        raise InputError(f"A waveform's name must end in {' or '.join(SUFFIXES)}.")
    check_new(path, overwrite)


def save_waveform(waveform: Waveform, path: Path, overwrite: bool = False) -> None:
    """As a table or as 16-bit sound, by the name's suffix."""
    check_waveform(path, overwrite)
    scale = full_scale(waveform)
    with new_file(path, overwrite) as temporary, temporary.open("wb") as file:
        if path.suffix.lower() == ".csv":
            positions = waveform.at(times := _table_times(waveform))
            file.write(b"t_s,x_nm,full_scale\n")
            file.write(csv_lines([times, (positions * 1e9).round(6), (positions / scale).round(7)]))
            return
        count = round(waveform.period * SOUND_RATE)
        with wave.open(file, "wb") as sound:
            sound.setparams((1, 2, SOUND_RATE, count, "NONE", ""))
            for first in range(0, count, 2**18):
                levels = waveform.at(np.arange(first, min(first + 2**18, count)) * (waveform.period / count)) / scale
                sound.writeframes(np.rint(32767 * levels.clip(-1, 1)).astype(np.int16).tobytes())


def read_waveform(path: Path) -> tuple[Floats, float]:
    """The positions along x of any table that has times, and their rate."""
    from .tables import read_beads

    if path.suffix.lower() == ".wav":
        raise InputError("A WAV file does not say how far the stage moves. Give the CSV file of the same waveform.")
    trajectory = read_beads(path)[0].trajectory
    return trajectory.positions[:, 0], trajectory.rate
