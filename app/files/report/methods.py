"""A methods paragraph that says what was done for these runs, and nothing else."""

from collections.abc import Callable, Iterable, Sequence

from ....analysis import Calibration, Result
from ...results.analysed import Analysis
from ...results.recipe import Origin
from ...results.wording import model_label
from ...units import format_duration, format_value

BAYESIAN_PAPER = (
    "Paul et al., Bayesian inference of the viscoelastic properties of a Jeffrey's fluid using optical tweezers"
)
LEARNING_PAPER = (
    "Smith et al., Machine learning opens a doorway for microrheology with optical tweezers in living systems"
)

_METHODS = {
    "bayes": (
        "The trap's stiffness and the fluid's parameters were inferred from the Gaussian likelihood of the positions "
        "under a state-space model of the trapped bead [1], extended by the camera's exposure and tracking noise, "
        "with weak priors. Intervals are 95% limits of the posterior."
    ),
    "acf": (
        "The trap's stiffness and the fluid's parameters were fitted to the autocorrelation function of the "
        "positions [1, 2]. Intervals are 95% limits that allow for the correlation between lags."
    ),
    "cnn": (
        "The viscosity was estimated by a convolutional neural network after [2], trained on simulated traces and "
        "averaged over windows of the record. Its 95% intervals were calibrated on held-out simulated traces."
    ),
    "free": (
        "The viscosity was inferred from the likelihood of the free beads' displacements, allowing for the camera's "
        "exposure, tracking noise and the beads' common drift, and the Stokes-Einstein relation. "
        "Intervals are 95% limits."
    ),
}


def _span(values: Iterable[float | None], text: Callable[[float], str]) -> str:
    """One value, or the range over the runs; empty unless every run has one."""
    values = list(values)
    known = [value for value in values if value is not None]
    return " to ".join(dict.fromkeys([text(min(known)), text(max(known))])) if known == values else ""


def _recording(analyses: Sequence[Analysis]) -> str:
    def span(value: Callable[[Result], float | None], unit: str) -> str:
        return _span((value(analysis.result) for analysis in analyses), lambda number: format_value(number, unit, 4))

    phrases = {
        " of radius {}": span(lambda result: result.conditions.radius, "m"),
        " were recorded at {}": span(lambda result: result.rate, "Hz"),
        " for {}": _span((analysis.result.duration for analysis in analyses), format_duration),
        ", with an exposure of {}": span(lambda result: result.conditions.exposure, "s"),
        ", at {} a pixel": _span(
            (analysis.pixel_size for analysis in analyses), lambda size: format_value(size, "m", 4)
        ),
        ", at a temperature of {}": span(lambda result: result.conditions.temperature, "K"),
    }
    beads = "freely diffusing" if analyses[0].recipe.settings.free_beads else "optically trapped"
    return f"Positions of {beads} beads" + "".join(form.format(text) for form, text in phrases.items() if text) + "."


def methods_paragraph(analyses: Sequence[Analysis], software: str) -> str:
    results = [analysis.result for analysis in analyses]
    models = ", ".join(dict.fromkeys(model_label(result.model) for result in results))
    effects = dict.fromkeys(c.code.replace("_", " ") for result in results for c in result.corrections)
    compared = any(result.model_was_chosen for result in results)

    def where(holds: Callable[[Analysis], object], sentence: str) -> str:
        count = sum(bool(holds(analysis)) for analysis in analyses)
        part = f" ({count} of {len(analyses)} runs)" if count < len(analyses) else ""
        return f"{sentence}{part}." if count else ""

    sentences = [
        _recording(analyses),
        where(lambda a: a.result.conditions.temperature is None, "A temperature of 22 °C was assumed"),
        f"The data were analysed with {software}.",
        *dict.fromkeys(_METHODS.get(result.method.replace("two-step", "bayes"), "") for result in results),
        where(
            lambda a: a.recipe.settings.two_step,
            "The stiffness was first fixed by equipartition, as in the two steps of [1]",
        ),
        where(
            lambda a: Calibration.STIFFNESS in a.result.calibrations,
            "A calibrated stiffness entered with its uncertainty",
        ),
        where(
            lambda a: Calibration.NOISE in a.result.calibrations and a.recipe.origin("noise") is not Origin.FRAMES,
            "The tracking noise was taken from a calibration",
        ),
        where(
            lambda a: Calibration.NOISE in a.result.calibrations and a.recipe.origin("noise") is Origin.FRAMES,
            "The tracking noise was measured by tracking the even and the odd rows of each frame apart",
        ),
        where(lambda a: a.recipe.settings.background, "An image of the empty field was taken out of the frames"),
        where(
            lambda a: a.result.conditions.gain_uncertainty,
            "The intervals allow for the effect of a still pattern or of compression on the tracked displacements",
        ),
        where(lambda a: a.recipe.settings.start or a.recipe.settings.end, "Only a stretch of the record was analysed"),
        f"The fluid's model ({models}) was "
        + ("chosen by Bayesian evidence." if compared else "used for the results."),
        f"The analysis corrected for: {', '.join(effects)}." if effects else "",
        where(lambda a: a.result.conditions.height, "The drag was corrected for the coverslip by Faxén's law"),
        where(
            lambda a: a.moduli,
            "Model-free moduli were obtained from the Fourier transform of the mean squared displacement [2], "
            "corrected for exposure and noise",
        ),
        where(lambda a: a.timeline, "The viscosity was also fitted in sliding windows and tested for changes"),
        "Systematic uncertainties of the radius, pixel size and temperature are given apart from the intervals.",
    ]
    return " ".join(filter(None, sentences))
