"""The image, with the controls of a replay beneath it."""

import math

from PyQt6.QtCore import Qt
from PyQt6.QtWidgets import QSlider, QWidget

from ...measurement.opening import Kind
from ...measurement.status import State
from ..commands import Commands
from ..state.window_state import WindowState
from ..widgets.fields import ActionButton, Choice
from ..widgets.image_view import ImageView
from ..widgets.layout import column, holding, row
from ..widgets.text import tooltip

SPEEDS = [*((f"{speed:g}×", speed) for speed in (0.01, 0.1, 0.5, 1, 2, 10, 100)), ("Max", math.inf)]


class Viewer(QWidget):
    def __init__(self, state: WindowState, commands: Commands) -> None:
        super().__init__()
        self._state = state
        self.image = ImageView()
        self.play = ActionButton(commands.play)
        self.slider = QSlider(Qt.Orientation.Horizontal)
        self.slider.setToolTip(tooltip("Drag to any frame. The arrow keys step one frame."))
        self.speed = Choice(SPEEDS, "The speed of the replay. It does not change the result.", state.player.set_speed)
        self.speed.show_value(1)
        self.speed.setSizeAdjustPolicy(Choice.SizeAdjustPolicy.AdjustToContents)
        self.play.setFixedWidth(self.fontMetrics().horizontalAdvance("Pause") + 20)
        self.transport = holding(row(self.play, self.slider, self.speed, grow=self.slider))
        self.transport.hide()
        self.rows = column(self.image, self.transport, grow=self.image, spacing=4)
        self.setLayout(self.rows)
        self.slider.valueChanged.connect(state.player.seek)
        self.image.picked.connect(self._pick)
        state.preview_changed.connect(self._show_preview)
        state.readings_changed.connect(self._refresh)
        state.rig.changed.connect(self._refresh)
        state.reference.changed.connect(self._refresh)

    @property
    def _can_pick(self) -> bool:
        file, state = self._state.review.file, self._state
        return file.kind is Kind.VIDEO if file else state.status.state is State.PREVIEW and not state.runs.is_active

    def _pick(self, x: float, y: float) -> None:
        state = self._state
        is_first = state.review.file is None or (state.preview and state.preview.index == 0)
        if self._can_pick and is_first and state.reference.is_awaited:
            state.reference.choose((x, y))
        elif self._can_pick and state.review.file is None:
            state.camera.centre_on((x, y))
        elif self._can_pick and is_first:
            state.notices.dismiss("pick")
            state.review.change(bead_at=(x, y))
        elif self._can_pick:
            # A bead is named by its place in the first frame.
            state.player.rewind()
            state.notices.tell("pick", "This is the first frame. Click the bead to follow.")

    def _show_preview(self) -> None:
        self.image.show_preview(self._state.preview)
        self._show_position()

    def _refresh(self) -> None:
        state = self._state
        review, status = state.review, state.status
        given = review.settings.pixel_size if review.file else state.rig.profile.pixel_size
        self.image.pixel_size = given or (status.info.pixel_size if status.info else None)
        self.image.mark_reference(state.reference.place)
        self.image.show_placeholder(status.message)
        self.image.setCursor(Qt.CursorShape.CrossCursor if self._can_pick else Qt.CursorShape.ArrowCursor)
        self.image.setToolTip(tooltip("Click a bead to follow it." if self._can_pick else ""))
        self.transport.setVisible(review.file is not None)
        self.transport.setEnabled(state.player.replay is not None)
        self._show_position()

    def _show_position(self) -> None:
        if (replay := self._state.player.replay) is None:
            self.image.show_caption("")
        else:
            index = min(replay.index, replay.length - 1)
            self.image.show_caption(f"Frame {index + 1:,} of {replay.length:,}")
            if not self.slider.isSliderDown():
                self.slider.blockSignals(True)
                self.slider.setRange(0, replay.length - 1)
                self.slider.setPageStep(max(replay.length // 20, 1))
                self.slider.setValue(index)
                self.slider.blockSignals(False)
