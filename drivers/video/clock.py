"""Frame numbers and the frame rate from time stamps that may be rounded, late or repeated."""

import contextlib
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from .beat import frames_on_beat
from .ticks import DOUBT, bear_out, frames_at, scattered_loss

Floats = NDArray[np.float64]

RATE_TOLERANCE = 0.01
"""Two rates that differ by more than this fraction contradict each other."""
SLOWEST_LIKELY_RATE = 2.0
"""Times that mean a rate as low as this are more often frame numbers or milliseconds than seconds."""
_SAMPLE = 20_000
_MAX_FRAMES_PER_STAMP = 20
_MIN_TICKS = 30
_STEADY_BLOCK = 64
_FEWEST_SLIPS = 3.5
"""Rounding makes a long step at even distances. Fewer than this show no such pattern, and are lost frames."""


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
    is_guess: bool = False
    """Whether the stamps are so coarse that another rate, with more or fewer frames lost, could explain them too."""


def fit_clock(times: Floats, known: NDArray[np.int64] | None = None, rate: float | None = None) -> Clock:
    """Only a gap that rounding and delay cannot explain counts as lost frames.

    `known` are frame numbers, if any. A `rate` that is known otherwise numbers the frames where the stamps cannot.
    """
    if not np.isfinite(times).all():
        raise ClockError("are not all numbers")
    steps = np.diff(times)
    if not steps.any():
        raise ClockError("are all the same")
    if steps.min() < 0:
        at = int((steps < 0).argmax())
        raise ClockError(f"run backwards, from {times[at]:.9g} to {times[at + 1]:.9g}")
    if known is None and steps.max() < 1.01 * steps.min():
        even = len(steps) / (times[-1] - times[0])
        return Clock(np.arange(len(times), dtype=np.int64), float(f"{even:.12g}"), float(np.ptp(steps) * even), False)
    rounding = _rounding(times)
    if known is not None:
        frames = np.subtract(known, known[0], dtype=np.int64)
    else:
        frames = _count_frames(times, steps, rounding)
    if frames[-1] > _MAX_FRAMES_PER_STAMP * len(times) + 1000:
        at = int(steps.argmax())
        raise ClockError(f"jump from {times[at]:.9g} to {times[at + 1]:.9g}, which leaves the record nearly empty")
    interval, residuals = _line(frames, times, rounding)
    tick = max(interval, _tick(steps))
    if (np.abs(residuals) - rounding).max() > max(3 * tick, 0.02 * (times[-1] - times[0])):
        raise ClockError("do not keep to one frame rate")
    cells = np.maximum(rounding, _common_tick(steps, rounding))
    del steps
    is_guess = known is None and not bear_out(times, cells, frames, interval)
    if known is None and rate and abs(rate * interval - 1) > RATE_TOLERANCE / 2:
        # Frames that are lost at even distances look like a slower camera with a coarser clock.
        ticks = np.median(cells) * rate
        if is_guess or (abs(ticks - 1) < RATE_TOLERANCE and np.diff(times).all()):
            frames = frames_at(times, cells * is_guess, rate if is_guess else rate / ticks)
            interval, residuals = _line(frames, times, rounding)
    del cells
    errors = np.abs(np.diff(residuals))
    del residuals
    uneven = np.mean(errors > rounding[1:] + 0.1 * interval) > 0.2
    return Clock(frames, float(f"{1 / interval:.12g}"), float(errors.max() / interval), bool(uneven), is_guess)


def usual_step(numbers: Floats) -> float:
    """By how much whole, rising numbers advance: 10 for 1, 10, 20…, and 1 if they only skip some."""
    steps = np.diff(numbers)
    if (steps <= 1).mean() > 1 - DOUBT:
        return 1
    try:
        step = 1 / fit_clock(numbers).rate
    except ClockError:
        step = float(np.median(steps))
    return round(step) if abs(step - round(step)) < DOUBT else round(step, 2)


def _sample(values: np.ndarray) -> np.ndarray:
    """At random, since a regular choice could fall in step with the rounding."""
    return values if len(values) <= _SAMPLE else values[np.random.default_rng(0).integers(len(values), size=_SAMPLE)]


def _rounding(times: Floats) -> Floats:
    """The size of each stamp's last digit, whether it was written with fixed decimals, fixed digits or as a float32."""
    sample = np.abs(_sample(times))
    sample = sample[sample > 0]

    def last_digit(values: Floats, tolerance: float) -> float:
        fits = (d for d in range(10) if np.abs(values - values.round(d)).max() < min(tolerance, 1e-3 * 10.0**-d))
        return 10.0 ** -next(fits, 16)

    def decade(values: Floats) -> Floats:
        powers = np.array([10.0**exponent for exponent in range(-12, 20)], dtype=np.float64)
        return powers[np.searchsorted(powers[1:], values * (1 + 1e-12), side="right")]

    digits = last_digit(sample / decade(sample), 1e-14)
    rounding = np.maximum(last_digit(sample, 1e-6), digits * decade(np.abs(times)))
    if (sample == sample.astype(np.float32)).all():
        rounding = np.maximum(rounding, np.spacing(np.abs(times).astype(np.float32)))
    return rounding


