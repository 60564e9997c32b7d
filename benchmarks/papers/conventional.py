"""Smith et al.: Figs. 1, 3, 4 and 5, on the conventional analysis."""

import numpy as np
from matplotlib.cm import ScalarMappable
from matplotlib.colors import LogNorm

from benchmarks.papers import newtonian as paper
from benchmarks.papers.figures import COLOURS, MARKERS, comparison, panels, percents, save
from benchmarks.papers.newtonian import DURATIONS, RATE, STIFFNESS, VISCOSITIES

BY_STIFFNESS = ScalarMappable(LogNorm(0.01, 5), "viridis")
EXAMPLES = {(1e-3, 0.25): 13.26, (1e-2, 1.5): 7.96, (0.1, 4): 2.12, (1.0, 5): 0.27}
"""Fig. 1E: the viscosity, the stiffness in µN/m, and the decay rate in the caption."""
LONG_TRACES = 8


def style(run, **more):
    marker = MARKERS[VISCOSITIES.index(run.viscosity)]
    return {
        "color": BY_STIFFNESS.to_rgba(run.stiffness * 1e6),
        "marker": marker,
        "linestyle": "",
        "markersize": 3,
    } | more


def explain_styles(figure, ax):
    figure.colorbar(BY_STIFFNESS, ax=figure.axes[-1], label="stiffness (µN/m)")
    for viscosity, marker in zip(VISCOSITIES, MARKERS, strict=True):
        ax.plot([], [], marker, color="grey", label=f"{viscosity:g} Pa·s")
    ax.legend()


def figure_1(runs):
    figure, (cloud, msd, collapsed, npaf) = panels(
        ("B, C: water, 0.25 µN/m", "x (nm)", "y (nm)", "linear linear"),
        ("D: 48 traces", "lag (s)", "MSD (µm²)", "log log"),
        ("D, inset", "λ × lag", "NMSD", "log log"),
        ("E: with exp(−λ lag)", "lag (s)", "NPAF", "log linear"),
        width=2.9,
    )
    positions = 1e9 * paper.trace(1e-3, STIFFNESS, 1024, 0).positions
    cloud.plot(*positions[::50].T, ",", color=COLOURS[0], label="1024 s")
    cloud.plot(*positions[:1000].T, color=COLOURS[1], linewidth=0.5, label="1 s")
    cloud.legend()
    rates = []
    for run in runs:
        curves, line = run.curves, style(run, marker="", linestyle="-", linewidth=0.8)
        msd.plot(curves.msd.x, 1e12 * curves.msd.value.sum(axis=1), **line)
        collapsed.plot(curves.nmsd.x / run.trap_time, curves.nmsd.value.mean(axis=1), **line)
        if (run.viscosity, round(run.stiffness * 1e6, 3)) in EXAMPLES:
            npaf.plot(curves.npaf.x, curves.npaf.value.mean(axis=1), **style(run))
            npaf.plot(curves.npaf.x, np.exp(-curves.npaf.x / run.trap_time), "k", linewidth=0.7)
            stiffness, viscosity = paper.conventional(paper.trace(run.viscosity, run.stiffness, 1024, 0), 1024)
            rates.append(1 / paper.trap_time(viscosity[0], stiffness[0]))
    scaled = np.geomspace(1e-6, 1e5)
    collapsed.plot(scaled, -np.expm1(-scaled), "k--", linewidth=0.8)
    explain_styles(figure, msd)
    save(figure, "learning-1")
    fitted, printed = (", ".join(f"{rate:.2f}" for rate in values) for values in (rates, EXAMPLES.values()))
    yield comparison("Smith Fig. 1E: decay rates in 1/s, fitted", fitted, f"{printed} (nominal)")


