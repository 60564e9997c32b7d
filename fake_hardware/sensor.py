"""From the beads' places to noisy pixels."""

import functools
import math

import numpy as np
from numpy.typing import NDArray

from ..analysis.trajectory import Floats
from ..drivers.source import Roi
from ..jit import helpers, kernels
from .optics import background, bead_profile, illumination
from .simulation import MAX_SENSOR_SIDE, Simulation
from .stage import Shots

Pixels = NDArray[np.uint8] | NDArray[np.uint16]
Singles = NDArray[np.float32]

BLACK_LEVEL = 0.01  # of full scale, so that noise is not clipped at zero
POOL_BITS = 16


@functools.cache
def _noise_pool() -> Singles:
    """Drawing a normal for every pixel would cost ten times the rest, so each row reads a random stretch of these."""
    pool = np.random.default_rng(0).standard_normal(2**POOL_BITS)
    # A flat spectrum leaves no chance correlation between neighbours for a long run to find.
    spectrum = np.fft.rfft(pool - pool.mean())
    spectrum[1:] /= np.abs(spectrum[1:])
    pool = np.fft.irfft(spectrum)
    return np.resize(pool / pool.std(), len(pool) + MAX_SENSOR_SIDE).astype(np.float32)


class Sensor:
    """Shot noise (as a Gaussian), read noise, gain, a black level, rounding and saturation."""

    def __init__(self, simulation: Simulation, roi: Roi, exposure: float, gain: float, bit_depth: int) -> None:
        self._simulation, self._roi = simulation, roi
        self._type = np.uint8 if bit_depth == 8 else np.uint16
        self._profile, self._reach = bead_profile(simulation, exposure)
        full_scale = 2**bit_depth - 1
        per_electron = 10 ** (gain / 20) * full_scale / simulation.full_well
        electrons = simulation.brightness * simulation.full_well * exposure / (simulation.conditions.exposure or 1.0)
        self._lamp = illumination(simulation, roi) * np.float32(electrons * per_electron)
        read_variance = (simulation.read_noise * per_electron) ** 2
        levels = (background(simulation), per_electron, read_variance, BLACK_LEVEL * full_scale + 0.5, full_scale)
        self._levels = np.array(levels, dtype=np.float32)

    def expose(self, shots: Shots, take: int) -> Pixels:
        """A pixel's noise depends only on the seed, the take, the frame's id and the pixel's place."""
        roi = self._roi
        pixels = np.empty((len(shots.ids), roi.height, roi.width), self._type)
        key = np.uint64(hash((self._simulation.seed, take)) % 2**64)
        beads = (shots.centres - (roi.x, roi.y), shots.growth, self._profile, self._reach)
        _render(pixels, *beads, self._lamp, self._levels, _noise_pool()[roi.x :], key, shots.ids, roi.y)
        return pixels  # pyright: ignore[reportReturnType]


@kernels()
def _render(
    pixels: NDArray[np.unsignedinteger],
    centres: Floats,
    growth: Floats,
    profile: Singles,
    reach: float,
    lamp: Singles,
    levels: Singles,
    pool: Singles,
    key: np.uint64,
    ids: NDArray[np.int64],
    top: int,
) -> None:
    frames, height, width = pixels.shape
    light = np.empty(width, np.float32)
    for frame in range(frames):
        extent = reach * growth[frame]
        samples_per_square, contrast = (len(profile) - 1) / extent**2, np.float32(1 / growth[frame] ** 2)
        for row in range(height):
            for column in range(width):
                light[column] = levels[0]
            for bead in range(centres.shape[1]):
                x, dy = centres[frame, bead, 0], row - centres[frame, bead, 1]
                if abs(dy) < extent and -extent < x < width + extent:
                    chord = math.sqrt(extent**2 - dy**2)
                    first, last = max(0, math.ceil(x - chord)), max(0, math.ceil(x + chord))
                    _add_bead(light[first:last], first - x, dy, samples_per_square, contrast, profile)
            offset = _scramble(key + np.uint64(ids[frame] * MAX_SENSOR_SIDE + top + row))
            _read_out(pixels[frame, row], light, lamp[row], pool[offset:], levels)


@helpers(fastmath=True, _nrt=False)
def _add_bead(
    light: Singles, dx: float, dy: float, samples_per_square: float, contrast: np.float32, profile: Singles
) -> None:
    left, square, scale = np.float32(dx), np.float32(dy * dy), np.float32(samples_per_square)
    end = np.float32(len(profile) - 1)
    for i in range(len(light)):
        x = left + np.float32(i)
        light[i] += contrast * profile[np.uint32(min((x * x + square) * scale, end))]


@helpers(fastmath=True, _nrt=False)
def _read_out(row: NDArray[np.unsignedinteger], light: Singles, lamp: Singles, noise: Singles, levels: Singles) -> None:
    zero, per_electron, read_variance, black, full_scale = np.float32(0), levels[1], levels[2], levels[3], levels[4]
    for i in range(len(row)):
        mean = max(light[i], zero) * lamp[i]
        counts = mean + np.sqrt(mean * per_electron + read_variance) * noise[i] + black
        row[i] = np.int32(min(max(counts, zero), full_scale))


@helpers()
def _scramble(counter: np.uint64) -> int:
    """The top bits of SplitMix64."""
    z = counter * np.uint64(0x9E3779B97F4A7C15)
    z = (z ^ (z >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    z = (z ^ (z >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return np.int64(z >> np.uint64(64 - POOL_BITS))  # pyright: ignore[reportReturnType]
