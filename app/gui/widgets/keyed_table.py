"""A table in which several rows can be selected, and stay so when rows come, go or move."""

from collections.abc import Hashable, Sequence

from PyQt6.QtCore import QItemSelection, QItemSelectionModel, pyqtSignal
from PyQt6.QtWidgets import QAbstractItemView

from .table import Rows, TableView


class KeyedTable(TableView):
    chosen = pyqtSignal()
    """By the user."""

    def __init__(self) -> None:
        super().__init__()
        self._keys: Sequence[Hashable] = ()
        self.setSelectionMode(QAbstractItemView.SelectionMode.ExtendedSelection)
        self._selection: QItemSelectionModel = self.selectionModel()  # type: ignore[assignment]
        self._selection.selectionChanged.connect(self.chosen)

    @property
    def selected(self) -> list[int]:
        return sorted(index.row() for index in self._selection.selectedRows())

    def show_keyed(self, headings: Sequence[str], rows: Rows, keys: Sequence[Hashable]) -> None:
        wanted, self._keys = {self._keys[number] for number in self.selected}, keys
        selection, flag = QItemSelection(), QItemSelectionModel.SelectionFlag
        self.blockSignals(True)
        self._selection.clear()
        self.show_rows(headings, rows)
        for number, key in enumerate(keys):
            if key in wanted:
                selection.select(self.cells.index(number, 0), self.cells.index(number, len(headings) - 1))
        self._selection.select(selection, flag.ClearAndSelect)
        self.blockSignals(False)
