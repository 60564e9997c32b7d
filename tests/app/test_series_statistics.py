from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from rheotrap.analysis import Estimate
from rheotrap.app.results.plots.series import main_figure, series_plot, trend_caption
from rheotrap.app.results.series import Amount, Sample, SeriesContents, SeriesRun, TrendAxes, Variable
from rheotrap.app.results.series_beads import disputed_beads, statuses
from rheotrap.app.results.series_curves import RunCurves, mean_curve
from rheotrap.app.results.series_statistics import main_parameter, summarise
from rheotrap.app.results.series_trend import power_laws
from tests.app.sample_files import made_up_result


def contents(results):
    runs = tuple(SeriesRun(Path(f"run{i}"), "s", bead, result) for i, (bead, result) in enumerate(results))
    return SeriesContents("", (Sample("s"),), runs)


def having(**parameters):
    return replace(made_up_result(1.0), parameters={n: Estimate(*e, "Pa s") for n, e in parameters.items()})


def test_repeats_of_one_bead_are_not_more_beads():
    (summary,) = summarise(contents([(1, made_up_result(1.0))] * 4 + [(2, made_up_result(2.0))]))
    assert (summary.beads, summary.runs, summary.left_out) == (2, 5, 0)
    assert (summary.mean.value, summary.scatter) == pytest.approx((1.5, 0.5**0.5))
    assert summary.fit_error == pytest.approx(np.sqrt((0.01**2 + 0.04**2) / 2))


def test_runs_of_one_bead_that_disagree_are_not_pooled():
    series = contents([(1, made_up_result(9.6e-3)), (1, made_up_result(0.95e-3)), (2, made_up_result(1e-3))])
    assert summarise(series)[0].bead_values == pytest.approx((9.6e-3, 0.95e-3, 1e-3))
    assert [text.split()[0] for text in statuses(series).values()] == ["Disagrees", "Disagrees", "Good"]
    assert "bead 1 of s disagree" in main_figure(series).caption
    assert disputed_beads(contents([(1, made_up_result(1e-3)), (1, having(viscosity=(None, 5.0, None)))]))
    rng = np.random.default_rng(0)
    for error in (0.01, 0.1):
        pairs = np.exp(rng.normal(0, error, (300, 2)))
        assert sum(bool(disputed_beads(contents((1, made_up_result(v, error)) for v in pair))) for pair in pairs) <= 1


def test_a_bead_that_only_bounds_a_value_makes_the_mean_a_bound():
    gel = having(viscosity=(None, 9.0, None), complex_viscosity=(2.0, 1.9, 2.1))
    liquid = having(viscosity=(1.5, 1.0, 2.0), complex_viscosity=(1.0, 0.9, 1.1))
    series = contents([(1, liquid), (2, gel)])
    assert summarise(series)[0].mean == Estimate(None, pytest.approx(5.0, rel=0.01), None, "Pa s")
    assert main_parameter(series) == "complex_viscosity"
    assert [layer.style for layer in series_plot(series).layers if np.isfinite(layer.y).any()] == ["rings", "above"]


def test_a_parameter_that_some_fits_lack_has_no_mean_but_a_failed_run_costs_nothing():
    runs = [(1, having(relaxation_time=(1.0, 0.9, 1.1))), (2, made_up_result(1.0))]
    assert summarise(contents(runs), "relaxation_time")[0].mean.value is None
    runs[1] = 2, made_up_result(1.0, model="undetermined")
    assert summarise(contents(runs), "relaxation_time")[0].mean.value == pytest.approx(1.0)


def test_a_one_sided_doubt_stays_on_its_side_and_does_not_average_out():
    doubtful = having(viscosity=(1.0, 0.95, 4.0))
    (one,), (many,) = (summarise(contents(enumerate([doubtful] * count))) for count in (1, 9))
    assert (one.mean.low, one.mean.high) == pytest.approx((0.95, 4.0))
    assert (many.mean.low, many.mean.high) == pytest.approx((0.983, 3.87), rel=0.002)


