"""Draw figures/driving.png: the set-up of a driven run, and a frame of the simulated camera."""

from pathlib import Path

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Circle, Polygon, Rectangle

from rheotrap.app.results.plots.description import BLUE, GREEN, GREY, ORANGE, VERMILION
from rheotrap.fake_hardware import Effects, Simulation, film

PICTURE = Path(__file__).parent / "figures" / "driving.png"
BOTH_WAYS = {"arrowstyle": "<->", "color": GREEN, "linewidth": 2}


def draw_rig(ax: Axes) -> None:
    ax.add_patch(Rectangle((3, 1.5), 6, 2.3, color=BLUE, alpha=0.12, linewidth=0))
    ax.add_patch(Polygon([(4.2, 0.6), (5.8, 0.6), (4.25, 4.3), (5.75, 4.3)], color=VERMILION, alpha=0.25, linewidth=0))
    ax.add_patch(Rectangle((3, 1.38), 6, 0.12, color=BLUE))
    for left in (2.6, 8.2):
        ax.add_patch(Rectangle((left, 0.9), 1.2, 0.48, color=GREY))
    ax.add_patch(Circle((5, 2.5), 0.3, color=ORANGE))
    ax.add_patch(Circle((7.2, 1.8), 0.3, color=GREEN))
    ax.add_patch(Rectangle((0, 0.55), 1.8, 1.2, fill=False))
    x = np.linspace(0, 1, 200)
    ax.plot(0.15 + 1.5 * x, 1.15 + 0.25 * np.sin(6.3 * x) + 0.15 * np.sin(31 * x), color=GREEN)
    ax.plot([1.8, 2.6], [1.15, 1.15], color="black", linewidth=1)
    ax.annotate("", (8.1, 0.6), (9.5, 0.6), arrowprops=BOTH_WAYS)
    labels = {"function\ngenerator": (0.9, 2.25), "trapped\nbead": (3.85, 2.5), "reference\nbead": (7.2, 2.6)}
    labels |= {"laser": (5, 0.3), "piezo stage": (8.8, 0.2), "sample": (8.3, 3.5), "coverslip": (6.9, 1.1)}
    for text, place in labels.items():
        ax.text(*place, text, ha="center", va="center")
    ax.set(xlim=(-0.1, 9.8), ylim=(0, 4.4), aspect="equal", title="From the side")


def draw_frame(ax: Axes) -> None:
    simulation = Simulation(sensor=(200, 256), effects=Effects(reference=True))
    ax.imshow(film(simulation, 1)[0][0], cmap="gray")
    (x, y), (right, lower) = simulation.trap_centre, simulation.reference_place
    ax.text(x, y - 26, "trapped", ha="center", color="white")
    ax.text(right, lower + 36, "reference", ha="center", color="white")
    ax.annotate("", (right - 85, lower), (right - 28, lower), arrowprops=BOTH_WAYS | {"color": "white"})
    ax.set(ylim=(236, 84), title="What the camera sees (simulated)")


if __name__ == "__main__":
    figure = Figure((9, 2.9), layout="constrained")
    for ax, draw in zip(figure.subplots(1, 2, width_ratios=(1.7, 1)), (draw_rig, draw_frame), strict=True):
        draw(ax)
        ax.set_axis_off()
    figure.savefig(PICTURE, dpi=110)
