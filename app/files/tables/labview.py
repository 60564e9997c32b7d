"""LabVIEW measurement files (.lvm): a file header, then segments that may each have a header of their own."""

import io
from collections.abc import Iterator
from dataclasses import dataclass, replace
from datetime import datetime
from typing import TextIO

import numpy as np

from ...errors import InputError
from .arrays import array_table
from .cells import MISSING, Collector
from .table import Floats, Table, check_size, parsing

SIGNATURE = "LabVIEW Measurement"
_TIME = "X_Value"
_BLOCK_ROWS = 100_000


@dataclass(frozen=True)
class _Segment:
    first_row: int
    header: dict[str, list[str]]
    """Each key's cells, which stand above the columns from the second on."""

    def numbers(self, key: str) -> list[float]:
        """Of the channels that hold samples."""
        samples = self.header.get("Samples", [])
        cells = (cell for at, cell in enumerate(self.header.get(key, [])) if samples[at : at + 1] != ["0"])
        return [float(cell.replace(",", ".")) for cell in cells if cell]

    @property
    def clock(self) -> float:
        """The time of day at which it starts, in seconds from any origin."""
        whole, _, fraction = self.header["Time"][0].replace(",", ".").partition(".")
        start = datetime.strptime(f"{self.header['Date'][0]} {whole}", "%Y/%m/%d %H:%M:%S")
        return (start - datetime(2000, 1, 1)).total_seconds() + float(f"0.{fraction}")


def open_labview(file: TextIO) -> Table:
    import pandas as pd

    with parsing("a LabVIEW measurement file"):
        separator = "," if file.readline().startswith(SIGNATURE + ",") else "\t"
        segments: list[_Segment] = []
        collector = None
        for lines in _data_lines(file, separator, segments):
            width = len(segments[0].header[_TIME]) + 1
            mark = "," if separator == "\t" and "," in "".join(segments[0].header["Delta_X"]) else "."
            collector = collector or Collector(range(width), [True] * width, mark)
            # The first line fixes the number of columns: rows end early, or go on with a comment.
            text = io.StringIO(separator * width + "\n" + "".join(lines))
            options = {"sep": separator, "decimal": mark, "na_values": sorted(MISSING), "quoting": 3}
            block = pd.read_csv(text, header=0, names=range(width + 1), usecols=range(width), **options)
            collector.add({index: block[index].to_numpy() for index in range(width)})
        if collector is None:
            raise InputError("It holds no numbers.")
        contents = collector.contents()
        columns, header = list(contents.columns.values()), segments[0].header
        if len(set(segments[0].numbers("Delta_X"))) > 1:
            raise InputError("Its channels have different rates.")
        columns[0] = _times(columns[0], segments)
    units = [*header.get("Y_Unit_Label", []), *[""] * len(columns)]
    timed = header.get("X_Dimension", ["Time"])[0] == "Time"
    headings = {0: "t (s)" if timed else _TIME}
    for index, (name, unit) in enumerate(zip(header[_TIME], units, strict=False), 1):
        if name != _TIME:
            headings[index] = f"{name} ({unit})" if unit and not name.endswith((")", "]")) else name
    table = array_table(list(headings.values()), [columns[index] for index in headings])
    return replace(table, load=lambda wanted: replace(table.load(wanted), warnings=contents.warnings))


def _data_lines(file: TextIO, separator: str, segments: list[_Segment]) -> Iterator[list[str]]:
    """Blocks of the rows of numbers. The headers between them are added to `segments`."""
    lines: list[str] = []
    header: dict[str, list[str]] = {}
    rows = 0
    for line in file:
        if line[0].isalpha() or line[0] == "*":
            key, *cells = line.rstrip().split(separator)
            header[key] = cells[:-1] if key == _TIME and cells[-1:] == ["Comment"] else cells
            if key == _TIME:
                check_size(rows, len(cells))
                if segments and header[_TIME] != segments[0].header[_TIME]:
                    raise InputError(f"Its channels change at data row {rows + 1}. Give each run a file of its own.")
                segments.append(_Segment(rows, dict(header)))
        elif segments and not line.isspace():
            lines.append(line)
            rows += 1
            if len(lines) == _BLOCK_ROWS:
                yield lines
                lines = []
    if lines:
        yield lines


def _times(written: Floats, segments: list[_Segment]) -> Floats:
    """On one clock. Where a segment counts from zero again, its header's time of day says when it began."""
    times = np.empty(len(written))
    ends = [*(segment.first_row for segment in segments[1:]), len(written)]
    for segment, end in zip(segments, ends, strict=True):
        begin, interval = segment.first_row, segment.numbers("Delta_X")[0]
        if end <= begin:
            continue
        own = written[begin:end]
        if np.isnan(own).all():
            own = segment.numbers("X0")[0] + interval * np.arange(end - begin)
        if begin and own[0] <= times[begin - 1]:
            start = times[0] + segment.clock - segments[0].clock
            # A lone sample has no interval: LabVIEW then writes 1.
            own = own - own[0] + max(start, times[begin - 1] + (interval if len(own) > 1 else 0))
        times[begin:end] = own
    return times
