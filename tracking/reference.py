"""Join the rows of the trapped bead to those of a reference bead in the same frames."""

from dataclasses import replace

import numpy as np

from .notices import reference_warnings
from .rows import PAIR_ROW, ROW, Flag, Rows, lost_rows, usable
from .settings import Bead, TrackerReport

SAME_BEAD = 2.0
"""Two positions within so many pixels are of one bead."""


class Pairing:
    """Either bead's rows may lag while it is learned, so the other's wait for them."""

    def __init__(self) -> None:
        self._trapped = self._reference = lost_rows(0)
        self._lost = self._near = 0

    def join(self, trapped: Rows, reference: Rows, homes: tuple[Bead | None, Bead | None]) -> Rows:
        """`homes` are where the trapped bead and the reference were first seen."""
        if len(self._trapped) or len(self._reference):
            trapped, reference = np.concatenate([self._trapped, trapped]), np.concatenate([self._reference, reference])
        count = min(len(trapped), len(reference))
        self._trapped, self._reference = trapped[count:], reference[count:]
        rows, reference = np.empty(count, PAIR_ROW), reference[:count]
        rows[list(ROW.names or ())] = trapped[:count]
        seen = usable(reference["flags"])
        if homes[0] and homes[1]:
            apart = np.hypot(rows["x"] - reference["x"], rows["y"] - reference["y"])
            if (same := apart < SAME_BEAD).any():
                # One bead has gone, and its search has found the other. The place tells which is left.
                from_trap, from_reference = (np.hypot(rows["x"] - bead.x, rows["y"] - bead.y) for bead in homes if bead)
                seen &= ~(same & (from_trap < from_reference))
                gone = same & (from_trap >= from_reference)
                rows["x"][gone], rows["y"][gone], rows["quality"][gone], rows["flags"][gone] = (
                    np.nan,
                    np.nan,
                    0,
                    Flag.LOST,
                )
            crowded = (rows["flags"] | reference["flags"]) & int(Flag.SECOND_BEAD) > 0
            self._near += int(np.count_nonzero(crowded & (apart < homes[0].radius + homes[1].radius)))
        self._lost += count - int(np.count_nonzero(seen))
        rows["reference_x"], rows["reference_y"] = (np.where(seen, reference[axis], np.nan) for axis in "xy")
        rows["reference_noise"] = reference["noise"]
        return rows

    def added_to(self, report: TrackerReport, reference: Bead | None) -> TrackerReport:
        warnings = reference_warnings(reference is not None, self._lost, self._near, report.frames)
        return replace(report, reference=reference, reference_lost=self._lost, warnings=(*report.warnings, *warnings))
