"""One row for each frame that arrived: its number and time, and where the bead was."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ....analysis import Drive, Mover, Trajectory
from ....tracking import PAIR_ROW as TRACKED_PAIR
from ....tracking import ROW as TRACKED
from ....tracking import Flag, usable
from ...errors import MissingInput
from ...results.tracking_errors import TrackingErrors
from .arrivals import ArrivalRateMeter

ROW = np.dtype([("frame", "<i8"), ("t", "<f8"), *TRACKED.descr])
"""Each field is a channel: one number a frame. Recordings store channels by name, so a new one needs no new format."""
PAIR_ROW = np.dtype([("frame", "<i8"), ("t", "<f8"), *TRACKED_PAIR.descr])
"""With a reference bead."""
REFERENCE_COLUMNS = {"reference_x": "reference_x_px", "reference_y": "reference_y_px"}
COLUMN_NAMES = {"frame": "frame", "t": "t_s", "x": "x_px", "y": "y_px", "quality": "quality", "flags": "flags"}
"""What files call the channels that every track has. Any other goes by its own name."""


def blank_rows(count: int, row_type: np.dtype = ROW) -> NDArray[np.void]:
    """Rows of a lost bead, in which no channel has been measured."""
    rows = np.zeros(count, row_type)
    for name in row_type.names or ():
        rows[name] = np.nan if row_type[name].kind == "f" else 0
    rows["quality"], rows["flags"] = 0, Flag.LOST
    return rows


def rows_of(channels: Mapping[str, Any]) -> NDArray[np.void]:
    """Rows with every channel of `ROW` and any others that are given. One that is not given is blank."""
    others = [(name, values.dtype) for name, values in channels.items() if name not in (ROW.names or ())]
    rows = blank_rows(len(channels["frame"]), np.dtype(ROW.descr + others))
    for name, values in channels.items():
        rows[name] = values[:]
    return rows


def completed(rows: NDArray[np.void]) -> NDArray[np.void]:
    """Rows of any release, with the channels of this one."""
    return rows if rows.dtype == ROW else rows_of({name: rows[name] for name in rows.dtype.names or ()})


class RateMeter:
    """The frame rate from a straight line through time against frame number, which averages out a clock's jitter."""

    def __init__(self) -> None:
        self._count = 0
        self._means = np.zeros(2)
        self._products = np.zeros(2)

    def add(self, rows: NDArray[np.void]) -> None:
        if not len(rows):
            return
        values = np.array([rows["frame"], rows["t"]])
        means = values.mean(axis=1)
        values -= means[:, None]
        shift = means - self._means
        share = len(rows) / (self._count + len(rows))
        self._products += (values * values[0]).sum(axis=1) + shift * shift[0] * self._count * share
        self._means += shift * share
        self._count += len(rows)

    @property
    def rate(self) -> float | None:
        frames, seconds = self._products
        # Rounded, so that it does not depend on how the rows were cut into blocks.
        return float(f"{frames / seconds:.9g}") if seconds > 0 else None


def rate_meter(clock: str) -> RateMeter | ArrivalRateMeter:
    return ArrivalRateMeter() if clock == "host" else RateMeter()


def rows_until(rows: NDArray[np.void], time: float | None) -> NDArray[np.void]:
    return rows if time is None else rows[: np.searchsorted(rows["t"], time, "right")]


def positions_by_frame(rows: NDArray[np.void], first: int | None, pixel_size: float) -> NDArray[np.float64]:
    """A position in metres for each frame number from `first`, or the first row's, on. NaN if lost or flagged."""
    if not len(rows):
        return np.empty((0, 2))
    first = int(rows["frame"][0]) if first is None else first
    positions = np.full((rows["frame"][-1] - first + 1, 2), np.nan)
    good = usable(rows["flags"])
    places = rows["frame"][good] - first
    for axis, name in enumerate("xy"):
        positions[places, axis] = rows[name][good] * pixel_size
    return positions


def drive_by_frame(rows: NDArray[np.void], first: int | None, pixel_size: float) -> Drive | None:
    """The same for the channels of a reference bead, a stage or a trap, if the rows have them."""
    mover = next((mover for mover in Mover if f"{mover}_x" in (rows.dtype.names or ())), None)
    if mover is None or not len(rows):
        return None
    places = rows["frame"] - (rows["frame"][0] if first is None else first)
    positions = np.full((places[-1] + 1, 2), np.nan)
    positions[places] = np.column_stack([rows[f"{mover}_{axis}"] for axis in "xy"]) * pixel_size
    return Drive(mover, positions)


@dataclass(frozen=True, eq=False)
class Track:
    rows: NDArray[np.void]
    clock: str = "camera"
    """As in `SourceInfo`."""

    def __len__(self) -> int:
        return len(self.rows)

    @property
    def rate(self) -> float | None:
        """As measured. `None` without a clock."""
        meter = rate_meter(self.clock)
        for start in range(0, len(self), 2**16):
            meter.add(self.rows[start : start + 2**16])
        return meter.rate

    @property
    def errors(self) -> TrackingErrors:
        return TrackingErrors.of(self.rows) or TrackingErrors()

    @property
    def corrected(self) -> NDArray[np.void]:
        """The rows with the displacements from the mean place divided by the gain that the frames showed.

        The gain comes from what lies behind the trapped bead, so it does not hold for a reference bead.
        """
        if (gain := self.errors.gain) == (1, 1):
            return self.rows
        rows = self.rows.copy()
        for axis, factor in zip("xy", gain, strict=True):
            centre = rows[axis][usable(rows["flags"])].mean()
            rows[axis] = centre + (rows[axis] - centre) / factor
        return rows

    def trajectory(self, pixel_size: float | None, rate: float | None = None) -> Trajectory:
        if not (rate := rate or self.rate):
            raise MissingInput("The frames carry no times, so the true frame rate is needed.", "rate")
        if not pixel_size:
            raise MissingInput("The positions are in pixels, so the size of a pixel is needed.", "pixel_size")
        drive = drive_by_frame(self.rows, None, pixel_size)
        was_seen = drive and np.isfinite(drive.positions).any()
        positions = positions_by_frame(self.corrected, None, pixel_size)
        return Trajectory(positions, rate, drive if was_seen else None, numbered=True)
