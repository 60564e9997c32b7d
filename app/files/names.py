"""File names made from users' text."""

import re
import unicodedata

LONGEST_STEM = 40
_WINDOWS_DEVICES = re.compile(r"con|prn|aux|nul|com\d|lpt\d")


def safe_stem(text: str) -> str:
    """Lower-case ASCII letters, digits and dashes: valid everywhere, and never a path. `0.5% PAM` is `0p5-pam`."""
    plain = unicodedata.normalize("NFKD", text).replace("μ", "u").encode("ascii", "ignore").decode().lower()
    plain = re.sub(r"(?<=\d)[.,](?=\d)", "p", plain)
    stem = re.sub(r"[^a-z0-9]+", "-", plain)[:LONGEST_STEM].strip("-") or "unnamed"
    return f"{stem}-1" if _WINDOWS_DEVICES.fullmatch(stem) else stem
