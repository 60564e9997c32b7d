"""Real samples: moduli, the zero-shear viscosity and stopping.

100 seeded runs a case (a quarter of `RHEOTRAP_RUNS`) of a 1 µm bead at 1 kHz, with half-frame exposure and 2 nm of
noise, fitted with the default `auto`. The records are drawn from each fluid's spectrum by code that shares nothing with
the fit; the last six fluids lie outside every parametric family. A *known* stiffness and noise are given with random
errors of their stated 3% and 5%. Errors and bands are those of G′ and G″ wherever they have a value, after 60 s. The
transform is compared where both answer. A zero-shear viscosity that does not exist is held by a lower bound. Stopping
is asked for after 20 s, and again after 70% of the wait that it foresees or a tenth more of the record. *Held* counts
the bands of G′, G″ and |G*| from 10 to 100 rad/s.
"""

import zlib
from dataclasses import dataclass, replace

import numpy as np

from benchmarks.harness import Row
from benchmarks.trials import RUNS, pool
from rheotrap.analysis import AnalysisError, Conditions, LiveEstimator, Outlook, StoppingRule, Trajectory, cleaned, fit
from rheotrap.analysis.curves import curves_of, moduli
from tests.analysis.spectral import KELVIN, SAMPLES

RATE, LONGEST = 1000.0, 600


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
        return verdict.outlook is Outlook.DONE, frames / RATE, np.mean(held), holds_viscosity(result, sample)


def rms(values):
    return float(np.sqrt(np.mean(np.square(values))))


def minute_rows(name, runs):
    def share_held(kind):
        shares = [np.mean([held for _, held in run[kind].values()]) for run in runs if run[kind]]
        return np.mean(shares), np.std(shares) / np.sqrt(len(shares))

    decades = np.mean([sum(part == "loss" for part, _ in run["known"]) / 10 for run in runs])
    median = np.median([abs(error) for run in runs for error, _ in run["known"].values()])
    both = [
        (run["known"][p][0], run["transform"][p][0]) for run in runs for p in run["known"].keys() & run["transform"]
    ]
    ours, theirs = (rms(errors) for errors in zip(*both, strict=True))
    (held, error), (noisy, noisy_error) = share_held("known"), share_held("noisy")
    models, counts = np.unique([run["model"] for run in runs], return_counts=True)
    text = f"G″ over {decades:.1f} decades; median error {median:.1%}; RMS {ours:.1%} (transform {theirs:.1%})"
    text += f"; {models[counts.argmax()]} in {counts.max() / len(runs):.0%}"
    yield Row(
        f"{name}: accuracy", text, "≥ 3.5; ≤ 3%; ≤ half", decades >= 3.5 and median <= 0.03 and ours <= theirs / 2
    )
    text = f"{held:.1%} ± {error:.1%}; noise unknown {noisy:.1%} ± {noisy_error:.1%}"
    yield Row(f"{name}: bands hold", text, "90% to 98%; ≥ 90%", 0.9 <= held <= 0.98 and noisy >= 0.9)
    shares = np.mean([run["viscosity"] for run in runs], axis=0)
    text = "{:.0%}; noise unknown {:.0%}; nothing known {:.0%}".format(*shares)
    text += f"; a value in {np.mean([run['valued'] for run in runs]):.0%}"
    yield Row(f"{name}: zero-shear limits hold", text, "≥ 90%", shares.min() >= 0.9)


def stopping_row(name, runs):
    done, seconds, held, viscosity = np.transpose(runs)
    text = f"{done.mean():.0%} done, after {np.median(seconds):.0f} s (at most {seconds.max():.0f} s)"
    text += f"; held {held.mean():.1%}; zero-shear {viscosity.mean():.0%}"
    met = done.all() and min(held.mean(), viscosity.mean()) >= 0.9
    return Row(f"{name}: stopping", text, "all in 600 s; ≥ 90%", met)


def run():
    with pool() as workers:
        for name in SAMPLES:
            yield from minute_rows(name, list(workers.map(Trial(name).minute, range(RUNS // 4), chunksize=10)))
            yield stopping_row(name, list(workers.map(Trial(name).until_stopped, range(RUNS // 4), chunksize=10)))
