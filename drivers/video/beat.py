"""The camera's steady beat behind time stamps that are rounded, however many frames were lost.

Frames come at whole multiples of one interval, so the spectrum of the stamps has a line at the camera's rate. Lost
frames only weaken it. Rounding adds lines of its own, and the camera's is the one that explains the stamps with the
fewest frames lost and the fewest stamps out of place.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Integers = NDArray[np.int64]

_WINDOW = 16_384
_FASTEST = 3.0
"""Times the rate of the stamps: up to two frames in three may be lost."""
_LINES = 300
_SLACKS = (0.03, 0.3)
"""In frames: how far outside its rounding a stamp may lie, if it is the camera's and if it is a computer's."""
_COARSEST = 12
"""With more frames to one stamp, the lines are too weak and too many."""
_MOST_LATENESS = 0.5
_LATENESS_WEIGHT = 10.0


class _Beat(NamedTuple):
    rate: float
    phase: float
    slack: float

    def numbers(self, times: Floats, cells: Floats) -> tuple[Integers, float]:
        """The frame of each stamp, and by how many frames they come later than their rounding allows, on average."""
        rows = np.arange(len(times))
        latest = times * self.rate - self.phase - rows
        reach = np.maximum(cells * (self.rate / 2) + self.slack, 0.5)
        # A stamp is never early, so no more frames were lost before it than any later one leaves room for.
        most = np.minimum.accumulate(np.floor(latest + reach)[::-1])[::-1]
        # A loss is put where a stamp first shows it, and whole.
        least = np.maximum.accumulate(np.minimum(np.ceil(latest - reach), most))
        shown = np.maximum.accumulate(rows * np.append(False, least[1:] > least[:-1]))
        return most[shown].astype(np.int64) + rows, float(np.maximum(latest - most - reach, 0).mean())

    def cost(self, times: Floats, cells: Floats) -> float:
        frames, lateness = self.numbers(times, cells)
        lost = 1 - len(frames) / (frames[-1] - frames[0] + 1)
        # Chance leaves some runs of frames whole. Too fast a beat has to skip frames at even distances.
        run = max(8, round(min(2.5 / max(lost, 1e-9), len(frames) / 30)))
        if run < len(frames) and np.mean(frames[run:] - frames[:-run] == run) < 0.3 * (1 - lost) ** run:
            return np.inf
        return lost + _LATENESS_WEIGHT * lateness + 0.02 * self.slack if lateness < _MOST_LATENESS else np.inf


def _lines(times: Floats, cell: float, mean_rate: float) -> Iterator[tuple[float, float]]:
    """The rates and phases of the lines that could be a camera's, the slowest first."""
    from scipy.ndimage import maximum_filter1d

    width = 1 / (4 * _FASTEST * mean_rate)
    taper = np.sin(np.pi * (times + width) / (times[-1] + 2 * width)) ** 4
    counts = np.bincount(np.rint(times / width).astype(np.int64), taper)
    size = 1 << (2 * len(counts)).bit_length()
    spectrum, rates = np.abs(np.fft.rfft(counts, size)) / taper.sum(), np.fft.rfftfreq(size, width)
    inside = np.flatnonzero((rates > 0.9 * mean_rate) & (rates < _FASTEST * mean_rate))
    # A line's side lobes are no lines.
    peaks = inside[spectrum[inside] == maximum_filter1d(spectrum, 65)[inside]]
    # Rounding weakens the camera's line by a known factor, and scatter by some more.
    peaks = peaks[spectrum[peaks] > np.maximum(0.3 * np.abs(np.sinc(cell * rates[peaks])), 5 * np.median(spectrum))]
    for peak in np.sort(peaks[np.argsort(-spectrum[peaks])[:_LINES]]):
        before, top, after = np.log(spectrum[peak - 1 : peak + 2] + 1e-300)
        rate = rates[peak] + rates[1] * (before - after) / (2 * (before - 2 * top + after))
        wave = taper @ np.exp(2j * np.pi * rate * times) / taper.sum()
        # The bins fold high harmonics into the spectrum, which the stamps themselves do not show.
        if abs(wave) > 0.7 * spectrum[peak]:
            # Each further frame in a cell turns the line by half a cycle. A strong line has a whole number in each.
            turns = max(round(cell * rate) - 1, 0) if abs(wave) > 0.3 else int(cell * rate)
            yield float(rate), float(np.angle(wave)) / (2 * np.pi) + turns / 2


def frames_on_beat(times: Floats, cells: Floats) -> Integers | None:
    """`cells` are the widths to which the stamps are rounded. `None` if they keep to no steady beat."""
    times = times - times[0]
    stride = min(len(times), _WINDOW) // 8 or 1
    spans = np.diff(times[:_WINDOW:stride])
    if not np.median(spans) > 0:
        return None
    mean_rate = stride / float(np.median(spans))
    if np.median(cells[:_WINDOW]) * mean_rate > _COARSEST:
        return None
    end = int(np.searchsorted(times, _WINDOW / mean_rate))
    # Stamps with a fixed number of digits get coarser, and the finer ones show the beat best.
    if np.ptp(cells[:end]) and (fine := int(np.count_nonzero(cells[:end] * mean_rate < 0.7))) > _WINDOW // 16:
        end = fine
    beat, least = None, np.inf
    for rate, phase in _lines(times[:end], float(np.median(cells[:end])), mean_rate):
        if 1 - end / (rate * times[end - 1] + 1) > least + 0.01:
            break
        for rival in (_Beat(rate, phase, slack) for slack in _SLACKS):
            if (cost := rival.cost(times[:end], cells[:end])) < least:
                beat, least = rival, cost
    if beat is None:
        return None
    while end < len(times):
        # The frames that are numbered so far give the rate well enough to reach further.
        end *= 3
        frames, _ = beat.numbers(times[:end], cells[:end])
        weights = 1 / (cells[:end] * beat.rate + 0.1) ** 2
        centred = times[:end] - np.average(times[:end], weights=weights)
        rate = float((weights * centred) @ frames / ((weights * centred) @ centred))
        if abs(rate - beat.rate) * times[:end][-1] > 0.1:
            beat = beat._replace(rate=rate, phase=beat.phase + (rate - beat.rate) * float(times[: end // 3][-1]) / 2)
    frames, lateness = beat.numbers(times, cells)
    return frames - frames[0] if lateness < _MOST_LATENESS else None
