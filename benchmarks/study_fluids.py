"""Real samples: moduli, the zero-shear viscosity and stopping.

{COUNT} seeded runs a case of a 1 µm bead at 1 kHz, with half-frame exposure and 2 nm of noise, fitted with the default
`auto`. The records are drawn from each fluid's spectrum by code that shares nothing with the fit; the last six fluids
lie outside every parametric family. A *known* stiffness and noise are given with random errors of their stated 3% and
5%. Errors and bands are those of G′ and G″ wherever they have a value, after 60 s. The RMS error is set against that of
the direct transform, where both answer. The zero-shear figure is the worst of three fits (both known, the noise
unknown, nothing known), and a viscosity that does not exist is held by a lower bound. Stopping is asked for after 20 s,
and again after 70% of the wait that it foresees or a tenth more of the record. *Held* counts the bands of G′, G″ and
|G*| from 10 to 100 rad/s.
"""

import zlib
from dataclasses import dataclass, replace

import numpy as np

from benchmarks.harness import headline
from benchmarks.sampling import Figure, folded, judged, mean, resampled, share, worst
from benchmarks.trials import RUNS, pool
from rheotrap.analysis import AnalysisError, Conditions, LiveEstimator, Outlook, StoppingRule, Trajectory, cleaned, fit
from rheotrap.analysis.curves import curves_of, moduli
from tests.analysis.spectral import KELVIN, SAMPLES

RATE, LONGEST, COUNT = 1000.0, 600, RUNS // 4
HEADLINE = "Rouse chain"


def errors(found, sample):
    """By (modulus, frequency): the error of the logarithm, and whether the band holds the truth."""
    points = {}
    for name, part in (("storage", np.real), ("loss", np.imag)) if found else ():
        band, truth = getattr(found, name), part(sample.modulus(found.omega))
        for i in np.flatnonzero(band.known):
            held = band.low[i] <= truth[i] <= band.high[i]
            points[name, round(10 * np.log10(found.omega[i]))] = np.log(band.value[i] / truth[i]), held
    return points


def holds_viscosity(result, sample):
    viscosity = result.parameters["viscosity"]
    return viscosity.low is not None and viscosity.covers(sample.viscosity)


@dataclass(frozen=True)
class Trial:
    name: str

    def record(self, run, seconds):
        sample, seed = SAMPLES[self.name], (zlib.crc32(self.name.encode()), run, seconds)
        off = np.exp(np.random.default_rng((*seed, 1)).normal(0, [0.05, 0.03, 0.03]))
        known = Conditions(1e-6, KELVIN, 0.5 / RATE, 2e-9 * off[0], tuple(sample.stiffness * off[1:]))
        return sample, known, sample.record(seed, seconds, RATE)

    def minute(self, run):
        sample, known, positions = self.record(run, 60)
        trajectory = Trajectory(positions, RATE)
        result, noisy = fit(trajectory, known), fit(trajectory, replace(known, noise=None))
        try:
            transformed = errors(moduli(curves_of(cleaned(trajectory)), known, result), sample)
        except AnalysisError:
            transformed = {}
        return {
            "model": result.model,
            "known": errors(result.moduli, sample),
            "noisy": errors(noisy.moduli, sample),
            "transform": transformed,
            "viscosity": [
                holds_viscosity(r, sample) for r in (result, noisy, fit(trajectory, Conditions(1e-6, KELVIN)))
            ],
            "valued": result.parameters["viscosity"].value is not None,
        }

    def until_stopped(self, run):
        sample, known, positions = self.record(run, LONGEST)
        estimator, frames = LiveEstimator(RATE, known), 0
        wait = 0.0
        while True:
            end = min(round(max(20_000, 1.1 * frames, frames + 0.7 * wait * RATE)), len(positions))
            estimator.extend(positions[frames:end])
            frames = end
            result, verdict = estimator.check(StoppingRule())
            if verdict.outlook is not Outlook.WAIT or frames == len(positions):
                break
            wait = min(verdict.time_left or 0.0, 3 * frames / RATE)
        found, inside = result.moduli, (result.moduli.omega > 9.9) & (result.moduli.omega < 101)
        size = np.abs(sample.modulus(found.omega)) / found.omega
        held = [held for (_, place), (_, held) in errors(found, sample).items() if 10 <= place <= 20]
        held += list(((found.viscosity.low <= size) & (size <= found.viscosity.high))[inside])
        viscosity = holds_viscosity(result, sample), result.parameters["viscosity"].value is not None
        return verdict.outlook is Outlook.DONE, frames / RATE, np.mean(held), *viscosity


def accuracy_row(name, runs):
    def against_transform(squares):
        ours, theirs = np.sum(squares, axis=0)
        return np.sqrt(ours / theirs)

    def squares(run):
        both = run["known"].keys() & run["transform"]
        return [sum(run[kind][point][0] ** 2 for point in both) for kind in ("known", "transform")]

    decades = mean([sum(part == "loss" for part, _ in run["known"]) / 10 for run in runs], ".2f").at_least(3.5)
    sizes = [np.abs([error for error, _ in run["known"].values()]) for run in runs]
    median = resampled(lambda sizes: np.median(np.concatenate(sizes)), sizes).at_most(0.03)
    ratio = resampled(against_transform, list(map(squares, runs)), ".2f").at_most(0.5)
    models, counts = np.unique([run["model"] for run in runs], return_counts=True)
    text = f"G″ over {decades} decades; median error {median}; {ratio} × the transform's"
    text += f"; {models[counts.argmax()]} in {counts.max() / len(runs):.0%}"
    return judged(f"{name}: moduli from 60 s", text, "≥ 3.5; ≤ 3%; ≤ 0.5", decades, median, ratio)


def limits_row(name, runs):
    def bands(kind):
        return mean([np.mean([held for _, held in run[kind].values()]) for run in runs if run[kind]])

    known, noisy = bands("known").between(0.9, 0.98), bands("noisy").at_least(0.9)
    viscosity = worst(share(held).at_least(0.9) for held in np.transpose([run["viscosity"] for run in runs]))
    banded = np.mean([bool(run["known"] and run["noisy"]) for run in runs])
    text = f"bands {known}, with the noise unknown {noisy} (given in {banded:.0%})"
    text += f"; zero-shear {viscosity} (a value in {np.mean([run['valued'] for run in runs]):.0%})"
    return judged(name, text, "90% to 98%; ≥ 90%; ≥ 90%", known, noisy, viscosity, valued=banded)


def stopping_row(name, runs):
    done, seconds, held, viscosity, valued = np.transpose(runs)
    done, held, viscosity = (
        Figure(done.mean(), form=".0%").at_least(1),
        mean(held).at_least(0.9),
        share(viscosity).at_least(0.9),
    )
    text = f"{done} done, after {np.median(seconds):.0f} s (at most {seconds.max():.0f} s)"
    text += f"; held {held}; zero-shear {viscosity} (a value in {valued.mean():.0%})"
    return judged(f"{name}: stopping", text, "all in 600 s; ≥ 90%", done, held, viscosity)


def run():
    limits = []
    with pool() as workers:
        for name in SAMPLES:
            runs = list(workers.map(Trial(name).minute, range(COUNT)))
            yield headline(accuracy_row(name, runs), name == HEADLINE)
            limits.append(limits_row(name, runs))
            yield stopping_row(name, list(workers.map(Trial(name).until_stopped, range(COUNT))))
    yield from folded("limits hold", limits)