def _line(frames: NDArray[np.int64], times: Floats, rounding: Floats) -> tuple[float, Floats]:
    """The interval and residuals of the straight line through the stamps, weighted by their precision."""
    some = np.append(_sample(np.arange(len(times))), [0, len(times) - 1] if len(times) > _SAMPLE else []).astype(int)
    weights = 1 / (rounding[some] + 0.05 * (times[-1] - times[0]) / frames[-1])
    interval, start = np.polyfit(frames[some], times[some] - times[0], 1, w=weights)
    residuals = times - times[0]
    residuals -= start
    residuals -= interval * frames
    return float(interval), residuals


def _tick(steps: Floats) -> float:
    """The usual step among those in which the clock moves at all."""
    sample = _sample(steps)
    moving = sample[sample > 0.25 * np.minimum(sample, np.quantile(sample, 0.999, method="lower")).mean()]
    return float(np.quantile(moving, 0.5, method="lower")) if len(moving) else float(steps.max())


def _count_frames(times: Floats, steps: Floats, rounding: Floats) -> NDArray[np.int64]:
    """No frame is lost if none need be. Else the camera's beat numbers them, or failing that, each step in turn."""
    consecutive = np.arange(len(times), dtype=np.int64)
    if steps.max() < 1.45 * steps.min():
        return consecutive
    cells = np.maximum(rounding, tick := _common_tick(steps, rounding))
    if tick and steps.min() > 0 and (times[-1] - times[0]) / tick < len(times) + _FEWEST_SLIPS:
        return _numbered(steps / tick)
    # The first and last tick are incomplete, which tilts the line.
    slack = 3 / np.count_nonzero(steps) if steps.min() == 0 else 0
    if np.count_nonzero(steps) < min(_MIN_TICKS, 0.9 * len(steps)):
        return _step_by_step(times, steps, rounding)
    # A coarse clock's ticks may be rounded once more when they are written.
    widths = cells + rounding * (tick > 2 * rounding)
    if _explains(consecutive, times, widths, slack) or _only_scatter(times, cells):
        return consecutive
    if (frames := frames_on_beat(times, cells)) is None:
        return _step_by_step(times, steps, rounding)
    skips = np.flatnonzero(np.diff(frames) == 2)
    is_rhythmic = len(skips) > _FEWEST_SLIPS and np.std(np.diff(skips)) < 0.3 * np.mean(np.diff(skips))

    def explained_by(numbers: NDArray[np.int64]) -> bool:
        return _explains(numbers, times, widths + 0.5 * np.ptp(times) / numbers[-1], slack)

    if steps.min() == 0 or is_rhythmic or (len(skips) and not explained_by(frames)):
        # Where stamps repeat, the beat is faint, and one that skips frames at even distances may be the clock's own.
        # A few plain gaps may then explain the stamps with fewer frames lost.
        with contextlib.suppress(ClockError):
            plain = _step_by_step(times, steps, rounding)
            for numbers in (plain, _with_gaps_remeasured(plain, times)):
                if numbers[-1] <= frames[-1] + 1 and explained_by(numbers):
                    return numbers
    return frames


def _with_gaps_remeasured(frames: NDArray[np.int64], times: Floats) -> NDArray[np.int64]:
    """By all the stamps between the gaps, since the two beside a gap may be rounded apart by a whole frame."""
    pieces = np.cumsum(np.diff(frames, prepend=frames[0]) > 1)
    rows, counts = np.arange(len(frames)), np.bincount(pieces)
    mean_rows, mean_times = np.bincount(pieces, rows) / counts, np.bincount(pieces, times - times[0]) / counts
    centred = rows - mean_rows[pieces]
    if not (spread := centred @ (times - times[0])) > 0:
        return frames
    lost = np.rint(np.diff(mean_times * (centred @ centred) / spread - mean_rows)).clip(0)
    return rows + np.cumsum(np.r_[0, lost]).astype(np.int64)[pieces]


def _common_tick(steps: Floats, rounding: Floats) -> float:
    """The step of which all are multiples, if any. It is the camera's interval or the tick of a coarse clock."""
    sample, digit = _sample(steps), float(np.median(_sample(rounding)))
    if not (moving := sample[sample > 1e-12]).size:
        return 0.0
    allowed = 1.01 * digit if moving.min() > 8 * digit else 1e-3 * moving.min()
    for tick in moving[moving <= moving.min() + allowed].mean() / np.array([1, 2, 3]):
        multiples = np.rint(moving / tick)
        if (np.abs(moving - multiples * tick) <= allowed * multiples).all():
            return float(tick)
        if allowed > 0.01 * tick:
            break  # any steps would pass for multiples of a finer tick
    return 0.0


