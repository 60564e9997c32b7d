"""From the peaks of the candidates to the `Result` that users see."""

import math
from dataclasses import replace

from ..conditions import Conditions
from ..method import Method
from ..notices import Caveat, Correction, Effect, Notice
from ..result import Z95, Estimate, Result
from ..roles import STIFFNESSES, unit_of
from . import checks
from .averaging import fluid_posterior
from .equilibrium import drive_corrections, drive_findings, drive_warnings, equilibrium_of
from .equipartition import equipartition
from .goodness import goodness
from .inference import Inference
from .intervals import Reach
from .parameters import quantities
from .posterior import Part, Peak
from .reported import reported_parameters
from .sluggishness import as_tracked

SATURATING_DEBORAH = 0.05
"""A record shorter than 20 relaxation times tends to hide a slower one."""


def _slowest_time(peak: Peak, reaches: dict[str, Reach]) -> float:
    """Where a stiffness has only an upper limit, the time at that limit: the least that it can be."""
    theta = peak.theta.copy()
    for name, quantity in quantities(peak).items():
        if name in STIFFNESSES and reaches[name][0] is None:
            theta[quantity.indices] += (reaches[name][1] or Z95) * quantity.log_and_deviation(peak)[1]
    return max(peak.posterior.axis_model(theta, axis).slowest_time for axis in range(peak.problem.summary.axes))


def conclude(inference: Inference, conditions: Conditions, model_was_chosen: bool = False) -> Result:
    """`conditions` are those that were given. The inference's own lack the calibrations that it set aside."""
    comparison = inference.comparison
    peak = comparison.chosen
    problem, summary, findings = peak.problem, peak.problem.summary, peak.problem.summary.findings
    conditions = replace(conditions, gain_uncertainty=problem.conditions.gain_uncertainty)
    axes = tuple(peak.posterior.axis_model(peak.theta, axis) for axis in range(summary.axes))
    fit, stiffnesses = problem.rig.misfit or goodness(peak), STIFFNESSES[: summary.axes * conditions.has_trap]
    nothing = {name: Estimate(None, None, None, unit_of(name)) for name in (*stiffnesses, conditions.friction_name)}
    drive = drive_findings(peak)
    is_linear = drive is None or drive.is_linear
    result = Result(
        method=Method.BAYES,
        model="undetermined",
        samples=summary.samples,
        missing=summary.frames - summary.samples,
        rate=problem.rate,
        conditions=conditions,
        parameters=nothing,
        band=checks.band(peak),
        corrections=(*checks.corrections(peak, axes, comparison.rotation), *drive_corrections(peak)),
        model_was_chosen=model_was_chosen,
        calibrations=problem.conditions.calibrations,
        goodness=fit,
        axes=axes,
        rotation=comparison.rotation,
        drive=drive,
        equilibrium=equilibrium_of(peak, is_linear),
    )
    if refusal := checks.refusal(peak, is_linear, conditions.noise):
        return replace(result, warnings=(refusal,))

    posterior = fluid_posterior(comparison, inference.faint_faults, inference.active)
    if inference.faint_filter and inference.faint_filter.is_evident:
        text = "The positions may have been smoothed a little, which the limits allow for."
        hint = Correction(Effect.FILTER, math.pi * problem.rate, "rad/s", text)
        result = replace(result, corrections=(*result.corrections, hint))
    # A relaxation that stands in for a sluggish tracker is a fast one, and leaves the zero-shear viscosity alone.
    richer = comparison.probability(
        lambda p: p.model.rank > peak.model.rank and p.candidate.sluggish >= peak.candidate.sluggish
    )
    parameters, notices = reported_parameters(inference, posterior, conditions, richer)
    if jolted := math.log1p(checks.jolted_share(peak)):
        parameters = {name: estimate.widened(jolted * (estimate.unit != "")) for name, estimate in parameters.items()}
        posterior = posterior.widened(jolted)
    if checks.may_be_stuck(peak, parameters):
        text = "The bead moves by under 3 nm, as a stuck one seems to. If the sample is that stiff, give the noise too."
        return replace(result, warnings=(Notice(Caveat.BARELY_MOVES, text),))
    samples = summary.samples - findings.left_out
    deborah = _slowest_time(peak, inference.reaches[peak.candidate]) * problem.rate / samples
    if peak.model.is_continuous or not conditions.has_trap:
        # Their slowest mode may lie anywhere beyond what the record shows.
        deborah = min(deborah, SATURATING_DEBORAH)
    settled = deborah < SATURATING_DEBORAH and all(parameters[name].low is not None for name in stiffnesses)
    shaking = checks.variances_of(peak, Part.WANDER, Part.SWING, *range(len(problem.rig.resonances)))
    by_variance = {
        name: equipartition(summary.covariance[i, i], shaking[i], samples, axes[i], conditions, settled)
        for i, name in enumerate(stiffnesses)
        if not (problem.rig.is_filtered or problem.rig.activity or jolted)
    }
    if peak.candidate.sluggish:
        axes = tuple(as_tracked(one, peak.parts[Part.SLUGGISHNESS], i, problem.unit) for i, one in enumerate(axes))
    scale = conditions.drag_per_viscosity
    return replace(
        result,
        model=peak.model.name,
        parameters=parameters,
        deborah=deborah,
        deborah_is_lower_bound=not settled,
        warnings=(*checks.warnings(peak, parameters, fit, deborah), *drive_warnings(peak, model_was_chosen), *notices),
        probabilities=comparison.probabilities,
        richer_probability=richer,
        equipartition=by_variance,
        fluid=peak.model.fluid(peak.parts[Part.FLUID], scale) if scale else None,
        axes=axes,
        posterior=posterior,
    )
