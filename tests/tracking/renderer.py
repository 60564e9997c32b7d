"""Bead images from closed-form profiles, written apart from the simulated camera so that they share no mistake."""

from dataclasses import dataclass

import numpy as np

from rheotrap.tracking import Tracker, TrackerSettings

# Two-point Gauss-Legendre nodes: each pixel collects the light over its whole area.
WITHIN_PIXEL = np.array([-0.5, 0.5]) / np.sqrt(3)


def ringed(r):
    return 0.9 * np.cos(0.55 * r + 0.012 * r**2) * np.exp(-np.sqrt(r**2 + 9) / 5.5 + 3 / 5.5)


def dark(r):
    return -0.7 * np.exp(-(r**2) / 18) + 0.2 * np.exp(-((r**2 - 64) ** 2) / 2000)


def fluorescent(r):
    return 30 * (1 + r**2 / 20) ** -3.0


PROFILES = {"ringed": ringed, "dark": dark, "fluorescent": fluorescent}
KINDS = list(PROFILES)


@dataclass(frozen=True)
class Scene:
    kind: str = "ringed"
    size: int = 64
    magnification: float = 1.0
    light: float = 1.0
    bits: int = 8
    gradient: float = 0.1
    """Change of the illumination across the frame."""
    pixel_gain: float = 0.0
    coma: float = 0.0
    ellipticity: float = 0.0
    read_noise: float = 8.0
    seed: int = 0

    @property
    def electrons_per_level(self):
        return 40 / 2 ** (self.bits - 8)

    def contrast(self, positions, focus=1.0):
        """The bead's relative change of the light, by frame. `focus` stretches the pattern."""
        positions = np.asarray(positions, np.float32).reshape(-1, 2)
        scale = (self.magnification * np.broadcast_to(focus, len(positions))).astype(np.float32)[:, None, None]
        total = np.zeros((len(positions), self.size, self.size), np.float32)
        grid = np.arange(self.size, dtype=np.float32)
        for u in WITHIN_PIXEL.tolist():
            for v in WITHIN_PIXEL.tolist():
                x = (grid + u - positions[:, :1])[:, None, :] / scale
                y = (grid + v - positions[:, 1:])[:, :, None] / scale
                square = x * x + y * y
                r = np.sqrt(square + 2 * self.ellipticity * x * y if self.ellipticity else square)
                lean = 1 + self.coma * (0.8 * x + 0.6 * y) / np.sqrt(square + 16) if self.coma else 1
                total += PROFILES[self.kind](r) * lean / 4
        return total

    def electrons(self, contrast):
        background = self.light * (200 if self.kind == "fluorescent" else 4000)
        illumination = background * (1 + self.gradient * (np.arange(self.size) / self.size - 0.5))
        sensor = 1 + self.pixel_gain * np.random.default_rng([1, self.seed]).standard_normal((self.size, self.size))
        return np.maximum(1 + contrast, 0) * (illumination * sensor).astype(np.float32)

    def expose(self, contrast, brightness=1.0):
        """Shot noise is drawn as Gaussian, which holds at hundreds of electrons."""
        mean = self.electrons(contrast) * np.reshape(brightness, (-1, 1, 1)).astype(np.float32)
        noise = np.random.default_rng([2, self.seed]).standard_normal(mean.shape, np.float32)
        levels = np.rint((mean + noise * np.sqrt(mean + self.read_noise**2) + 80) / self.electrons_per_level)
        return np.clip(levels, 0, 2**self.bits - 1).astype(np.uint8 if self.bits == 8 else np.uint16)

    def frames(self, positions, focus=1.0, brightness=1.0):
        return self.expose(self.contrast(positions, focus), brightness)

    def bound(self):
        """The Cramér-Rao bound per axis, from every pixel of the frame, with rounding counted as noise."""
        steps = np.array([[0, 0], [0.05, 0], [-0.05, 0], [0, 0.05], [0, -0.05]])
        mean = self.electrons(self.contrast(self.size / 2 + 0.2 + steps)).astype(float)
        slopes = (mean[1::2] - mean[2::2]).reshape(2, -1) / 0.1
        variance = mean[0].ravel() + self.read_noise**2 + self.electrons_per_level**2 / 12
        return np.sqrt(np.trace(np.linalg.inv(slopes / variance @ slopes.T)) / 2)

    def wander(self, count, sd, memory=0.8):
        """A trapped bead's path near the middle of the frame."""
        rng = np.random.default_rng([3, self.seed])
        path = rng.standard_normal((count, 2))
        for index in range(1, count):
            path[index] = memory * path[index - 1] + np.sqrt(1 - memory**2) * path[index]
        return self.size / 2 + rng.uniform(-1, 0, 2) + sd * path


def positions(rows):
    return np.stack([rows["x"], rows["y"]], axis=1)


def accuracy(rows, truth):
    """The RMS error about a constant offset, and the slope of measured against true position on each axis."""
    measured, truth = (values - values.mean(axis=0) for values in (positions(rows), truth))
    return np.sqrt(np.mean((measured - truth) ** 2)), (measured * truth).sum(axis=0) / (truth**2).sum(axis=0)


def track(frames, block=None, **settings):
    tracker, block = Tracker(TrackerSettings(**settings)), block or len(frames)
    parts = [tracker.track(frames[start : start + block]) for start in range(0, len(frames), block)]
    return np.concatenate([*parts, tracker.flush()]), tracker.report


def pattern_gain_errors(kind, seed):
    """Gain less 1 on each axis, at 0.1 px of motion on a sensor whose pixels differ by 2%.

    The bead is learned on noisy frames and then followed on clean ones, where a hundred give the slope exactly.
    """
    scene = Scene(kind, bits=16, pixel_gain=0.02, seed=seed)
    truth = scene.wander(100, 0.1, memory=0)
    contrast = scene.contrast(truth)
    clean = np.rint((scene.electrons(contrast) + 80) / scene.electrons_per_level).astype(np.uint16)
    rows, _ = track(np.concatenate([scene.expose(contrast[:50]), clean]))
    return accuracy(rows[50:], truth)[1] - 1
