"""What a column's heading says about its meaning and unit."""

import re
import unicodedata
from dataclasses import dataclass

PIXELS = "px"
UNITS = ("m", "mm", "um", "nm", PIXELS)

_PREFIXES = {"": 1.0, "c": 1e-2, "m": 1e-3, "u": 1e-6, "n": 1e-9, "p": 1e-12}
_LONG_PREFIXES = {"": 1.0, "centi": 1e-2, "milli": 1e-3, "micro": 1e-6, "nano": 1e-9, "pico": 1e-12}


def _prefixed(symbols: tuple[str, ...], words: tuple[str, ...]) -> dict[str, float]:
    sizes = {prefix + symbol: size for prefix, size in _PREFIXES.items() for symbol in symbols}
    return sizes | {p + word + s: size for p, size in _LONG_PREFIXES.items() for word in words for s in ("", "s")}


# Headers come in capitals too, where MM and MS mean milli: that is why these are not read as options are.
_METRES = _prefixed(("m",), ("meter", "metre")) | dict.fromkeys(("micron", "microns", "mu", "mum", "microm"), 1e-6)
_SECONDS = _prefixed(("s", "sec", "secs"), ("second", "sec")) | dict.fromkeys(("min", "minute", "minutes"), 60.0)
_PIXELS = ("px", "pix", "pxl", "pixel", "pixels")
_FRAMES = ("frame", "frames")

_BRACKETED = re.compile(r"(.*)[(\[{]([^(\[{]*)[)\]}]")
_SLASHED = re.compile(r"(.+?)(?:\s*/\s*|,\s*|\s+in\s+)(.+)")
_SUFFIXED = re.compile(r"(.+?)(?:_in)?[\s_.-]+([^\s_.-]+)[_.]*")
_WORD = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])|[0-9]+|[^\W\d_]+")
_PLACE = {"pos", "position", "centre", "center", "centroid", "coord", "coordinate", "displacement", "location"}
_FILLERS = _PLACE | {"bead", "particle", "spot", "axis", "pixel"}
_OTHER_LENGTHS = (
    r"d?r|rho|ρ|radi(us|al)|dist(ance)?|magnitude|abs|norm|z|height|depth|d[xy]|steps?|r?msd?|diameter|size|width|sigma"
)
_NAMES = {
    "t": r"t|(elapsed|rel|relative|frame|camera)?time(stamp|s)?|positiont|zeit|temps|tiempo|tempo",
    "frame": r"(frame|slice|image)s?(n|no|nr|num|number|id|index|idx|count)?",
    "bead": r"(particle|track|bead|trajectory)(n|no|nr|number|id|index|name)?|tid",
}
_MOVERS = {"stage": "(piezo|sample)?stage|piezo", "trap": "trap", "reference": "ref(erence)?|stuck"}
DRIVE_ROLES = tuple(f"{mover}_{axis}" for mover in _MOVERS for axis in "xy")


def _spelling(unit: str) -> str:
    folded = unicodedata.normalize("NFKC", unit).casefold().replace("μ", "u")
    return re.sub(r"[\s\\${}()\[\].-]|^in\s", "", folded)


def metres(unit: str | None) -> float | None:
    return _METRES.get(_spelling(unit or ""))


def seconds(unit: str | None) -> float | None:
    return _SECONDS.get(_spelling(unit or ""))


def is_pixels(unit: str | None) -> bool:
    return _spelling(unit or "") in _PIXELS


def is_unit(text: str) -> bool:
    return bool(metres(text) or seconds(text)) or is_pixels(text)


def plain_unit(unit: str | None) -> str | None:
    """One of `UNITS`, for any spelling of it."""
    return PIXELS if is_pixels(unit) else next((name for name in UNITS[:-1] if metres(name) == metres(unit)), None)


def plain_time_unit(unit: str | None) -> str | None:
    return next((name for name in ("s", "ms", "us", "ns", "min") if seconds(name) == seconds(unit)), None)


@dataclass(frozen=True)
class Heading:
    name: str
    unit: str | None

    @classmethod
    def of(cls, text: str) -> "Heading":
        """`x (nm)`, `x [nm]`, `x / nm`, `x in nm` or `x_nm`."""
        text = " ".join(text[:200].split())
        found = _BRACKETED.fullmatch(text) or _SLASHED.fullmatch(text)
        if not found and (found := _SUFFIXED.fullmatch(text)) and not is_unit(found[2]):
            found = None
        if found:
            return cls(found[1].strip(" _"), found[2].strip() or None)
        if is_unit(text):
            return cls("", text)
        return cls(text, PIXELS if text.casefold() in ("pixelx", "pixely") else None)

    @property
    def _words(self) -> list[str]:
        return [word.casefold() for word in _WORD.findall(self.name)]

    @property
    def role(self) -> str | None:
        joined = "".join(self._words)
        for role, pattern in _NAMES.items():
            if re.fullmatch(pattern, joined):
                return "frame" if role == "t" and _spelling(self.unit or "") in _FRAMES else role
        fillers = "|".join(_FILLERS)
        axis = re.fullmatch(rf"(?:{fillers}|[0-9])*([xy])m?(?:{fillers}|[0-9])*", joined)
        return axis[1] if axis else self._drive_role

    @property
    def _drive_role(self) -> str | None:
        """`stage_x`, `X trap` or `Stage position (nm)`. A bare `stage` may be a label, and newtons are a force."""
        joined, filler = "".join(self._words), f"(?:{'|'.join(_FILLERS)})*"
        for mover, names in _MOVERS.items():
            found = re.fullmatch(rf"{filler}(?P<a>[xy])?{filler}(?:{names}){filler}(?P<b>[xy])?{filler}v?", joined)
            if found and "N" not in (self.unit or "").replace("NM", "").replace("MICRON", ""):
                axis = found["a"] or found["b"] or ("x" if is_unit(self.unit or "") and not seconds(self.unit) else "")
                return f"{mover}_{axis}" if axis else None
        return None

    @property
    def is_place(self) -> bool:
        """`position` or `displacement`, of no stated axis."""
        return "".join(self._words) in _PLACE

    @property
    def is_no_axis(self) -> bool:
        """A length, but not a position across the beam."""
        return any(re.fullmatch(_OTHER_LENGTHS, word) for word in self._words)

    @property
    def number(self) -> str:
        """The 2 of `x2` or `bead 2 x`."""
        return "".join(word for word in self._words if word.isdigit())
