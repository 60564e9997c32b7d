"""What is said about a drive and about equilibrium, wherever a result is shown."""

from typing import TYPE_CHECKING

from ..units import format_value

if TYPE_CHECKING:
    from ...analysis import Result
    from ...analysis.drive.findings import Equilibrium

NOTABLE_DELAY = 0.02
"""In frames."""
_MOVERS = {"stage": "stage", "trap": "trap", "reference": "reference bead"}
_NOTES = {
    "passive": "No activity was found: heat explains the bead's motion at the frequencies that were driven.",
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
    """Of a run without a drive, only if `always`. The drive's size is among the corrections."""
    facts, drive, found = [], result.drive, equilibrium_of(result)
    if drive and drive.delay and abs(drive.delay) * result.rate > NOTABLE_DELAY:
        lag = f"{format_value(abs(drive.delay), 's', 2)} {'behind' if drive.delay > 0 else 'ahead of'}"
        facts.append(
            ("Delay", f"The record of the {_MOVERS[drive.mover]} was fitted as {lag} that of the trapped bead.")
        )
    if drive or always or found.verdict in _NOTES:
        facts.append(("Equilibrium", f"{found.verdict.capitalize()}. {found.reason}".strip()))
    return facts


def drive_method(result: "Result") -> str | None:
    if not (drive := result.drive):
        return None
    if drive.mover == "reference":
        how = "The motion of the stage and of the camera was measured on a bead that was stuck to the coverslip"
    else:
        how = f"The {drive.mover} was moved along a recorded course"
    if not drive.was_fitted:
        return f"{how}, and what went with it was taken out of the trapped bead's motion"
    return f"{how}, and the trapped bead's response was fitted together with its thermal motion, allowing for a delay"


def equilibrium_method(result: "Result") -> str | None:
    test = "The fluctuations were compared with the response by the fluctuation-dissipation theorem"
    outcomes = {
        "passive": "and agreed with thermal equilibrium",
        "active": "and exceeded it, so the moduli were taken from the response",
        "unknown": "which did not settle whether the sample was in equilibrium",
    }
    return f"{test}, {outcomes[equilibrium_of(result).verdict]}" if equilibrium_of(result).omegas else None
