"""Cleaning and transforming one segment of a record, some thousands of frames long."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from itertools import zip_longest

import numpy as np
from numpy.typing import NDArray
from scipy.fft import dct

from ..conditions import Conditions
from ..notices import Correction, Effect
from ..regular_clock import repeated
from ..trajectory import Floats
from . import gaps
from .activity import Activity
from .fillers import drop_fillers, may_hold_fillers
from .interpolation import drop_interpolated, may_be_interpolated
from .lines import Sinusoid, merged, slow_line, strongest_in, subtract_line
from .losses import Losses
from .moments import add_line, delayed, moments, straight_line
from .screening import drop_glitches, drop_stuck
from .spectrum_cells import CELLS, COUNT, REACHABLE, gather, kept_of, reach_for, squared_sines, strongest_peak

FEWEST_FRAMES = 24
FEWEST_HELD = 8
"""Fewer repeats in a segment change nothing, and rounding can make them."""
TRUSTED_AFTER = 6
"""After so many segments without a made-up row, most are searched only if a sample of them shows one."""
MOST_LINES = 8
HEAD = 48
"""The lowest coefficients of a record, which are correlated and are kept one by one."""


@dataclass(frozen=True, eq=False)
class Findings:
    """What the segments so far have shown, and what the next one starts from."""

    fillers: int = 0
    """Rows that held a constant, or the position before them."""
    interpolated: int = 0
    doubtful: int = 0
    """Of those, the rows that were told from measured ones only roughly."""
    clean_segments: int = 0
    """Since the last that had either."""
    glitches: int = 0
    largest_glitch: float = 0.0
    stuck: int = 0
    sparse: int = 0
    """Positions that were left out because hardly any was next to another."""
    stuck_now: bool = False
    lines: tuple[Sinusoid, ...] = ()
    liveliest: float = 0.0
    activity: Activity = field(default_factory=Activity)
    losses: Losses = field(default_factory=Losses)
    fillings: tuple[gaps.Filling, ...] = ()

    @property
    def left_out(self) -> int:
        """The rows that had a position which is not used."""
        return self.fillers + self.interpolated + self.glitches + self.stuck + self.sparse

    def allowed_for(self, conditions: Conditions, samples: int) -> Conditions:
        # With a quarter of the rows in doubt, those that are missed or mistaken shift a viscosity by up to 10%.
        doubt = 0.15 * self.doubtful / max(samples + self.doubtful, 1)
        conditions = replace(conditions, gain_uncertainty=math.hypot(conditions.gain_uncertainty, doubt))
        return self.losses.allowed_for(conditions, samples)

    def made_up(self) -> Iterator[Correction]:
        if self.fillers:
            text = (
                f"{self.fillers:,} rows that hold a filler value, or their neighbour's position, were treated as gaps."
            )
            yield Correction(Effect.FILLERS, self.fillers, "frames", text)
        if self.interpolated:
            text = f"{self.interpolated:,} rows that were interpolated between their neighbours were treated as gaps."
            if self.doubtful:
                text += " The numbers are too coarse to find them all, which the limits allow for."
            yield Correction(Effect.INTERPOLATED, self.interpolated, "frames", text)


@dataclass(frozen=True, eq=False)
class Segment:
    cells: Floats
    head: Floats
    head_kept: Floats
    length: int
    """Frames from the first position to the last: the length of the transform."""
    moments: Floats
    path: Floats
    """The cleaned positions, with a plausible path through inner gaps."""


@dataclass(frozen=True, eq=False)
class _Residual:
    """The frames from the first position to the last, without their straight line and their lines."""

    span: slice
    values: Floats
    missing: NDArray[np.bool_]
    trend: Floats
    moments: Floats
    first: int
    """The first coefficient above the head."""
    coefficients: Floats
    cells: Floats
    """Both with straight lines across the gaps."""
    lines: tuple[Sinusoid, ...]

    def with_trend(self, values: Floats, into: Floats) -> None:
        restored = values.copy()
        add_line(restored, self.trend)
        into[:, self.span] = restored


def _residual(x: Floats, head_band: float) -> _Residual | None:
    """Also takes the lines out of `x` itself."""
    missing = np.isnan(x[0])
    absent = np.count_nonzero(missing)
    if len(missing) - absent < FEWEST_FRAMES:
        return None
    span = (
        slice(int(missing.argmin()), len(missing) - int(missing[::-1].argmin())) if absent else slice(0, len(missing))
    )
    values, missing = x[:, span].copy(), missing[span]
    has_gaps, length = absent > 0 and missing.any(), len(missing)
    first = max(1, min(HEAD + 1, int(length * head_band)))
    sums = moments(values)
    trend = straight_line(sums)
    add_line(values, -trend)
    lines: list[Sinusoid] = []
    while True:
        whole = np.array([gaps.interpolated(row) for row in values]) if has_gaps else values
        coefficients = np.asarray(dct(whole, norm="ortho"))
        cells = gather(coefficients, squared_sines(length), first)
        peak = strongest_peak(cells, len(x), reach_for(length))
        number = strongest_in(coefficients, peak) if peak >= 0 else None
        if number is None and first > HEAD:
            number = slow_line(values, coefficients, 2 * HEAD)
        if number is None or len(lines) == MOST_LINES:
            break
        lines.append(subtract_line(values, number))
    residual = _Residual(span, values, missing, trend, sums, first, coefficients, cells, tuple(lines))
    if not lines:
        return residual
    residual.with_trend(values, x)
    return replace(residual, moments=moments(x[:, span].copy()))


def _with_lines_of(residual: _Residual | None, findings: Findings) -> Findings:
    return replace(findings, lines=merged(findings.lines, residual.lines)) if residual and residual.lines else findings


def drop_made_up(x: Floats, thorough: bool = True) -> tuple[int, int, int]:
    """Blank the rows that stand in for lost frames. Counts the fillers, the interpolated, and the doubtful of those."""
    if not thorough:
        sample = np.ascontiguousarray(x[:, : x.shape[1] // 512 * 512].reshape(len(x), -1, 512)[:, :, :64])
        sample = sample.reshape(len(x), -1)
        thorough = sample.shape[1] < 256 or may_hold_fillers(sample) or may_be_interpolated(sample)
    fillers = drop_fillers(x) if thorough else 0
    held = repeated(x.T)
    if (count := int(np.count_nonzero(held))) >= FEWEST_HELD:
        x[:, held] = np.nan
        fillers += count
    interpolated, doubtful = drop_interpolated(x) if thorough else (0, 0)
    return fillers, interpolated, doubtful


def screen(x: Floats, findings: Findings, head_band: float = 0.0) -> tuple[_Residual | None, Findings]:
    """Take made-up rows, glitches, lines and stuck stretches out of the frames `x` (axes, frames), in place."""
    if x.shape[1] >= FEWEST_FRAMES:
        clean = findings.clean_segments
        fillers, interpolated, doubtful = drop_made_up(
            x, thorough=clean < TRUSTED_AFTER or not clean % (2 * TRUSTED_AFTER)
        )
        findings = replace(
            findings,
            fillers=findings.fillers + fillers,
            interpolated=findings.interpolated + interpolated,
            doubtful=findings.doubtful + doubtful,
            clean_segments=0 if fillers or interpolated else clean + 1,
        )
        glitches, largest = drop_glitches(x, bool(np.isnan(x[0].sum())))
        if glitches:
            largest = max(findings.largest_glitch, largest)
            findings = replace(findings, glitches=findings.glitches + glitches, largest_glitch=largest)
    residual = _residual(x, head_band)
    if residual is None:
        return None, findings
    # A stuck bead still shakes with the table, so this has to come after the lines.
    stuck, liveliest = drop_stuck(residual.values, findings.liveliest)
    stuck_now = stuck > 0 and bool(np.isnan(residual.values[0, -1]))
    findings = replace(findings, stuck=findings.stuck + stuck, stuck_now=stuck_now, liveliest=liveliest)
    if stuck:
        findings = _with_lines_of(residual, findings)
        residual.with_trend(residual.values, x)
        residual = _residual(x, head_band)
    return residual, _with_lines_of(residual, findings)


def digest(x: Floats, findings: Findings, start: int, head_band: float, raw: bool) -> tuple[Segment | None, Findings]:
    """Clean `x` (axes, frames), from frame `start` on, in place and transform it. `None` with too few positions.

    Only a segment that spans the record has a head, which reaches no further than the share `head_band` of the band.
    Only `raw` frames, not their block means, are searched for glitches and a stuck bead.
    """
    if raw:
        residual, findings = screen(x, findings, head_band)
        findings = replace(findings, activity=findings.activity.extended(x, start))
    else:
        residual = _residual(x, head_band)
        findings = _with_lines_of(residual, findings)
    if residual is None:
        return None, findings
    if raw and gaps.too_sparse(residual.missing):
        x[:] = np.nan
        return None, replace(findings, sparse=findings.sparse + int(np.count_nonzero(~residual.missing)))
    length, first, sums = len(residual.missing), residual.first, delayed(residual.moments, residual.span.start)
    if not residual.missing.any():
        head = residual.coefficients[:, 1:first]
        return Segment(residual.cells, head, np.ones_like(head), length, sums, x), findings
    if raw:
        findings = replace(findings, losses=findings.losses.extended(residual.values))
    random = np.random.default_rng((start, raw))
    fillings = [gaps.fill(row, previous, random) for row, previous in zip_longest(residual.values, findings.fillings)]
    coefficients, kept = np.array([f.coefficients for f in fillings]), np.array([f.kept for f in fillings])
    cells = gather(coefficients, squared_sines(length), first)
    cell_of = np.arange(first, length) * CELLS // length
    kept_of(cells, len(x)).T[:] = [np.bincount(cell_of, shares[first:], CELLS) for shares in kept]
    cells[:, REACHABLE] = cells[:, COUNT] * (1 - gaps.share_in_long_gaps(residual.missing))
    path = x.copy()
    residual.with_trend(np.array([f.draw for f in fillings]), path)
    segment = Segment(cells, coefficients[:, 1:first], kept[:, 1:first], length, sums, path)
    return segment, replace(findings, fillings=tuple(fillings))
