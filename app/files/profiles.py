"""Rig profiles: a set-up with its calibrations, which apply only while the set-up is the one they were made with."""

import dataclasses
import datetime
import math
import zlib
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any

import platformdirs

from ...analysis import Conditions, Estimate, Notice
from ...drivers import CameraSettings
from ..errors import InputError
from ..results.stored import StoredConditions, StoredEstimate
from ..results.water_check import WaterCheck, relative_error
from ..units import format_estimate, format_value
from .documents import DocumentFormat
from .names import safe_stem

if TYPE_CHECKING:
    from ...tracking import PixelCalibration

Setup = dict[str, float | str | None]

_STIFFNESS_DEPENDS_ON = ("laser power", "bead", "bead radius", "objective", "pixel size")
_NOISE_DEPENDS_ON = ("bead", "bead radius", "objective", "pixel size", "camera", "exposure", "gain")
_EMPTY_FIELD_DEPENDS_ON = ("objective", "pixel size", "camera")
_UNITS = {"laser power": "W", "bead radius": "m", "pixel size": "m", "exposure": "s", "gain": "dB"}


@dataclass(frozen=True)
class NoiseFloor:
    noise: StoredEstimate
    date: str
    setup: Setup
    recording: str = ""
    """Where it was measured, so that each series can take a copy."""


@dataclass(frozen=True)
class WaterCalibration:
    check: WaterCheck
    date: str
    setup: Setup
    recording: str = ""


@dataclass(frozen=True)
class EmptyField:
    path: str
    """Of the image, which lies in the profiles' folder."""
    date: str
    setup: Setup


@dataclass(frozen=True)
class RigProfile:
    name: str
    camera: str = "sim"
    camera_settings: CameraSettings = field(default_factory=CameraSettings)
    objective: str = ""
    pixel_size: float | None = None
    conditions: StoredConditions = field(default_factory=Conditions)
    bead: str = ""
    """Its material or lot."""
    laser_power: float | None = None
    noise_floor: NoiseFloor | None = None
    water: WaterCalibration | None = None
    pixel_binning: int | None = None
    """The camera's binning when `pixel_size` was measured, if that is known."""
    empty_field: EmptyField | None = None

    def with_pixel_size(self, calibration: "PixelCalibration", binning: int | None = None) -> "RigProfile":
        uncertainty = calibration.uncertainty / calibration.pixel_size
        conditions = dataclasses.replace(self.conditions, pixel_size_uncertainty=uncertainty)
        return dataclasses.replace(
            self, pixel_size=calibration.pixel_size, pixel_binning=binning, conditions=conditions
        )

    def at_binning(self, binning: int) -> "RigProfile":
        """With the pixel size of frames that are binned so."""
        if not (self.pixel_size and self.pixel_binning):
            return self
        pixel_size = self.pixel_size * binning / self.pixel_binning
        return dataclasses.replace(self, pixel_size=pixel_size, pixel_binning=binning)

    def with_noise_floor(self, noise: Estimate, recording: Path | str = "") -> "RigProfile":
        if noise.value is None:
            raise InputError("The run did not determine the tracking noise. Record the stuck bead for longer.")
        return dataclasses.replace(
            self, noise_floor=NoiseFloor(noise, _today(), self._setup(_NOISE_DEPENDS_ON), str(recording))
        )

    def with_water(self, check: WaterCheck, recording: Path | str = "") -> "RigProfile":
        return dataclasses.replace(
            self, water=WaterCalibration(check, _today(), self._setup(_STIFFNESS_DEPENDS_ON), str(recording))
        )

    def with_empty_field(self, path: Path) -> "RigProfile":
        filmed = EmptyField(str(path.absolute()), _today(), self._setup(_EMPTY_FIELD_DEPENDS_ON))
        return dataclasses.replace(self, empty_field=filmed)

    def background(self) -> tuple[Path | None, tuple[Notice, ...]]:
        """The image of the empty field if it still applies, and a notice if it does not."""
        if not (filmed := self.empty_field):
            return None, ()
        if change := self._change_since(filmed.setup) if Path(filmed.path).exists() else "its file is gone":
            message = f"The empty field of {filmed.date} is not used: {change}. Film it again."
            return None, (Notice("stale_background", message),)
        return Path(filmed.path), ()

    def calibrated(self) -> tuple[Conditions, tuple[Notice, ...]]:
        """The conditions with each calibration that still applies, and a notice for each that does not."""
        conditions, notices = self.conditions, []
        if floor := self.noise_floor:
            if change := self._change_since(floor.setup):
                message = f"The noise floor of {floor.date} is not used: {change}. Record a stuck bead again."
                notices.append(Notice("stale_noise_floor", message))
            else:
                # Another bead at another focus is tracked a little differently, however long the stuck one was filmed.
                uncertainty = max(relative_error(floor.noise) or 0.0, conditions.noise_uncertainty)
                conditions = dataclasses.replace(conditions, noise=floor.noise.value, noise_uncertainty=uncertainty)
        if water := self.water:
            check = water.check
            if reason := self._change_since(water.setup) if check.passed else "it failed":
                message = f"The water calibration of {water.date} is not used: {reason}. Measure in water again."
                notices.append(Notice("stale_calibration" if check.passed else "failed_calibration", message))
            else:
                conditions = dataclasses.replace(
                    conditions, stiffness=check.stiffness, stiffness_uncertainty=check.stiffness_uncertainty
                )
        return conditions, tuple(notices)

    def labels(self) -> dict[str, str]:
        """What a run notes about the rig, with the story of each calibration that applies."""
        conditions, floor, water = self.calibrated()[0], self.noise_floor, self.water
        labels = {"profile": self.name, "objective": self.objective, "bead_type": self.bead}
        labels["laser_power"] = format_value(self.laser_power, "W") if self.laser_power else ""
        if floor and conditions.noise == floor.noise.value:
            labels["noise_calibration"] = f"stuck bead, {floor.date}: {format_estimate(floor.noise)}"
        if water and water.check.passed and conditions.stiffness == water.check.stiffness:
            labels["stiffness_calibration"] = f"water, {water.date}. {water.check.message}"
        return {name: text for name, text in labels.items() if text}

    def _setup(self, names: tuple[str, ...]) -> Setup:
        setup: Setup = {
            "laser power": self.laser_power,
            "bead": self.bead.strip(),
            "bead radius": self.conditions.radius,
            "objective": self.objective.strip(),
            "pixel size": self.pixel_size,
            "camera": self.camera,
            "exposure": self.camera_settings.exposure,
            "gain": self.camera_settings.gain,
        }
        return {name: setup[name] for name in names}

    def _change_since(self, then: Setup) -> str:
        def text(name: str, value: float | str | None) -> str:
            if isinstance(value, str) or value is None:
                return f"'{value}'" if value else "not given"
            return format_value(value, _UNITS[name], 4)

        return ", and ".join(
            f"the {name} was {text(name, then[name])} and is now {text(name, now)}"
            for name, now in self._setup(tuple(then)).items()
            if not _same(now, then[name])
        )


