"""The units of the samples' variables, which are free text. Only those that surely measure the same are converted.

A share by weight is no share by volume, and neither is a mass per volume, so a bare % converts to nothing.
"""

import re

_PREFIXES = {"": 1.0, "k": 1e3, "d": 0.1, "m": 1e-3, "u": 1e-6, "n": 1e-9, "p": 1e-12}
_VOLUMES = {f"{prefix}{litre}": size for prefix, size in _PREFIXES.items() for litre in "Ll"}
_VOLUMES |= {"cm3": 1e-3, "dm3": 1.0, "m3": 1e3}
_CELSIUS: dict[str, float] = dict.fromkeys(("°C", "C", "degC"), 273.15)
_SIZES: dict[str, dict[str, float]] = {
    "g/L": {f"{p}g/{v}": size / volume for p, size in _PREFIXES.items() for v, volume in _VOLUMES.items()}
    | {"%w/v": 10.0, "w/v%": 10.0},
    "mol/L": {f"{p}mol/{v}": size / volume for p, size in _PREFIXES.items() for v, volume in _VOLUMES.items()}
    | {f"{prefix}M": size for prefix, size in _PREFIXES.items()},
    "% w/w": dict.fromkeys(("%w/w", "w/w%", "wt%", "%wt", "%m/m"), 1.0) | {"mg/g": 0.1},
    "% v/v": dict.fromkeys(("%v/v", "v/v%", "vol%", "%vol"), 1.0),
    "s": {"s": 1.0, "min": 60.0, "h": 3600.0, "hours": 3600.0, "d": 86_400.0, "days": 86_400.0},
    "K": dict.fromkeys(("K", "°K", "kelvin", *_CELSIUS), 1.0),
}
_KNOWN = {unit: (kind, size) for kind, sizes in _SIZES.items() for unit, size in sizes.items()}
_SPELLINGS = str.maketrans({"µ": "u", "μ": "u", "³": "3", "º": "°", "℃": "°C"})


def _measure(unit: str) -> tuple[str, float, float]:
    """What it is a multiple of, which multiple, and where its zero lies. Capitals matter: mM is not mm."""
    plain = re.sub(r"[\s().^]", "", unit.translate(_SPELLINGS))
    return *_KNOWN.get(plain, (" ".join(unit.split()), 1.0)), _CELSIUS.get(plain, 0.0)


def converted(value: float, unit: str, into: str) -> float | None:
    """`None` if the units do not measure the same."""
    (kind, size, zero), (other_kind, other_size, other_zero) = _measure(unit), _measure(into)
    if kind != other_kind:
        return None
    # Rounded, so that 1000 µg/mL and 1 mg/mL are one value on the axis, and so are 295.15 K and 22 °C.
    if zero != other_zero:
        return round(value + zero - other_zero, 9)
    return value if size == other_size else float(f"{value * size / other_size:.12g}")
