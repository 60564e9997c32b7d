"""Tables of positions, in the formats and with the quirks that people really have."""

from .beads import TableBead, read_beads
from .headings import UNITS
from .layout import ROLES, TableOptions
from .opening import TABLE_SUFFIXES
from .previews import TablePreview, preview
from .sections import Column, read_sections

__all__ = [
    "ROLES",
    "TABLE_SUFFIXES",
    "UNITS",
    "Column",
    "TableBead",
    "TableOptions",
    "TablePreview",
    "preview",
    "read_beads",
    "read_sections",
]
