"""What is computed from the curves, under the names that users import from this package."""

from ..acf import fit_acf, log_slope, scan_acf
from ..moduli import FluidCurves, moduli
from ..rheometer import fit_rheometer

__all__ = ["FluidCurves", "fit_acf", "fit_rheometer", "log_slope", "moduli", "scan_acf"]
