"""Paul et al.: Fig. 1, Fig. 2 and Table 1."""

import math

import numpy as np

from benchmarks.papers.figures import COLOURS, comparison, panels, percents, save
from rheotrap.analysis import AxisModel, Conditions, Fluid, cleaned, cramer_rao, fit
from rheotrap.analysis.acf import scan_acf
from rheotrap.analysis.curves import curves_of
from rheotrap.fake_hardware import simulate

FLUID, STIFFNESS, SHORTEST_TIME = Fluid.jeffreys(1e-3, 0.1, 1.0), 0.1e-6, 0.01
BEAD = Conditions(radius=1.95e-6, temperature=298.15, exposure=0.0, noise=0.0, fluid_density=0.0)
TRUTH = {"stiffness_x": STIFFNESS, "relaxation_time": 1.0, "polymer_viscosity": 0.1, "solvent_viscosity": 1e-3}
SYMBOLS = ("k", "τ₁", "η₁", "η₀")
STEPS = (0.1, 1, 10)
DURATIONS = (100, 200, 500, 1000, 2000, 5000)
RANGES = (0.1, 0.2, 0.5, 1, 2, 5, 10, 30)
TRACES = {0.1: 30, 1: 100, 10: 100}


def trace(step, duration, run):
    rate = 1 / (step * SHORTEST_TIME)
    return simulate(FLUID, STIFFNESS, BEAD, rate, duration, (1, round(rate), duration, run), axes=1)


def bayes_ratios(trajectory):
    """Eq. 12 for the stiffness, and the peak of the joint posterior for the rest, each over its true value."""
    fluid = fit(trajectory, BEAD, "jeffreys").fluid
    stiffness = BEAD.thermal_energy / np.mean(trajectory.positions**2)
    values = stiffness, fluid.modes[0].relaxation_time, fluid.modes[0].viscosity, fluid.solvent_viscosity
    return np.array(values) / list(TRUTH.values())


def acf_ratios(range_fit):
    return np.array([range_fit.values[name] / truth for name, truth in TRUTH.items()])


def bounds(step, duration):
    deviations = cramer_rao(FLUID, STIFFNESS, BEAD, 1 / (step * SHORTEST_TIME), duration, 1, noise_known=True)
    # `cramer_rao` allows for an unknown centre and drift, as `fit` does. Eq. 12 is told that there are none.
    deviations["stiffness_x"] = math.sqrt(2 * AxisModel.of(FLUID, STIFFNESS, BEAD, 1.0).slowest_time / duration)
    return np.array([deviations[name] for name in TRUTH])


def scatter(ratios):
    """The error that 68% of the traces stay within, which for a normal one is its standard deviation."""
    return np.quantile(np.abs(np.log(ratios)), 0.683, axis=0)


def best_range(trajectory):
    return next(row for row in scan_acf(trajectory, BEAD, RANGES) if row.best)


