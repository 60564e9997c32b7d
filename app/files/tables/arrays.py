"""Tables that are saved as arrays: NumPy, MATLAB, HDF5 and LabVIEW TDMS."""

import logging
import math
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from ....analysis.notices import Notice
from ....npy_race import undisturbed_parsing
from ...errors import InputError
from .cells import as_text
from .table import Contents, Table, check_bytes, check_size, choose_sheet, parsing

_SHOWN_ROWS = 20


def array_table(headings: Sequence[str], columns: Sequence[np.ndarray]) -> Table:
    check_size(len(columns[0]), len(columns))
    rows = [[as_text(column[row].item()) for column in columns] for row in range(min(_SHOWN_ROWS, len(columns[0])))]

    def load(wanted: Collection[int]) -> Contents:
        return Contents({index: np.array(columns[index], dtype=np.float64) for index in wanted})

    return Table(tuple(headings), (True,) * len(columns), rows, load)


def _from_variables(variables: dict[str, Any], wanted: str | None) -> Table:
    """Each matrix is a table, with time along its longer side. So are the vectors of one length, taken together."""
    tables: dict[str, list[str]] = {}
    vectors: defaultdict[int, list[str]] = defaultdict(list)
    sides = {name: [side for side in array.shape or () if side != 1] for name, array in variables.items()}
    for name, array in variables.items():
        if array.dtype.kind in "fiu" and len(sides[name]) in (1, 2) and min(sides[name]):
            if len(sides[name]) == 1:
                vectors[sides[name][0]].append(name)
            else:
                tables[name] = [name]
    tables |= {",".join(names): names for names in vectors.values()}
    chosen = [name.strip() for name in (wanted or "").split(",")]
    if wanted and any(set(chosen) <= set(names) for names in vectors.values()):
        sheet, names = wanted, chosen
    else:
        sheet = choose_sheet({title: max(sides[names[0]]) for title, names in tables.items()}, wanted)
        names = tables[sheet]
    length = max(sides[names[0]])
    check_size(length, len(names) * math.prod(sides[names[0]]) // length)
    arrays = [np.squeeze(variables[name][...]) for name in names]
    if arrays[0].ndim == 1:
        table = array_table([name.rsplit("/", 1)[-1] for name in names], arrays)
    else:
        columns = list(arrays[0].T if len(arrays[0]) == length else arrays[0])
        table = array_table([""] * len(columns), columns)
    return replace(table, sheets=tuple(tables), sheet=sheet) if sheet else table


def open_numpy(path: Path, wanted: str | None) -> Table:
    with parsing("a NumPy array of numbers"), undisturbed_parsing():
        if path.suffix.lower() == ".npy":
            array = np.lib.format.open_memmap(path, mode="r")
            return _from_variables({name: array[name] for name in array.dtype.names or ()} or {"": array}, wanted)
        with np.load(path) as archive:
            check_bytes(sum(member.file_size for member in archive.zip.infolist()))
            return _from_variables(dict(archive), wanted)


def open_hdf5(path: Path, wanted: str | None) -> Table:
    import h5py

    with parsing("an HDF5 file"), h5py.File(path, "r") as file:
        variables: dict[str, Any] = {}

        def collect(name: str, item: Any) -> None:
            if (
                isinstance(item, h5py.Dataset)
                and not name.startswith("#")
                and item.attrs.get("MATLAB_class") != b"char"
            ):
                variables[name] = item

        file.visititems(collect)
        return _from_variables(variables, wanted)


def open_matlab(path: Path, wanted: str | None) -> Table:
    with path.open("rb") as file:
        if file.read(10) == b"MATLAB 7.3":
            return open_hdf5(path, wanted)
    from scipy.io import loadmat, whosmat

    def arrays(struct: dict[str, Any], prefix: str = "") -> Iterator[tuple[str, np.ndarray]]:
        for name, value in struct.items():
            if isinstance(value, dict):
                yield from arrays(value, f"{prefix}{name}/")
            elif isinstance(value, np.ndarray) and not name.startswith("__"):
                yield prefix + name, value

    with parsing("a MATLAB file"):
        check_size(max((max(shape, default=0) for _, shape, _ in whosmat(path)), default=0), 1)
        return _from_variables(dict(arrays(loadmat(path, simplify_cells=True))), wanted)


def open_tdms(path: Path, wanted: str | None) -> Table:
    from nptdms import TdmsFile
    from nptdms.log import log_manager

    log_manager.set_level(logging.CRITICAL)
    with parsing("a TDMS file"), TdmsFile.open(path) as file:
        groups = {g.name: [c for c in g.channels() if len(c) > 1 and c.dtype.kind in "fiuM"] for g in file.groups()}
        lengths = {name: max(map(len, channels)) for name, channels in groups.items() if channels}
        sheet = choose_sheet(lengths, wanted)
        channels = groups[sheet]
        check_size(lengths[sheet], len(channels))
        intervals = {channel.properties.get("wf_increment") for channel in channels}
        if len(intervals - {None}) > 1:
            raise InputError(f"The channels of its group '{sheet}' have different rates.")
        columns = np.full((len(channels), lengths[sheet]), np.nan)
        headings = []
        for column, channel in zip(columns, channels, strict=True):
            values, unit = channel[:], channel.properties.get("unit_string")
            if values.dtype.kind == "M":
                values, unit = (values - values[0]) / np.timedelta64(1, "s"), "s"
            column[: len(values)] = values
            headings.append(f"{channel.name} ({unit})" if unit else channel.name)
        incomplete = file.file_status.incomplete_final_segment
    table = array_table(headings, list(columns))
    warnings = (Notice("cut_short", "The file is cut short. The rows that are whole are used."),) * incomplete
    # LabVIEW writes an increment of 1 when it was given none.
    interval = next(iter(intervals - {None, 1.0}), 0.0)
    return replace(
        table,
        load=lambda columns: replace(table.load(columns), warnings=warnings),
        rate=1 / interval if interval > 0 else None,
        sheets=tuple(lengths),
        sheet=sheet,
    )
