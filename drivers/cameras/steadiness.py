"""Whether a camera keeps its rate, from times that may be known only to lie between two limits."""

import itertools
import math
from collections import deque
from typing import NamedTuple

from ..errors import RateChanged

SPAN_SECONDS, REMEMBERED_SPANS = 0.25, 80
TOLERANCE = 0.05


class Mark(NamedTuple):
    number: int
    earliest: float
    latest: float


def _shortest_period(start: Mark, end: Mark) -> float:
    return (end.earliest - start.latest) / (end.number - start.number)


def _longest_period(start: Mark, end: Mark) -> float:
    return (end.latest - start.earliest) / (end.number - start.number)


def _period(start: Mark, end: Mark) -> float:
    return (end.latest - start.latest) / (end.number - start.number)


class RateWatch:
    """The analysis takes the frames to be evenly spaced, so another rate has to end the acquisition.

    A frame can only be late, so each span of time is marked by its promptest one. A change must be beyond all doubt
    that the marks leave, and must show in both halves of a stretch, since one delay or pause misleads only one.
    """

    def __init__(self) -> None:
        self._first: Mark | None = None
        self._marks: deque[Mark] = deque(maxlen=REMEMBERED_SPANS)
        self._promptest: Mark | None = None
        self._span_end = -math.inf

    def add(self, mark: Mark, period: float) -> None:
        """`period` need be only roughly right."""
        best = self._promptest
        if best is None or mark.latest >= self._span_end:
            self._promptest, self._span_end = mark, mark.latest + SPAN_SECONDS
            if best:
                self._close_span(best)
        elif _period(best, mark) < period:
            self._promptest = mark

    def _close_span(self, end: Mark) -> None:
        if (first := self._first) is None:
            self._first = end
            return
        self._marks.append(end)
        marks, ahead = list(self._marks), True
        # Delays pile up by jumps, with some catching up between them. A slower camera falls behind in every span.
        lately = min((_period(*span) for span in itertools.pairwise(marks[-4:])), default=0.0)
        for index, start in enumerate(marks[:-2]):
            middle = marks[(index + len(marks) - 1) // 2]
            halves = (start, middle), (middle, end)
            slowness = min(lately, *(_shortest_period(*half) for half in halves))
            if slowness > _longest_period(first, start) * (1 + TOLERANCE):
                raise _change_among([first, *marks], slower=True)
            # Frames that catch up after a delay come faster too, but never get ahead of the earlier pace.
            if start.latest > first.latest + 2 * SPAN_SECONDS:
                ahead &= _longest_period(start, end) < _period(first, start)
            fast = max(_longest_period(*half) for half in halves) < _shortest_period(first, start) * (1 - TOLERANCE)
            if fast and ahead:
                raise _change_among([first, *marks], slower=False)


def _change_among(marks: list[Mark], slower: bool) -> RateChanged:
    """It lies beside the mark that is farthest from an even pace."""
    first, *inner, end = marks
    mean = _period(first, end)
    leads = [mean * mark.number - mark.latest if slower else mark.earliest - mean * mark.number for mark in inner]
    bend = leads.index(max(leads))
    steady, changed = inner[max(0, bend - 1)], inner[min(bend + 1, len(inner) - 1)]
    before, after = 1 / _period(first, inner[bend]), 1 / _period(changed, end)
    return RateChanged(
        f"The camera's rate changed from {before:.4g} Hz to {after:.4g} Hz after {steady.latest:.1f} s. Ask for a "
        "lower rate, and give the camera a port of its own.",
        steady.latest,
    )
