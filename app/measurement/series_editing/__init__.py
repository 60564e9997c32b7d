"""Changing a series, in steps that can be undone. No data file is ever changed or deleted."""

from .editor import SeriesEditor

__all__ = ["SeriesEditor"]
