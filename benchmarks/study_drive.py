"""A driven bead.

{COUNT} seeded runs a case, and twice as many where a coverage or a rate of false alarms is measured. They are filmed at
500 Hz, with half-frame exposure (given) and 2 nm of noise (not given), and no calibration
of the stiffness. Records are drawn in the frequency domain by code that shares nothing with the fit. The stage moves as
`plan` designs it, within ±2 µm. Stopping is asked for after 20 s, and again after 80% of the wait that it foresees or a
twentieth more of the record. The time without a drive is that of `plan`. The bound is that of Cramér and Rao for this
drive at the time of each stop, and errors are pooled over the fluid's parameters. η is in mPa·s and k in µN/m. Coverage
and widths are those of the worst parameter, and a run without a value does not cover.
"""

import zlib
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from benchmarks.harness import headline
from benchmarks.sampling import Figure, judged, resampled, rms, share, worst
from benchmarks.trials import RUNS, pool
from rheotrap.analysis import (
    Conditions,
    Fluid,
    LiveEstimator,
    MaxwellMode,
    Mover,
    Outlook,
    StoppingRule,
    Trajectory,
    cramer_rao,
    design_drive,
    fit,
    plan,
)
from tests.analysis.driven import POLYMER, ActiveSample, driven, rumble, tones_of, wandering
from tests.analysis.spectral import KELVIN, SAMPLES, WATER, Sample, relaxing

RATE, COUNT = 500.0, RUNS // 4


@dataclass(frozen=True)
class Case:
    name: str
    fluid: Fluid
    stiffness: float
    radius: float = 1e-6

    def polymer(self, w):
        modes = self.fluid.modes
        solvent = (self.fluid.solvent_viscosity - 1e-3) * 1j * w + self.fluid.plateau_modulus
        return solvent + relaxing(w, [mode.viscosity for mode in modes], [mode.relaxation_time for mode in modes])

    @cached_property
    def told(self):
        return Conditions(self.radius, KELVIN, 0.5 / RATE, fluid_density=0)

    @cached_property
    def setting(self):
        return self.fluid, self.stiffness, replace(self.told, noise=2e-9), RATE

    @cached_property
    def waveform(self):
        return design_drive(*self.setting, reach=2e-6)

    @property
    def truth(self):
        (mode,) = self.fluid.modes
        values = self.fluid.viscosity, self.fluid.solvent_viscosity, mode.viscosity, mode.relaxation_time
        return dict(
            zip(("viscosity", "solvent_viscosity", "polymer_viscosity", "relaxation_time"), values, strict=True)
        )

    def record(self, run, seconds, kind=Sample, **options):
        sample = kind(self.polymer, self.stiffness, radius=self.radius)
        return driven(sample, (zlib.crc32(self.name.encode()), run), seconds, tones_of(self.waveform), **options)

    def until_stopped(self, run):
        planned = plan(*self.setting, drive=(Mover.STAGE, self.waveform)).duration
        record, estimator = self.record(run, 100 * np.ceil(planned / 50 + 2)), LiveEstimator(RATE, self.told)
        now = wait = 0.0
        while True:
            piece = record.between(now, now := min(max(20, 1.05 * now, now + 0.8 * wait), record.duration))
            estimator.extend(piece.positions, piece.drive)
            result, verdict = estimator.check(StoppingRule())
            if verdict.outlook is not Outlook.WAIT or now == record.duration:
                break
            wait = min(verdict.time_left or now, 6 * now)
        bounds = cramer_rao(*self.setting, now, drive=(Mover.STAGE, self.waveform))
        found = [(result.parameters.get(name), truth, bounds[name]) for name, truth in self.truth.items()]
        errors = [np.log(e.value / truth) / bound if e and e.value else np.nan for e, truth, bound in found]
        held = [bool(e and e.value and e.covers(truth)) for e, truth, _ in found]
        return verdict.outlook is Outlook.DONE, now, errors, held

    def gel(self, run):
        found = [fit(self.record(run, 200, delay=delay), self.told).parameters for delay in (0.0, 2.0 - run % 5)]
        truths = {"stiffness_x": self.stiffness, "plateau_modulus": self.fluid.plateau_modulus}
        return [
            [(p[name].value if name in p and p[name].value else 0) / t - 1 for name, t in truths.items()] for p in found
        ]

    def active(self, run):
        result = fit(self.record(run, 100, ActiveSample), self.told)
        errors = [
            (result.parameters[name].value or 0) / t - 1 for name, t in (("viscosity", 1e-3), ("stiffness_x", 2e-6))
        ]
        return result.equilibrium.verdict == "active", *errors


def jeffreys(solvent, polymer, time):
    return Fluid(solvent, (MaxwellMode(polymer, time),))


SLOW = [
    Case("η₀ 1, η₁ 20, τ₁ 2 s, k 1.4", jeffreys(1e-3, 0.02, 2.0), 1.4e-6, 1.95e-6),
    Case("η₀ 1, η₁ 20, τ₁ 2 s, k 5", jeffreys(1e-3, 0.02, 2.0), 5e-6, 1.95e-6),
    Case("η₀ 50, η₁ 2000, τ₁ 1 s, k 20", jeffreys(0.05, 2.0, 1.0), 20e-6),
]
GELS = [
    Case("a gel of 0.2 Pa, η₀ 1, k 2", Fluid(1e-3, plateau_modulus=0.2), 2e-6),
    Case("a gel of 2 Pa, η₀ 20, k 10", Fluid(0.02, plateau_modulus=2.0), 10e-6),
]
ACTIVE = Case("water with a force of 0.1 pN that lasts 0.5 s", Fluid(1e-3), 2e-6)
PASSIVE = [WATER, POLYMER, SAMPLES["power law, exponent 0.5"], SAMPLES["Rouse chain"], SAMPLES["actin gel"]]


