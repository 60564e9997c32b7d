"""How a series' folder is laid out and recognised. Every command asks, so this imports nothing of a series itself."""

from pathlib import Path

INDEX_NAME = "series.json"
OWN_FOLDERS = CALIBRATIONS, CURVES, IMPORTED, RHEOMETER = "calibration", "curves", "imported", "rheometer"


def is_series(path: Path) -> bool:
    return (path / INDEX_NAME).is_file() or (path.name == INDEX_NAME and path.is_file())
