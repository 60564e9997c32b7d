"""The columns that say how a stage, a trap or a reference bead moved."""

from collections.abc import Callable, Sequence

import numpy as np

from ....analysis.notices import Notice
from ....analysis.trajectory import Mover
from ...errors import MissingInput
from .headings import is_pixels, metres
from .layout import Field, TableOptions
from .table import Floats, quoted

_NEGLIGIBLE = 0.01
"""Beside a stage or a trap that moves, one that moves this much less shows only its sensor's noise."""
_SEEN_ENOUGH = 0.9


def drive_beside(
    axes: Sequence[Field],
    drives: Sequence[Field],
    values: Callable[[Field], Floats],
    options: TableOptions,
    warnings: list[Notice],
) -> tuple[Mover, Floats] | None:
    """What moves along the bead's axes, and its positions in metres. A column that never changes is no drive."""
    moved: dict[Mover, Floats] = {}
    for field in drives:
        mover, _, role = field.role.partition("_")
        column, roles = values(field), [axis.role for axis in axes]
        known = np.isfinite(column)
        if role in roles and known.any() and np.ptp(column[known]):
            positions = moved.setdefault(Mover(mover), np.zeros((len(column), len(axes))))
            positions[:, roles.index(role)] = column * _scale(field, axes[0], options)
        elif role in roles and mover == Mover.REFERENCE and role == "x" and not known.any():
            warnings.append(Notice("reference_lost", "The reference bead has no position in any row."))
    for positions in moved.values():
        positions[~np.isfinite(positions).all(axis=1)] = np.nan
    mover = _choose(moved, warnings)
    return (mover, moved[mover]) if mover else None


def _choose(moved: dict[Mover, Floats], warnings: list[Notice]) -> Mover | None:
    if Mover.STAGE in moved and Mover.TRAP in moved:
        sizes = {mover: float(np.nanstd(moved[mover], axis=0).max()) for mover in (Mover.STAGE, Mover.TRAP)}
        if min(sizes.values()) > _NEGLIGIBLE * max(sizes.values()):
            raise MissingInput(
                "Both its stage and its trap move, and only one drive can be analysed. If one of them really stood "
                "still, skip its columns.",
                "columns",
            )
        del moved[min(sizes, key=sizes.__getitem__)]
    if Mover.REFERENCE not in moved or len(moved) == 1:
        return next(iter(moved), None)
    # A stage's column may be only what it was told to do. The reference shows what it did, and the camera's motion.
    if Mover.STAGE in moved and np.isfinite(moved[Mover.REFERENCE][:, 0]).mean() >= _SEEN_ENOUGH:
        return Mover.REFERENCE
    mover = Mover.TRAP if Mover.TRAP in moved else Mover.STAGE
    cause = "since the trap moves" if mover is Mover.TRAP else "since it is often lost"
    warnings.append(Notice("reference_unused", f"The reference bead is not used, {cause}. The drive is the {mover}'s."))
    return mover


def _scale(field: Field, bead: Field, options: TableOptions) -> float:
    """The unit that the user gives for the bead holds for a drive whose heading has the same, or none."""
    unit = options.unit if options.unit and field.unit in (None, bead.unit) else field.unit
    if size := options.pixel_size if is_pixels(unit) else metres(unit):
        return size
    if is_pixels(unit):
        raise MissingInput(f"Its column {field.role} is in pixels. Their size is needed.", "pixel_size")
    problem = f"is in {quoted(unit)}, which is no unit of length" if unit else "has no unit"
    raise MissingInput(
        f"Column {field.column + 1} shows a drive, but {problem}. Name it with one, as in {field.role}_nm, or skip it.",
        "columns",
    )
