"""Step 1: the camera, the rig profile and the pixel size."""

from pathlib import Path
from typing import TYPE_CHECKING

from PyQt6.QtWidgets import QLayout

from ... import units
from ...measurement.settings import SIMULATED
from ..commands import Commands
from ..dialogs.check_report import CheckDialog
from ..dialogs.files import ask_for_file
from ..dialogs.question import TextQuestion
from ..state.window_state import WindowState
from ..widgets.fields import Button, Choice, QuantityField, TextField, commit_fields
from ..widgets.layout import Form, row
from ..widgets.text import Label
from .page import Page

if TYPE_CHECKING:
    from ....drivers import CameraSearch

CHECK_TIP = "Film for 15 s with the settings under Trap, and test the camera, the light, the table and the disk."
UNCERTAINTY_TIP = "One standard deviation. It enters the systematic error."


class SetUpPage(Page):
    name = "Set up"
    purpose = "Describe the rig. Every change is saved in its profile."

    def __init__(self, state: WindowState, commands: Commands) -> None:
        super().__init__(state, commands)
        rig = state.rig
        self._cameras = {SIMULATED: "Simulated camera"}
        self.profile = Choice([], "A saved set-up, with its calibrations.", rig.select)
        self.copy = Button("New…", "Start another profile as a copy of this one.", self._ask_name)
        self.camera = Choice([], "Another camera starts a blank profile.", self._choose_camera)
        self.search = Button("Search", "Look for cameras. This broadcasts on the network for GigE ones.", self._search)
        self.check = Button("Check the camera", CHECK_TIP, self._check)
        self.objective = TextField("For the record.", lambda text: rig.change(objective=text), "such as 100× 1.3 NA")
        self.bead = TextField("The material or lot.", lambda text: rig.change(bead=text), "such as silica, lot 12")
        length, percent = units.LENGTH, units.FRACTION
        self.fields = {
            name: self.rig_field(name, kind, unit, tip)
            for name, kind, unit, tip in (
                ("laser_power", units.POWER, "mW", "A water calibration holds only at the power it was made with."),
                ("pixel_size", length, "nm", "The size in the sample of a pixel as the camera now bins it."),
                ("radius", length, "µm", "Half the bead's diameter. Without it there is a drag, and no viscosity."),
                ("temperature", units.TEMPERATURE, "°C", "Of the sample."),
                ("height", length, "µm", "From the coverslip to the bead's centre, for the wall correction."),
                ("pixel_size_uncertainty", percent, "%", UNCERTAINTY_TIP),
                ("radius_uncertainty", percent, "%", UNCERTAINTY_TIP),
                ("temperature_uncertainty", units.TEMPERATURE_STEP, "K", UNCERTAINTY_TIP),
                ("height_uncertainty", percent, "%", UNCERTAINTY_TIP),
            )
        }
        self.spacing = QuantityField(length, "µm", "The distance between the graticule's finest lines.")
        self.tolerance = QuantityField(percent, "%", f"Of the graticule itself. {UNCERTAINTY_TIP}", zero=True)
        self.tolerance.show_value(0.005)
        self.from_camera = Button("From the camera", "Measure the graticule that is in view.", self._read_graticule)
        self.from_file = Button("From a file…", "Measure a saved image of the graticule.", self._ask_graticule)
        self.lay_out(
            Form(
                "Rig",
                ("Profile", row(self.profile, self.copy, grow=self.profile)),
                ("Camera", row(self.camera, self.search, grow=self.camera)),
                self.check,
                ("Objective", self.objective),
                ("Laser power", self.fields["laser_power"]),
                self._uncertain("Pixel size", "pixel_size"),
            ),
            Form(
                "Bead and sample",
                ("Bead", self.bead),
                self._uncertain("Radius", "radius"),
                self._uncertain("Temperature", "temperature"),
                self._uncertain("Height", "height"),
            ),
            Form(
                "Pixel size from a graticule",
                _with_uncertainty("Line spacing", self.spacing, self.tolerance),
                row(self.from_camera, self.from_file),
            ),
        )

    def refresh(self) -> None:
        rig = self.state.rig
        profile = rig.profile
        self.setEnabled(not self.state.runs.is_active)
        self.profile.offer((name, name) for name in rig.names)
        self.profile.show_value(profile.name)
        cameras = {profile.camera: profile.camera} | self._cameras | {"": "By address…"}
        self.camera.offer((name, address) for address, name in cameras.items())
        self.camera.show_value(profile.camera)
        self.objective.show_text(profile.objective)
        self.bead.show_text(profile.bead)
        for name, field in self.fields.items():
            field.show_value(getattr(profile if hasattr(profile, name) else profile.conditions, name))
        simulation = rig.camera.simulation
        self.fields["pixel_size"].setPlaceholderText(
            units.format_value(simulation.pixel_size, "m") if simulation else "nm"
        )

    def _uncertain(self, label: str, name: str) -> tuple[str, QLayout]:
        return _with_uncertainty(label, self.fields[name], self.fields[f"{name}_uncertainty"])

    def _ask_name(self) -> None:
        text = "Name the new profile. It starts as a copy of this one."
        TextQuestion(self, "New rig profile", text, "Create", self.state.rig.copy_as).open()

    def _choose_camera(self, address: str) -> None:
        if address:
            self.state.rig.choose_camera(address, self._cameras.get(address, address))
        else:
            self.refresh()
            text = "Write basler:SERIAL, or gentl: and the path of the producer's .cti file."
            TextQuestion(self, "Open a camera", text, "Open", self._choose_camera).open()

    def _check(self) -> None:
        self.state.checks.start(lambda report: CheckDialog(self, report, self.commands.bug_report.trigger).open())

    def _search(self) -> None:
        from .... import drivers

        def show(found: "CameraSearch") -> None:
            self._cameras |= {
                camera.address: f"{camera.name} {camera.serial or ''}".strip() for camera in found.cameras
            }
            count = f"Found {len(found.cameras)}. Choose it under Camera." if found.cameras else "No camera was found."
            self.state.notices.tell("cameras", " ".join([count, *found.hints]))
            self.refresh()

        self.state.tasks.run(lambda _: drivers.list_cameras(), show, "Searching for cameras")

    def _read_graticule(self, picture: Path | None = None) -> None:
        commit_fields(self)
        self.state.calibrations.read_graticule(self.spacing.value, self.tolerance.value or 0.0, picture)

    def _ask_graticule(self) -> None:
        ask_for_file(self, self.state.preferences, "Open an image of the graticule", self._read_graticule)


def _with_uncertainty(label: str, field: QuantityField, uncertainty: QuantityField) -> tuple[str, QLayout]:
    field.setAccessibleName(label)
    uncertainty.setAccessibleName(f"Uncertainty of the {label.lower()}")
    uncertainty.setFixedWidth(uncertainty.fontMetrics().horizontalAdvance("0.000%") + 14)
    return label, row(field, Label("±"), uncertainty, grow=field, spacing=4)
