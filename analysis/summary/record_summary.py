"""All that the likelihood needs to know of a record: about a hundred frequencies, however long it is."""

import math
from dataclasses import dataclass, replace
from functools import cached_property, reduce

import numpy as np

from ..conditions import Conditions
from ..trajectory import Floats, rotation
from .jolts import Jolts
from .lines import Sinusoid, merged, without_peaks
from .moments import scatter, straight_line
from .segment import HEAD, Findings, Segment
from .spectrum_cells import (
    CELLS,
    COUNT,
    KEPT,
    REACHABLE,
    SUM_INVERSE_LENGTH,
    SUM_S,
    bin_starts,
    power_column,
)

S, BLOCK, INVERSE_LENGTH = range(3)
"""Rows of `nodes`: 4 sin²(ω/2), the frames averaged before the transform, and 1 / the transform's length."""
_STARTS = np.unique(np.array([0, *bin_starts(1, CELLS, CELLS / 24)], dtype=int))


@dataclass(frozen=True, eq=False)
class LevelSpectrum:
    """One range of frequency, from the record averaged over `block` frames."""

    block: int
    bins: Floats
    """Sums of cells, with the cells' columns as rows."""
    findings: Findings

    @classmethod
    def of(cls, block: int, cells: Floats, served: slice, axes: int, reach: int, findings: Findings) -> "LevelSpectrum":
        cells, faint = without_peaks(cells, axes, reach)
        cells[: served.start] = cells[served.stop :] = 0
        faint = [line for line in faint if served.start <= 2 * CELLS * line.frequency < served.stop]
        lines = tuple(Sinusoid(line.frequency / block, line.power * block) for line in (*findings.lines, *faint))
        bins = np.add.reduceat(cells, _STARTS)
        return cls(block, bins[bins[:, COUNT] > 0].T, replace(findings, lines=lines))


