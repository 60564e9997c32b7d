"""The curves of a series' runs, one small file each.

A file is named after its run's result, so it can never be taken for that of another analysis, and an undone
correction finds its old curves again. Whatever is missing or damaged here is computed anew.
"""

import contextlib
import functools
import hashlib
import json
import zipfile
from pathlib import Path
from typing import Any

import numpy as np

from ...npy_race import undisturbed_parsing
from ..errors import InputError
from ..results.series_curves import RunCurves
from .output import new_file

_unsaved: dict[Path, RunCurves] = {}
"""Those of a folder that cannot be written to, such as an archive's."""


def _path(folder: Path, file: str, stored_result: Any) -> Path:
    text = json.dumps([file, stored_result], default=lambda number: number.item())
    return folder / f"{hashlib.blake2b(text.encode(), digest_size=10).hexdigest()}.npz"


def save_curves(folder: Path, file: str, stored_result: Any, curves: RunCurves) -> None:
    path = _path(folder, file, stored_result)
    _unsaved[path] = curves
    with contextlib.suppress(InputError, OSError):
        path.parent.mkdir(parents=True, exist_ok=True)
        with new_file(path, overwrite=True) as temporary:
            fit = {} if curves.fitted_spectrum is None else {"fitted_spectrum": curves.fitted_spectrum}
            np.savez(temporary, outdated=curves.outdated, **fit, **curves.tables)  # type: ignore[arg-type]
        del _unsaved[path]


def load_curves(folder: Path, file: str, stored_result: Any) -> RunCurves | None:
    path = _path(folder, file, stored_result)
    try:
        return _unsaved.get(path) or _read(path, path.stat().st_mtime_ns)
    except (OSError, ValueError, KeyError, EOFError, zipfile.BadZipFile):
        return None


@functools.lru_cache(5000)
def _read(path: Path, _written: int) -> RunCurves:
    """Cached, since the series is read again after every edit."""
    with path.open("rb") as file, undisturbed_parsing(), np.load(file) as arrays:
        tables = dict(arrays)
    outdated, fitted = bool(tables.pop("outdated")), tables.pop("fitted_spectrum", None)
    return RunCurves(tables, outdated, fitted)
