"""The JSON object that `--json` prints for a result. SI units."""

import dataclasses
import json
import math
from typing import TYPE_CHECKING, Any

from ..results.answer import leading
from ..results.driven import equilibrium_of

if TYPE_CHECKING:
    from ...analysis import Result


def result_object(result: "Result") -> dict[str, Any]:
    drive, found = result.drive, equilibrium_of(result)
    curve = {"omega_rad_s": found.omegas, "energy_kt": found.energy, "low_kt": found.low, "high_kt": found.high}
    return {
        "model": result.model,
        "method": result.method,
        "samples": result.samples,
        "missing": result.missing,
        "rate_hz": result.rate,
        "duration_s": result.duration,
        "deborah": result.deborah,
        "deborah_is_lower_bound": result.deborah_is_lower_bound,
        "parameters": result.parameters,
        "headline": list(leading(result)),
        "stiffness_includes_plateau": result.stiffness_includes_plateau,
        "warnings": result.warnings,
        "corrections": result.corrections,
        "band_rad_s": result.band,
        "probabilities": result.probabilities,
        "goodness": result.goodness,
        "equipartition": result.equipartition,
        "rotation_rad": result.rotation,
        "drive": drive
        and {
            "mover": drive.mover,
            "size_m": drive.size,
            "response_m": drive.response,
            "delay_s": drive.delay,
            "is_linear": drive.is_linear,
        },
        "equilibrium": {"verdict": found.verdict, "reason": found.reason, "curve": curve},
        "conditions": result.conditions,
    }


def json_line(content: dict[str, Any]) -> str:
    """Strict JSON in ASCII: dataclasses become objects, and a number that is not finite becomes null."""
    return json.dumps(_plain(content), allow_nan=False, default=str)


def _plain(value: Any) -> Any:
    if dataclasses.is_dataclass(value):
        value = {field.name: getattr(value, field.name) for field in dataclasses.fields(value)}
    elif hasattr(value, "tolist"):
        value = value.tolist()
    if isinstance(value, dict):
        return {key: _plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_plain(item) for item in value]
    return None if isinstance(value, float) and not math.isfinite(value) else value