def figure_1():
    figure, axes = panels(*[(f"{s} over its true value", "Ts / τ₁", "", "log linear") for s in SYMBOLS], width=2.8)
    errors = {}
    for step, colour in zip(STEPS, COLOURS, strict=False):
        bands = []
        for duration in DURATIONS:
            runs = TRACES[step] if duration in (500, 2000) else min(TRACES[step] // 2, 24)
            ratios = [bayes_ratios(trace(step, duration, run)) for run in range(runs)]
            errors[step, duration] = scatter(ratios)
            bands.append(np.quantile(ratios, (0.16, 0.5, 0.84), axis=0))
        for ax, (low, middle, high) in zip(axes, np.transpose(bands), strict=True):
            ax.plot(DURATIONS, middle, "o-", color=colour, label=f"Δt / τs = {step:g}")
            ax.fill_between(DURATIONS, low, high, color=colour, alpha=0.2, linewidth=0)
    by_acf = np.transpose([acf_ratios(best_range(trace(0.1, duration, 0))) for duration in DURATIONS])
    for ax, ratios in zip(axes, by_acf, strict=True):
        ax.plot(DURATIONS, ratios, "k^", label="ACF fit, one trace")
        ax.axhline(1, color="k", linewidth=0.6)
    axes[0].set_yscale("log")
    axes[0].legend()
    save(figure, "bayes-1")
    claims = {(0.1, 500): "about 1%", (1, 500): "about 1%", (10, 500): None, (10, 2000): "reliable from here"}
    for (step, duration), claim in claims.items():
        case = f"Paul Fig. 1: error of k, τ₁, η₁, η₀ at Δt/τs = {step:g}, Ts/τ₁ = {duration} ({TRACES[step]} traces)"
        bound = ", ".join(f"{100 * b:.1f}%" if math.isfinite(b) else "none" for b in bounds(step, duration))
        yield comparison(case, percents(errors[step, duration]), claim, bound)
    frames = 500 / (0.1 * SHORTEST_TIME)
    stiffnesses = [BEAD.thermal_energy / np.mean(trace(1, 500, run).positions ** 2) for run in range(300)]
    ours = f"{scatter(np.divide(stiffnesses, STIFFNESS)):.0%}"
    yield comparison("Paul Eq. 12: error of k at Ts/τ₁ = 500", ours, f"{frames**-0.5:.2%}", f"{bounds(1, 500)[0]:.0%}")


def figure_2():
    layouts = [(f"Ts / τ₁ = {duration}", "lag (s)", "ACF (nm²)", "log linear") for duration in (2000, 10000)]
    figure, (*axes, residual) = panels(*layouts, ("Residuals", "lag (s)", "ACF − fit (nm²)", "log symlog"))
    for ax, duration, colour in zip(axes, (2000, 10000), COLOURS, strict=False):
        trajectory = trace(0.1, duration, 0)
        best, acf = best_range(trajectory), curves_of(cleaned(trajectory)).acf
        fluid = Fluid.jeffreys(
            *(best.values[name] for name in ("solvent_viscosity", "polymer_viscosity", "relaxation_time"))
        )
        fitted = AxisModel.of(fluid, best.values["stiffness_x"], BEAD, trajectory.rate).autocovariance(
            acf.x[:, None] * trajectory.rate
        )
        shown = acf.x <= 200
        ax.plot(acf.x[shown], 1e18 * acf.value[shown], ".", color=colour, label="simulated")
        ax.plot(
            acf.x[shown], 1e18 * fitted[shown], "k", linewidth=1, label=f"Eq. 19, fitted to {best.longest_lag:.2g} s"
        )
        ax.legend()
        residual.plot(
            acf.x[shown], 1e18 * (acf.value - fitted)[shown], ".-", color=colour, label=f"Ts / τ₁ = {duration}"
        )
        misses, within = np.abs(acf.value - fitted)[:, 0], acf.x <= best.longest_lag
        growth = misses[shown & ~within].max() / misses[within].max()
        case = f"Paul Fig. 2: largest residual beyond the best range over that within it, Ts/τ₁ = {duration}"
        yield comparison(case, f"{growth:,.0f}× (range {best.longest_lag:.2g} s)", "grows steeply past some lag")
    residual.legend()
    save(figure, "bayes-2")


def table_1():
    traces = TRACES[0.1]
    scans = [scan_acf(trace(0.1, 2000, run), BEAD, RANGES) for run in range(traces)]
    bound = percents(bounds(0.1, 2000))
    for longest, rows in zip(RANGES, zip(*scans, strict=True), strict=True):
        claimed = np.median([[row.least_squares_errors[name] / row.values[name] for name in TRUTH] for row in rows], 0)
        errors = scatter([acf_ratios(row) for row in rows])
        ours = f"{percents(errors)}; least squares claims {percents(claimed, 2)}"
        case = f"Paul Table 1: error of k, τ₁, η₁, η₀ from the ACF to {longest:g} s ({traces} traces)"
        yield comparison(case, ours, "the best range" if longest in (0.5, 1) else None, bound)
