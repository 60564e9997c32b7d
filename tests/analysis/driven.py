"""Driven records from the equations alone, in the frequency domain. Nothing here knows of the product's filters."""

from dataclasses import dataclass, replace

import numpy as np

from rheotrap.analysis import Drive, Mover, Trajectory
from tests.analysis.spectral import ENERGY, Sample, relaxing

POLYMER = Sample(lambda w: relaxing(w, [0.02], [0.2]), viscosity=0.021)
TONES = [
    (f, 3e-7 / (1 + f) ** 0.6, 2.4 * i * i) for i, f in enumerate([0.1, 0.3, 0.7, 1.5, 3.1, 6.7, 14.3, 31.1, 67.9])
]
"""Hertz, metres and radians."""


@dataclass(frozen=True)
class ActiveSample(Sample):
    force: float = 1e-13
    lasting: float = 0.5

    def spectrum(self, w):
        response = 1 / (self.stiffness + 6 * np.pi * self.radius * self.modulus(w))
        pushes = 2 * self.force**2 * self.lasting / (1 + (w * self.lasting) ** 2)
        return -2 * ENERGY / w * response.imag + pushes * np.abs(response) ** 2


def tones_of(waveform):
    return [(tone.frequency, tone.amplitude, tone.phase) for tone in waveform.tones]


def square(hertz, amplitude, highest=2000):
    return [(n * hertz, 4 * amplitude / (np.pi * n), -np.pi / 2) for n in range(1, int(highest / hertz), 2)]


def waves(tones, frames, rate, factor):
    """The sum of the tones, each times `factor(ω)`."""
    hertz, amplitudes, phases = np.transpose(tones)
    omega, side = 2 * np.pi * hertz, int(np.sqrt(frames)) + 1
    coarse = (
        np.exp(1j * np.outer(np.arange(side) * side / rate, omega)) * amplitudes * np.exp(1j * phases) * factor(omega)
    )
    return (coarse @ np.exp(1j * np.outer(omega, np.arange(side) / rate))).real.ravel()[:frames]


def driven(sample, seed, seconds, tones=TONES, mover=Mover.STAGE, rate=500.0, delay=0.0, direction=0.0, noise=2e-9):
    """Half-frame exposure. `delay` is in frames. A reference bead is blurred and noisy, and a table is neither."""
    positions = sample.record(seed, seconds, rate, noise=noise)
    frames, along = len(positions), np.array([np.cos(direction), np.sin(direction)])

    def blur(w):
        return np.sinc(w / (4 * np.pi * rate))

    def response(w):
        medium = 6 * np.pi * sample.radius * sample.modulus(w)
        return blur(w) * (sample.stiffness if mover is Mover.TRAP else medium) / (sample.stiffness + medium)

    filmed = mover is Mover.REFERENCE
    recorded = np.outer(waves(tones, frames, rate, lambda w: np.exp(-1j * w * delay / rate) * blur(w) ** filmed), along)
    recorded += filmed * noise * np.random.default_rng([*np.ravel(seed), 7]).standard_normal(recorded.shape)
    return Trajectory(positions + np.outer(waves(tones, frames, rate, response), along), rate, Drive(mover, recorded))


def with_drive(record, positions):
    return Trajectory(record.positions, record.rate, replace(record.drive, positions=positions))


def wandering(seed, frames, rate, size):
    """(frames, 2) of a random walk of `size` m/√s."""
    return size * np.random.default_rng([*np.ravel(seed), 8]).standard_normal((frames, 2)).cumsum(axis=0) / rate**0.5


def rumble(seed, hertz=7.0, size=3e-8):
    """Tones that add up to a hump, as from a table that rings."""
    random, f = np.random.default_rng([*np.ravel(seed), 9]), np.linspace(0.4, 2.5, 1500) * hertz
    amplitudes = random.rayleigh(size=len(f)) / np.hypot(4 * (f / hertz - hertz / f), 1)
    amplitudes *= size / np.sqrt(amplitudes @ amplitudes / 2)
    return np.column_stack([f + random.uniform(0, f[1] - f[0], len(f)), amplitudes, random.uniform(0, 7, len(f))])
