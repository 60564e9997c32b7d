"""The rig profile in use. Every change is saved at once."""

from collections.abc import Callable
from dataclasses import replace
from itertools import chain, count
from pathlib import Path
from typing import Any

from PyQt6.QtCore import QObject, pyqtSignal

from ....analysis import Conditions, Waveform
from ....fake_hardware import Course, Movement, Simulation
from ...errors import InputError
from ...files.profiles import ProfileStore, RigProfile
from ...measurement.settings import CameraChoice, is_simulator
from .preferences import Preferences
from .simulated_samples import SIMULATED_SAMPLES

SIMULATOR = "Simulator"


class Rig(QObject):
    changed = pyqtSignal()
    camera_changed = pyqtSignal()
    """The camera has to be opened anew."""

    def __init__(self, parent: QObject, store: ProfileStore, preferences: Preferences, simulation: Simulation) -> None:
        super().__init__(parent)
        self._store, self._preferences, self._simulation = store, preferences, simulation
        self.simulated_sample = next(iter(SIMULATED_SAMPLES))
        self._drive: Movement | None = None
        self.faults = store.faults()
        self.names = list(dict.fromkeys([SIMULATOR, *store.names()]))
        remembered = preferences.get("profile", SIMULATOR)
        self.profile = self.load(remembered if remembered in self.names else SIMULATOR)

    @property
    def folder(self) -> Path:
        return self._store.folder

    @property
    def is_simulated(self) -> bool:
        return is_simulator(self.profile.camera)

    @property
    def camera(self) -> CameraChoice:
        simulation = (
            replace(self._simulation, **SIMULATED_SAMPLES[self.simulated_sample]) if self.is_simulated else None
        )
        if simulation and self._drive:
            simulation = replace(simulation, effects=replace(simulation.effects, drive=self._drive, reference=True))
        return CameraChoice(self.profile.camera, self.profile.camera_settings, simulation)

    def select(self, name: str) -> None:
        self._use(self.load(name))
        self.camera_changed.emit()

    def copy_as(self, name: str) -> None:
        if name in self.names:
            raise InputError(f"There is a profile named '{name}' already.")
        self.update(lambda profile: replace(profile, name=name))

    def choose_camera(self, address: str, name: str) -> None:
        """Another camera gets a blank profile: the last one's pixel size and calibrations would be wrong for it."""
        if is_simulator(address):
            self.select(SIMULATOR)
            return
        if address != self.profile.camera:
            names = chain([name], (f"{name} ({number})" for number in count(2)))
            blank = RigProfile(next(name for name in names if name not in self.names), address)
            self.update(lambda _: blank)
        self.camera_changed.emit()

    def choose_simulated_sample(self, simulated_sample: str) -> None:
        self.simulated_sample, self._drive = simulated_sample, None
        self.camera_changed.emit()

    def rehearse(self, waveform: Waveform) -> None:
        """Move the simulated stage, until another sample is put on it."""
        self._drive = Movement(Course.of(waveform))
        self.camera_changed.emit()

    def change(self, **fields: Any) -> None:
        """Fields of the profile, of its conditions or of its camera settings."""

        def changed(profile: RigProfile) -> RigProfile:
            for name, value in fields.items():
                if hasattr(profile, name):
                    profile = replace(profile, **{name: value})
                elif hasattr(profile.camera_settings, name):
                    profile = replace(profile, camera_settings=replace(profile.camera_settings, **{name: value}))
                else:
                    profile = replace(profile, conditions=replace(profile.conditions, **{name: value}))
            return profile

        self.update(changed)

    def update(self, change: Callable[[RigProfile], RigProfile]) -> None:
        self._use(self._store.save(change(self.profile), base=self.profile))

    def _use(self, profile: RigProfile) -> None:
        self.profile = profile
        self.names = list(dict.fromkeys([*self.names, profile.name]))
        self._preferences.set("profile", profile.name)
        self.changed.emit()

    def load(self, name: str) -> RigProfile:
        if name == SIMULATOR and name not in self._store.names():
            # Only what a user would know of a real sample: the bead's label and the thermometer.
            known = Conditions(radius=self._simulation.radius, temperature=self._simulation.temperature)
            return RigProfile(SIMULATOR, conditions=known)
        return self._store.load(name)
