"""Fonts of this computer for the characters that matplotlib's own lacks, such as Chinese, Japanese and Korean."""

import contextlib
import functools
from typing import TYPE_CHECKING

from matplotlib import font_manager
from matplotlib.ft2font import FT2Font
from matplotlib.text import Text

if TYPE_CHECKING:
    from matplotlib.figure import Figure

USUAL = "DejaVu Sans"


def complete_fonts(figure: "Figure") -> None:
    """Give each text that needs them further fonts, which are used only for what the usual one lacks."""
    for text in figure.findobj(Text):
        if not text.get_text().isascii() and (families := _families_for(frozenset(text.get_text()))):
            text.set_fontfamily([USUAL, *families])


def _having(family: str, characters: frozenset[str]) -> set[str]:
    font = font_manager.get_font(font_manager.findfont(font_manager.FontProperties(family=[family])))
    return {character for character in characters if font.get_char_index(ord(character))}


def _families_for(characters: frozenset[str]) -> list[str]:
    families, missing = [], characters - _having(USUAL, characters)
    for family in _candidates() if missing else ():
        if found := _having(family, missing):
            families.append(family)
            if not (missing := missing - found):
                break
    return families


@functools.cache
def _candidates() -> list[str]:
    """Those with TrueType outlines first, which a PDF holds best, and of them the largest."""
    ranks = {}
    for entry in font_manager.fontManager.ttflist:
        is_boxes = "lastresort" in entry.name.replace(" ", "").lower()  # it has one for every character
        if entry.style == "normal" and entry.name not in ranks and not is_boxes:
            with contextlib.suppress(OSError, RuntimeError):  # it was uninstalled, or is damaged
                font = FT2Font(entry.fname)
                is_truetype = (font.get_sfnt_table("maxp") or {}).get("version") == (1, 0)
                if font.scalable:
                    ranks[entry.name] = not is_truetype, -font.num_glyphs, entry.name
    return sorted(ranks, key=ranks.__getitem__)
