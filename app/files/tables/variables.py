"""The arrays in a NumPy, HDF5 or MATLAB file, and the tables that they make."""

import math
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from .table import check_size, choose_sheet

Named = dict[str, Any]
"""Arrays by their headings. Those of an HDF5 file are not read until they are indexed."""


def _sides(array: Any) -> list[int]:
    return [side for side in array.shape or () if side != 1]


@dataclass
class Variables:
    """Each matrix is a table, and each array of records. So are the vectors of one length, taken together."""

    _tables: dict[str, Named] = field(default_factory=dict)
    _vectors: defaultdict[int, dict[str, tuple[str, Any]]] = field(default_factory=lambda: defaultdict(dict))

    def __bool__(self) -> bool:
        return bool(self._tables or self._vectors)

    def add(self, name: str, array: Any, unit: str = "") -> None:
        sides = _sides(array)
        if len(sides) not in (1, 2) or not min(sides):
            return
        if array.dtype.names and len(sides) == 1:
            self._tables[name] = {"": array}
        elif array.dtype.kind in "fiu" and len(sides) == 1:
            self._vectors[sides[0]][name] = name.rsplit("/", 1)[-1] + (f" ({unit})" if unit else ""), array
        elif array.dtype.kind in "fiu":
            self._tables[name] = {"": array}

    def add_table(self, name: str, columns: Named) -> None:
        if columns:
            self._tables[name] = columns

    def add_structs(self, name: str, elements: Sequence[Mapping[str, Any]]) -> None:
        """A MATLAB struct array, of which each element is either one bead's track or one frame."""
        fields = {key: [np.squeeze(element[key]) for element in elements] for key in elements[0]}
        fields = {key: cells for key, cells in fields.items() if all(cell.dtype.kind in "fiu" for cell in cells)}
        lengths = [
            max((max(cells[at].shape, default=1) for cells in fields.values()), default=0)
            for at in range(len(elements))
        ]
        if max(lengths) <= 3:
            self.add_table(name, {key: _stacked(cells) for key, cells in fields.items()})
            return
        check_size(sum(lengths), len(fields))
        columns = {"bead": np.repeat(np.arange(1, len(elements) + 1), lengths)}
        for key, cells in fields.items():
            if all(max(cell.shape, default=1) == length for cell, length in zip(cells, lengths, strict=True)):
                columns[key] = np.concatenate([_upright(np.atleast_1d(cell)) for cell in cells if cell.size])
        self.add_table(name, columns)

    def choose(self, wanted: str | None) -> tuple[list[tuple[str, np.ndarray]], str, tuple[str, ...]]:
        """The headings and columns of one table, its name, and the names of all."""
        tables = {name: list(columns.items()) for name, columns in self._tables.items()}
        tables |= {",".join(group): list(group.values()) for group in self._vectors.values()}
        chosen = [name.strip() for name in (wanted or "").split(",")]
        if wanted and (group := next((g for g in self._vectors.values() if set(chosen) <= set(g)), None)):
            sheet, arrays = wanted, [group[name] for name in chosen]
        else:
            sheet = choose_sheet({name: max(arrays[0][1].shape) for name, arrays in tables.items()}, wanted)
            arrays = tables[sheet]
        length = max(arrays[0][1].shape)
        check_size(length, sum(math.prod(a.shape) * max(1, a.dtype.itemsize // 8) for _, a in arrays) // length)
        return [column for name, array in arrays for column in _columns(name, array[...])], sheet, tuple(tables)


def _upright(array: np.ndarray) -> np.ndarray:
    """Time runs along a matrix's longer side."""
    return array.T if array.ndim == 2 and array.shape[1] > len(array) else array


def _stacked(cells: list[np.ndarray]) -> np.ndarray:
    """One row for each cell. An empty one is a frame without a position."""
    rows = np.full((len(cells), max(1, *(cell.size for cell in cells))), np.nan)
    for row, cell in zip(rows, cells, strict=True):
        row[: cell.size] = cell.ravel()
    return rows


def _columns(name: str, array: np.ndarray) -> Iterator[tuple[str, np.ndarray]]:
    array = _upright(np.atleast_1d(np.squeeze(array)))
    if array.dtype.names:
        for key in array.dtype.names:
            yield from _columns(key, array[key])
    elif array.ndim == 1 and array.dtype.kind in "fiu":
        yield name, array
    elif array.ndim == 2 and array.dtype.kind in "fiu":
        yield from ((f"{name} column {number}" if name else "", column) for number, column in enumerate(array.T, 1))
