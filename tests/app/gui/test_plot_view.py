import numpy as np
import pytest
from PyQt6.QtCore import QPointF
from PyQt6.QtGui import QColor
from PyQt6.QtWidgets import QWidget

from rheotrap.app.gui.theme import Theme
from rheotrap.app.gui.widgets.plot_view import PlotView
from rheotrap.app.results.plots.description import Axis, Layer, Plot


@pytest.fixture
def view(qtbot):
    qtbot.addWidget(owner := QWidget())
    qtbot.addWidget(view := PlotView(Theme("light", owner)))
    view.resize(600, 300)
    view.show()
    yield view
    del owner


def is_inked(view, x, y):
    image, point = view.grab().toImage(), view.mapFromScene(view.box.mapViewToScene(QPointF(x, y)))
    around = [image.pixelColor(point.x() + dx, point.y() + dy) for dx in range(-2, 3) for dy in range(-2, 3)]
    return any(colour != QColor("white") for colour in around)


def test_a_long_line_keeps_its_one_spike_and_its_gap(view):
    x, y = np.arange(100_000.0), np.zeros(100_000)
    y[30_001], y[60_000:70_000] = 1, np.nan
    view.show_plot(Plot("", Axis("t"), Axis("y"), (Layer("", x, y),)))
    assert is_inked(view, 30_001, 0.9)
    assert is_inked(view, 50_000, 0)
    assert not is_inked(view, 50_000, 0.5)
    assert not is_inked(view, 65_000, 0)

    view.box.setXRange(29_998.5, 30_003.5, padding=0)
    assert is_inked(view, 30_000.5, 0.5)
    assert is_inked(view, 30_003.4, 0)


def test_log_axes_put_points_and_labels_where_they_belong(view):
    values = np.array([1e-5, 1e-3, 1e-1])
    view.show_plot(Plot("", Axis("t", log=True), Axis("y", log=True), (Layer("", values, 1 / values, "points"),)))
    assert is_inked(view, -3, 3)
    assert not is_inked(view, -2, 2)
    axis = view.getAxis("bottom")
    ((_, ticks),) = axis.tickValues(-5.1, -0.9, 500)
    assert axis.tickStrings(ticks, 1, 1) == ["10⁻⁵", "10⁻⁴", "0.001", "0.01", "0.1"]
