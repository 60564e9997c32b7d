"""The choice of a reference bead, in the camera's image or in a video under review."""

from PyQt6.QtCore import QObject, pyqtSignal

from ...measurement.settings import Point
from .camera import Camera
from .notices import Notices
from .player import Player
from .review import Review


class Reference(QObject):
    changed = pyqtSignal()

    def __init__(self, parent: QObject, camera: Camera, review: Review, player: Player, notices: Notices) -> None:
        super().__init__(parent)
        self._camera, self._review, self._player, self._notices = camera, review, player, notices
        self.is_awaited = False
        """The next click in the image names it."""
        review.opened.connect(self.cancel)

    @property
    def place(self) -> Point | None:
        return self._review.settings.reference_at if self._review.file else self._camera.reference

    def ask(self) -> None:
        if self._review.file:
            self._player.rewind()  # a bead is named by its place in the first frame
        else:
            bead = self._camera.bead
            self._camera.show_full_field()
            self._camera.bead = bead
        self.is_awaited = True
        self._notices.tell("pick", "Click a bead that is stuck to the coverslip.")
        self.changed.emit()

    def choose(self, place: Point | None) -> None:
        if self._review.file:
            self._review.change(reference_at=place)
        else:
            self._camera.reference = place
        self.cancel()

    def cancel(self) -> None:
        self.is_awaited = False
        self._notices.dismiss("pick")
        self.changed.emit()
