"""What is going wrong with a run, and what to do about it."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from ...analysis import Notice, Result
from ...tracking import Flag, usable
from ..files.recording import ROW
from ..units import format_duration
from .status import Alarm

RECENT = 1.0
"""Seconds that an alarm looks back."""
MOST_RECENT_ROWS = 20_000
LOST_FRAMES_MEMORY = 5.0
DRIFT_IN_SPREADS = 3.0

FLAG_ALARMS = {
    Flag.SECOND_BEAD: Alarm("second_bead", "A second bead is in or near the trap. Release both and trap a single one."),
    Flag.LOST: Alarm("bead_lost", "The bead is not in view. Trap one again, and check the focus and the light."),
    Flag.DEFOCUSED: Alarm("defocus", "The bead is out of focus. Refocus it."),
    Flag.REPEATED: Alarm("repeated_frames", "The frames repeat. Check that the camera shows no test image."),
    Flag.SATURATED: Alarm("saturated", "The bead's image is saturated. Lower the exposure, the gain or the light."),
}
FLAGGED_SHARE = 0.2
LOST_FRAMES = Alarm(
    "lost_frames", "Frames are being lost. Lower the rate, make the region smaller, or save to a faster disk."
)
REFERENCE_LOST = Alarm(
    "reference_lost", "The reference bead is lost. Check that it is still stuck, and stays in view as the stage moves."
)
DRIFT = Alarm("drift", "The bead drifts by more than it moves in the trap. Let the rig settle, and check for flow.")


class Health:
    """Counts frames by their numbers, from the first row on."""

    def __init__(self) -> None:
        self.frames = self.flagged = self.span = 0
        self._first = 0
        self._last_good = self._last_gap = None
        self._recent = np.empty(0, ROW)

    @property
    def lost(self) -> int:
        return self.span - self.frames

    @property
    def next_frame(self) -> int:
        return self._first + self.span

    def add(self, rows: NDArray[np.void]) -> None:
        numbers = rows["frame"]
        if not self.frames:
            self._first = int(numbers[0])
        if len(gaps := np.flatnonzero(np.diff(numbers, prepend=self.next_frame - 1) > 1)):
            self._last_gap = int(numbers[gaps[-1]])
        if len(good := numbers[usable(rows["flags"])]):
            self._last_good = int(good[-1])
        self.frames += len(rows)
        self.flagged += len(rows) - len(good)
        self.span = int(numbers[-1]) + 1 - self._first
        earlier = self._recent if len(self._recent) else rows[:0]
        self._recent = np.concatenate([earlier, rows[-MOST_RECENT_ROWS:]])[-MOST_RECENT_ROWS:]

    def absence(self, rate: float) -> float:
        """Seconds since the last usable position."""
        return (self.span if self._last_good is None else self.next_frame - 1 - self._last_good) / rate

    def why_absent(self, rate: float) -> str:
        flags = self._recent["flags"][-max(1, round(min(RECENT, self.absence(rate)) * rate)) :]
        commonest = max(FLAG_ALARMS, key=lambda flag: 0 if flag is Flag.SATURATED else np.count_nonzero(flags & flag))
        when = "any frame" if self._last_good is None else f"the last {format_duration(self.absence(rate))}"
        return f"There was no usable position in {when}. {FLAG_ALARMS[commonest].message}"

    def alarms(self, rate: float, result: Result | None) -> Iterator[Alarm]:
        recent = self._recent[-max(10, round(RECENT * rate)) :]
        flags = recent["flags"]
        has_reference = "reference_x" in (recent.dtype.names or ())
        if has_reference and np.isnan(recent["reference_x"]).mean() > FLAGGED_SHARE:
            yield REFERENCE_LOST
        for flag, alarm in FLAG_ALARMS.items():
            if np.count_nonzero(flags & flag) > FLAGGED_SHARE * len(flags):
                yield alarm
        if self._last_gap is not None and self.next_frame - self._last_gap < LOST_FRAMES_MEMORY * rate:
            yield LOST_FRAMES
        if stuck := stuck_notice(result):
            yield Alarm("stuck", f"{stuck.message} Trap another bead, further from the coverslip.")
        elif result and not has_reference and _drifts(result):  # until a drive is known, it looks like drift
            yield DRIFT


def stuck_notice(result: Result | None) -> Notice | None:
    return result.stuck_notice if result else None


def _drifts(result: Result) -> bool:
    sizes = {correction.code: correction.size for correction in result.corrections}
    spread = max((sum(axis.amplitudes) for axis in result.axes), default=np.inf) ** 0.5
    return max(sizes.get("drift", 0) * result.duration, sizes.get("wander", 0)) > DRIFT_IN_SPREADS * spread
