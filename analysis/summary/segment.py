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
from ..trajectory import Floats
from . import gaps
from .activity import Activity
from .arrival import arrival
from .despiking import Ties
from .jolts import Jolts, gentle_jolts, sudden_jolts
from .lines import Sinusoid, merged, slow_line, strongest_in, subtract_line
from .losses import Losses
from .made_up import CLOSE, SPARSE, drop_made_up
from .moments import add_line, delayed, moments, scatter, straight_line
from .pulled_rows import unevenness
from .screening import drop_glitches, drop_stuck
from .short_gaps import Bridges, bridges
from .spectrum_cells import CELLS, COUNT, REACHABLE, gather, kept_of, reach_for, squared_sines, strongest_peak

FEWEST_FRAMES = 24
CLOSE_LOOK = 16
"""Of segments without a made-up row, one in so many is looked at closely. The others are sampled more thinly."""
UNEVEN = 3.3
"""The `unevenness` beyond which any segment is searched for filled rows."""
FAINT, MISSED = 0.12, 2.5
"""The share of filled rows that may go unnoticed, and the doubtful rows that each such row counts for."""
ALL_TIED = 100_000
"""Beyond so many values, only the segments that are looked at closely have their ties counted."""
MOST_LINES = 8
BLOCK = 16
HEAD = 48
"""The lowest coefficients of a record, which are correlated and are kept one by one."""


@dataclass(frozen=True, eq=False)
class Findings:
    """What the segments so far have shown, and what the next one starts from."""

    fillers: int = 0
    """Rows that held a constant, or the position before them."""
    interpolated: int = 0
    doubtful: int = 0
    """The rows that were told from measured ones only roughly. One that probably stayed counts for several."""
    faint: int = 0
    """The last segment's interpolated rows, if they were few and doubtful."""
    ties: Ties = field(default_factory=Ties)
    clean_segments: int = 0
    """Since the last that had any made-up row."""
    harmless: float = 0.0
    """The unevenness of a recent segment in which a search found nothing."""
    glitches: int = 0
    largest_glitch: float = 0.0
    jolts: Jolts = field(default_factory=Jolts)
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
        doubt = math.hypot(0.15 * self.doubtful / max(samples, 1), self.ties.gain_uncertainty)
        conditions = replace(conditions, gain_uncertainty=math.hypot(conditions.gain_uncertainty, doubt))
        return self.losses.allowed_for(conditions.spanning(1.6 * self.activity.spread), samples)

    def made_up(self) -> Iterator[Correction]:
        if self.fillers:
            text = (
                f"{self.fillers:,} rows that hold a filler value, or their neighbour's position, were treated as gaps."
            )
            yield Correction(Effect.FILLERS, self.fillers, "frames", text)
        if self.interpolated:
            text = f"{self.interpolated:,} rows that were interpolated between their neighbours were treated as gaps."
            if self.doubtful:
                text += " Not all such rows can be told from measured ones, which the limits allow for."
            yield Correction(Effect.INTERPOLATED, self.interpolated, "frames", text)
        elif self.doubtful:
            text = "Some rows were filled from their neighbours but cannot be singled out. The limits allow for them."
            yield Correction(Effect.INTERPOLATED, 0, "frames", text)
        if share := self.ties.share:
            text = (
                f"{share:.2%} of the values repeat one near them, as after a filter against spikes. Such a filter cuts "
                "off the widest motion, which the limits allow for. The positions as they were tracked would be better."
            )
            yield Correction(Effect.DESPIKING, share, "", text)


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
    """Both with the `bridges` across the gaps, or else with straight lines."""
    bridges: Bridges | None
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
        whole, bridged = values, bridges(values, missing) if has_gaps else None
        if has_gaps:
            whole = bridged.means if bridged else np.array([gaps.interpolated(row) for row in values])
        coefficients = np.asarray(dct(whole, norm="ortho"))
        cells = gather(coefficients, squared_sines(length), first)
        peak = strongest_peak(cells, len(x), reach_for(length))
        number = strongest_in(coefficients, peak) if peak >= 0 else None
        if number is None and first > HEAD:
            number = slow_line(values, coefficients, 2 * HEAD)
        if number is None or len(lines) == MOST_LINES:
            break
        lines.append(subtract_line(values, number))
    residual = _Residual(span, values, missing, trend, sums, first, coefficients, cells, bridged, tuple(lines))
    if not lines:
        return residual
    residual.with_trend(values, x)
    return replace(residual, moments=moments(x[:, span].copy()))


def _with_lines_of(residual: _Residual | None, findings: Findings) -> Findings:
    return replace(findings, lines=merged(findings.lines, residual.lines)) if residual and residual.lines else findings


