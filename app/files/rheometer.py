"""A rheometer's frequency sweep or flow curve, read from its export and fitted."""

import itertools
import math
import re
import unicodedata
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from ...analysis.notices import Notice
from ...analysis.trajectory import Floats
from ..errors import InputError
from ..results.rheometry import Rheometry

if TYPE_CHECKING:
    from .tables import Column

# Matched against a heading in lower case, with its primes as apostrophes and its underscores as spaces.
_HEADINGS = {
    "omega": r"(angular|ang\.?) ?freq\w*\.?|kreisfrequenz|omega|ω|w",
    "frequency": r"(oscillation )?freq\w*\.?|f",
    "shear rate": r"shear ?rate|scherrate|rate|gamma ?dot|[γɣ]\u0307",
    "loss": r"loss( modulus)?|verlustmodul|shear modulus \(viscous component\)|g ?''|g double ?prime|gpp",
    "storage": r"storage( modulus)?|speichermodul|shear modulus \(elastic component\)|g ?'|g ?prime|gp",
    "stress": r"(shear )?stress|schubspannung",
    "viscosity": r"(complex |apparent |dynamic )?(shear )?viscosity|(komplexe )?viskosität|"
    r"\|?(eta|η)\*?\|?|\|?[nh]\*\|?",
}
_PRIMES = str.maketrans({"′": "'", "’": "'", "″": "''", '"': "''", "”": "''", "_": " "})
_PER_SECOND = dict.fromkeys(("1/s", "1s", "s-1", "s^-1", "1/sec", "/s"), 1.0)
_FREQUENCIES = dict.fromkeys(("rad/s", "rads", "rad/sec", "rads-1"), 1.0) | {"hz": 2 * math.pi}
_MODULI = {"pa": 1.0, "kpa": 1e3, "mpa": 1e-3, "MPa": 1e6} | dict.fromkeys(("dyn/cm2", "dyn/cm^2", "dyne/cm2"), 0.1)
_UNITS = {
    "omega": _FREQUENCIES | _PER_SECOND,
    # Under a plain "frequency", rheometers write 1/s for both kinds.
    "frequency": _FREQUENCIES,
    "shear rate": _PER_SECOND,
    "loss": _MODULI,
    "storage": _MODULI,
    "stress": _MODULI | dict.fromkeys(("d/cm2", "d/cm^2"), 0.1) | {"n/m2": 1.0},
    "viscosity": {"pas": 1.0, "pa-s": 1.0, "mpas": 1e-3, "mpa-s": 1e-3, "cp": 1e-3, "p": 0.1},
}
_EXAMPLE = "Head the columns like omega_rad_s,storage_pa,loss_pa or Frequency (Hz),Viscosity (mPa s)."
_NAMES_A_RESPONSE = re.compile(
    r"loss|storage|modul|stress|spannung|vis[ck]os|eta|η|[nh]\*|\bg ?['′’″\"”p]|g.(double.?)?prime", re.IGNORECASE
)
REPEATS_AGREE = 0.15
COX_MERZ = Notice(
    "flow_curve",
    "This is a flow curve. Its viscosity at a shear rate is taken for |η*| at that angular frequency (the Cox–Merz "
    "rule). The zero-shear viscosity does not rest on that rule, but the other values do.",
)

Quantities = dict[str, Floats]
"""In SI units. `omega` holds the shear rates of a flow curve, which also has `shear rate`."""


