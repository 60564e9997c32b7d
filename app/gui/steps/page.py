"""What the pages of all steps share."""

from functools import partial

from PyQt6.QtWidgets import QWidget

from ....analysis.models import catalogue
from ... import units
from ...results.wording import model_label
from ..commands import Commands
from ..state.window_state import WindowState
from ..widgets.fields import QuantityField
from ..widgets.layout import STRETCH, Part, column
from ..widgets.text import Paragraph

MODELS = [(model_label(name), name) for name in catalogue.MODELS]
TRACKERS = [("Learned template", "template"), ("Centroid", "centroid"), ("Radial symmetry", "radial")]
FREQUENCY_TIP = "The angular frequency at which the answer states G′ and G″."
DENSITY_TIP = "For the inertia of the fluid that moves with the bead. 0 leaves inertia out."
MODEL_TIP = "The fluid's model. Automatic compares them by their Bayesian evidence."


class Page(QWidget):
    name = ""
    purpose = ""
    needs_camera = True

    def __init__(self, state: WindowState, commands: Commands) -> None:
        super().__init__()
        self.state, self.commands = state, commands

    def lay_out(self, *parts: Part) -> None:
        """Also has `refresh` called now and after every change."""
        self.setLayout(column(Paragraph(self.purpose, "muted"), *parts, STRETCH, margin=8, spacing=8))
        state = self.state
        for signal in (state.rig.changed, state.runs.changed, state.series.changed, state.review.changed):
            signal.connect(self.refresh)
        self.refresh()

    def refresh(self) -> None:
        raise NotImplementedError

    def rig_field(self, name: str, kind: units.Kind, unit: str, tip: str) -> QuantityField:
        """A field that edits the rig profile."""
        is_uncertainty = name.endswith("uncertainty")
        return QuantityField(kind, unit, tip, partial(self._change_rig, name), zero=is_uncertainty)

    def _change_rig(self, name: str, value: float | None) -> None:
        tied = {"pixel_binning": self.state.camera.binning} if name == "pixel_size" else {}
        self.state.rig.change(**{name: value or 0.0 if name.endswith("uncertainty") else value}, **tied)
