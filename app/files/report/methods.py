"""A methods section that says what was done for these runs, and nothing else."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence

from ....analysis import Calibration, Caveat, Effect, Result
from ....analysis.method import Method
from ...results.analysed import Analysis
from ...results.driven import drive_method, equilibrium_method
from ...results.recipe import Origin
from ...results.wording import shortened
from ...units import format_duration, format_value

REFERENCES = (
    "Paul et al., Bayesian inference of the viscoelastic properties of a Jeffrey's fluid using optical tweezers. "
    "Scientific Reports (2021). doi:10.1038/s41598-021-81094-x",
    "Smith et al., Machine learning opens a doorway for microrheology with optical tweezers in living systems. "
    "AIP Advances (2023). doi:10.1063/5.0161014",
)

_METHODS: dict[str, str] = {
    Method.BAYES: (
        "The fluid was inferred by Bayesian analysis of the bead's thermal motion, which extends [1] to any linear "
        "fluid: the Gaussian likelihood of the positions was evaluated on their spectrum, with the camera's exposure, "
        "aliasing and tracking noise in the model, and with weak priors. Intervals are 95% limits of the posterior"
    ),
    Method.ACF: (
        "The trap's stiffness and the fluid's parameters were fitted to the autocorrelation function of the "
        "positions [1, 2]. Intervals are 95% limits that allow for the correlation between lags"
    ),
    Method.NETWORK: (
        "The viscosity was estimated by a convolutional neural network after [2], trained on simulated traces and "
        "averaged over windows of the record. Its 95% intervals were calibrated on held-out simulated traces"
    ),
    Method.FREE_BEADS: (
        "The fluid was inferred from the likelihood of the free beads' displacements, allowing for the camera's "
        "exposure, tracking noise and the beads' common drift. Intervals are 95% limits"
    ),
}
_FLUIDS = {
    "newtonian": "a Newtonian fluid",
    "jeffreys": "a Jeffreys fluid",
    "maxwell": "a solvent with several Maxwell modes",
    "kelvin-voigt": "a Kelvin-Voigt gel",
    "power-law": "a power law",
    "spectrum": "a smooth spectrum of relaxation times",
    "undetermined": "no determined fluid",
}
_TRACKERS = {
    "template": "by matching a template that was learned from its own image",
    "centroid": "by its centroid",
    "radial": "by its centre of radial symmetry",
}
_EFFECTS = {
    Effect.GAPS: "Frames without a position were treated as gaps",
    Effect.GLITCHES: "Isolated jumps of the tracker were treated as gaps",
    Effect.KNOCKS: "The frames about a knock were treated as gaps, and any shift that it left was removed",
    Effect.FILLERS: "Rows that only filled in for lost frames were treated as gaps",
    Effect.INTERPOLATED: "Interpolated rows were treated as gaps as far as they could be singled out",
    Effect.DESPIKING: "The limits allow for values that a filter against spikes had replaced",
    Effect.SPARSE: "Stretches with almost no positions were left out",
    Effect.STUCK: "Stretches in which the bead was stuck were left out",
    Effect.STUCK_BEADS: "Beads that did not move were left out",
    Effect.FALSE_LINKS: "Steps that linked two different beads were left out",
    Effect.DRIFT: "Drift was removed",
    Effect.CAMERA_MOTION: "Motion that shifted the trapped bead and the reference bead alike was subtracted",
    Effect.WANDER: "A random wander of the trap's centre, or an uneven flow, was fitted beside the fluid",
    Effect.LINE: "Narrow lines of vibration or mains were removed from the spectrum",
    Effect.RESONANCE: "A broad resonance of the rig was fitted beside the fluid",
    Effect.FILTER: "The positions had been smoothed, so a low-pass filter was fitted with them",
    Effect.SLUGGISHNESS: "An error of the tracker that lasts several frames was fitted beside the fluid",
    Effect.SCATTER: "The intervals were widened by the scatter between the beads",
    Effect.BLUR_AND_NOISE: "The exposure was not known, so blur and noise were fitted as one white term",
    Effect.ROTATION: "The positions were turned onto the trap's principal axes",
    Effect.INERTIA: "Inertia was included, with its strength left open between none and that far from a wall",
    Effect.FAXEN: "The drag was corrected for the coverslip by Faxén's law",
}


def _listed(words: Iterable[str], last: str = "and") -> str:
    *others, final = list(dict.fromkeys(words)) or [""]
    return f"{', '.join(others)} {last} {final}" if others else final


def _span(values: Iterable[float | None], text: Callable[[float], str]) -> str:
    """One value, or the range over the runs; empty unless every run has one."""
    values = list(values)
    known = [value for value in values if value is not None]
    return " to ".join(dict.fromkeys([text(min(known)), text(max(known))])) if known == values else ""


class _Runs:
    def __init__(self, analyses: Sequence[Analysis]) -> None:
        self.analyses = analyses

    def where(self, holds: Callable[[Analysis], object], sentence: str) -> str:
        return self.counted(sum(bool(holds(analysis)) for analysis in self.analyses), sentence)

    def counted(self, count: int, sentence: str) -> str:
        part = f" ({count} of {len(self.analyses)} runs)" if count < len(self.analyses) else ""
        return f"{sentence}{part}." if count else ""

    def each(self, sentence_of: Callable[[Analysis], str | None]) -> list[str]:
        counts = Counter(map(sentence_of, self.analyses))
        return [self.counted(count, sentence) for sentence, count in counts.items() if sentence]

    def span(self, value: Callable[[Result], float | None], unit: str) -> str:
        return _span((value(a.result) for a in self.analyses), lambda number: format_value(number, unit, 4))

    def labelled(self, label: str) -> str:
        """What the runs say under this label, if they all say something."""
        texts = [shortened(analysis.provenance.get(label, ""), 80) for analysis in self.analyses]
        return _listed(texts, "or") if all(texts) else ""


def _sentence(start: str, phrases: dict[str, str]) -> str:
    return start + "".join(form.replace("{}", text) for form, text in phrases.items() if text) + "."


def _recording(runs: _Runs) -> list[str]:
    analyses = runs.analyses
    trapped = (a.result.conditions.has_trap and not a.recipe.settings.free_beads for a in analyses)
    beads = _listed(("optically trapped" if is_held else "freely diffusing" for is_held in trapped), "or")
    filmed = {
        " ({})": runs.labelled("Bead type"),
        " of radius {}": runs.span(lambda result: result.conditions.radius, "m"),
        " were recorded at {}": runs.span(lambda result: result.rate, "Hz"),
        " for {}": _span(
            (a.result.duration if a.result.method != Method.FREE_BEADS else None for a in analyses), format_duration
        ),
        ", with an exposure of {}": runs.span(lambda result: result.conditions.exposure, "s"),
        ", at {} a pixel": _span((a.pixel_size for a in analyses), lambda size: format_value(size, "m", 4)),
        ", at a temperature of {}": runs.span(lambda result: result.conditions.temperature, "K"),
    }
    parts = {"the camera": "Camera", "the objective": "Objective", "the laser power": "Laser power"}
    rig = _listed(f"{part} was {text}" for part, label in parts.items() if (text := runs.labelled(label)))
    return [
        runs.where(lambda a: a.is_simulated, "The data were simulated, and not measured"),
        _sentence(f"Positions of {beads} beads", filmed),
        runs.where(lambda a: a.result.conditions.temperature is None, "A temperature of 22 °C was assumed"),
        rig and f"{rig[0].upper()}{rig[1:]}.",
        *runs.each(
            lambda a: (how := _TRACKERS.get(a.provenance.get("Tracker", ""))) and f"Each bead was tracked {how}"
        ),
        runs.where(lambda a: a.recipe.settings.background, "An image of the empty field was taken out of the frames"),
    ]


def _stiffness(analysis: Analysis) -> str | None:
    result = analysis.result
    if analysis.recipe.settings.two_step:
        return "The stiffness was first fixed by equipartition, as in the two steps of [1]"
    if result.stiffness_includes_plateau:
        return "The stiffness was taken from the record itself, so it includes any elastic plateau of the sample"
    if result.conditions.has_trap and Calibration.STIFFNESS in result.calibrations:
        return "A calibrated stiffness entered with its uncertainty"
    if result.conditions.has_trap and result.was_driven:
        return "The stiffness was measured in the sample itself, from the response and the thermal motion together"
    return None


def _noise(analysis: Analysis) -> str | None:
    if Calibration.NOISE not in analysis.result.calibrations:
        return "The tracking noise was fitted" if analysis.result.method in (Method.BAYES, Method.TWO_STEP) else None
    if analysis.recipe.origin("noise") is Origin.FRAMES:
        return "The tracking noise was measured by tracking the even and the odd rows of each frame apart"
    return "The tracking noise was taken from a calibration"


def _models(runs: _Runs) -> list[str]:
    def fluid(model: str) -> str:
        return _FLUIDS.get(model.partition(":")[0], model)

    chosen = [a.result for a in runs.analyses if a.result.model_was_chosen]
    counts = Counter(fluid(result.model) for result in chosen)
    found = _listed(name + f" in {n} run{'s' * (n > 1)}" * (len(counts) > 1) for name, n in counts.items())
    compared = (
        "Models from a Newtonian fluid to a spectrum of relaxation times were compared by their Bayesian evidence"
    )
    return [
        runs.counted(len(chosen), f"{compared}, which gave {found}"),
        *runs.each(
            lambda a: None if a.result.model_was_chosen else f"The sample was taken to be {fluid(a.result.model)}"
        ),
    ]


def _moduli(analysis: Analysis) -> str | None:
    is_stored = "moduli" in analysis.plots and not (analysis.moduli or analysis.rheometer)
    if analysis.result.moduli or (is_stored and analysis.result.method not in (Method.ACF, Method.NETWORK)):
        averaged = ", averaged over the models by their evidence" * analysis.result.model_was_chosen
        return f"The moduli and their pointwise 95% bands come from the posterior{averaged}"
    transformed = "The moduli come from the Fourier transform of the mean squared displacement [2]"
    return transformed if analysis.moduli or is_stored else None


def methods_paragraphs(analyses: Sequence[Analysis], software: str) -> list[str]:
    """The recording, the inference, and what was corrected."""
    runs = _Runs(analyses)
    inference = [
        f"The data were analysed with {software}.",
        runs.where(lambda a: a.recipe.settings.start or a.recipe.settings.end, "Only a stretch of the record was used"),
        *runs.each(lambda a: _METHODS.get(Method.BAYES if a.result.method == Method.TWO_STEP else a.result.method)),
        *runs.each(lambda a: drive_method(a.result)),
        *runs.each(lambda a: equilibrium_method(a.result)),
        *_models(runs),
        *runs.each(_stiffness),
        *runs.each(_noise),
        *runs.each(_moduli),
        runs.where(lambda a: a.transform and a.result.moduli, "The transform of the MSD [2] is drawn as a cross-check"),
        runs.where(
            lambda a: a.timeline or a.recipe.settings.changes,
            "The viscosity was also fitted in sliding windows and tested for changes",
        ),
    ]
    effects = Counter(code for a in analyses for code in {correction.code for correction in a.result.corrections})
    corrected = [
        *(runs.counted(effects[effect], sentence) for effect, sentence in _EFFECTS.items()),
        runs.where(lambda a: not a.result.conditions.fluid_density, "Inertia was left out"),
        runs.where(lambda a: not a.result.conditions.height, "No correction was made for the coverslip"),
        runs.where(
            lambda a: a.result.conditions.gain_uncertainty, "The intervals allow for an error in the tracker's gain"
        ),
        runs.where(lambda a: a.result.warning(Caveat.POOR_FIT), "The intervals were widened for a remaining misfit"),
        "Systematic uncertainties of the radius, pixel size and temperature are given apart from the intervals.",
    ]
    return [" ".join(filter(None, sentences)) for sentences in (_recording(runs), inference, corrected)]
