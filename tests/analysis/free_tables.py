"""Tables of free beads, drawn from the spectrum of their steps. Nothing here knows of the product."""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from scipy.interpolate import CubicSpline
from scipy.signal import lfilter

from tests.analysis.spectral import ENERGY, relaxing, water

RATE, RADIUS, DUTY = 25.0, 0.5e-6, 0.5


@dataclass(frozen=True)
class Medium:
    modulus: object
    viscosity: float = np.inf
    noise: float = 40e-9


WATER = Medium(water, 1e-3)
POLYMER = Medium(lambda w: water(w) + relaxing(w, [0.01, 0.01, 0.01], [0.1, 0.5, 2.0]), 0.031, 10e-9)
POWER_LAW = Medium(lambda w: water(w) + 0.05 * (1j * w) ** 0.6, noise=10e-9)
GEL = Medium(lambda w: water(w) + 0.05 + 0.02 * (1j * w) ** 0.75, noise=10e-9)


@lru_cache(maxsize=4)
def _amplitudes(medium, frames):
    knots = np.geomspace(0.1 / frames, 0.5, 120)
    cycles = np.abs(knots[:, None] + np.arange(-200, 201))
    w = 2 * np.pi * RATE * cycles
    parts = -2 * ENERGY / w * (1 / (6 * np.pi * RADIUS * medium.modulus(w))).imag * np.sinc(cycles * DUTY) ** 2
    of_steps = CubicSpline(np.log(knots), np.log(RATE * parts.sum(axis=1) * 4 * np.sin(np.pi * knots) ** 2))
    return np.exp(of_steps(np.log(np.fft.rfftfreq(frames).clip(knots[0]))) / 2)


def paths(medium, beads, frames, random):
    """(beads, frames, 2) in metres, without noise: the start of steps whose period is four times as long."""
    white = np.fft.rfft(random.standard_normal((beads, 2, 4 * frames)))
    return np.fft.irfft(white * _amplitudes(medium, 4 * frames))[..., :frames].cumsum(axis=2).transpose(0, 2, 1)


def table(
    medium, beads, frames, seed, *, missing=0.0, life=None, sizes=0.0, lasting=(0, 0), blend=0, mean_of=1, held=0
):
    """Frame numbers, labels and positions. Several beads drift together along a winding path.

    `life` is a track's mean length, and `sizes` the SD of ln mobility. The tracker's error is `lasting`, as its
    innovation and what it keeps each frame. It can `blend` in the last position, take the `mean_of` several, or have
    `held` that share of the frames, which a reader turns into gaps.
    """
    random = np.random.default_rng(seed)
    lead = 60
    x = paths(medium, beads, frames + lead, random)
    x *= np.exp(sizes * random.standard_normal((beads, 1, 1)) / 2 - sizes**2 / 4)
    x += medium.noise * random.standard_normal(x.shape)
    x += lfilter([lasting[0]], [1, -lasting[1]], random.standard_normal(x.shape), axis=1)
    x += 1e-7 * random.normal(1, beads > 1, x.shape[1:]).cumsum(axis=0)
    x = lfilter(np.ones(mean_of) * (1 - blend) / mean_of, [1, -blend], x, axis=1)[:, lead:]
    x[(random.random((beads, frames)) < missing) | (random.random(frames) < held)] = np.nan
    labels = np.arange(beads)[:, None] * frames + (random.random((beads, frames)) < 1 / (life or np.inf)).cumsum(axis=1)
    return np.tile(np.arange(frames), beads), labels.ravel(), x.reshape(-1, 2)
