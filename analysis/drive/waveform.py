"""A periodic drive, as a sum of tones."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from ..trajectory import Floats


@dataclass(frozen=True)
class Tone:
    """amplitude × cos(2π × frequency × t + phase), in metres, hertz and radians."""

    frequency: float
    amplitude: float
    phase: float = 0.0


@dataclass(frozen=True)
class Waveform:
    tones: tuple[Tone, ...]
    period: float
    """In seconds. Every tone makes whole cycles in it."""

    def at(self, times: ArrayLike) -> Floats:
        times = np.asarray(times, dtype=np.float64)
        waves = (tone.amplitude * np.cos(2 * np.pi * tone.frequency * times + tone.phase) for tone in self.tones)
        return sum(waves, np.zeros(times.shape))
