from dataclasses import replace
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pytest
from matplotlib import font_manager

from rheotrap.app.errors import InputError
from rheotrap.app.files import fonts
from rheotrap.app.files.figures import save_figure, save_plot_csv
from rheotrap.app.files.report.pages import wrapped
from rheotrap.app.results.plots.description import Axis, Layer, Plot
from rheotrap.app.results.plots.positions import cloud_plot, histogram_plot, trace_plot
from rheotrap.app.results.plots.series import series_plot, trend_caption
from rheotrap.app.results.series import Amount, Sample, SeriesContents, SeriesRun, TrendAxes, Variable
from tests.app.sample_files import ODD_NAMES, made_up_result, positions, read_csv


def series(samples):
    runs = [SeriesRun(Path(), s.name, b, made_up_result(1e-3 * (i + b))) for i, s in enumerate(samples) for b in (1, 2)]
    return SeriesContents("", tuple(samples), tuple(runs))


def test_users_text_is_drawn_as_it_is(tmp_path):
    names = [name[:14] for name in ODD_NAMES]
    plot = series_plot(series([Sample(name) for name in names]))
    save_figure(plot, tmp_path / "plot.svg")
    assert set(names) <= set(ElementTree.parse(tmp_path / "plot.svg").getroot().itertext())
    save_plot_csv(plot, tmp_path / "plot.csv")
    assert read_csv(tmp_path / "plot.csv")[0]["Sample"] == "'=1+1"


def test_scatter_and_fit_error_stand_at_their_own_concentration():
    samples = [Sample(name, {"Concentration": Amount(value, "$%$")}) for name, value in (("a", 0.1), ("b", 0.4))]
    beads, fit, scatter, *_ = series_plot(series(samples)).layers
    assert (fit.style, fit.x.tolist(), scatter.x.tolist()) == ("bars", [0.1, 0.4], [0.1, 0.4])
    assert beads.x.tolist() == [0.1, 0.1, 0.4, 0.4]
    assert scatter.high - scatter.y == pytest.approx([0.5**0.5] * 2)
    assert fit.high - fit.y == pytest.approx(0.02 * np.sqrt([2.5, 6.5]))


@pytest.mark.parametrize(("suffix", "start"), [(".png", b"\x89PNG"), (".PDF", b"%PDF")])
def test_formats(tmp_path, suffix, start):
    save_figure(series_plot(series([])), tmp_path / f"plot{suffix}")
    assert (tmp_path / f"plot{suffix}").read_bytes().startswith(start)


def test_an_unknown_format_is_refused(tmp_path):
    with pytest.raises(InputError, match="svg"):
        save_figure(series_plot(series([])), tmp_path / "plot.docx")


def test_a_thinned_trace_keeps_a_single_glitch():
    metres = np.zeros((100_000, 2))
    metres[54_321, 0], metres[:5000] = 5e-7, np.nan
    x = trace_plot(metres, 1000.0).layers[0]
    assert len(x.y) <= 2000
    assert np.nanmax(x.y) == pytest.approx(500, abs=0.1)
    assert x.x[np.nanargmax(x.y)] == pytest.approx(54.3, abs=0.1)


def test_the_histogram_lies_on_its_gaussian():
    counted, gaussian = histogram_plot(positions(seconds=60)).layers[:2]
    assert counted.y == pytest.approx(np.interp(counted.x, gaussian.x, gaussian.y), abs=0.08 * gaussian.y.max())


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("metres", [np.empty((0, 2)), np.full((50, 2), np.nan)])
def test_no_positions_give_empty_plots(metres):
    for plot in (trace_plot(metres, 1.0), cloud_plot(metres), histogram_plot(metres)):
        assert not any(np.isfinite(layer.y).any() for layer in plot.layers)


def test_a_log_axis_gets_only_what_it_can_draw():
    y = np.array([1.0, -1.0, 2.0])
    (layer,) = Plot("", Axis(""), Axis("", log=True), (Layer("", y, y, low=y - 1.5, high=y + 1),)).layers
    np.testing.assert_array_equal([layer.y, layer.low], [[1, np.nan, 2], [0.1, np.nan, 0.5]])


def test_wrapping_loses_no_text():
    text = "a few words, " * 20 + "W" * 100
    lines = wrapped(text, 100)
    assert "".join(lines).replace(" ", "") == text.replace(" ", "")
    assert max(line.count("W") for line in lines) == 11


@pytest.mark.parametrize(
    ("amounts", "places"),
    [
        ([(1, "mg/mL"), (2, "g/L"), (3, "mg/ml"), (4000, "µg / mL"), (0.5, "% (w/v)"), (6, "% w/w")], [1, 2, 3, 4, 5]),
        ([(1, "mM"), (0.002, "mol/L"), (3, "mm"), (4, "mg/mL")], [1, 2]),
        ([(1, "% w/w"), (2, "wt.%"), (3, "%"), (4, "% v/v")], [1, 2]),
        ([(1, "h"), (30, "min"), (1, "d"), (1, "")], [1, 0.5, 24]),
    ],
)
def test_units_that_measure_the_same_share_an_axis(amounts, places):
    contents = series([Sample(str(number), {"c": Amount(*amount)}) for number, amount in enumerate(amounts)])
    assert "Choose the one" in trend_caption(replace(contents, axes=TrendAxes(power_law=True)), "viscosity")
    plot = series_plot(replace(contents, axes=TrendAxes(Variable("c", amounts[1][1]))))
    assert (plot.x.unit, plot.layers[1].x.tolist()) == (amounts[0][1], places)


def test_a_character_that_the_font_lacks_comes_from_another(tmp_path, monkeypatch):
    # Of the fonts that every matplotlib has, only STIX has this letter.
    own = [entry for entry in font_manager.fontManager.ttflist if "mpl-data" in entry.fname]
    monkeypatch.setattr(font_manager.fontManager, "ttflist", own)
    fonts._candidates.cache_clear()
    save_figure(series_plot(series([Sample("\N{HIRAGANA LETTER NO}")])), tmp_path / "plot.pdf")
    fonts._candidates.cache_clear()
    assert b"STIX" in (tmp_path / "plot.pdf").read_bytes()
    assert b"LastResort" not in (tmp_path / "plot.pdf").read_bytes()