def figure_3(runs):
    figure, (effective, ratio, error) = panels(
        ("A", "nominal De", "effective De", "log log"),
        ("B", "nominal De", "effective / nominal De", "log log"),
        ("C", "nominal De", "error of the stiffness (%)", "log log"),
    )
    for run in runs:
        effective.plot(run.deborahs, run.deborahs / run.stiffness_ratios, **style(run))
        ratio.plot(run.deborahs, 1 / run.stiffness_ratios, **style(run))
        error.plot(run.deborahs, 100 * np.abs(run.stiffness_ratios - 1), **style(run))
    effective.plot([1e-6, 10], [1e-6, 10], "k", linewidth=0.7)
    error.axhline(30, color="k", linewidth=0.7)
    explain_styles(figure, effective)
    save(figure, "learning-3")
    nominal, ratios = np.ravel([run.deborahs for run in runs]), np.ravel([run.stiffness_ratios for run in runs])
    plateau = np.median((nominal / ratios)[nominal > 3])
    yield comparison(
        "Smith Fig. 3A: effective De where the nominal one is over 3", f"{plateau:.2f}", "crossover near 1"
    )
    errors = [np.median(np.abs(ratios - 1)[np.abs(np.log10(nominal / at)) < 0.3]) for at in (1e-3, 0.1, 1)]
    yield comparison(
        "Smith Fig. 3C: error of the stiffness at De = 0.001, 0.1, 1", percents(errors), "accurate at 0.001"
    )


def figure_4(runs):
    figure, (by_time, by_deborah, every) = panels(
        ("A: 0.25 µN/m", "duration (s)", "MAPE of the viscosity (%)", "log log"),
        ("B: 0.25 µN/m", "1 / De", "", "log log"),
        ("C: every stiffness", "1 / De", "", "log log"),
    )
    errors = np.zeros((len(VISCOSITIES), len(DURATIONS)))
    for row, viscosity, colour, marker in zip(errors, VISCOSITIES, COLOURS, MARKERS, strict=True):
        for run in range(LONG_TRACES):
            trajectory = paper.trace(viscosity, STIFFNESS, 1024, run)
            fits = [paper.conventional(trajectory, duration, 32)[1] for duration in DURATIONS]
            row += [np.abs(found / viscosity - 1).mean() / LONG_TRACES for found in fits]
        by_time.plot(DURATIONS, 100 * row, marker=marker, color=colour, label=f"{viscosity:g} Pa·s")
        by_deborah.plot(DURATIONS / paper.trap_time(viscosity, STIFFNESS), 100 * row, marker=marker, color=colour)
    by_time.plot(DURATIONS, [100 * paper.least_error(1e-3, duration) for duration in DURATIONS], "k--", label="bound")
    by_time.legend()
    for run in runs:
        every.plot(1 / run.deborahs, 100 * run.conventional_errors, **style(run))
    explain_styles(figure, every)
    save(figure, "learning-4")
    for column, claim in ((0, "about 33%"), (-1, "1% in water")):
        case = f"Smith Fig. 4A: conventional MAPE at {DURATIONS[column]} s"
        yield comparison(case, percents(errors[:, column]), claim, f"{paper.least_error(1e-3, DURATIONS[column]):.2%}")
    deborahs, all_errors = np.ravel([r.deborahs for r in runs]), np.ravel([r.conventional_errors for r in runs])
    near = np.abs(np.log10(deborahs / 1e-3)) < 0.3
    yield comparison("Smith Fig. 4C: conventional MAPE at De = 0.001", f"{all_errors[near].mean():.1%}", "about 1%")


def figure_5(runs):
    figure, (ax,) = panels(("1024 s, one trace each", "$T_a$", "error of the viscosity (%)", "linear log"), width=5.2)
    positions = np.array([np.log(RATE * run.trap_time) / np.log(RATE * DURATIONS[-1]) for run in runs])
    errors = np.array([run.conventional_errors[-1] for run in runs])
    for run, position, error in zip(runs, positions, errors, strict=True):
        ax.plot(position, 100 * error, **style(run, markersize=5))
    ax.axvline(1 / 3, color="k", linewidth=0.7, label="the paper's minimum")
    explain_styles(figure, ax)
    save(figure, "learning-5")
    means = [
        errors[(low <= positions) & (positions < high)].mean() for low, high in ((0, 0.25), (0.25, 0.42), (0.42, 0.7))
    ]
    case = "Smith Fig. 5: conventional MAPE for T_a under 0.25, near 1/3, and from 0.42 to 0.7"
    yield comparison(case, percents(means, 2), "least at 1/3")