def test_a_shared_calibration_does_not_average_out():
    alone = made_up_result(1.0, error=0.04)
    calibrated = replace(alone, conditions=replace(alone.conditions, stiffness=4e-6, stiffness_uncertainty=0.03))
    precisions = [summarise(contents(enumerate([result] * 16)))[0].mean.precision for result in (alone, calibrated)]
    assert precisions == pytest.approx([1.96 * 0.01, 1.96 * 0.03], rel=0.01)


def test_the_interval_of_the_mean_covers_when_beads_differ_by_more_than_their_fits():
    rng = np.random.default_rng(0)
    samples = rng.normal(1, 0.1, (600, 4)) * rng.normal(1, 0.02, (600, 4))
    means = [summarise(contents(enumerate(map(made_up_result, beads))))[0].mean for beads in samples]
    assert 0.92 < np.mean([mean.covers(1) for mean in means]) < 0.98


def table(steps, values, floor=0.0):
    """Below the `floor`, a value is only bounded by it."""
    known = np.where(values > floor, values, np.nan)
    return np.array([steps, known, known / 1.02, np.where(values > floor, values * 1.02, floor)])


def test_a_curve_that_only_the_stiff_beads_determine_is_not_their_mean():
    steps = np.arange(30.0)
    beads = np.outer([0.2, 1.0, 1.0, 1.8], 10 ** (steps / 10))
    curve = mean_curve([[table(steps, bead, floor=30.0)] for bead in beads])
    given, truth = np.isfinite(curve.mean), beads.mean(axis=0)
    assert curve.mean[given] == pytest.approx(truth[given], rel=0.07)
    assert (
        0
        < np.count_nonzero(given & (curve.measured < 4))
        < np.count_nonzero((curve.measured > 0) & (curve.measured < 4))
    )
    assert (curve.high >= truth).all()


def test_a_mean_curve_has_no_step_where_a_short_run_ends():
    steps = np.arange(-10.0, 30.0)
    beads = np.outer([0.5, 1.0, 3.0], 10 ** (0.07 * steps))
    spans = slice(0, 40), slice(5, 40), slice(15, 30)
    curve = mean_curve([[table(steps[span], bead[span])] for bead, span in zip(beads, spans, strict=True)])
    assert curve.mean[5:] == pytest.approx(beads.mean(axis=0)[5:])
    assert curve.scatter[5:] == pytest.approx(beads.std(axis=0, ddof=1)[5:])
    assert np.isnan(curve.mean[:5]).all()


def test_the_limits_of_a_mean_curve_cover():
    rng, steps = np.random.default_rng(1), np.arange(2.0)
    curves = [mean_curve([[table(steps, np.full(2, v))] for v in rng.normal(1, 0.1, 4)]) for _ in range(500)]
    assert 0.92 < np.mean([curve.low[0] < 1 < curve.high[0] for curve in curves]) < 0.98


def test_repeats_of_a_bead_count_once_in_its_curve():
    one, three = (RunCurves({"loss": table(np.arange(3.0), np.full(3, value))}) for value in (1.0, 3.0))
    runs = [SeriesRun(Path(), "s", b, made_up_result(1.0), curves=c) for b, c in ((1, one), (1, one), (2, three))]
    layers = main_figure(SeriesContents("", (Sample("s"),), tuple(runs))).plots[0].layers
    assert next(layer.y for layer in layers if layer.label == "G″ of s") == pytest.approx([2.0] * 3)


def dilution(viscosities, unit="%", group="", **axes):
    samples = [Sample(f"{group}{c}{unit}", {"c": Amount(c, unit)}, group=group) for c in viscosities]
    runs = [
        SeriesRun(Path(s.name), s.name, 1, made_up_result(v))
        for s, v in zip(samples, viscosities.values(), strict=True)
    ]
    return SeriesContents("", tuple(samples), tuple(runs), TrendAxes(**axes))


