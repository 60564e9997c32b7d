"""Tables of positions, in the formats and with the quirks that people really have."""

from .beads import Bead, read_beads
from .headings import UNITS
from .layout import ROLES, TableOptions
from .opening import TABLE_SUFFIXES, Column, read_columns
from .previews import Preview, preview

__all__ = [
    "ROLES",
    "TABLE_SUFFIXES",
    "UNITS",
    "Bead",
    "Column",
    "Preview",
    "TableOptions",
    "preview",
    "read_beads",
    "read_columns",
]
