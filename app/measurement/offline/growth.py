"""How a file's answer came about: the same analysis of ever longer beginnings of the record."""

import contextlib
from collections.abc import Iterator
from dataclasses import replace

from ....analysis import Result
from ...errors import USER_ERRORS
from ..status import Moment
from .analysing import analyse, stretch_of
from .loading import Dataset

SHARES = tuple(2.0**-power for power in (6, 5, 4, 3, 2, 1))
"""Together they are as long as the record."""
FEWEST_FRAMES = 200


def growth(dataset: Dataset, whole: Result) -> Iterator[Moment]:
    settings, stretch = dataset.recipe.settings, stretch_of(dataset)
    for share in (share for share in SHARES if share * len(stretch) >= FEWEST_FRAMES):
        seconds = share * stretch.duration
        shorter = replace(settings, end=(settings.start or 0.0) + seconds, changes=None)
        with contextlib.suppress(*USER_ERRORS):  # a beginning may hold too few positions
            result = analyse(replace(dataset, recipe=replace(dataset.recipe, settings=shorter))).result
            yield Moment(seconds, result.parameters, result.deborah, result.probabilities)
    yield Moment(stretch.duration, whole.parameters, whole.deborah, whole.probabilities)
