"""A rheometer's frequency sweep, read from a table and fitted with the Jeffreys model."""

import math
import re
from pathlib import Path
from typing import TYPE_CHECKING

from ...analysis.trajectory import Floats
from ..errors import InputError
from ..results.rheometry import Rheometry

if TYPE_CHECKING:
    from .tables import Column

# Matched against a heading in lower case, with its primes as apostrophes and its underscores as spaces.
_HEADINGS = {
    "frequency": r"(angular |ang\.? ?)?freq\w*\.?|omega|ω|w|f",
    "loss": r"loss( modulus)?|g ?''|g double ?prime|gpp",
    "storage": r"storage( modulus)?|g ?'|g ?prime|gp",
    "viscosity": r"(complex )?viscosity|\|?(eta|η)\*?\|?",
}
_PRIMES = str.maketrans({"′": "'", "’": "'", "″": "''", '"': "''", "”": "''", "_": " "})
_MODULUS_UNITS = {"pa": 1.0, "kpa": 1e3, "dyn/cm2": 0.1, "dyn/cm^2": 0.1, "dyn/cm²": 0.1}
_EXAMPLE = "Head the columns like omega_rad_s,storage_pa,loss_pa or Frequency (Hz),Viscosity (mPa s)."


def read_rheometer(path: Path) -> Rheometry:
    from ...analysis.rheometer import fit_rheometer
    from .tables import read_columns

    found: dict[str, Floats] = {}
    for column in read_columns(path):
        if (meaning := _meaning(column)) and meaning[0] not in found:
            quantity, unit = meaning
            found[quantity] = column.values * _scale(quantity, unit, f"{path.name}: the column '{column.heading}'")
    omega = found.pop("frequency", None)
    if omega is None or not found:
        lacking = "frequency" if omega is None else "moduli or viscosity"
        raise InputError(f"{path.name} has no column of {lacking}. {_EXAMPLE}")
    fit = fit_rheometer(omega, **found)
    return Rheometry(path, omega, found.get("storage"), found.get("loss"), found.get("viscosity"), fit)


def _meaning(column: "Column") -> tuple[str, str] | None:
    """The quantity in a column, and its unit as written."""
    symbol = r"(?: (?:g ?'{1,2}|\|?(?:eta|η)\*\|?|ω|omega|f))?"
    # The unit is either the end of the heading, as in omega_rad_s, or stands in brackets or a row of its own.
    for text, suffix in ((column.heading, r" (rad s|hz|[mk]?pa|m?pa ?s)"), (column.name, "")):
        name = " ".join(text.translate(_PRIMES).split())
        for quantity, pattern in _HEADINGS.items():
            if match := re.fullmatch(f"(?:{pattern}){symbol}{suffix}", name, re.IGNORECASE):
                return quantity, match.groups()[-1] if suffix else column.unit or ""
    return None


def _scale(quantity: str, unit: str, place: str) -> float:
    compact = re.sub(r"[\s.·*]", "", unit)
    if quantity == "frequency":
        # 1/s is left out: rheometers write it for both kinds of frequency, and for shear rates.
        scale = {"rad/s": 1.0, "rads": 1.0, "rad/sec": 1.0, "rads-1": 1.0, "hz": 2 * math.pi}.get(compact.lower())
    elif quantity == "viscosity":
        scale = {"pas": 1.0, "mpas": 1e-3, "cp": 1e-3, "p": 0.1}.get(compact.lower())
    else:
        scale = {"mPa": 1e-3, "mpa": 1e-3, "MPa": 1e6}.get(compact) or _MODULUS_UNITS.get(compact.lower())
    if scale is None:
        raise InputError(f"{place} has {f'the unknown unit {unit}' if unit else 'no unit'}. {_EXAMPLE}")
    return scale
