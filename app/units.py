"""Quantities as users write and read them. Everything behind this module is in SI units."""

import functools
import math
import re
from collections import Counter
from dataclasses import dataclass
from typing import TYPE_CHECKING

from ..analysis.digits import format_number
from .errors import InputError

if TYPE_CHECKING:
    from ..analysis.result import Estimate

NOT_DETERMINED = "not determined"

# A table, since a library of units takes longer to import than a fit takes, and reads C as coulomb.
_PREFIXES = {"f femto": 1e-15, "p pico": 1e-12, "n nano": 1e-9, "u micro": 1e-6, "m milli": 1e-3, "c centi": 1e-2}
_PREFIXES |= {"k kilo": 1e3}
_UNITS = {
    "m meter metre": (1.0, Counter(m=1)),
    "micron": (1e-6, Counter(m=1)),
    "s sec second": (1.0, Counter(s=1)),
    "min minute": (60.0, Counter(s=1)),
    "h hour": (3600.0, Counter(s=1)),
    "Hz hz hertz fps": (1.0, Counter(s=-1)),
    "N newton": (1.0, Counter(N=1)),
    "Pa pascal": (1.0, Counter(N=1, m=-2)),
    "Pas pascal_second": (1.0, Counter(N=1, m=-2, s=1)),
    "P poise": (0.1, Counter(N=1, m=-2, s=1)),
    "W watt": (1.0, Counter(N=1, m=1, s=-1)),
    "g gram": (1e-3, Counter(N=1, m=-1, s=2)),
    "cubic_meter": (1.0, Counter(m=3)),
    "L l liter": (1e-3, Counter(m=3)),
    "cubic_centimeter": (1e-6, Counter(m=3)),
    "K kelvin": (1.0, Counter(K=1)),
    "percent": (0.01, Counter()),
    "rad radian": (1.0, Counter()),
}
"""By their spellings: the size in SI, and the powers of metre, second, newton and kelvin."""
_CELSIUS = ("C", "c", "degC", "celsius")
_ZERO_CELSIUS = 273.15
_QUANTITY = re.compile(r"([-+]?(?:\d+[.,]?\d*|[.,]\d+)(?:[eE][-+]?\d{1,3})?)\s*(.*)")
_UNIT = re.compile(r"(/?[A-Za-z]+([/*][A-Za-z_]+)?)")
_SPELLINGS = str.maketrans({"µ": "u", "μ": "u", "°": "", "º": "", "℃": "C", "%": "percent", "·": "*", ".": "*"})


@dataclass(frozen=True)
class Kind:
    """A kind of quantity: its SI unit, how to write one, and whether a bare number can only mean that unit."""

    name: str
    unit: str
    example: str
    bare: bool = False
    is_difference: bool = False


LENGTH = Kind("length", "m", "1.5um or 100nm")
TIME = Kind("time", "s", "0.5ms or 2s")
DURATION = Kind("duration", "s", "10s or 5min", bare=True)
RATE = Kind("rate", "Hz", "1000Hz", bare=True)
TEMPERATURE = Kind("temperature", "K", "22C or 295.15K")
TEMPERATURE_STEP = Kind("temperature difference", "K", "0.5K", bare=True, is_difference=True)
STIFFNESS = Kind("stiffness", "N/m", "1.4uN/m or 0.02pN/nm")
VISCOSITY = Kind("viscosity", "Pa*s", "1mPa.s or 0.02Pa.s")
SPEED = Kind("speed", "m/s", "1nm/s")
FORCE = Kind("force", "N", "0.1pN")
POWER = Kind("power", "W", "20mW")
DENSITY = Kind("density", "kg/cubic_meter", "1000kg/m3 or 1.2g/mL", bare=True)
FREQUENCY = Kind("frequency", "rad/s", "10rad/s or 1Hz")
MODULUS = Kind("modulus", "Pa", "2Pa or 50mPa")
NUMBER = Kind("number", "", "0.5", bare=True)
FRACTION = Kind("percentage", "", "5%")