def screen(x: Floats, findings: Findings, head_band: float = 0.0) -> tuple[_Residual | None, Findings]:
    """Take made-up rows, glitches, lines and stuck stretches out of the frames `x` (axes, frames), in place."""
    ties = None
    if x.shape[1] >= FEWEST_FRAMES:
        clean = findings.clean_segments
        is_known = clean < 4 and findings.fillers + findings.interpolated > 0
        stride, score = 1 if is_known else SPARSE if clean % CLOSE_LOOK else CLOSE, unevenness(x)
        # Noise that is not Gaussian would have every segment searched, so what has proved harmless raises the bar.
        harmless = findings.harmless * (stride > CLOSE and clean > 1)
        uneven, expected = score > UNEVEN + 1.1 * harmless, not clean and findings.doubtful > 0
        fillers, interpolated, doubtful = drop_made_up(x, stride, uneven, expected)
        is_clean = not (fillers or interpolated or doubtful)
        # A filling that is barely found in one segment is probably missed in those next to it.
        faint = interpolated * (doubtful > 0 and interpolated < FAINT * x.shape[1])
        doubtful += round(MISSED * (findings.faint if is_clean else faint * min(clean, CLOSE_LOOK)))
        findings = replace(
            findings,
            faint=faint,
            fillers=findings.fillers + fillers,
            interpolated=findings.interpolated + interpolated,
            doubtful=findings.doubtful + doubtful,
            clean_segments=(clean + 1) * is_clean,
            harmless=(score if uneven else harmless) * is_clean,
        )
        raw = x.copy()
        ties = Ties.of(raw) if stride <= CLOSE or findings.ties.values < ALL_TIED else None
        glitches, largest = drop_glitches(x, bool(np.isnan(x[0].sum())))
        if glitches:
            largest = max(findings.largest_glitch, largest)
            jolts = findings.jolts.plus(sudden_jolts(raw, x))
            findings = replace(findings, glitches=findings.glitches + glitches, largest_glitch=largest, jolts=jolts)
    residual = _residual(x, head_band)
    if residual is None:
        return None, findings
    # A stuck bead still shakes with the table, so this has to come after the lines.
    stuck, liveliest = drop_stuck(residual.values, findings.liveliest)
    stuck_now = stuck > 0 and bool(np.isnan(residual.values[0, -1]))
    if stuck or findings.stuck_now or liveliest > findings.liveliest:
        findings = replace(findings, stuck=findings.stuck + stuck, stuck_now=stuck_now, liveliest=liveliest)
    if stuck:
        findings = _with_lines_of(residual, findings)
        residual.with_trend(residual.values, x)
        residual = _residual(x, head_band)
    elif ties:
        findings = replace(findings, ties=findings.ties.plus(ties))
    return residual, _with_lines_of(residual, findings)


def digest(x: Floats, findings: Findings, start: int, head_band: float, block: int) -> tuple[Segment | None, Findings]:
    """Clean `x` (axes, frames), from frame `start` on, in place and transform it. `None` with too few positions.

    Only a segment that spans the record has a head, which reaches no further than the share `head_band` of the band.
    Only single frames, not the means of a `block` of them, are searched for glitches and a stuck bead.
    """
    if raw := block == 1:
        residual, findings = screen(x, findings, head_band)
        activity = findings.activity.extended(x, start)
    else:
        residual = _residual(x, head_band)
        findings, activity = _with_lines_of(residual, findings), findings.activity
    if residual is None:
        return None, replace(findings, activity=activity)
    if raw and not residual.bridges and gaps.too_sparse(residual.missing):
        x[:] = np.nan
        sparse = findings.sparse + int(np.count_nonzero(~residual.missing))
        return None, replace(findings, activity=activity, sparse=sparse)
    length, first, sums = len(residual.missing), residual.first, delayed(residual.moments, residual.span.start)
    if raw:
        seen = np.ascontiguousarray(x[:, residual.span])
        losses = findings.losses.extended(seen, residual.moments, residual.values, residual.missing)
        findings = replace(findings, activity=activity, losses=losses)
        if head_band:
            means = residual.values[:, : length - length % BLOCK].reshape(len(x), -1, BLOCK).mean(axis=2)
            findings = replace(findings, jolts=findings.jolts.or_else(gentle_jolts(means, BLOCK)))
    else:
        findings = replace(findings, jolts=findings.jolts.plus(gentle_jolts(residual.values, block)))
    if not start and (late := arrival(residual.values, scatter(residual.moments).diagonal())).points:
        findings = replace(findings, jolts=findings.jolts.or_else(Jolts(late.square)))
    if bridged := residual.bridges:
        kept_of(residual.cells, len(x))[:] *= bridged.kept().T
        head_kept = bridged.kept(np.arange(1, first) * np.pi / length) if first > 1 else np.empty((len(x), 0))
        path = x.copy()
        path[:, residual.span.start + bridged.rows] = bridged.draws + residual.trend.T @ [bridged.rows**0, bridged.rows]
        return Segment(residual.cells, residual.coefficients[:, 1:first], head_kept, length, sums, path), findings
    if residual.moments[0, 0] == length:
        head = residual.coefficients[:, 1:first]
        return Segment(residual.cells, head, np.ones_like(head), length, sums, x), findings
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
