"""Which numbers lead a result, and what has to be said beside them. Every front end takes its headline from here."""

from typing import TYPE_CHECKING

from ...analysis.roles import Role, role_of
from ..units import NOT_DETERMINED, format_estimate, format_value
from .driven import equilibrium_notes

if TYPE_CHECKING:
    from ...analysis import Estimate, Result

_SYMBOLS = {"storage_modulus": "G′", "loss_modulus": "G″", "complex_viscosity": "|η*|", "complex_modulus": "|G*|"}
PLATEAU_IN_STIFFNESS = "Without a calibration, the stiffness includes any elastic plateau of the sample."


def leading(result: "Result") -> "dict[str, Estimate]":
    """A gel's plateau, the viscosity of a fluid with a few parameters, or else the moduli at the stated frequency."""
    if result.is_gel:
        return result.with_role(Role.PLATEAU)
    if not result.has_few_parameters:
        moduli = {name: e for name in ("storage_modulus", "loss_modulus") if (e := result.parameters.get(name))}
        if (flow := result.zero_shear) and flow.value and not all(estimate.value for estimate in moduli.values()):
            return result.with_role(Role.ZERO_SHEAR)  # At this frequency it flows, and G′ has only a bound.
        for choice in (moduli, result.with_role(Role.EXPONENT)):
            if any(estimate.value is not None for estimate in choice.values()):
                return choice
    return result.with_role(Role.ZERO_SHEAR)


def answer_precision(result: "Result") -> float | None:
    """Of the best known of the leading numbers."""
    return min((e.precision for e in leading(result).values() if e.precision is not None), default=None)


def worth_showing(result: "Result") -> "dict[str, Estimate]":
    """The leading parameters first. A Newtonian fluid's moduli repeat its viscosity, so they have to be asked for."""
    is_plain = not result.viscoelastic and result.conditions.frequency == type(result.conditions).frequency
    rest = {name: e for name, e in result.parameters.items() if not (is_plain and role_of(name) is Role.AT_FREQUENCY)}
    first = leading(result) | result.with_role(Role.EXPONENT)
    return first | rest


def parameter_label(name: str, result: "Result | None" = None) -> str:
    """`polymer_viscosity_2` is `Polymer viscosity 2`. A result adds the frequency that a modulus is taken at."""
    label, role = name.replace("_", " ").capitalize(), role_of(name)
    if result and role is Role.AT_FREQUENCY:
        return f"{_SYMBOLS[name]} at {format_value(result.conditions.frequency, 'rad/s')}"
    if result and role is Role.ZERO_SHEAR and not result.has_few_parameters:
        return f"Zero-shear {name}"
    return f"{label} {_SYMBOLS[name]}" if name in _SYMBOLS else label


def answer_text(result: "Result | None") -> str:
    """In one line: `Viscosity 1.02 mPa·s (0.99 to 1.05)`."""
    if result is None or not (found := leading(result)):
        return NOT_DETERMINED
    if all(role_of(name) is Role.AT_FREQUENCY for name in found):
        moduli = ", ".join(f"{_SYMBOLS[name]} {format_estimate(estimate)}" for name, estimate in found.items())
        return f"{moduli} at {format_value(result.conditions.frequency, 'rad/s')}"
    return ", ".join(f"{parameter_label(name, result)} {format_estimate(e)}" for name, e in found.items())


def answer_notes(result: "Result") -> list[str]:
    """How to read the numbers. These are facts about the sample or the method, and no fault of the run."""
    notes, zero_shear, conditions = [], result.zero_shear, result.conditions
    if zero_shear and zero_shear.low and zero_shear.high is None and not result.has_few_parameters:
        why = "a gel does not flow" if result.is_gel else "the fluid may relax too slowly to show"
        notes.append(f"The zero-shear {conditions.friction_name} is only a lower bound, since {why}.")
    moduli = [e for name, e in worth_showing(result).items() if role_of(name) is Role.AT_FREQUENCY]
    if moduli and not any(estimate.high for estimate in moduli):
        notes.append(f"The record does not reach {format_value(conditions.frequency, 'rad/s')}.")
    if result.stiffness_includes_plateau and result.model != "undetermined":
        notes.append(PLATEAU_IN_STIFFNESS)
    return notes + equilibrium_notes(result)
