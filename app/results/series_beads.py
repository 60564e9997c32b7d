"""Which runs are one bead. Runs that share a bead's number are pooled only if they agree."""

from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path

from ...analysis import Estimate, Result, Role
from .series import SeriesContents, SeriesRun
from .wording import status

REPEATABILITY = 1.1
"""The factor by which the intervals of one bead's runs may miss each other, as its height and temperature wander."""


def _lies_below(one: Estimate, other: Estimate) -> bool:
    return one.high is not None and other.low is not None and one.high * REPEATABILITY < other.low


def disagree(one: Result, other: Result) -> bool:
    """About the fluid. The stiffness is not compared, since the laser's power may be changed on purpose."""
    roles = [Role.ZERO_SHEAR, *[Role.AT_FREQUENCY] * (one.conditions.frequency == other.conditions.frequency)]
    ours, theirs = one.with_role(*roles), other.with_role(*roles)
    return any(_lies_below(ours[n], theirs[n]) or _lies_below(theirs[n], ours[n]) for n in ours.keys() & theirs.keys())


def beads_of(runs: Iterable[SeriesRun]) -> list[list[SeriesRun]]:
    """Of one sample's runs. A run that disagrees with its bead's earlier ones counts as a bead of its own."""
    numbered: dict[int, list[list[SeriesRun]]] = defaultdict(list)

    def fits(run: SeriesRun, bead: list[SeriesRun]) -> bool:
        return not any(run.result and other.result and disagree(run.result, other.result) for other in bead)

    for run in runs:
        if bead := next((bead for bead in numbered[run.bead] if fits(run, bead)), None):
            bead.append(run)
        else:
            numbered[run.bead].append([run])
    return [bead for beads in numbered.values() for bead in beads]


def disputed_beads(series: SeriesContents) -> list[tuple[str, int]]:
    """The sample and the number of each bead whose runs disagree."""
    disputed = []
    for sample, runs in series.counted():
        numbers = [bead[0].bead for bead in beads_of(runs)]
        disputed += [(sample.name, number) for number in dict.fromkeys(numbers) if numbers.count(number) > 1]
    return disputed


def dispute_message(sample: str, bead: int) -> str:
    return (
        f"The runs of bead {bead} of {sample} disagree, so they count as separate beads. "
        "If one is of another sample, move it; if one is faulty, reject it."
    )


def statuses(series: SeriesContents) -> dict[Path, str]:
    """Each run's own verdict, unless its bead's other runs contradict it."""
    disputed = set(disputed_beads(series))

    def verdict(run: SeriesRun) -> str:
        own = status(run.result, run.rejected)
        if run.rejected or not run.result or (run.sample, run.bead) not in disputed:
            return own
        return "Disagrees with another run of its bead" + f"; {own}" * bool(run.result.warnings)

    return {run.path: verdict(run) for run in series.runs}
