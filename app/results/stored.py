"""The stored form of results and conditions: plain names, numbers and sentences, apart from the classes that hold them.

A stored name never changes, so renaming a field means editing the conversion here and nothing on disk. A new field
is read with a default. Only a change of meaning needs a migration. Parameters, models and codes pass through as text.
What serves only for drawing is not stored, since it is computed again from the positions.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Annotated, Any

from ...analysis import Calibration, Conditions, Correction, Estimate, Goodness, Mover, Notice, Result
from ...analysis.drive.findings import DriveFindings, Equilibrium, State

Plain = dict[str, Any]

MIGRATIONS: list[Callable[[Plain], Plain]] = []
"""The first turns a result of version 1 into version 2, and so on. A result without a `version` is of version 1."""

CONDITIONS = (
    *("radius", "temperature", "exposure", "noise", "stiffness", "height", "stiffness_uncertainty"),
    *("noise_uncertainty", "radius_uncertainty", "pixel_size_uncertainty", "temperature_uncertainty"),
    *("height_uncertainty", "gain_uncertainty", "fluid_density", "frequency"),
)
ENERGY_CURVE = ("omegas", "energy", "low", "high")
UNREADABLE = (AttributeError, KeyError, TypeError, ValueError)


def store_result(result: Result) -> Plain:
    return {
        "version": len(MIGRATIONS) + 1,
        "method": str(result.method),
        "model": str(result.model),
        "samples": result.samples,
        "missing": result.missing,
        "rate": result.rate,
        "conditions": _store_conditions(result.conditions),
        "parameters": {name: _store_estimate(value) for name, value in result.parameters.items()},
        "deborah": result.deborah,
        "deborah_is_lower_bound": bool(result.deborah_is_lower_bound),
        "band": result.band,
        "warnings": [_store_notice(notice) for notice in result.warnings],
        "corrections": [{**_store_notice(c), "size": c.size, "unit": c.unit} for c in result.corrections],
        "probabilities": {str(name): value for name, value in result.probabilities.items()},
        "model_was_chosen": bool(result.model_was_chosen),
        "richer_probability": result.richer_probability,
        "calibrations": [str(calibration) for calibration in result.calibrations],
        "goodness": result.goodness and {"p_value": result.goodness.p_value, "misfit": result.goodness.misfit},
        "equipartition": {name: _store_estimate(value) for name, value in result.equipartition.items()},
        "rotation": result.rotation,
        "drive": result.drive and _store_drive(result.drive),
        "equilibrium": result.equilibrium and _store_equilibrium(result.equilibrium),
    }


def restore_result(stored: Any) -> Result | None:
    """`None` if it is damaged or from a newer release. It can be computed again, so it must block nothing else."""
    try:
        if stored.get("version", 1) > len(MIGRATIONS) + 1:
            return None
        for migrate in MIGRATIONS[stored.get("version", 1) - 1 :]:
            stored = migrate(stored)
        goodness = stored["goodness"]
        return Result(
            method=stored["method"],
            model=stored["model"],
            samples=int(stored["samples"]),
            missing=int(stored["missing"]),
            rate=float(stored["rate"]),
            conditions=_conditions(stored["conditions"]),
            parameters={name: _estimate(value) for name, value in stored["parameters"].items()},
            deborah=_numbers(stored["deborah"]),
            deborah_is_lower_bound=stored["deborah_is_lower_bound"],
            band=_numbers(stored["band"]),
            warnings=tuple(map(_notice, stored["warnings"])),
            corrections=tuple(
                Correction(c["code"], float(c["size"]), c["unit"], c["message"]) for c in stored["corrections"]
            ),
            probabilities={name: float(value) for name, value in stored["probabilities"].items()},
            model_was_chosen=stored["model_was_chosen"],
            richer_probability=float(stored.get("richer_probability", 0.0)),
            calibrations=_calibrations(stored),
            goodness=goodness and Goodness(float(goodness["p_value"]), float(goodness["misfit"])),
            equipartition={name: _estimate(value) for name, value in stored["equipartition"].items()},
            rotation=float(stored["rotation"]),
            drive=_drive(stored["drive"]) if stored.get("drive") else None,
            equilibrium=_equilibrium(stored["equilibrium"]) if stored.get("equilibrium") else None,
        )
    except UNREADABLE:
        return None


def _calibrations(stored: Plain) -> tuple[Calibration, ...]:
    """Release 0.1.0 stored only a warning about those that it set aside."""
    warned = {notice["code"] for notice in stored["warnings"]}
    kept = [c for c in _conditions(stored["conditions"]).calibrations if not {f"{c}_mismatch", f"{c}_unused"} & warned]
    return tuple(map(Calibration, stored.get("calibrations", kept)))


def _store_conditions(conditions: Conditions) -> Plain:
    return {name: getattr(conditions, name) for name in CONDITIONS}


def _conditions(stored: Plain) -> Conditions:
    return Conditions(**{name: _numbers(stored[name]) for name in CONDITIONS if name in stored})


def _store_estimate(e: Estimate) -> Plain:
    return {"value": e.value, "low": e.low, "high": e.high, "unit": e.unit, "systematic": e.systematic}


def _estimate(stored: Plain) -> Estimate:
    value, low, high, systematic = (_numbers(stored[name]) for name in ("value", "low", "high", "systematic"))
    return Estimate(value, low, high, stored["unit"], systematic)


def _store_drive(drive: DriveFindings) -> Plain:
    sizes = {"size": drive.size, "response": drive.response, "delay": drive.delay}
    flags = {"is_linear": bool(drive.is_linear), "tells_plateau": bool(drive.tells_plateau)}
    return {"mover": str(drive.mover)} | sizes | flags


def _drive(stored: Plain) -> DriveFindings:
    size, response, delay = (_numbers(stored[name]) for name in ("size", "response", "delay"))
    return DriveFindings(Mover(stored["mover"]), size, response, delay, stored["is_linear"], stored["tells_plateau"])


def _store_equilibrium(found: Equilibrium) -> Plain:
    return {"verdict": str(found.verdict), "reason": found.reason} | {n: list(getattr(found, n)) for n in ENERGY_CURVE}


def _equilibrium(stored: Plain) -> Equilibrium:
    curve = {name: _numbers(stored[name]) for name in ENERGY_CURVE}
    return Equilibrium(State(stored["verdict"]), stored["reason"], **curve)


def _store_notice(notice: Notice | Correction) -> Plain:
    return {"code": str(notice.code), "message": notice.message}


def _notice(stored: Plain) -> Notice:
    return Notice(stored["code"], stored["message"])


def _numbers(stored: Any) -> Any:
    """Also reads the text that stands for an infinite number in strict JSON."""
    return tuple(map(float, stored)) if isinstance(stored, list | tuple) else None if stored is None else float(stored)


@dataclass(frozen=True)
class _Converted:
    """Has pydantic take a field of a stored dataclass through a pair of the functions above."""

    store: Callable[[Any], Plain | None]
    restore: Callable[[Any], Any]

    def __get_pydantic_core_schema__(self, *_: Any) -> Any:
        from pydantic_core import core_schema

        def restore(stored: Any) -> Any:
            try:
                return self.restore(stored)
            except UNREADABLE as error:
                raise ValueError(str(error)) from None

        store = core_schema.plain_serializer_function_ser_schema(self.store)
        return core_schema.no_info_plain_validator_function(restore, serialization=store)


StoredResult = Annotated[Result | None, _Converted(lambda result: result and store_result(result), restore_result)]
StoredConditions = Annotated[Conditions, _Converted(_store_conditions, _conditions)]
StoredEstimate = Annotated[Estimate, _Converted(_store_estimate, _estimate)]
StoredNotice = Annotated[Notice, _Converted(_store_notice, _notice)]
