"""Trapped beads on a stage that moves unrecorded, and filters for free beads. Nothing here knows of the product."""

import numpy as np
from scipy import ndimage, signal

from tests.analysis.free_tables import table

RATE = 500.0


def _rings(since, random):
    since = since.clip(0)
    return np.exp(-since / random.uniform(20, 100)) * np.sin(2 * np.pi * random.uniform(0.02, 0.2) * since)


COURSES = {
    "a jump": lambda since, random: 1.0 * (since >= 0),
    "ringing": _rings,
    "a jump that rings": lambda since, random: _rings(since, random) + 0.5 * (since >= 0),
    "a move of 0.5 to 5 s": lambda since, random: (since / RATE / 10 ** random.uniform(-0.3, 0.7)).clip(0, 1),
}


def moved(sample, course, distance, seed, seconds=60, mover="stage"):
    """(frames, 2): the stage, the trap or the camera moves once, at a random time and in a random direction."""
    positions, random = sample.record(seed, seconds, RATE), np.random.default_rng((seed, 1))
    frames = len(positions)
    path = COURSES[course](np.arange(frames) - int(random.uniform(0.05, 0.95) * frames), random)
    if mover != "camera":
        # The way back lies in the three quarters of the period that are cut off.
        period = np.r_[path, path[-1] * np.interp(np.arange(3 * frames), [frames, 2 * frames], [1, 0])]
        omega = 2 * np.pi * np.fft.rfftfreq(4 * frames, 1 / RATE).clip(RATE / frames / 16)
        medium = 6 * np.pi * sample.radius * sample.modulus(omega)
        gain = (medium if mover == "stage" else sample.stiffness) / (medium + sample.stiffness)
        path = np.fft.irfft(np.fft.rfft(period) * gain)[:frames]
    angle = random.uniform(0, 2 * np.pi)
    return positions + distance * np.outer(path, [np.cos(angle), np.sin(angle)])


def alpha_beta(alpha, beta):
    """Which is also a Kalman tracker of constant velocity, once its gains have settled."""
    return lambda x: signal.lfilter([alpha, beta - alpha], [1, alpha + beta - 2, 1 - alpha], x, axis=1)


def exponential(alpha):
    return lambda x: signal.lfilter([alpha], [1, alpha - 1], x, axis=1)


def running_mean(frames):
    return lambda x: ndimage.uniform_filter1d(x, frames, axis=1, mode="nearest")


def savitzky_golay(frames, order):
    return lambda x: signal.savgol_filter(x, frames, order, axis=1)


def gaussian(frames):
    return lambda x: ndimage.gaussian_filter1d(x, frames, axis=1, mode="nearest")


def butterworth(order, share):
    return lambda x: signal.lfilter(*signal.butter(order, share), x, axis=1)


def smoothed(medium, beads, frames, seed, smooth):
    """A table of free beads. With an even seed, the filter starts with the track, and otherwise long before it."""
    lead = 40 * (seed % 2)
    paths = table(medium, beads, frames + lead, seed)[2].reshape(beads, -1, 2)
    paths = smooth(paths - paths[:, :1])[:, lead:]
    return np.tile(np.arange(frames), beads), np.repeat(np.arange(beads), frames), paths.reshape(-1, 2)