@functools.cache
def _spelled_units() -> dict[str, tuple[float, Counter[str]]]:
    """With every prefix, and words also in the plural. A unit's own name comes before any other reading of it."""
    plain = {name: unit for names, unit in _UNITS.items() for name in names.split()}
    plain = {f"{name}s": unit for name, unit in plain.items() if len(name) > 1} | plain
    prefixed = {
        prefix + name: (factor * size, powers)
        for prefixes, factor in _PREFIXES.items()
        for prefix in prefixes.split()
        for name, (size, powers) in plain.items()
    }
    return prefixed | plain


def _measure(unit: str) -> tuple[float, Counter[str]]:
    """Of a product or quotient of units. Raises KeyError for an unknown one."""
    size, powers = 1.0, Counter[str]()
    for operator, name in re.findall(r"([*/]?)(\w+)", unit):
        factor, own = _spelled_units()[name]
        size = size / factor if operator == "/" else size * factor
        (powers.subtract if operator == "/" else powers.update)(own)
    return size, powers


def parse(text: str, kind: Kind) -> float:
    """`parse("1.4uN/m", STIFFNESS)` is 1.4e-6."""
    hint = f"Write a {kind.name} like {kind.example}."
    found = _QUANTITY.fullmatch(text.strip())
    if not found:
        raise InputError(f"'{text}' does not start with a number. {hint}")
    number, unit = found.groups()
    if re.fullmatch(r"[-+]?[1-9]\d{0,2},\d{3}", number):
        raise InputError(f"The comma in '{text}' may be a decimal mark or mark thousands. Use a point or leave it out.")
    value = float(number.replace(",", "."))
    if unit:
        value = _convert(value, unit, kind)
        if value is None:
            raise InputError(f"'{unit}' is not a unit of {kind.name}. {hint}")
    elif not kind.bare and (value != 0 or kind is TEMPERATURE):
        raise InputError(f"'{text}' needs a unit. {hint}")
    if not math.isfinite(value):
        raise InputError(f"'{text}' is too large.")
    return value


def _convert(value: float, unit: str, kind: Kind) -> float | None:
    unit = re.sub(r"(?<=[A-Za-z])\s+(?=[A-Za-z])", "*", unit.translate(_SPELLINGS)).replace(" ", "")
    if kind is FREQUENCY and unit.lower().endswith("hz"):
        value *= 2 * math.pi
    unit = re.sub(r"(?<=/)(c?)m(\^?3|³)$", lambda cube: f"cubic_{'centi' * len(cube[1])}meter", unit)
    if not _UNIT.fullmatch(unit):
        return None
    if unit in _CELSIUS:
        value, unit = value if kind.is_difference else value + _ZERO_CELSIUS, "K"
    try:
        size, powers = _measure(unit)
    except KeyError:
        return None
    # Fifteen digits undo the rounding of the conversion, so that 100nm is stored and shown as 1e-07.
    return float(f"{value * size:.15g}") if powers == _measure(kind.unit)[1] else None


def parse_stiffness(text: str) -> float | tuple[float, float]:
    """One stiffness for both axes, or `1.4uN/m,1.2uN/m` for x and y."""
    x, *y = re.split(r"(?<=m)\s*[,;]", text, maxsplit=1)
    return (parse(x, STIFFNESS), parse(y[0], STIFFNESS)) if y else parse(x, STIFFNESS)


def parse_band(text: str) -> tuple[float, float]:
    """`10,100rad/s`, `1Hz,20Hz` or `10 to 100 rad/s`, in rad/s. The first may leave its unit to the second."""
    ends = re.split(r"\s+to\s+" if " to " in text else ",", text.strip())
    if len(ends) != 2 or not (last := _QUANTITY.fullmatch(ends[1].strip())):
        raise InputError(f"'{text}' is not a band of frequencies, such as 10,100rad/s.")
    low = ends[0] + last[2] * ends[0][-1:].isdigit()
    return parse(low, FREQUENCY), parse(ends[1], FREQUENCY)


def format_band(band: tuple[float, float]) -> str:
    return f"{format_number(band[0])} to {format_value(band[1], 'rad/s')}"


