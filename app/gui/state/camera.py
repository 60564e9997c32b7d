"""The connection to the rig's camera."""

from collections.abc import Callable
from dataclasses import replace
from typing import TypeVar

from ...errors import InputError
from ...measurement.live import LiveCamera
from ...measurement.settings import CameraChoice, Point
from ...measurement.status import Preview, State, Status
from .rig import Rig
from .tasks import Tasks

T = TypeVar("T")
CONNECTING = Status(State.PREPARING, "Opening the camera")


class Camera:
    """Every command goes through `chores`, one ordered queue, so that none waits in the window or overtakes another."""

    def __init__(self, rig: Rig, chores: Tasks) -> None:
        self._rig, self._chores = rig, chores
        self._live: LiveCamera | None = None
        self._is_wanted = False
        self.roi_size = 64
        self.bead: Point | None = None
        """Where the user clicked."""
        self.reference: Point | None = None
        """The same for a bead that is stuck to the coverslip."""

    @property
    def status(self) -> Status:
        live = self._live
        return live.status if live else CONNECTING

    @property
    def binning(self) -> int | None:
        info = self.status.info
        return info.binning if info else None

    @property
    def preview(self) -> Preview | None:
        live = self._live
        return live.preview if live else None

    def connect(self) -> None:
        choice, self._is_wanted, self.bead = self._rig.camera, True, None
        self.reference = None
        if (simulation := choice.simulation) and simulation.effects.reference:
            self.bead, self.reference = simulation.trap_centre, simulation.reference_place
        self._chores.run(lambda _: self._reopen(choice), otherwise=self._give_up)

    def ensure_connected(self) -> None:
        if not self._is_wanted or self.status.state is State.FAILED:
            self.connect()

    def disconnect(self) -> None:
        """Saves a running measurement first."""
        self._is_wanted = False
        self._chores.run(lambda _: self._reopen(None))

    def command(
        self,
        work: Callable[[LiveCamera], T],
        then: Callable[[T], object] = lambda _: None,
        otherwise: Callable[[Exception], object] | None = None,
    ) -> None:
        def perform(_task: object) -> T:
            if self._live is None:
                raise InputError("The camera is not open. Choose it again under Set up.")
            return work(self._live)

        self._chores.run(perform, then, otherwise=otherwise)

    def apply_settings(self) -> None:
        """The profile's exposure, gain and rate, in the field that is on show."""
        info = self.status.info
        settings = replace(self._rig.profile.camera_settings, roi=info.roi if info else None)
        self.command(lambda live: live.configure(settings))

    def show_full_field(self) -> None:
        settings, self.bead = replace(self._rig.profile.camera_settings, roi=None), None
        self.command(lambda live: live.configure(settings))

    def centre_on(self, point: Point) -> None:
        """With a reference bead, the field stays as it is until a run fits it to both."""
        self.bead, size = point, (self.roi_size, self.roi_size)
        if self.reference is None:
            self.command(lambda live: live.centre_on(point, size))

    def _give_up(self, error: Exception) -> None:
        self._is_wanted = False
        self._chores.failed.emit(error)

    def _reopen(self, choice: CameraChoice | None) -> None:
        old, self._live = self._live, None
        if old:
            old.close()
        if choice:
            live = LiveCamera(choice)
            live.want_curves = True
            self._live = live