def disturbed(run):
    record, random = driven(PASSIVE[run % len(PASSIVE)], (1, run), 60), np.random.default_rng((2, run))
    time = np.arange(len(record))[:, None] / RATE
    hum = sum(5e-9 * np.sin(2 * np.pi * hertz * time + random.uniform(0, 7, 2)) for hertz in (50.02, 100.04))
    rig = hum + 1e-9 * time * random.standard_normal(2) + wandering(run, len(record), RATE, random.choice([3e-9, 1e-8]))
    return str(fit(Trajectory(record.positions + rig, RATE, record.drive), ACTIVE.told).equilibrium.verdict)


def beside_reference(run):
    """Still, with a camera that wanders, and with a stage that vibrates: the widths, and whether they hold."""
    truth = Case("", jeffreys(1e-3, 0.02, 0.2), 2e-6).truth | {"stiffness_x": 2e-6}
    still, shaken = (driven(POLYMER, (3, run), 200, rumble(run, size=size), Mover.REFERENCE) for size in (0, 3e-8))
    shift = wandering(run, len(still), RATE, 1e-8)
    records = Trajectory(still.positions, RATE), still.mapped(lambda rows: rows + shift), shaken
    found = []
    for record in records:
        parameters = fit(record, ACTIVE.told).parameters
        estimates = [(parameters.get(name), value) for name, value in truth.items()]
        found.append([(e.precision, e.covers(value)) if e and e.value else (np.inf, False) for e, value in estimates])
    return found


def slow_row(case, runs):
    done, seconds, errors, held = map(np.array, zip(*runs, strict=True))
    passive = plan(*case.setting).duration
    sooner = resampled(lambda seconds: passive / np.median(seconds), seconds, ".1f").at_least(30)
    ratio = resampled(lambda errors: np.sqrt(np.nanmean(np.square(errors))), errors, ".2f").at_most(1.2)
    covered = worst(share(column).at_least(0.9) for column in held.T)
    text = f"{sooner} times sooner ({np.median(seconds):.0f} s against {passive:,.0f} s); {done.mean():.0%} done"
    text += f"; {ratio} × bound; covers {covered} (a value in {np.isfinite(errors).mean(axis=0).min():.0%})"
    return judged(f"driven against passive: {case.name}", text, "≥ 30; ≤ 1.2 × bound; ≥ 90%", sooner, ratio, covered)


def gel_row(case, runs):
    plain, delayed = np.transpose(runs, (1, 0, 2))
    stiffness, plateau = (resampled(rms, column).at_most(0.03) for column in plain.T)
    text = f"RMS error {stiffness} in k and {plateau} in the plateau"
    text += f"; a delay moves them by {np.abs(plain - delayed).max():.1%} at most"
    return judged(f"{case.name}, 200 s", text, "≤ 3% RMS", stiffness, plateau)


def active_row(runs):
    called, *errors = np.transpose(runs)
    called = share(called).at_least(0.95)
    viscosity, stiffness = (Figure(np.abs(column).max()).at_most(0.05) for column in errors)
    text = f"called active in {called}; the worst run is off by {viscosity} in η and {stiffness} in k"
    return judged(f"{ACTIVE.name}, 100 s", text, "≥ 95%; ≤ 5%", called, viscosity, stiffness)


def passive_row(verdicts):
    called = share([verdict == "active" for verdict in verdicts]).below(0.02)
    text = (
        f"called active in {called} of {len(verdicts)} runs, passive in {verdicts.count('passive') / len(verdicts):.0%}"
    )
    return judged("five passive fluids with drift, wander and mains lines, 60 s", text, "< 2% active", called)


def reference_rows(runs):
    widths, held = np.moveaxis(np.array(runs, float), -1, 0)
    for number, name in enumerate(("a camera that wanders by 10 nm/√s", "a stage that vibrates by 30 nm"), 1):

        def widening(widths, number=number):
            medians = np.median(widths, axis=0)
            return (medians[number] / medians[0]).max()

        ratio = resampled(widening, widths, ".2f").at_most(1.2)
        covered = worst(share(column).at_least(0.9) for column in held[:, number].T)
        given = np.isfinite(widths[:, number]).mean(axis=0).min()
        text = f"{ratio} × the width on a still rig; covers {covered} (a value in {given:.0%})"
        yield judged(f"{name}, with a reference bead", text, "≤ 1.2; ≥ 90%", ratio, covered)


def run():
    with pool() as workers:

        def each(trial, count=COUNT):
            return list(workers.map(trial, range(count), chunksize=5))

        for case in (*SLOW, *GELS, ACTIVE):
            assert case.waveform  # designed once here, and not again in each worker
        for case in SLOW:
            yield headline(slow_row(case, each(case.until_stopped, 2 * COUNT)), case is SLOW[0])
        for case in GELS:
            yield gel_row(case, each(case.gel))
        yield active_row(each(ACTIVE.active))
        yield passive_row(each(disturbed, 2 * COUNT))
        yield from reference_rows(each(beside_reference, 2 * COUNT))
