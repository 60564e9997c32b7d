"""What is said about a drive and about equilibrium, wherever a result is shown."""

from typing import TYPE_CHECKING

from ..units import format_value

if TYPE_CHECKING:
    from ...analysis import Result
    from ...analysis.drive.findings import Equilibrium

_MOVERS = {"stage": "stage", "trap": "trap", "reference": "reference bead"}
_NOTES = {
    "passive": "The sample is in equilibrium: heat alone moves the bead.",
    "active": "The sample is active: more than heat moves the bead.",
}


def equilibrium_of(result: "Result") -> "Equilibrium":
    """Only the Bayesian fit tests it, and release 0.1.0 did not."""
    from ...analysis.drive.findings import Equilibrium

    return result.equilibrium or Equilibrium(reason="This analysis did not test it.")


def equilibrium_notes(result: "Result") -> list[str]:
    """Beside the answer. Most runs cannot tell, which is no news."""
    return [note] if (note := _NOTES.get(equilibrium_of(result).verdict)) else []


def drive_facts(result: "Result", always: bool = False) -> list[tuple[str, str]]:
    """Of a run without a drive, only if `always`."""
    facts, found = [], equilibrium_of(result)
    if drive := result.drive:
        size, response = (format_value(length, "m", 3) for length in (drive.size, drive.response))
        text = f"The {_MOVERS[drive.mover]} moves by {size} RMS, and the bead follows by {response}."
        if drive.delay:
            lag = format_value(abs(drive.delay), "s", 2)
            text += f" Its record is {lag} {'behind' if drive.delay > 0 else 'ahead of'} the bead's."
        facts.append(("Drive", text + " The response is not linear." * (not drive.is_linear)))
    if drive or always or found.verdict in _NOTES:
        facts.append(("Equilibrium", f"{found.verdict.capitalize()}. {found.reason}".strip()))
    return facts


def drive_method(result: "Result") -> str | None:
    if not (drive := result.drive):
        return None
    if drive.mover == "reference":
        how = "The motion of the stage and of the camera was measured on a bead that was stuck to the coverslip"
    else:
        how = f"The {drive.mover} was moved by a recorded waveform"
    delay = ", with a delay between the two records" * (drive.delay is not None)
    return f"{how}, and the trapped bead's response to it was fitted together with its thermal motion{delay}"


def equilibrium_method(result: "Result") -> str | None:
    test = "The fluctuations were compared with the response by the fluctuation-dissipation theorem"
    outcomes = {
        "passive": "and agreed with thermal equilibrium",
        "active": "and exceeded it, so the moduli were taken from the response",
        "unknown": "which did not settle whether the sample was in equilibrium",
    }
    return f"{test}, {outcomes[equilibrium_of(result).verdict]}" if equilibrium_of(result).omegas else None
