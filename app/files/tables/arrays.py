"""Tables that are saved as arrays: NumPy, MATLAB, HDF5 and LabVIEW TDMS."""

import contextlib
import logging
from collections.abc import Collection, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from ....analysis.notices import Notice
from ....npy_race import undisturbed_parsing
from ...errors import InputError
from .cells import as_text
from .table import SAMPLE_ROWS, Contents, Table, check_bytes, check_size, choose_sheet, parsing
from .variables import Variables

_SHOWN_CELLS = 20_000


def array_table(headings: Sequence[str], columns: Sequence[np.ndarray]) -> Table:
    check_size(len(columns[0]), len(columns))
    shown = min(SAMPLE_ROWS, max(20, _SHOWN_CELLS // len(columns)))
    rows = list(zip(*(map(as_text, column[:shown].tolist()) for column in columns), strict=True))

    def load(wanted: Collection[int]) -> Contents:
        return Contents({index: np.array(columns[index], dtype=np.float64) for index in wanted})

    return Table(tuple(headings), (True,) * len(columns), rows, load)


def _chosen_table(variables: Variables, wanted: str | None) -> Table:
    columns, sheet, sheets = variables.choose(wanted)
    if not columns:
        raise InputError("It holds no numbers.")
    table = array_table([heading for heading, _ in columns], [column for _, column in columns])
    return replace(table, sheets=sheets, sheet=sheet) if sheet else table


def open_numpy(path: Path, wanted: str | None) -> Table:
    variables = Variables()
    with parsing("a NumPy array of numbers"), undisturbed_parsing():
        if path.suffix.lower() == ".npy":
            array = np.lib.format.open_memmap(path, mode="r")
            arrays = {name: array[name] for name in array.dtype.names or ()} or {"": array}
        else:
            with np.load(path) as archive:
                check_bytes(sum(member.file_size for member in archive.zip.infolist()))
                arrays = dict(archive)
        for name, array in arrays.items():
            variables.add(name, array)
        return _chosen_table(variables, wanted)


def _text(value: Any) -> str:
    return value.decode(errors="replace") if isinstance(value, bytes) else str(value)


def open_hdf5(path: Path, wanted: str | None) -> Table:
    import h5py

    variables = Variables()

    def holds_numbers(item: Any) -> bool:
        return item.attrs.get("MATLAB_class") != b"char" and "MATLAB_empty" not in item.attrs

    def referred(references: Any) -> list[np.ndarray]:
        check_size(references.size, 1)
        items = [references.file[reference] for reference in references[...].ravel()]
        check_bytes(sum(getattr(item, "nbytes", 0) for item in items))
        return [item[...] if isinstance(item, h5py.Dataset) and holds_numbers(item) else np.empty(0) for item in items]

    def collect(name: str, item: Any) -> None:
        if name.startswith("#") or ("pandas_type" in item.parent.attrs and "axis0" in item.parent):
            return
        if isinstance(item, h5py.Dataset):
            if holds_numbers(item):
                variables.add(name, item, _text(item.attrs.get("units", item.attrs.get("unit", ""))))
        elif "pandas_type" in item.attrs and "axis0" in item:
            variables.add_table(name, _data_frame(item))
        elif item.attrs.get("MATLAB_class") == b"struct":
            # In a struct array, each field is a list of references, one for each element.
            fields = {
                key: referred(part)
                for key, part in item.items()
                if isinstance(part, h5py.Dataset)
                and h5py.check_ref_dtype(part.dtype)
                and "MATLAB_class" not in part.attrs
            }
            if fields:
                elements = zip(*fields.values(), strict=True)
                variables.add_structs(name, [dict(zip(fields, cells, strict=True)) for cells in elements])

    with parsing("an HDF5 file"), h5py.File(path, "r") as file:
        file.visititems(collect)
        return _chosen_table(variables, wanted)


def _data_frame(group: Any) -> dict[str, np.ndarray]:
    """As pandas stores one by default: a block of values for each type, with the names of its columns beside it."""
    columns = {}
    for number in range(int(group.attrs["nblocks"])):
        values = group[f"block{number}_values"]
        if values.ndim == 2 and values.dtype.kind in "fiu":
            check_size(*values.shape)
            columns |= dict(zip(map(_text, group[f"block{number}_items"]), values[...].T, strict=True))
    return columns


def open_matlab(path: Path, wanted: str | None) -> Table:
    from scipy.io import loadmat, whosmat
    from scipy.io.matlab import MatlabOpaque

    variables = Variables()

    def collect(name: str, value: Any) -> None:
        if isinstance(value, dict):
            for key, part in value.items():
                collect(f"{name}/{key}", part)
        elif isinstance(value, list) and value and all(isinstance(element, dict) for element in value):
            variables.add_structs(name, value)
        elif isinstance(value, list) or getattr(value, "dtype", None) == np.dtype(object):
            for number, cell in enumerate(np.ravel(value) if isinstance(value, np.ndarray) else value, 1):
                collect(f"{name}{{{number}}}", cell)
        elif isinstance(value, np.ndarray):
            variables.add(name, value)

    with parsing("a MATLAB file"):
        with contextlib.suppress(TypeError):  # an object has no shape
            check_size(max((max(shape, default=0) for _, shape, _ in whosmat(path)), default=0), 1)
        contents = loadmat(path, simplify_cells=True)
        for name, value in contents.items():
            if not name.startswith("__") and not isinstance(value, MatlabOpaque):
                collect(name, value)
        if not variables and "__function_workspace__" in contents:
            raise InputError(
                "It holds only objects, such as a table, which only MATLAB reads. Save it with writetable."
            )
        return _chosen_table(variables, wanted)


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
