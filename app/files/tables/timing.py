"""The frame to which each row belongs, and the frame rate."""

import contextlib
import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np
from numpy.typing import NDArray

from ....analysis.notices import Notice
from ....drivers.video.clock import RATE_TOLERANCE, SLOWEST_LIKELY_RATE, Clock, ClockError, fit_clock, usual_step
from ...errors import InputError, MissingInput
from .headings import seconds
from .layout import Field
from .table import Floats, quoted

Integers = NDArray[np.int64]


@dataclass(frozen=True)
class Timing:
    frames: Integers
    """One for each row."""
    rate: float
    warnings: tuple[Notice, ...] = ()
    stated_rate: float | None = None
    """That of the times."""


def find_timing(
    count: int,
    numbers: Floats | None,
    times: Floats | None,
    field: Field | None,
    rate: float | None,
    *,
    shared: bool,
    counts_rows: bool,
) -> Timing:
    """With `shared`, rows of several beads may have the same time.

    With `counts_rows`, the `rate` is known to be that of the rows, in whatever steps their frame numbers advance.
    """
    frames = np.arange(count, dtype=np.int64) if numbers is None else _whole(numbers)
    # A tracker that kept every tenth frame lost none.
    frames, stride = (frames, 1) if numbers is None else _without_stride(frames)
    doubtful_step = 1 if counts_rows else stride
    if times is None or field is None or count < 2:
        if rate is None:
            raise MissingInput("It has no times.", "rate")
        return Timing(frames, _of_rows(rate, doubtful_step, None))
    unit = seconds(field.unit or "s" * field.chosen)
    fit = partial(_fit, rate=rate, unit=unit)
    try:
        clock, frames = _by_times(times, shared, fit) if numbers is None else _by_frames(times, frames, fit)
    except ClockError as error:
        if numbers is None and (shared or (np.diff(times) < 0).any()):
            raise InputError(f"The times {error}. Sort the rows, or give each run a file of its own.") from error
        if rate is None:
            raise MissingInput(f"The times {error}. Evenly spaced frames need only their rate.", "rate") from error
        ignored = Notice("bad_timestamps", f"The times {error}. They are ignored.")
        return Timing(frames, _of_rows(rate, doubtful_step, None), (ignored,))
    if rate and doubtful_step > 1:
        rate = _of_rows(rate, doubtful_step, clock.rate / unit if unit else None)
    return _with_rate(frames, clock, field, unit, rate)


def _without_stride(numbers: Integers) -> tuple[Integers, float]:
    """The numbers of the frames that were meant to be kept, and by how much the given ones advance between those."""
    stride = max(1, int(np.gcd.reduce(numbers)))
    numbers = numbers // stride
    if np.count_nonzero(np.diff(numbers) == 1) < len(numbers) / 10:
        distinct, places = np.unique(numbers, return_inverse=True)
        # As in 1, 10, 20… or 0, 3, 7, 10…
        if np.count_nonzero(np.diff(distinct) == 1) < len(distinct) / 10 and len(distinct) > 10:
            with contextlib.suppress(ClockError):
                if (step := usual_step(stamps := distinct.astype(np.float64))) > 1:
                    return fit_clock(stamps).frames[places], stride * step
    return numbers, stride


def _of_rows(rate: float, step: float, measured: float | None) -> float:
    """Where frame numbers advance by a `step`, the `rate` may count them or the rows. Only times can tell which."""
    if step == 1:
        return rate
    for reading in (rate, rate / step):
        if measured and abs(measured / reading - 1) < 0.2:
            return reading
    raise MissingInput(
        f"Its frames are numbered in steps of {step:,}. If the camera ran at {rate:g} Hz and one frame in {step:,} was "
        f"kept, the rows follow at {rate / step:g} Hz. If the numbers are times, {rate:g} Hz may be right.",
        "rate_of_images",
    )


def _nearest_unit(measured: float, rate: float) -> float:
    """Times without a unit state the rate in whichever unit brings them nearest to it."""
    return 1000.0 ** round(math.log(measured / rate, 1000))


def _fit(times: Floats, rate: float | None, unit: float | None) -> Clock:
    clock = fit_clock(times)
    known = rate and rate * (unit or _nearest_unit(clock.rate, rate))
    return fit_clock(times, rate=known) if known and abs(known / clock.rate - 1) > RATE_TOLERANCE / 2 else clock


def _with_rate(frames: Integers, clock: Clock, field: Field, unit: float | None, rate: float | None) -> Timing:
    measured, warnings = clock.rate / (unit or 1.0), []
    if clock.uneven:
        warnings.append(Notice("irregular_times", "The times are uneven. The frames are taken to be evenly spaced."))
    if rate is not None:
        if abs(measured / rate - 1) > RATE_TOLERANCE and seconds(field.unit):
            message = f"The times give {measured:.6g} rows a second. The {rate:.6g} Hz that you gave is used."
            warnings.append(Notice("rate_mismatch", message))
        stated = measured if unit else measured / _nearest_unit(measured, rate)
        return Timing(frames, rate, tuple(warnings), stated)
    ask = "Either the frame rate is needed, or a unit in the name of that column, as in t_s or t_ms."
    if unit is None and field.unit:
        raise MissingInput(f"{quoted(field.unit)} is no known unit of time. {ask}", "rate")
    if unit is None or (not field.unit and measured <= SLOWEST_LIKELY_RATE):
        readings = f"{measured:.6g} Hz as seconds, and {1e3 * measured:,.7g} Hz as milliseconds"
        raise MissingInput(f"The times have no unit. They mean {readings}. {ask}", "rate")
    if measured == 1 and unit == 1:
        raise MissingInput("The times count 1 s a frame, as a tracker does that was told no rate.", "rate", "1Hz")
    if clock.is_guess:
        raise MissingInput("The times are too coarse or uneven to count the lost frames, and give no rate.", "rate")
    return Timing(frames, float(f"{measured:.12g}"), tuple(warnings), measured)


def _whole(numbers: Floats) -> Integers:
    if (odd := (numbers != np.rint(numbers)) | (np.abs(numbers) > 2**53)).any():
        raise MissingInput(f"The frame number {numbers[odd.argmax()]:g} is not a whole number.", "columns")
    return (numbers - numbers.min()).astype(np.int64)


def _by_times(times: Floats, shared: bool, fit: Callable[[Floats], Clock]) -> tuple[Clock, Integers]:
    steps = np.diff(times)
    if not shared and steps.min() >= 0:
        clock = fit(times)
        return clock, clock.frames
    if not shared and steps.max() <= 0:
        clock = fit(times[::-1])
        return clock, clock.frames[::-1]
    distinct, places = np.unique(times, return_inverse=True)
    if not shared and (len(distinct) < len(times) or np.ptp(np.diff(distinct)) > 0.1 * np.diff(distinct).min()):
        # Sorting would interleave two runs, or move a row whose time is mistyped: let the clock name the place.
        fit_clock(times)
    clock = fit(distinct)
    return clock, clock.frames[places]


def _by_frames(times: Floats, frames: Integers, fit: Callable[[Floats], Clock]) -> tuple[Clock, Integers]:
    distinct = frames
    if (np.diff(frames) <= 0).any():
        distinct, first = np.unique(frames, return_index=True)
        times = times[first]
    if distinct[-1] >= len(distinct):
        return fit_clock(times, distinct), frames
    # A program that numbers the frames as it gets them skips none; only the times show what it lost.
    clock = fit(times)
    return clock, clock.frames[frames]
