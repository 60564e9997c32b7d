"""The papers' conventional fits to the position autocorrelation."""

from .estimator import RangeFit, fit_acf, scan_acf
from .slope import log_slope

__all__ = ["RangeFit", "fit_acf", "log_slope", "scan_acf"]
