"""Choosing files and folders, starting where the user last was."""

from collections.abc import Callable
from pathlib import Path

from PyQt6.QtCore import Qt
from PyQt6.QtWidgets import QFileDialog, QWidget

from ...files.output import unused
from ..state.preferences import Preferences

Receiver = Callable[[Path], object]
FIGURES = {".pdf": "PDF figure", ".svg": "SVG figure", ".png": "PNG figure", ".csv": "The numbers as CSV"}
CSV = {".csv": "CSV table"}
PDF = {".pdf": "PDF report"}


def _dialog(parent: QWidget, preferences: Preferences, title: str, then: Receiver) -> QFileDialog:
    dialog = QFileDialog(parent.window(), title, preferences.get("folder", str(Path.home())))
    dialog.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)

    def chosen(name: str) -> None:
        preferences.set("folder", str(Path(name).parent))
        then(Path(name))

    dialog.fileSelected.connect(chosen)
    return dialog


def ask_for_file(parent: QWidget, preferences: Preferences, title: str, then: Receiver) -> None:
    dialog = _dialog(parent, preferences, title, then)
    dialog.setFileMode(QFileDialog.FileMode.ExistingFile)
    dialog.open()


def ask_for_folder(parent: QWidget, preferences: Preferences, title: str, then: Receiver) -> None:
    dialog = _dialog(parent, preferences, title, then)
    dialog.setFileMode(QFileDialog.FileMode.Directory)
    dialog.setOption(QFileDialog.Option.ShowDirsOnly)
    dialog.open()


def ask_where_to_save(
    parent: QWidget, preferences: Preferences, stem: str, formats: dict[str, str], then: Receiver
) -> None:
    """`formats` names each suffix. A typed suffix wins over the chosen one."""
    filters = {f"{name} (*{suffix})": suffix for suffix, name in formats.items()}

    def with_suffix(path: Path) -> None:
        suffix = filters.get(dialog.selectedNameFilter(), next(iter(formats)))
        then(path if path.suffix.lower() in formats else path.with_name(path.name + suffix))

    dialog = _dialog(parent, preferences, "Save", with_suffix)
    dialog.setAcceptMode(QFileDialog.AcceptMode.AcceptSave)
    dialog.setOption(QFileDialog.Option.DontConfirmOverwrite)  # nothing is overwritten: a taken name gets a number
    dialog.setNameFilters(filters)
    dialog.selectFile(unused(Path(dialog.directory().path()) / (stem + next(iter(formats)))).name)
    dialog.open()