@pytest.mark.parametrize(("preparation", "most"), [(0.15, 0.98), (0.0, 1.0)])
def test_a_power_law_covers(preparation, most):
    rng, amounts = np.random.default_rng(2), np.array([0.5, 1, 2, 5, 10])
    draws = 3 * amounts**1.4 * np.exp(rng.normal(0, np.hypot(preparation, 0.02), (300, 5)))
    laws = [power_laws(summarise(dilution(dict(zip(amounts, d, strict=True)))), Variable("c", "%"))[0] for d in draws]
    assert 0.92 < np.mean([law.exponent.covers(1.4) for law in laws]) <= most
    assert 0.92 < np.mean([law.prefactor.covers(3) for law in laws]) <= most


def test_a_power_law_keeps_a_doubt_to_one_side():
    series = dilution({1: 1, 2: 2, 4: 4})
    doubtful = replace(series.runs[-1], result=having(viscosity=(4.0, 3.9, 16.0)))
    (law,) = power_laws(summarise(replace(series, runs=(*series.runs[:-1], doubtful))), Variable("c", "%"))
    # The last sample at its upper limit would double the slope, and lower the line at the other end.
    assert (law.exponent.low, law.exponent.high) == pytest.approx((0.97, 2), abs=0.02)
    assert law.prefactor.low == pytest.approx(4 ** (-1 / 6), abs=0.02)
    assert law.prefactor.high < 1.05


@pytest.mark.parametrize(("storage", "keys"), [(np.nan, ["G″"]), (1.0, ["G′", "G″"])])
def test_the_legend_names_only_what_is_drawn(storage, keys):
    tables = {name: table(np.arange(3.0), np.full(3, value)) for name, value in (("loss", 1.0), ("storage", storage))}
    series = contents([(1, made_up_result(1.0))])
    series = replace(series, runs=(replace(series.runs[0], curves=RunCurves(tables)),))
    assert [key.label for key in main_figure(series).plots[0].legend] == ["s (n = 1)", *keys]


@pytest.mark.parametrize(("middle", "is_vague"), [(2.0, False), (5.0, True)])
def test_a_band_that_would_hide_the_samples_is_told_and_not_drawn(middle, is_vague):
    series = replace(dilution({1: 1, 2: middle, 4: 4}), axes=TrendAxes(power_law=True))
    (line,) = (layer for layer in series_plot(series).layers if layer.label == "power law")
    assert (line.low is None, "too wide" in trend_caption(series, "viscosity")) == (is_vague, is_vague)


def test_groups_have_their_own_laws_and_what_is_left_out_is_named():
    parts = (
        dilution({0: 1, 1: 1, 2: 2, 4: 4}, group="A"),
        dilution({1: 1, 2: 4, 4: 16}, group="B"),
        dilution({7: 7}, "g/L"),
    )
    samples, runs = (sum((getattr(part, name) for part in parts), ()) for name in ("samples", "runs"))
    series = SeriesContents("", samples, runs, TrendAxes(Variable("c", "%"), power_law=True))
    assert [law.slope for law in power_laws(summarise(series), Variable("c", "%"))] == pytest.approx([1, 2])
    plot, caption = series_plot(series), trend_caption(series, "viscosity")
    assert (plot.x.log, plot.y.log, 7 in plot.layers[0].x) == (True, True, False)
    assert "value of c (%): 7g/L" in caption
    assert "no place for A0%" in caption
    assert series_plot(replace(series, axes=TrendAxes())).x.label == "Sample"


def test_one_bound_does_not_make_a_vague_parameter_the_main_one():
    vague = 2.0, 1.8, 24.0
    results = [having(viscosity=v, complex_viscosity=vague) for v in ((2.0, 1.9, 2.1), (None, 5.0, None))]
    runs = tuple(SeriesRun(Path(name), name, 1, result) for name, result in zip("ab", results, strict=True))
    assert main_parameter(SeriesContents("", (Sample("a"), Sample("b")), runs)) == "viscosity"