def read_rheometer(path: Path) -> Rheometry:
    from ...analysis.rheometer import fit_rheometer
    from .tables import read_sections

    tables = read_sections(path, lambda line: bool(_NAMES_A_RESPONSE.search(line)))
    sweeps = [sweep for columns in tables if (sweep := _sweep(columns, path))]
    if not sweeps:
        raise InputError(
            f"{path.name} has no column of frequencies or shear rates beside moduli or a viscosity. {_EXAMPLE}"
        )
    sweeps = [sweep for sweep in sweeps if "shear rate" not in sweep] or sweeps
    if not all(itertools.starmap(_agree, itertools.combinations(sweeps, 2))):
        raise InputError(
            f"{path.name} holds {len(sweeps)} sweeps that differ, as those of several samples or temperatures do. "
            "Export only the one to compare with."
        )
    found = {
        name: np.concatenate([sweep.get(name, np.full(len(sweep["omega"]), np.nan)) for sweep in sweeps])
        for name in ("omega", "storage", "loss", "viscosity")
        if any(name in sweep for sweep in sweeps)
    }
    omega, storage, loss, viscosity = found["omega"], found.get("storage"), found.get("loss"), found.get("viscosity")
    fit = fit_rheometer(omega, storage=storage, loss=loss, viscosity=viscosity)
    if "shear rate" in sweeps[0]:
        fit = replace(fit, warnings=(COX_MERZ, *fit.warnings))
    return Rheometry(path, omega, storage, loss, viscosity, fit)


def _sweep(columns: "tuple[Column, ...]", path: Path) -> Quantities | None:
    """`None` for a test at one frequency or rate, such as an amplitude sweep, and for any other table."""
    named: dict[str, tuple[Column, str]] = {}
    for column in columns:
        if meaning := _meaning(column):
            named.setdefault(meaning[0], (column, meaning[1]))
    swept = next((name for name in ("omega", "frequency", "shear rate") if name in named), None)
    responses = [name for name in ("storage", "loss", "viscosity") if name in named]
    if swept == "shear rate" and not responses and "stress" in named:
        responses = ["stress"]
    if swept is None or not responses or not np.nanmax(rates := named[swept][0].values) > 1.5 * np.nanmin(rates):
        return None
    sweep = {name: named[name][0].values * _scale(name, *named[name], path) for name in (swept, *responses)}
    if "stress" in sweep:
        sweep["viscosity"] = sweep.pop("stress") / np.where(sweep[swept] > 0, sweep[swept], np.nan)
    return sweep | {"omega": sweep[swept]}


def _agree(first: Quantities, second: Quantities) -> bool:
    """Whether two sweeps lie on one curve where they overlap, as repeats and the intervals of one test do."""

    def curve(sweep: Quantities) -> Floats:
        moduli = [sweep[name] for name in ("storage", "loss") if name in sweep]
        viscosity = np.linalg.norm(moduli, axis=0) / sweep["omega"] if moduli else sweep["viscosity"]
        points = np.array([sweep["omega"], viscosity])[:, np.argsort(sweep["omega"])]
        return np.log(points[:, (points > 0).all(axis=0)])

    (x, y), (other_x, other_y) = curve(first), curve(second)
    if not len(other_x):
        return True
    differences = y - np.interp(x, other_x, other_y, np.nan, np.nan)
    return np.isnan(differences).all() or np.nanmedian(np.abs(differences)) < REPEATS_AGREE


def _meaning(column: "Column") -> tuple[str, str] | None:
    """The quantity in a column, and its unit as written."""
    symbol = r"(?: (?:g ?'{1,2}|\|?(?:eta|η)\*?\|?|ω|omega|f))?"
    # The unit is either the end of the heading, as in omega_rad_s, or stands in brackets or a row of its own.
    for text, suffix in ((column.heading, r" (rad s|1 s|hz|[mk]?pa|m?pa ?s)"), (column.name, "")):
        name = " ".join(text.translate(_PRIMES).split())
        for quantity, pattern in _HEADINGS.items():
            if match := re.fullmatch(f"(?:{pattern}){symbol}{suffix}", name, re.IGNORECASE):
                return quantity, match.groups()[-1] if suffix else column.unit or ""
    return None


def _scale(quantity: str, column: "Column", unit: str, path: Path) -> float:
    compact = re.sub(r"[\s.·⋅*]", "", unicodedata.normalize("NFKC", unit)).replace("−", "-")
    if scale := _UNITS[quantity].get(compact) or _UNITS[quantity].get(compact.lower()):
        return scale
    problem = f"the unknown unit {unit}" if unit else "no unit"
    raise InputError(f"{path.name}: the column '{column.heading}' has {problem}. {_EXAMPLE}")