def _step_by_step(times: Floats, steps: Floats, rounding: Floats) -> NDArray[np.int64]:
    """For stamps that wander, come in bursts or stall."""
    consecutive = np.arange(len(times), dtype=np.int64)
    tick = _tick(steps)
    precise = steps[rounding[1:] < 0.3 * tick]
    if len(precise) and np.mean(precise < 0.25 * tick) > 0.1:
        # A clock that ticks more slowly than the frames come, or frames that were stamped in bursts.
        rounding, precise = np.maximum(rounding, 1.1 * tick), precise[:0]
    if len(precise) >= min(100, len(steps) / 2):
        single = precise[np.abs(precise - tick) < 0.5 * tick]
        interval = float(single.mean()) if len(single) else tick
    else:
        interval = _coarse_interval(steps, rounding[1:])
    multiples = _sample(steps) / interval
    whole = np.mean(np.abs(multiples - np.rint(multiples)) < 0.3) > 0.95
    if len(precise) == len(steps) and steps.min() > 0.6 * interval and whole:
        # No stamp catches up on a late one, so each step speaks for itself.
        return _numbered(steps / interval)

    from .gaps import frames_lost

    frames = consecutive
    for _ in range(10):
        offsets = (times - times[0]) / interval - consecutive
        previous, frames = frames, consecutive + frames_lost(offsets, rounding / interval)
        interval = _line(frames, times, rounding)[0]
        if np.array_equal(frames, previous):
            break
    if scattered_loss(frames) > DOUBT / 2 and (rate := _rate_without_loss(times)):
        return frames_at(times, rounding, rate)
    return frames


def _rate_without_loss(times: Floats) -> float | None:
    """If few frames can be lost but in plain gaps. Lateness passes, whereas lost frames add up to a random walk."""
    if (blocks := len(times) // _STEADY_BLOCK) < 8:
        return None
    stamps = times[: blocks * _STEADY_BLOCK].reshape(blocks, -1) - times[0]
    rough = np.median(np.diff(stamps, axis=0)) / _STEADY_BLOCK
    if not rough > 0:
        return None
    # From the most punctual stamp of one block to that of the next, in frames.
    spans = np.diff((stamps / rough - np.arange(_STEADY_BLOCK)).min(axis=1))
    plain = spans[np.abs(spans - _STEADY_BLOCK) < 5]
    is_steady = len(plain) > blocks / 2 and plain.var() < DOUBT * _STEADY_BLOCK
    return float(_STEADY_BLOCK / (plain.mean() * rough)) if is_steady else None


def _explains(frames: NDArray[np.int64], times: Floats, rounding: Floats, slack: float = 0.0) -> bool:
    interval, residuals = _line(frames, times, rounding)
    return bool((np.abs(residuals) <= (0.5 + slack) * rounding + 0.2 * interval).all())


def _only_scatter(times: Floats, rounding: Floats) -> bool:
    """Whether the stamps stay about one line. A lost frame would shift all later ones by a whole frame."""
    interval, residuals = _line(np.arange(len(times), dtype=np.int64), times, rounding)
    blocks = len(times) // _STEADY_BLOCK
    if blocks < 4 or abs(residuals[-1] - residuals[0]) > 1.5 * interval:
        return False
    levels = np.median(residuals[: blocks * _STEADY_BLOCK].reshape(blocks, -1), axis=1)
    return bool(np.ptp(levels) < 0.5 * interval)


def _coarse_interval(steps: Floats, rounding: Floats) -> float:
    """The mean of the steps that rounding explains, over whole ticks of the clock only."""
    usual = np.quantile(_sample(steps), 0.5, method="lower")
    ticks = np.flatnonzero(steps)
    if len(ticks) < _MIN_TICKS and len(ticks) < 0.9 * len(steps):
        raise ClockError("are rounded too coarsely to give a frame rate")
    plain = np.abs(steps[ticks] - usual) <= np.maximum(1.01 * rounding[ticks], 0.5 * usual)
    whole = plain[1:] & plain[:-1]
    if not whole.any():
        raise ClockError("do not keep to one frame rate")
    return float(steps[ticks[1:]][whole].sum() / np.diff(ticks)[whole].sum())


def _numbered(steps: Floats) -> NDArray[np.int64]:
    return np.concatenate([[0], np.cumsum(np.rint(steps).clip(1, 1e10))]).astype(np.int64)
