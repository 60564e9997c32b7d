"""Frame numbers and the frame rate from time stamps that may be rounded, late or repeated."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]

RATE_TOLERANCE = 0.01
"""Two rates that differ by more than this fraction contradict each other."""
_SAMPLE = 20_000
_MAX_FRAMES_PER_STAMP = 20
_MIN_TICKS = 30
_STEADY_BLOCK = 64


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


def fit_clock(times: Floats, known: NDArray[np.int64] | None = None) -> Clock:
    """Only a gap that rounding and delay cannot explain counts as lost frames. `known` are frame numbers, if any."""
    if not np.isfinite(times).all():
        raise ClockError("are not all numbers")
    steps = np.diff(times)
    if not steps.any():
        raise ClockError("are all the same")
    if steps.min() < 0:
        at = int((steps < 0).argmax())
        raise ClockError(f"run backwards, from {times[at]:.9g} to {times[at + 1]:.9g}")
    if known is None and steps.max() < 1.01 * steps.min():
        rate = len(steps) / (times[-1] - times[0])
        return Clock(np.arange(len(times), dtype=np.int64), float(f"{rate:.12g}"), float(np.ptp(steps) * rate), False)
    rounding = _rounding(times)
    if known is not None:
        frames = np.subtract(known, known[0], dtype=np.int64)
    else:
        frames = _count_frames(times, steps, rounding)
        # The ticks of the clock always explain the stamps, but with more lost frames than the camera's rate needs.
        rival_limit = 0.99 * frames[-1] if _explains(frames, times, rounding) else np.inf
        rival = _lost_within_rounding(times, rounding) if rival_limit > len(times) else None
        if rival is not None and rival[-1] < rival_limit:
            frames = rival
    if frames[-1] > _MAX_FRAMES_PER_STAMP * len(times) + 1000:
        at = int(steps.argmax())
        raise ClockError(f"jump from {times[at]:.9g} to {times[at + 1]:.9g}, which leaves the record nearly empty")
    interval, residuals = _line(frames, times, rounding)
    tick = max(interval, _tick(steps))
    if (np.abs(residuals) - rounding).max() > max(3 * tick, 0.02 * (times[-1] - times[0])):
        raise ClockError("do not keep to one frame rate")
    del steps
    errors = np.abs(np.diff(residuals))
    del residuals
    uneven = np.mean(errors > rounding[1:] + 0.1 * interval) > 0.2
    return Clock(frames, float(f"{1 / interval:.12g}"), float(errors.max() / interval), bool(uneven))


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
    consecutive = np.arange(len(times), dtype=np.int64)
    shortest = float(steps.min())
    if steps.max() < 1.45 * shortest:
        return consecutive
    multiples = _sample(steps) / max(shortest, 1e-12)
    if shortest > 1e-12 and np.abs(multiples - np.rint(multiples)).max() < 1e-3:
        # Where frames are lost, the shortest step is still the commonest.
        commonest = np.unique(np.rint(multiples), return_counts=True)[1].argmax()
        if multiples.min() < 1.5 and not commonest and not _is_rounding_pattern(steps / shortest):
            return _numbered(steps / shortest)
        rounding = np.maximum(rounding, shortest)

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
    if len(precise) == len(steps) and shortest > 0.6 * interval and whole:
        # No stamp catches up on a late one, so each step speaks for itself.
        return _numbered(steps / interval)

    # The first and last tick are incomplete, which tilts the line.
    slack = 3 / np.count_nonzero(steps) if shortest == 0 else 0
    if _explains(consecutive, times, rounding, slack) or _only_scatter(times, rounding):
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


def _lost_within_rounding(times: Floats, rounding: Floats) -> NDArray[np.int64] | None:
    """The frame numbers, if the stamps are exact but for coarse rounding and frames were lost here and there.

    Averaging the steps would take the lost frames for a slower camera. But no stretch can hold more frames than fit
    into it, so the fullest one gives the interval, and any that falls short of it has lost some.
    """
    rows = np.arange(len(times), dtype=np.int64)
    interval = (times[-1] - times[0] + rounding[-1]) / rows[-1]
    if rounding[-1] < 0.3 * interval:
        return None
    earliest = times - times[0] - rounding / 2

    def lag(interval: float) -> Floats:
        """The least by which each stamp lags a clock that loses nothing, in frames."""
        return earliest / interval - rows

    def shortened(interval: float) -> float:
        """To fit the most overfull stretch, if any is."""
        own = lag(interval)
        surplus = np.maximum.accumulate(own)
        surplus -= own
        surplus -= rounding / interval
        if surplus[last := int(surplus.argmax())] < 1e-3:
            return interval
        first = int(own[:last].argmax())
        return (earliest[last] + rounding[last] - earliest[first]) / (last - first)

    while (shorter := shortened(interval)) < interval:
        interval = shorter
    # The first tick is incomplete, and the lag takes a few more to show in full.
    start = min(int(np.searchsorted(times, times[0] + 3 * rounding[0])), len(times) - 1)
    frames = rows
    for _ in range(3):
        lost = np.maximum.accumulate(lag(interval))
        lost -= lost[start]
        lost = np.rint(lost, out=lost).clip(0, out=lost).astype(np.int64)
        ends = np.concatenate([[0], np.flatnonzero(lost[1:] != lost[:-1]) + 1, [len(lost)]])
        lengths = np.diff(ends)
        # Stamps that scatter mimic a faster camera, but its losses would come at even distances.
        if lengths.max() < max(2 * lengths.mean(), 10 * rounding[-1] / interval, 50):
            return None
        # A loss shows late, so a stretch may end in one.
        margin, longest = lengths.max() // 8, lengths.argmax()
        whole = rows[ends[longest] + margin : ends[longest + 1] - margin]
        interval = min(interval, _line(whole - whole[0], times[whole], rounding[whole])[0])
        frames = np.add(lost, rows, out=lost)
    return frames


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


def _is_rounding_pattern(steps: Floats) -> bool:
    """Rounding mixes steps of 1 and 2 evenly, as 600 Hz in whole milliseconds does. Frames are lost at random."""
    single, double = (np.flatnonzero(np.abs(steps - size) < 0.01) for size in (1, 2))
    spacings = np.diff(min(single, double, key=len))
    if len(spacings) < 4 or len(single) + len(double) < 0.9 * len(steps):
        return False
    usual = np.median(spacings)
    # Ties that are rounded up or down by chance move a step by one place.
    even = np.mean(np.abs(spacings - usual) <= 1) >= (0.6 if usual > 10 else 0.9 if usual > 2 else 0.97)
    return bool(even and usual * len(spacings) > len(steps) / 2)
