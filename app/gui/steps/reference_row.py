"""The controls that choose a reference bead."""

from PyQt6.QtWidgets import QWidget

from ..state.window_state import WindowState
from ..widgets.fields import Button
from ..widgets.layout import row
from ..widgets.text import tooltip

TIP = "A bead that is stuck to the coverslip. It shows how the stage moves, and how the camera drifts."


class ReferenceRow(QWidget):
    def __init__(self, state: WindowState) -> None:
        super().__init__()
        self._reference = reference = state.reference
        self.choose = Button("", TIP, lambda: reference.cancel() if reference.is_awaited else reference.ask())
        self.clear = Button("Clear", "Go on without a reference bead.", lambda: reference.choose(None))
        self.setToolTip(tooltip(TIP))
        self.setLayout(row(self.choose, self.clear, grow=self.choose))
        for signal in (reference.changed, state.review.changed, state.rig.camera_changed):
            signal.connect(self._refresh)
        self._refresh()

    def _refresh(self) -> None:
        place = self._reference.place
        chosen = "At {:.0f}, {:.0f}".format(*place) if place else "Choose…"
        self.choose.setText("Click it, or cancel" if self._reference.is_awaited else chosen)
        self.clear.setEnabled(place is not None)
