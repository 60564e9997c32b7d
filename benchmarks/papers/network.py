"""Smith et al.: Fig. 6, and the accuracy targets of the network and the likelihood on the same traces."""

import numpy as np

from benchmarks.papers import newtonian as paper
from benchmarks.papers.conventional import LONG_TRACES, explain_styles, style
from benchmarks.papers.figures import COLOURS, MARKERS, comparison, panels, percents, save
from benchmarks.papers.newtonian import BEAD, DURATIONS, RATE, STIFFNESS, VISCOSITIES
from benchmarks.sampling import judged, mean, share
from benchmarks.trials import RUNS
from rheotrap.analysis import AnalysisError, Trajectory, fit
from rheotrap.analysis.living import follow_viscosity
from rheotrap.analysis.network import WINDOWS, fit_network

SHORT_TRACES = 5 * RUNS // 2
STEP_TRACES = RUNS // 8
METHODS = {"bayes": fit, "cnn": fit_network}


def figure_6(runs):
    figure, (by_window, by_time, by_deborah) = panels(
        ("A: one window", "duration (s)", "MAPE of the viscosity (%)", "log log"),
        ("B: averages of 1 s windows", "duration (s)", "", "log log"),
        ("C: conventional (filled), network (open)", "1 / De", "", "log log"),
    )
    seconds, single = np.array(WINDOWS) / RATE, []
    for viscosity, colour, marker in zip(VISCOSITIES, COLOURS, MARKERS, strict=True):
        traces = (paper.trace(viscosity, STIFFNESS, 1024, run) for run in range(LONG_TRACES))
        log_errors = [paper.network_log_errors(trajectory, viscosity, STIFFNESS) for trajectory in traces]
        trajectory = paper.trace(viscosity, STIFFNESS, 1024, 0)
        shorter = [paper.network_log_errors(trajectory, viscosity, STIFFNESS, window) for window in WINDOWS[1:]]
        single.append([np.abs(np.expm1(errors)).mean() for errors in (log_errors, *shorter)])
        by_window.plot(seconds, 100 * np.array(single[-1]), marker=marker, color=colour, label=f"{viscosity:g} Pa·s")
        by_time.plot(DURATIONS, 100 * paper.averaged_errors(log_errors), marker=marker, color=colour)
    for ax, durations in ((by_window, seconds), (by_time, DURATIONS)):
        ax.plot(durations, [100 * paper.least_error(1e-3, duration) for duration in durations], "k--", label="bound")
        ax.plot([1, 1], [3, 6], color="grey", linewidth=4, label="paper, 1 s")
    by_time.axhline(0.3, color="grey", linestyle=":", label="paper, at best")
    by_window.legend(loc="lower left")
    by_time.legend()
    for run in runs:
        by_deborah.plot(1 / run.deborahs, 100 * run.conventional_errors, **style(run))
        by_deborah.plot(1 / run.deborahs, 100 * run.network_errors, **style(run, fillstyle="none", markeredgewidth=0.5))
    by_deborah.set_ylim(bottom=0.005)
    explain_styles(figure, by_deborah)
    save(figure, "learning-6")
    claims = ("3 to 6%", None, None, "up to 40%, and 10% at 1 Pa·s")
    for duration, errors, claim in zip(seconds, np.transpose(single), claims, strict=True):
        bound = f"{paper.least_error(1.0, duration):.1%}"
        yield comparison(f"Smith Fig. 6A: network MAPE at {duration:g} s", percents(errors), claim, bound)
    brief = np.ravel([run.deborahs > 1 for run in runs])
    errors = [
        np.ravel([getattr(run, f"{by}_errors") for run in runs])[brief].mean() for by in ("network", "conventional")
    ]
    yield comparison("Smith Fig. 6C: network and conventional MAPE where De > 1", percents(errors), "about 7 and 35%")


def accuracy(method, viscosity, duration, traces):
    """Each answer's absolute error, and whether its interval covers. A trace without an answer is left out."""
    outcomes = []
    for run in range(traces):
        try:
            estimate = METHODS[method](paper.trace(viscosity, STIFFNESS, duration, run), paper.told()).parameters[
                "viscosity"
            ]
        except AnalysisError:
            continue
        if estimate.value is not None:
            outcomes.append((abs(estimate.value / viscosity - 1), estimate.covers(viscosity)))
    return np.transpose(outcomes)


def targets():
    cases = [("bayes", 1, 0.028), ("cnn", 1, 0.03), ("bayes", 1024, 0.003), ("cnn", 1024, 0.003)]
    for method, duration, target in cases:
        traces, claim = (SHORT_TRACES, "3 to 6%") if duration == 1 else (2 * LONG_TRACES, "0.3% at best")
        outcomes = [accuracy(method, viscosity, duration, traces) for viscosity in VISCOSITIES]
        means = [mean(errors, ".2%").at_most(target) for errors, _ in outcomes]
        covered = np.concatenate([covers for _, covers in outcomes])
        ours = f"{', '.join(map(str, means))}; covers {share(covered)}"
        ours += f" (a value in {len(covered):,} of {traces * len(VISCOSITIES):,})"
        beside = f"paper: {claim}; bound: {paper.least_error(1e-3, duration):.2%}; target: ≤ {target:.1%}"
        yield judged(f"`{method}`: MAPE at {duration} s", ours, beside, *means)


def steps():
    """The viscosity doubles or halves at a random time in a 20 s record. The bead carries on from where it was."""
    random, misses = np.random.default_rng(4), []
    for viscosity in VISCOSITIES:
        for run in range(STEP_TRACES):
            moment, factor = round(random.uniform(5, 15), 3), (2, 0.5)[run % 2]
            # A stationary trace read backwards is as good a trace, so both halves can start at the trap's centre.
            before, after = (
                from_centre(paper.trace(eta, STIFFNESS, seconds, run), eta)
                for eta, seconds in ((viscosity, moment), (factor * viscosity, 20 - moment))
            )
            changes = follow_viscosity(Trajectory(np.vstack([before[::-1], after]), RATE), BEAD).changes
            misses.append(abs(changes[0].time - moment) if len(changes) == 1 else np.inf)
    ours = f"median {np.median(misses):.2f} s, worst {max(misses):.2f} s"
    yield comparison(
        f"Error in the time of a twofold step ({len(misses)} records)", ours, target="≤ 1 s", met=max(misses) <= 1
    )


def from_centre(trajectory, viscosity):
    memory = np.exp(-np.arange(len(trajectory)) / (RATE * paper.trap_time(viscosity, STIFFNESS)))
    return trajectory.positions - memory[:, None] * trajectory.positions[0]
