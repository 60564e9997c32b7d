"""Many paths as one `RecordSummary`: their cosine coefficients add up in common bins of frequency.

Each bin knows the mean length of the paths behind it, which is all that the likelihood needs to allow for their ends.
"""

import math
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import zip_longest

import numpy as np
from scipy.fft import dct, idct

from ..bayes.problem import Problem
from ..models.base import Span
from ..summary import gaps
from ..summary.record_summary import RecordSummary
from ..summary.segment import FEWEST_FRAMES, HEAD, Findings
from ..summary.spectrum_cells import bin_starts, squared_sines
from ..summary.stream import SEGMENT
from ..trajectory import Floats
from .pairs import Walks

_SHEET = 50_000
"""The frames that are transformed at once: few enough to stay in the processor's cache."""


class PooledProblem(Problem):
    @property
    def feels_vibration(self) -> bool:
        """It cancels in the separations of pairs, which have no head."""
        return bool(self.summary.head.size)

    @property
    def span(self) -> Span:
        return Span(1 / self.rate, self.summary.span / self.rate)

    @cached_property
    def weights(self) -> Floats:
        """Only a head gives up its first node to the drift."""
        return super().weights if self.summary.head.size else np.sqrt(self.summary.counts / 2)


@dataclass(frozen=True, eq=False)
class Pool:
    summary: RecordSummary
    counts: Floats
    """(paths, axes, nodes): each path's part of the summary's counts."""
    powers: Floats
    """Likewise of its own powers."""


def _batches(paths: list[Floats], members: list[int]) -> Iterator[list[int]]:
    batch, frames, left = [], 0, sum(len(paths[index]) for index in members)
    for index in members:
        batch.append(index)
        frames, left = frames + len(paths[index]), left - len(paths[index])
        if not left or min(frames, 2 * left) >= SEGMENT:
            yield batch
            batch, frames = [], 0


def _filled(paths: list[Floats]) -> tuple[list[Floats], dict[int, Floats]]:
    """The paths with the conditional mean in their gaps and, for those with gaps, a plausible error of that mean.

    A short path does not show how its gaps should be bridged, so the paths are laid end to end and filled together.
    """
    paths, errors, fillings = paths.copy(), {}, []
    random = np.random.default_rng(0)
    with_gaps = [index for index, path in enumerate(paths) if math.isnan(np.vdot(path, path))]
    for batch in _batches(paths, with_gaps):
        lengths, joined = np.array([len(paths[index]) for index in batch]), np.concatenate([paths[i] for i in batch])
        starts = lengths.cumsum()[:-1]
        shifts = np.vstack([-joined[0], joined[starts - 1] - joined[starts]]).cumsum(axis=0)
        joined = np.delete(joined + np.repeat(shifts, lengths, axis=0), starts, axis=0)
        line = np.linspace(0, joined[-1], len(joined))
        if len(joined) < FEWEST_FRAMES:
            means = draws = np.column_stack([gaps.interpolated(row) for row in joined.T])
        else:
            fillings = [gaps.fill(row, last, random) for row, last in zip_longest((joined - line).T.copy(), fillings)]
            means = np.column_stack([np.asarray(idct(one.coefficients, norm="ortho")) for one in fillings]) + line
            draws = np.column_stack([one.draw for one in fillings]) + line
        first, doubts = 0, draws - means
        for index in batch:
            part = slice(first, first + len(paths[index]))
            paths[index], errors[index], first = means[part], doubts[part], part.stop - 1
    return paths, errors


def _sheets(paths: dict[int, Floats]) -> Iterator[tuple[list[int], Floats]]:
    """The numbers of some paths of one length, and their cosine coefficients (paths, axes, length)."""
    by_length = defaultdict(list)
    for index, path in paths.items():
        by_length[len(path)].append(index)
    for length, members in by_length.items():
        for first in range(0, len(members), width := 1 + _SHEET // length):
            some = members[first : first + width]
            yield some, np.asarray(dct(np.array([paths[index].T for index in some]), norm="ortho"))


def _binned(values: Floats, edges: Floats, first: int) -> Floats:
    """Sums along the last axis from coefficient `first` on, between `edges` that are shares of the band."""
    bounds = np.ceil(edges * values.shape[-1]).astype(int).clip(first, None)
    sums, used = np.zeros((*values.shape[:-1], len(edges) - 1)), np.diff(bounds) > 0
    if used.any():
        sums[..., used] = np.add.reduceat(values, bounds[:-1][used], axis=-1)
    return sums


def pooled(walks: Walks) -> Pool:
    """The longest of some lone paths gives the head, since what was taken out as drift was mostly its own motion."""
    paths, errors = _filled(walks.paths)
    lengths, axes = np.array([len(path) for path in paths]), paths[0].shape[1]
    leader, longest = int(lengths.argmax()), int(lengths.max())
    size = 0 if walks.are_pairs else min(HEAD, longest - 1)
    edges = np.r_[np.array(bin_starts(1, longest, max(longest / 24, 1))) - 0.01, longest] / longest
    seen, unseen = np.zeros((2, len(paths), axes, len(edges) - 1))
    terms = np.zeros((3, len(paths), len(edges) - 1))
    head, variances = np.zeros((axes, size)), np.zeros((len(paths), axes))
    for powers, parts in ((seen, dict(enumerate(paths))), (unseen, errors)):
        groups = [(parts, 1)]
        if size and leader in parts:
            groups = [({leader: parts.pop(leader)}, size + 1), (parts, 1)]
        for group, first in groups:
            for members, coefficients in _sheets(group):
                length, s = coefficients.shape[-1], squared_sines(coefficients.shape[-1])
                head += coefficients[0, :, 1:first] if first > 1 else 0.0
                squares = np.square(coefficients, out=coefficients)
                variances[members] += squares[..., 1:].sum(axis=-1) / length
                powers[members] = _binned(np.multiply(squares, s, out=squares), edges, first)
                terms[:, members] = _binned(np.array([s**0, s, s**0 / length]), edges, first)[:, None]

    used = terms[0].any(axis=0)
    seen, whole, terms = seen[..., used], (seen + unseen)[..., used], terms[..., used]
    # Gaps take a share of each bin, and by mixing the frequencies they cost as much information again.
    worth = ((seen.sum(axis=0) + 1e-300) / (whole.sum(axis=0) + 1e-300)) ** 2 / walks.redundancy
    number, sum_s, sum_inverse = terms.sum(axis=1)
    s = squared_sines(longest)[1 : size + 1]
    nodes = [np.r_[s, sum_s / number], np.ones(size + len(number)), np.r_[[1 / longest] * size, sum_inverse / number]]
    counts, powers = (np.pad(part * worth, ((0, 0), (0, 0), (size, 0))) for part in (terms[0][:, None], whole))
    counts[leader, :, :size], powers[leader, :, :size] = 1.0, s * head**2
    summary = RecordSummary(
        walks.used,
        walks.used,
        np.array(nodes),
        counts.sum(axis=0),
        np.eye(axes)[:, :, None] * powers.sum(axis=0),
        head,
        np.diag(variances.max(axis=0)),
        np.zeros(axes),
        Findings(),
    )
    return Pool(summary, counts, powers)
