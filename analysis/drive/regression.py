"""Generalised least squares of the bead's positions on the filtered drive, from sums that do not grow with the record.

Thermal motion is nearly independent from one cosine coefficient to the next. So the products of all columns are summed
in narrow bins of frequency, and any spectrum can weigh those bins later.
"""

from collections.abc import Iterable
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray
from scipy.fft import dct

from ..compiled import kernel
from ..summary.spectrum_cells import squared_sines
from ..trajectory import Floats

Column = Floats | None
"""`None` stands for zeros."""
EDGES: Floats = np.pi * 1.1 ** np.arange(-132, 1.0)
"""In radians a frame."""
PRIOR_SPREAD = 2.0
"""Columns are scaled so that their coefficients are of the order of one."""
POOLED = 12
"""The coefficients on either side of a bin that its noise is taken from."""


@kernel
def _bridge(row: Floats, seen: NDArray[np.bool_]) -> None:
    """Fill the gaps by one linear rule, so that what holds between the columns still holds there."""
    frames, start = len(seen), 0
    while start < frames:
        end = start
        while end < frames and not seen[end]:
            end += 1
        if end > start:
            before = after = 0.0
            earlier, later, reach = 0, 0, (end - start + 1) // 2
            for t in range(max(start - reach, 0), start):
                before, earlier = before + row[t], earlier + 1
            for t in range(end, min(end + reach, frames)):
                if seen[t]:
                    after, later = after + row[t], later + 1
            left = before / earlier if earlier else after / later
            right = after / later if later else left
            for t in range(start, end):
                row[t] = left + (right - left) * (t - start + 1) / (end - start + 1)
        start = end + 1


def transformed(columns: Iterable[Column], seen: NDArray[np.bool_]) -> list[Column]:
    """Of as many frames as `seen` has, and times 2 sin(ω/2), which makes diffusion flat."""
    sines = np.sqrt(squared_sines(len(seen)))

    def one(column: Floats) -> Floats:
        _bridge(whole := column[: len(seen)].copy(), seen)
        return np.asarray(dct(whole, norm="ortho", overwrite_x=True)) * sines

    return [None if column is None else one(column) for column in columns]


@dataclass(frozen=True, eq=False)
class Sums:
    """The last columns are the bead's axes."""

    products: Floats
    """(bins, columns, columns)."""
    counts: Floats
    spent: Floats
    """Of the counts, on columns that have been eliminated."""
    turns: Floats
    """The sum of the coefficients' frequencies."""

    @classmethod
    def of(cls, columns: list[Column]) -> "Sums":
        used = [number for number, column in enumerate(columns) if column is not None]
        coefficients = [column for column in columns if column is not None]
        frames = len(coefficients[0])
        edges = np.ceil(EDGES / np.pi * frames).astype(int).clip(1, frames)
        counts, products = np.diff(edges).astype(float), np.zeros((len(EDGES) - 1, len(columns), len(columns)))
        for number in np.flatnonzero(counts):
            part = np.array([column[edges[number] : edges[number + 1]] for column in coefficients])
            products[number][np.ix_(used, used)] = part @ part.T
        return cls(products, counts, 0 * counts, counts * (edges[1:] + edges[:-1] - 1) * np.pi / (2 * frames))

    @property
    def omegas(self) -> Floats:
        return np.where(self.counts, self.turns / np.maximum(self.counts, 1), np.sqrt(EDGES[1:] * EDGES[:-1]))

    def weighted(self, noise: Floats) -> Floats:
        return np.tensordot(1 / noise, self.products, 1)

    def plus(self, earlier: "Sums | None") -> "Sums":
        """`earlier` may lack some of the first columns."""
        if earlier is None:
            return self
        products, size = self.products.copy(), earlier.products.shape[1]
        products[:, -size:, -size:] += earlier.products
        return Sums(products, self.counts + earlier.counts, self.spent + earlier.spent, self.turns + earlier.turns)

    def without_first(self, size: int, noise: Floats) -> "Sums":
        """The other columns, less what these explain of them."""
        normal = self.weighted(noise)
        inverse = np.linalg.inv(normal[:size, :size] + np.eye(size) / PRIOR_SPREAD**2)
        rest = np.vstack([-inverse @ normal[:size, size:], np.eye(len(normal) - size)])
        spent = self.spent + (self.products[:, :size, :size] * inverse).sum(axis=(1, 2)) / noise
        return replace(self, products=rest.T @ self.products @ rest, spent=spent)


@dataclass(frozen=True, eq=False)
class Regression:
    """Each has a row for each axis."""

    coefficients: Floats
    noise: Floats
    """By bin: the variance of what is left."""
    spent: Floats
    """By bin: how many coefficients of the thermal motion went into the fit."""
    log_evidence: float


def _pooled(powers: Floats, freedom: Floats, omegas: Floats) -> Floats:
    """Between neighbours the spectrum is taken to fall as 1/ω, which lies halfway between its extremes."""
    totals, sums = np.cumsum(np.r_[0, freedom]), np.cumsum(np.r_[0, powers / omegas])
    middles = ((totals[1:] + totals[:-1]) / 2).clip(POOLED, max(totals[-1] - POOLED, POOLED))
    low = totals.searchsorted(middles - POOLED, "right") - 1
    high = totals.searchsorted(middles + POOLED).clip(max=len(freedom))
    return np.maximum(
        omegas * (sums[high] - sums[low]) / (totals[high] - totals[low]), 1e-9 * powers.sum() / totals[-1]
    )


def regress(sums: Sums, axes: int, columns: int) -> Regression:
    """On the first `columns`, with weights that come from the residuals, whatever their spectrum."""
    used = np.flatnonzero(np.einsum("bii->i", sums.products)[:columns])
    coefficients, noises, spents, evidence = np.zeros((axes, columns)), [], [], 0.0
    for axis in range(axes):
        both = np.append(used, axis - axes)
        products = sums.products[:, both[:, None], both]
        noise = np.full(len(products), products[:, -1, -1].sum() / sums.counts.sum() + 1e-40)
        spent, gain = sums.spent, 0.0
        for _ in range(4):
            normal = np.tensordot(1 / noise, products, 1)
            precision = normal[:-1, :-1] + np.diag(1 / PRIOR_SPREAD**2 + 1e-13 * np.diag(normal)[:-1])
            covariance = np.linalg.inv(precision)
            coefficients[axis, used] = found = np.linalg.solve(precision, normal[:-1, -1])
            powers = (products @ np.append(-found, 1) @ np.append(-found, 1)).clip(1e-60)
            spent = sums.spent + (products[:, :-1, :-1] * covariance).sum(axis=(1, 2)) / noise
            occam = np.linalg.slogdet(precision * PRIOR_SPREAD**2)[1] + found @ found / PRIOR_SPREAD**2
            gain = -(sums.counts @ np.log(noise) + (powers / noise).sum() + occam) / 2
            noise = _pooled(powers, (sums.counts - spent).clip(0.02 * sums.counts), sums.omegas)
        noises.append(noise)
        spents.append(spent)
        evidence += float(gain)
    return Regression(coefficients, np.array(noises), np.array(spents), evidence)
