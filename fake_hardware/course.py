"""The course of a simulated stage or trap: any waveform that repeats, as its harmonics."""

import math
from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal, get_args

import numpy as np
from numpy.typing import ArrayLike

from ..analysis.drive.waveform import Tone, Waveform
from ..analysis.errors import AnalysisError
from ..analysis.trajectory import Complexes, Floats

MOST_HARMONICS = 2**20
POINTS_A_CYCLE = 16
"""Of the highest harmonic. Cubic interpolation then misses that one by 0.05%, and the others by far less."""
Shape = Literal["sine", "square", "jumps", "chirp", "rumble", "tones"]
JUMPS = 32
CHIRP_SPAN = 100
RUMBLE_CYCLES = 20_000
RUMBLE_QUALITY = 5


@dataclass(frozen=True)
class Course:
    """A waveform that repeats, and has been running since long before time zero. SI units.

    - `jumps` go to random places at random times, `frequency` a second on average.
    - A `chirp` rises a hundredfold from `frequency`, within ten of its slowest cycles.
    - A `rumble` is a resonance that is shaken at random. Its `amplitude` is its RMS size.
    - `tones` make whole cycles in 1 / `frequency`, and have their own amplitudes.
    """

    shape: Shape
    frequency: float
    amplitude: float = 0.0
    rise: float = 0.01
    """An edge is an error function that takes this long from 10% to 90%."""
    seed: int = 0
    tones: tuple[Tone, ...] = field(default=(), repr=False)

    def __post_init__(self) -> None:
        if self.shape not in get_args(Shape):
            raise AnalysisError(f"The simulator has no waveform '{self.shape}'.")
        if not (0 < self.frequency < math.inf and 0 < self.rise < math.inf and math.isfinite(self.amplitude)):
            raise AnalysisError("A simulated waveform needs a positive frequency and a finite amplitude.")

    @classmethod
    def of(cls, waveform: Waveform) -> "Course":
        return cls("tones", 1 / waveform.period, tones=waveform.tones)

    @classmethod
    def through(cls, positions: ArrayLike, rate: float) -> "Course":
        """Along a smooth curve through evenly spaced positions, less their mean, and then from the start again."""
        positions = np.asarray(positions, dtype=np.float64)
        _orders(len(positions) // 2)
        harmonics, lowest = _harmonics(positions), rate / len(positions)
        sizes, phases = np.abs(harmonics), np.angle(harmonics)
        if not (present := np.flatnonzero(sizes > 1e-5 * sizes.max(initial=0))).size:
            raise AnalysisError("That waveform has gaps, or does not move.")
        columns = ((present + 1) * lowest, sizes[present], phases[present])
        return cls("tones", lowest, tones=tuple(map(Tone, *(column.tolist() for column in columns))))

    @property
    def period(self) -> float:
        return {"jumps": JUMPS, "chirp": 10, "rumble": RUMBLE_CYCLES}.get(self.shape, 1) / self.frequency

    @property
    def omegas(self) -> Floats:
        return 2 * np.pi / self.period * _orders(len(self.harmonics))

    @cached_property
    def harmonics(self) -> Complexes:
        """The cₙ of Re Σ cₙ exp(2πi n t / period), for n from 1."""
        rng = np.random.default_rng(self.seed)
        match self.shape:
            case "sine":
                return np.array([-1j * self.amplitude])
            case "square":
                return self._steps(np.array([0, 0.5]), np.array([1.0, -1.0]))
            case "jumps":
                return self._steps(np.sort(rng.random(JUMPS)), rng.uniform(-1, 1, JUMPS))
            case "chirp":
                cycles = 10 * (CHIRP_SPAN ** np.linspace(0, 1, 80 * CHIRP_SPAN + 1) - 1) / math.log(CHIRP_SPAN)
                return self.amplitude * _harmonics(np.sin(2 * np.pi * cycles[:-1] * round(cycles[-1]) / cycles[-1]))
            case "rumble":
                ratios = _orders(4 * RUMBLE_CYCLES) / RUMBLE_CYCLES
                kicks = rng.standard_normal((2, len(ratios)))
                shaken = (kicks[0] + 1j * kicks[1]) / (1 - ratios**2 + 1j * ratios / RUMBLE_QUALITY)
                return shaken * self.amplitude * math.sqrt(2) / np.linalg.norm(shaken)
            case "tones":
                orders = np.array([round(tone.frequency * self.period) for tone in self.tones], dtype=np.int64)
                harmonics = np.zeros(1 + len(_orders(int(orders.max(initial=0)))), np.complex128)
                np.add.at(harmonics, orders, [tone.amplitude * np.exp(1j * tone.phase) for tone in self.tones])
                return harmonics[1:]

    def _steps(self, starts: Floats, levels: Floats) -> Complexes:
        """Each level holds from its start, which is a share of the period."""
        width = self.rise / 2.563 / self.period
        angles = 2 * np.pi * _orders(math.ceil(1 / width))
        edges = zip(starts, self.amplitude * (levels - np.roll(levels, 1)), strict=True)
        sharp = sum(height * np.exp(-1j * angles * start) for start, height in edges) * 2 / (1j * angles)
        return np.asarray(sharp * np.exp(-((angles * width) ** 2) / 2), np.complex128)


class Tabulated:
    """A course after a linear filter with this gain at each harmonic, ready to be read at any time."""

    def __init__(self, course: Course, gains: Complexes | Floats | float = 1.0) -> None:
        points = max(4096, 2 ** math.ceil(math.log2(POINTS_A_CYCLE * len(course.harmonics))))
        self._values = np.fft.irfft(np.r_[0, course.harmonics * gains], points) * (points / 2)
        self._points_a_second = points / course.period

    @property
    def peak(self) -> float:
        return float(np.abs(self._values).max())

    def at(self, times: Floats) -> Floats:
        whole, u = np.divmod(times * self._points_a_second, 1.0)
        a, b, c, d = self._values.take(whole.astype(np.int64) + np.arange(-1, 3)[:, None] & len(self._values) - 1)
        return b + u * (c - a / 3 - b / 2 - d / 6 + u * ((a + c) / 2 - b + u * ((d - a) / 6 + (b - c) / 2)))


def _orders(count: int) -> Floats:
    if not 1 <= count <= MOST_HARMONICS:
        raise AnalysisError(
            f"That drive has {count:,} harmonics, and the simulator takes from 1 to {MOST_HARMONICS:,}."
        )
    return np.arange(1.0, count + 1)


def _harmonics(cycle: Floats) -> Complexes:
    return np.fft.rfft(cycle)[1 : (len(cycle) + 1) // 2] * (2 / len(cycle))
