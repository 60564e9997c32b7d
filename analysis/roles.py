"""What each named parameter of a result is, so that no other code has to read its name."""

from enum import Enum, auto

AXES = ("x", "y")


class Role(Enum):
    STIFFNESS = auto()
    ZERO_SHEAR = auto()
    """The whole fluid's viscosity or, without a radius, its drag."""
    SOLVENT = auto()
    POLYMER = auto()
    RELAXATION_TIME = auto()
    PLATEAU = auto()
    EXPONENT = auto()
    AT_FREQUENCY = auto()
    """G′, G″ or |η*| at `Conditions.frequency`."""
    CROSSOVER = auto()
    DIFFUSION = auto()
    OTHER = auto()


STIFFNESSES = tuple(f"stiffness_{axis}" for axis in AXES)
_FRICTIONS = {"": Role.ZERO_SHEAR, "solvent_": Role.SOLVENT, "polymer_": Role.POLYMER}
_KINDS = {
    **dict.fromkeys(STIFFNESSES, (Role.STIFFNESS, "N/m")),
    **{f"{part}viscosity": (role, "Pa s") for part, role in _FRICTIONS.items()},
    **{f"{part}drag": (role, "N s/m") for part, role in _FRICTIONS.items()},
    "relaxation_time": (Role.RELAXATION_TIME, "s"),
    "plateau_modulus": (Role.PLATEAU, "Pa"),
    "plateau_stiffness": (Role.PLATEAU, "N/m"),
    "exponent": (Role.EXPONENT, ""),
    "storage_modulus": (Role.AT_FREQUENCY, "Pa"),
    "loss_modulus": (Role.AT_FREQUENCY, "Pa"),
    "complex_viscosity": (Role.AT_FREQUENCY, "Pa s"),
    "crossover_frequency": (Role.CROSSOVER, "rad/s"),
    "diffusion": (Role.DIFFUSION, "m2/s"),
}


def _kind(name: str) -> tuple[Role, str]:
    """Several of one kind are numbered, as in `relaxation_time_2`."""
    return _KINDS.get(name.rstrip("_0123456789"), (Role.OTHER, ""))


def role_of(name: str) -> Role:
    return _kind(name)[0]


def unit_of(name: str) -> str:
    return _kind(name)[1]
