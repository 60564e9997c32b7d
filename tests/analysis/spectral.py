"""Records of a bead in any fluid, drawn from its spectrum. Nothing here knows of ladders, modes or the product."""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from scipy.interpolate import CubicSpline

KELVIN = 295.0
ENERGY = 1.380649e-23 * KELVIN


def water(w):
    return 1e-3j * w


def relaxing(w, viscosities, times):
    w = np.asarray(w)
    return sum(1j * w * eta / (1 + 1j * w * tau) for eta, tau in zip(viscosities, times, strict=True))


def log_normal(w, viscosity, time, width):
    z = np.linspace(-3.5, 3.5, 29)
    shares = np.exp(-z * z / 2)
    return relaxing(w, viscosity * shares / shares.sum(), time * np.exp(width * z))


def chain(w, viscosity, time, power):
    """Rouse's modes for a power of 2, and Zimm's for 1.5. Those after the 30th are taken in groups."""
    edges = np.r_[np.arange(0.5, 30), np.geomspace(30.5, 1e4, 25)]
    orders = np.r_[1:31, np.sqrt(edges[30:-1] * edges[31:])]
    shares = np.diff(edges) / orders**power
    return relaxing(w, viscosity * shares / shares.sum(), time / orders**power)


def in_series(*moduli):
    return 1 / sum(1 / modulus for modulus in moduli)


@dataclass(frozen=True)
class Sample:
    polymer: object
    """G*(ω) without the water."""
    stiffness: float = 2e-6
    viscosity: float = np.inf
    radius: float = 1e-6
    density: float = 0.0
    diode: tuple[float, float] = (np.inf, 0.0)
    """A photodiode's roll-off in Hz, and the share of its signal that is prompt. It acts before the sampling."""

    def modulus(self, w):
        return water(w) + self.polymer(w)

    def spectrum(self, w):
        """Two-sided, per Hz."""
        g, a = self.modulus(w), self.radius
        force = 6 * np.pi * a * (g + 1j * w * a * np.sqrt(self.density * g))
        force -= (2 * self.density + 4200 * (self.density > 0)) * np.pi * a**3 * w * w / 3
        return -2 * ENERGY / w * (1 / (self.stiffness + force)).imag

    def record(self, seed, seconds=60.0, rate=1000.0, duty=0.5, noise=2e-9):
        """(frames, 2) in metres: the start of a periodic record that is three times as long."""
        random, frames = np.random.default_rng(seed), round(seconds * rate)
        amplitudes = _amplitudes(self, 3 * frames, rate, duty)
        waves = amplitudes * random.standard_normal((2, len(amplitudes), 2)).view(complex)[..., 0]
        return np.fft.irfft(waves, 3 * frames)[:, :frames].T + noise * random.standard_normal((frames, 2))


@lru_cache(maxsize=2)
def _amplitudes(sample, frames, rate, duty):
    knots = np.geomspace(1 / frames, 0.5, 160)
    cycles = np.abs(knots[:, None] + np.arange(-400, 401))
    parts = sample.spectrum(2 * np.pi * rate * cycles) * np.sinc(cycles * duty) ** 2
    corner, prompt = sample.diode
    parts *= prompt**2 + (1 - prompt**2) / (1 + (rate * cycles / corner) ** 2)
    folded = CubicSpline(np.log(knots), np.log(rate * parts.sum(axis=1)))
    return np.r_[0, np.sqrt(np.exp(folded(np.log(np.fft.rfftfreq(frames)[1:]))) * frames / 2)]


WATER = Sample(lambda w: 0 * w, viscosity=1e-3)
SAMPLES = {
    "power law, exponent 0.5": Sample(lambda w: 0.05 * (1j * w) ** 0.5),
    "power law, exponent 0.7": Sample(lambda w: 0.03 * (1j * w) ** 0.7),
    "cytoplasm, exponent 0.25": Sample(lambda w: (1j * w) ** 0.25, 10e-6),
    "Jeffreys": Sample(lambda w: relaxing(w, [0.02], [0.1]), viscosity=0.021),
    "log-normal times": Sample(lambda w: log_normal(w, 0.02, 0.1, 1.5), viscosity=0.021),
    "Rouse chain": Sample(lambda w: chain(w, 0.03, 1.0, 2), viscosity=0.031),
    "fractional Maxwell": Sample(lambda w: in_series(0.1 * (1j * w) ** 0.9, 0.4 * (1j * w) ** 0.2), 4e-6),
    "actin gel": Sample(lambda w: 0.5 + 0.02 * (1j * w) ** 0.75, 4e-6),
    "Cole-Davidson": Sample(lambda w: 0.05j * w / (1 + 0.3j * w) ** 0.6, viscosity=0.051),
    "wormlike micelles": Sample(lambda w: relaxing(w, [0.2], [0.2]) + chain(w, 0.005, 0.004, 1.5), 5e-6, 0.206),
}


def ringing(seed, frames, cycles, quality, size, pushed=False):
    """(frames, 2) of a hump at so many cycles a frame. A `pushed` oscillator also follows slow forces."""
    random, f = np.random.default_rng(seed), np.fft.rfftfreq(frames)[1:] / cycles
    gain = np.r_[0, (1 if pushed else f) / np.hypot(quality * (f * f - 1), f)]
    shaken = np.fft.irfft(gain * np.fft.rfft(random.standard_normal((2, frames))), frames).T
    return size * shaken / shaken.std()


def aliased_ringing(seed, frames, cycles, quality, size):
    """A pushed oscillator as a camera sees it: with its aliases, and blurred over half a frame."""
    fine = ringing(seed, 8 * frames, cycles / 8, quality, size, pushed=True)
    return fine.reshape(frames, 8, 2)[:, :4].mean(axis=1)


def swinging(seed, frames, cycles, size):
    """(frames, 2) of a sinusoid with so many cycles in all, in any direction. `size` is its RMS over both axes."""
    phase, angle = np.random.default_rng(seed).uniform(0, 2 * np.pi, 2)
    wave = 2**0.5 * size * np.sin(2 * np.pi * cycles * np.arange(frames) / frames + phase)
    return np.outer(wave, [np.cos(angle), np.sin(angle)])