_SUPERSCRIPTS = str.maketrans("-0123456789", "⁻⁰¹²³⁴⁵⁶⁷⁸⁹")
_LAB_UNITS = {
    "m": ((1e-9, "nm"), (1e-6, "µm"), (1e-3, "mm"), (1.0, "m")),
    "m/s": ((1e-9, "nm/s"), (1e-6, "µm/s")),
    "s": ((1e-6, "µs"), (1e-3, "ms"), (1.0, "s")),
    "N/m": ((1e-6, "µN/m"),),
    "Pa s": ((1e-3, "mPa·s"), (1.0, "Pa·s")),
    "Pa": ((1e-3, "mPa"), (1.0, "Pa")),
    "N s/m": ((1e-9, "nN·s/m"), (1e-6, "µN·s/m")),
    "m2/s": ((1e-12, "µm²/s"),),
    "W": ((1e-3, "mW"), (1.0, "W")),
    "kg/cubic_meter": ((1.0, "kg/m³"),),
    "rad": ((math.pi / 180, "°"),),
}


def lab_unit(unit: str, typical: float = 0.0) -> tuple[float, str]:
    """The size in SI and the name of the unit in which to show values near `typical`."""
    choices = _LAB_UNITS.get(unit.replace("^", "").replace("²", "2"), ((1.0, unit),))
    return next((choice for choice in reversed(choices) if abs(typical) >= 0.9995 * choice[0]), choices[0])


def format_value(value: float | None, unit: str, digits: int = 3) -> str:
    """`format_value(0.0213, "Pa s")` is `21.3 mPa·s`."""
    if value is None:
        return NOT_DETERMINED
    if unit == "K":
        return f"{format_number(round(value - _ZERO_CELSIUS, 6), digits)} °C"
    size, name = lab_unit(unit, value)
    return f"{format_number(value / size, digits)} {name}".strip()


def format_power_of_ten(value: float) -> str:
    """`2×10⁻⁵` or `10⁶`, for an axis."""
    digits, power = f"{value:.2e}".split("e")
    return f"{float(digits):g}×10".removeprefix("1×") + str(int(power)).translate(_SUPERSCRIPTS)


def format_percent(fraction: float, digits: int = 2) -> str:
    return f"{format_number(100 * fraction, digits)}%"


def format_duration(seconds: float) -> str:
    if seconds < 120:
        return format_value(seconds, "s")
    size, name = (60, "min") if seconds < 7200 else (3600, "h") if seconds < 172_800 else (86_400, "days")
    return f"{format_number(seconds / size, 2 if seconds < 100 * size else 3)} {name}"


def format_planned_duration(seconds: float | None) -> str:
    """A plan has none if a day is not enough."""
    return format_duration(seconds) if seconds else "more than a day"


def estimate_parts(estimate: "Estimate") -> tuple[str, str]:
    """The value with its unit, and its interval: `("21.3 mPa·s", "18.5 to 24.1")`, or a bound and no interval."""
    value, low, high = estimate.value, estimate.low, estimate.high
    if value is None:
        if low is None and high is None:
            return NOT_DETERMINED, ""
        if low is None or high is None:
            return (">" if high is None else "<") + " " + format_value(low or high or 0.0, estimate.unit, 2), ""
        return f"{format_value(low, estimate.unit, 2)} to {format_value(high, estimate.unit, 2)}", ""
    size, name = lab_unit(estimate.unit, value)
    limits = [limit for limit in (low, high) if limit is not None]
    # The value is shown to the second digit of its distance from the nearer limit.
    step = max(min((abs(limit - value) for limit in limits), default=0.1 * abs(value)), 1e-5 * abs(value)) / size
    decimals = min(max(1 - math.floor(math.log10(step)), 0), 9) if step > 0 else 0

    def text(number: float) -> str:
        shown = f"{number / size:.{decimals}f}"
        return shown if float(shown) and abs(number) <= 30 * abs(value) else format_number(number / size, 2)

    if low is not None and high is not None:
        interval = f"{text(low)} to {text(high)}"
    else:
        interval = "".join(f"{'above' if high is None else 'below'} {text(limit)}" for limit in limits)
    return f"{text(value)} {name}".strip(), interval


def format_estimate(estimate: "Estimate") -> str:
    """`21.3 mPa·s (18.5 to 24.1)`, `> 40 s` or `not determined`."""
    value, interval = estimate_parts(estimate)
    return f"{value} ({interval})" if interval else value
