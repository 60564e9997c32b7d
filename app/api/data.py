"""Positions from a file or from memory. Both go through the one opener, so both give the command's number."""

import contextlib
import os
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from ...analysis import Conditions, Trajectory
from ...analysis.roles import AXES
from ...analysis.trajectory import Floats
from ..cli.inputs import known_settings
from ..errors import InputError
from ..files.position_table import named_columns
from ..files.series_folder import is_series
from ..measurement import offline
from ..units import format_duration, format_value
from .calling import as_library, call
from .display import Display, Displayed

if TYPE_CHECKING:
    import pandas as pd


AnyPath = str | os.PathLike[str]


@dataclass(frozen=True, eq=False, repr=False)
class Data(Displayed):
    """What `load` returns: positions on a regular clock, with the options that they were loaded with."""

    _source: Any
    _options: dict[str, Any]
    _dataset: "offline.Dataset"

    @property
    def trajectory(self) -> Trajectory:
        """The positions and the rate together, as the functions of `rheotrap.analysis` take them."""
        return self._dataset.trajectory

    @property
    def positions(self) -> Floats:
        """In metres, with a row for each frame, a column for each axis, and NaN where there is no position."""
        return self.trajectory.positions

    @property
    def rate(self) -> float:
        """The frame rate in Hz."""
        return self.trajectory.rate

    @property
    def conditions(self) -> Conditions:
        """The radius, temperature and other settings, from the options and from the file."""
        return self._dataset.conditions

    def to_frame(self) -> "pd.DataFrame":
        """The columns `t_s`, `x_m` and, with two axes, `y_m`. A drive adds its own, such as `stage_x_m`."""
        import pandas as pd

        axes = {f"{name}_m": column for name, column in named_columns(self.positions, self.trajectory.drive).items()}
        return pd.DataFrame({"t_s": np.arange(len(self.positions)) / self.rate} | axes)

    def _display(self) -> Display:
        trajectory = self.trajectory
        title = (
            f"{self._dataset.path.name}: {trajectory.samples:,} positions in {' and '.join(AXES[: trajectory.axes])} "
            f"at {format_value(self.rate, 'Hz', 5)}, {format_duration(trajectory.duration)}"
        )
        return Display(title, notes=[f"Warning: {warning.message}" for warning in self._dataset.warnings])


def is_path(source: Any) -> bool:
    return isinstance(source, str | os.PathLike)


@contextlib.contextmanager
def temporary_folder() -> Iterator[Path]:
    with tempfile.TemporaryDirectory(prefix="rheotrap-", ignore_cleanup_errors=True) as folder:
        yield Path(folder)


@contextlib.contextmanager
def as_file(source: Any, columns_are_named: bool = False) -> Iterator[tuple[Path, dict[str, Any]]]:
    """A path to open, and the options that go without saying for this kind of source."""
    if is_path(source):
        yield Path(source), {}
        return
    with temporary_folder() as folder:
        if hasattr(source, "to_csv") and source.ndim == 2:
            # An index with a name may be the time or the frame number.
            source.to_csv(folder / "table.csv", index=any(source.index.names))
            yield folder / "table.csv", source.attrs.get("rheotrap", {})
            return
        implied = {"rate": source.rate} if isinstance(source, Trajectory) else {}
        if isinstance(source, Trajectory) and source.drive:
            columns = {f"{name}_m": column for name, column in named_columns(source.positions, source.drive).items()}
            np.savez(folder / "array.npz", allow_pickle=False, frame=np.arange(len(source)), **columns)
            yield folder / "array.npz", implied
            return
        try:
            array = np.ascontiguousarray(source.positions if implied else source)
        except ValueError:
            array = np.array(None)
        if array.dtype.kind not in "uif" or not array.size:
            raise InputError(f"This {type(source).__name__} is no file name, table or array of numbers.")
        if array.ndim <= 2 and not columns_are_named:
            axes = np.atleast_2d(array if len(array) <= len(AXES) else array.T)
            if len(axes) <= len(AXES):
                array = np.column_stack([np.arange(axes.shape[1]), *axes])
                implied |= {"unit": "m", "columns": ",".join(["frame", *AXES[: len(axes)]])}
        np.save(folder / "array.npy", array)
        yield folder / "array.npy", implied


def load(source: Any, **options: Any) -> Data:
    """Read positions without analysing them. A video is tracked.

    `source` is one of:

    - the name or path of a recording, a video, a folder of images or a table;
    - an array of positions, one row a frame and one or two columns, with NaN for gaps. It needs `rate`, and is in
      metres unless `unit` says otherwise. With a drive, name the columns, as in `columns="x_nm,y_nm,stage_x_nm"`;
    - an array of frames, of the shape (frames, height, width), with `rate` and `pixel_size`;
    - a DataFrame, which is read as a table with those column names would be;
    - a `Trajectory`, or what `load` returned.

    The options are those of `analyze`, which remembers them:

        data = rt.load("bead.avi", rate=500, pixel_size="100nm")
        rt.analyze(data, radius="1um")
    """
    earlier, options = None, {name: value for name, value in options.items() if value is not None}
    if isinstance(source, Data):
        if not options:
            return source
        source, options, earlier = source._source, source._options | options, source._dataset
    with as_library(), as_file(source, "columns" in options) as (path, implied):
        if is_series(path):
            raise InputError(f"{path} is a series. Open it with load_series, or give it to analyze.")
        dataset = offline.load(path, call(known_settings, implied | options), earlier=earlier)
    if is_path(source):
        return Data(path.absolute(), options, dataset)
    return Data(source, options, replace(dataset, path=Path(path.stem)))
