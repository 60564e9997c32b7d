"""Frame numbers and the frame rate from time stamps that may be rounded, late or repeated."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]

RATE_TOLERANCE = 0.01
"""Two rates that differ by more than this fraction contradict each other."""
_SAMPLE = 20_000
_MAX_FRAMES_PER_STAMP = 20


class ClockError(ValueError):
    """The stamps are not those of a steady camera. The message goes on from "The time stamps"."""


@dataclass(frozen=True)
class Clock:
    frames: NDArray[np.int64]
    """Rising from 0. A skipped number is a lost frame."""
    rate: float
    jitter: float
    """The largest error of a step between stamps, in frames."""
    uneven: bool
    """Whether the steps scatter by more than their rounding and a tenth of a frame."""


def fit_clock(times: Floats, frames: NDArray[np.int64] | None = None) -> Clock:
    """Only a gap that rounding and delay cannot explain counts as lost frames. `frames` are given if they are known."""
    if not np.isfinite(times).all():
        raise ClockError("are not all numbers")
    steps = np.diff(times)
    if not steps.any():
        raise ClockError("are all the same")
    if steps.min() < 0:
        at = int((steps < 0).argmax())
        raise ClockError(f"run backwards, from {times[at]:.9g} to {times[at + 1]:.9g}")
    rounding = _rounding(times)
    frames = _count_frames(times, steps, rounding) if frames is None else frames - frames[0]
    if frames[-1] > _MAX_FRAMES_PER_STAMP * len(times) + 1000:
        at = int(steps.argmax())
        raise ClockError(f"jump from {times[at]:.9g} to {times[at + 1]:.9g}, which leaves the record nearly empty")
    interval, residuals = _line(frames, times, rounding)
    tick = max(interval, _tick(steps))
    if (np.abs(residuals) - rounding).max() > max(3 * tick, 0.02 * (times[-1] - times[0])):
        raise ClockError("do not keep to one frame rate")
    errors = np.abs(np.diff(residuals))
    uneven = np.mean(errors > rounding[1:] + 0.1 * interval) > 0.2
    return Clock(frames, float(f"{1 / interval:.12g}"), float(errors.max() / interval), bool(uneven))


def _sample(values: np.ndarray) -> np.ndarray:
    """At random, since a regular choice could fall in step with the rounding."""
    return values if len(values) <= _SAMPLE else values[np.random.default_rng(0).integers(len(values), size=_SAMPLE)]


def _rounding(times: Floats) -> Floats:
    """The size of each stamp's last digit, whether it was written with fixed decimals, fixed digits or as a float32."""
    sample = np.abs(_sample(times))
    sample = sample[sample > 0]

    def last_digit(scaled: Floats) -> float:
        fits = (d for d in range(10) if np.abs(scaled * 10**d - np.rint(scaled * 10**d)).max() < 1e-4)
        return 10.0 ** -next(fits, 16)

    def decade(values: Floats) -> Floats:
        powers = 10.0 ** np.arange(-12, 20)
        return powers[np.searchsorted(powers[1:], values * (1 + 1e-12), side="right")]

    rounding = np.maximum(last_digit(sample), last_digit(sample / decade(sample)) * decade(np.abs(times)))
    if (sample == sample.astype(np.float32)).all():
        rounding = np.maximum(rounding, np.spacing(np.abs(times).astype(np.float32)))
    return rounding


def _line(frames: NDArray[np.int64], times: Floats, rounding: Floats) -> tuple[float, Floats]:
    """The interval and residuals of the straight line through the stamps, weighted by their precision."""
    weights = 1 / (rounding + 0.05 * (times[-1] - times[0]) / frames[-1]) ** 2
    weights /= weights.sum()
    centred, residuals = frames - weights @ frames, times - times[0]
    residuals -= weights @ residuals
    weights *= centred
    interval = float(weights @ residuals / (weights @ centred))
    residuals -= interval * centred
    return interval, residuals


def _tick(steps: Floats) -> float:
    """The usual step among those in which the clock moves at all."""
    sample = _sample(steps)
    moving = sample[sample > 0.25 * np.minimum(sample, np.quantile(sample, 0.999, method="lower")).mean()]
    return float(np.quantile(moving, 0.5, method="lower")) if len(moving) else float(steps.max())


def _count_frames(times: Floats, steps: Floats, rounding: Floats) -> NDArray[np.int64]:
    consecutive = np.arange(len(times), dtype=np.int64)
    tick = _tick(steps)
    shortest, longest = float(steps.min()), float(steps.max())
    if shortest > 0 and longest < 1.45 * shortest:
        return consecutive
    on_grid = shortest > 0 and np.abs(_sample(steps) / shortest - np.rint(_sample(steps) / shortest)).max() < 1e-3
    if on_grid and not _is_rounding_pattern(steps, shortest):
        return _numbered(np.rint(steps / shortest))

    fine = rounding[1:] < 0.3 * tick
    bunched = fine.any() and np.mean(steps[fine] < 0.25 * tick) > 0.1
    if bunched or fine.sum() < min(100, len(steps) / 2):
        if bunched:
            # A clock that ticks more slowly than the frames come, or frames that were stamped in bursts.
            rounding = np.maximum(rounding, 1.1 * tick)
        usual = steps <= np.maximum(1.01 * (np.median(_sample(steps)) + rounding[1:]), 1.5 * np.median(_sample(steps)))
        interval = float(steps[usual].mean())
    else:
        interval = float(
            steps[fine & (np.abs(steps - tick) < 0.5 * tick)].sum()
            / max(1, (fine & (np.abs(steps - tick) < 0.5 * tick)).sum())
        )
        if fine.all() and shortest > 0.6 * interval:
            return _numbered(np.rint(steps / interval))
    if not interval > 0:
        raise ClockError("hardly ever advance")

    mean_interval, residuals = _line(consecutive, times, rounding)
    if (np.abs(residuals) <= rounding / 2 + 0.2 * mean_interval).all():
        return consecutive
    from .gaps import frames_lost

    frames = consecutive
    for _ in range(10):
        offsets = (times - times[0]) / interval - consecutive
        previous, frames = frames, consecutive + frames_lost(offsets, rounding / interval)
        interval = _line(frames, times, rounding)[0]
        if np.array_equal(frames, previous):
            break
    return frames


def _numbered(counts: Floats) -> NDArray[np.int64]:
    return np.concatenate([[0], np.cumsum(counts.clip(1, 1e10))]).astype(np.int64)


def _is_rounding_pattern(steps: Floats, unit: float) -> bool:
    """Rounding mixes steps of one and two units evenly, as 600 Hz in whole milliseconds. Lost frames come at random."""
    single, double = (np.flatnonzero(np.abs(steps / unit - size) < 0.01) for size in (1, 2))
    spacings = np.diff(min(single, double, key=len))
    if len(spacings) < 4 or len(single) + len(double) < 0.9 * len(steps):
        return False
    counts = np.bincount(spacings, minlength=3)
    evenly = (counts[:-2] + counts[2:]).max() if spacings.std() <= 1.01 else 0
    return (
        max((counts[:-1] + counts[1:]).max(), evenly) >= 0.9 * len(spacings)
        and np.median(spacings) * len(spacings) > len(steps) / 2
    )