def _same(a: float | str | None, b: float | str | None) -> bool:
    # A value that went through a text field comes back rounded.
    return math.isclose(a, b, rel_tol=1e-3) if isinstance(a, float) and isinstance(b, float) else a == b


def _today() -> str:
    return datetime.date.today().isoformat()


def _merged(theirs: Any, base: Any, ours: Any) -> Any:
    """What we changed in `base`, laid over what is saved by now. A calibration is taken whole."""
    if not isinstance(ours, RigProfile | Conditions | CameraSettings):
        return theirs if ours == base else ours
    names = [field.name for field in dataclasses.fields(ours)]
    return type(ours)(**{name: _merged(*(getattr(p, name) for p in (theirs, base, ours))) for name in names})


_FORMAT = DocumentFormat("rheotrap profile", 1, RigProfile)
read_profile, save_profile = _FORMAT.load, _FORMAT.save


class ProfileStore:
    """A folder with one JSON file a profile."""

    def __init__(self, folder: Path | None = None) -> None:
        self.folder = folder or platformdirs.user_config_path("rheotrap", appauthor=False) / "profiles"

    def _path(self, name: str) -> Path:
        # The checksum keeps apart names that differ only in case or punctuation.
        return self.folder / f"{safe_stem(name)}-{zlib.crc32(name.encode()):08x}.json"

    def _index(self) -> tuple[dict[str, Path], list[InputError]]:
        paths, faults = {}, []
        for path in sorted(self.folder.glob("[!.]*.json")):
            try:
                paths[_FORMAT.load(path).name] = path
            except InputError as fault:
                faults.append(fault)
        return paths, faults

    def names(self) -> list[str]:
        """Of the profiles that can be read. `faults` tells of the others."""
        return sorted(self._index()[0], key=str.casefold)

    def faults(self) -> list[str]:
        return [str(fault) for fault in self._index()[1]]

    def _find(self, name: str) -> Path:
        # A file that was copied in from another computer may have any name.
        return self._index()[0].get(name, self._path(name))

    def load(self, name: str) -> RigProfile:
        path = self._find(name)
        if not path.exists():
            known = ", ".join(self.names()) or "none yet; make one in the window"
            raise InputError(f"There is no rig profile named '{name}'. Saved profiles: {known}.")
        return _FORMAT.load(path)

    def save(self, profile: RigProfile, base: RigProfile | None = None) -> RigProfile:
        """Given the `base` that it was edited from, only the edits are saved, so those of another window stay."""
        if not profile.name.strip():
            raise InputError("A rig profile needs a name.")

        def change(saved: RigProfile | None) -> RigProfile:
            if saved and base and base.name != profile.name:
                raise InputError(f"There is a profile named '{profile.name}' already.")
            return _merged(saved, base, profile) if saved and base else profile

        return _FORMAT.update(self._find(profile.name), change)