@dataclass(frozen=True, eq=False)
class RecordSummary:
    """The first nodes are the record's lowest cosine coefficients, one each; the others are bins of many."""

    frames: int
    samples: int
    nodes: Floats
    counts: Floats
    """(axes, nodes): the number of coefficients that a node is worth."""
    powers: Floats
    """(axes, axes, nodes): Σ s x y over those coefficients."""
    head: Floats
    covariance: Floats
    """Of the positions, about a straight line."""
    slope: Floats
    """Of that line, per frame."""
    findings: Findings

    @property
    def axes(self) -> int:
        return len(self.counts)

    def allowing(self, conditions: Conditions) -> Conditions:
        """With the doubt from frames that were not lost at random."""
        return self.findings.allowed_for(conditions, self.samples)

    @cached_property
    def own_powers(self) -> Floats:
        """(axes, nodes): each axis's power with itself."""
        return np.einsum("iin->in", self.powers)

    @property
    def span(self) -> float:
        """Frames from the first position to the last."""
        return float(self.nodes[BLOCK, 0] / self.nodes[INVERSE_LENGTH, 0])

    @cached_property
    def omegas(self) -> Floats:
        """Each node's frequency in radians per frame."""
        return 2 * np.arcsin(np.sqrt(self.nodes[S]) / 2) / self.nodes[BLOCK]

    @cached_property
    def frame_sines(self) -> Floats:
        """4 sin²(ω/2) for a step of one frame. In `nodes[S]` the step is one block."""
        return 4 * np.sin(self.omegas / 2) ** 2

    @cached_property
    def half_steps(self) -> Floats:
        """Roughly half the mean squared step between frames, by axis."""
        fine = self.nodes[BLOCK] == 1
        return self.own_powers[:, fine].sum(axis=1) / self.counts[:, fine].sum(axis=1) / 2

    def within(self, lowest: float | None, highest: float | None) -> "RecordSummary":
        """Without the nodes beyond these frequencies, in radians per frame. A `lowest` takes the single ones apart."""
        head = self.head[:, :0].copy() if lowest else self.head
        kept = (self.omegas >= (lowest or 0)) & (self.omegas <= (highest or math.inf))
        kept[: head.shape[1]] = True
        nodes, counts, powers = (np.ascontiguousarray(a[..., kept]) for a in (self.nodes, self.counts, self.powers))
        return replace(self, nodes=nodes, counts=counts, powers=powers, head=head)

    def doubted(self, variance: float) -> "RecordSummary":
        """As if each bin's power had a further relative error of this variance."""
        shares = 1 / (1 + variance / 2 * self.counts.mean(axis=0))
        shares[: self.head.shape[1]] = 1
        return replace(self, counts=self.counts * shares, powers=self.powers * shares)

    def rotated(self, angle: float) -> "RecordSummary":
        """Seen from axes that are turned by `angle`."""
        if not angle:
            return self
        return self.mapped(turn := rotation(angle), turn**2 @ self.counts)

    def mapped(self, matrix: Floats, counts: Floats) -> "RecordSummary":
        """Of the positions times this matrix."""
        return replace(
            self,
            counts=counts,
            powers=np.ascontiguousarray(np.einsum("ai,bj,ijn->abn", matrix, matrix, self.powers)),
            head=matrix @ self.head,
            covariance=matrix @ self.covariance @ matrix.T,
        )

    @classmethod
    def of(cls, frames: int, samples: int, levels: list[LevelSpectrum], top: Segment, sums: Floats) -> "RecordSummary":
        """From the `levels`, finest first, and the segment that spans the record at the coarsest."""
        axes, size = top.head.shape
        s = 4 * np.sin(np.pi * np.arange(1, size + 1) / (2 * top.length)) ** 2
        nodes = [np.array([s, np.full(size, levels[-1].block), np.full(size, 1 / top.length)])]
        counts, powers = [top.head_kept], [top.head[:, None] * top.head * s]
        lines: tuple[Sinusoid, ...] = ()
        pairs = np.array([[power_column(axes, a, b) for b in range(axes)] for a in range(axes)])
        for level in reversed(levels):
            bins, lines = level.bins, merged(lines, level.findings.lines)
            nodes.append(np.array([bins[SUM_S], level.block * bins[COUNT], bins[SUM_INVERSE_LENGTH]]) / bins[COUNT])
            kept = bins[KEPT : KEPT + axes]
            # Scattered gaps also mix the frequencies, which costs as much information again.
            trust = np.minimum(kept.mean(axis=0) / bins[REACHABLE], 1.0)
            counts.append(kept * trust)
            powers.append(bins[pairs] * trust)
        return cls(
            frames,
            samples,
            np.hstack(nodes),
            np.hstack(counts),
            np.ascontiguousarray(np.concatenate(powers, axis=2)),
            np.ascontiguousarray(top.head),
            scatter(sums),
            straight_line(sums)[1],
            replace(
                levels[0].findings, lines=lines, jolts=reduce(Jolts.or_else, (level.findings.jolts for level in levels))
            ),
        )

    @classmethod
    def foreseen(cls, frames: int, axes: int) -> "RecordSummary":
        """The nodes and counts of a record that has yet to be taken: enough for its Fisher information."""
        size = min(HEAD, frames - 1)
        tail = bin_starts(size + 1, frames, max(frames / 48, 1), 0.1) if size + 1 < frames else []
        edges = np.array([*range(1, size + 1), *tail, frames])
        s = 4 * np.sin(np.pi * (edges[:-1] + edges[1:] - 1) / (4 * frames)) ** 2
        nodes = np.array([s, np.ones_like(s), np.full_like(s, 1 / frames)])
        counts = np.tile(np.diff(edges).astype(np.float64), (axes, 1))
        blank = np.zeros((axes, axes, len(s))), np.zeros((axes, size)), np.zeros((axes, axes)), np.zeros(axes)
        return cls(frames, frames, nodes, counts, *blank, Findings())
