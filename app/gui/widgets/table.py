"""A read-only table of plain text."""

from collections.abc import Sequence
from typing import Any

from PyQt6.QtCore import QAbstractTableModel, QModelIndex, Qt
from PyQt6.QtGui import QAction, QGuiApplication, QKeySequence, QShowEvent
from PyQt6.QtWidgets import QAbstractItemView, QTableView

from ...files.spreadsheet import pasteable
from .text import tooltip

Rows = Sequence[Sequence[str]]
WIDEST_COLUMN = 260
ROOT = QModelIndex()


def copy_rows(rows: Rows) -> None:
    if clipboard := QGuiApplication.clipboard():
        clipboard.setText(pasteable(rows))


class _Cells(QAbstractTableModel):
    headings: Sequence[str] = ()
    rows: Rows = ()

    def rowCount(self, parent: QModelIndex = ROOT) -> int:
        return len(self.rows)

    def columnCount(self, parent: QModelIndex = ROOT) -> int:
        return len(self.headings)

    def data(self, index: QModelIndex, role: int = Qt.ItemDataRole.DisplayRole) -> Any:
        if role == Qt.ItemDataRole.DisplayRole:
            return self.rows[index.row()][index.column()]
        return tooltip(self.rows[index.row()][index.column()]) if role == Qt.ItemDataRole.ToolTipRole else None

    def headerData(self, section: int, orientation: Qt.Orientation, role: int = Qt.ItemDataRole.DisplayRole) -> Any:
        is_heading = role == Qt.ItemDataRole.DisplayRole and orientation is Qt.Orientation.Horizontal
        return self.headings[section] if is_heading else None


class TableView(QTableView):
    def __init__(self, fill: bool = True) -> None:
        """With `fill`, the last column takes the spare width."""
        super().__init__()
        self.cells = _Cells(self)
        self._is_fitted = True
        self.setModel(self.cells)
        self.setSelectionBehavior(QAbstractItemView.SelectionBehavior.SelectRows)
        self.setSelectionMode(QAbstractItemView.SelectionMode.SingleSelection)
        self.setHorizontalScrollMode(QAbstractItemView.ScrollMode.ScrollPerPixel)
        self.setAlternatingRowColors(True)
        self.setShowGrid(False)
        self.setWordWrap(False)
        self.setTabKeyNavigation(False)
        self.copy = QAction("Copy the whole table", self)
        self.copy.setShortcut(QKeySequence.StandardKey.Copy)
        self.copy.setShortcutContext(Qt.ShortcutContext.WidgetShortcut)
        self.copy.triggered.connect(lambda: copy_rows([self.cells.headings, *self.cells.rows]))
        self.addAction(self.copy)
        self.setContextMenuPolicy(Qt.ContextMenuPolicy.ActionsContextMenu)
        top, side = self.horizontalHeader(), self.verticalHeader()
        if top is not None and side is not None:
            side.hide()
            side.setDefaultSectionSize(self.fontMetrics().height() + 8)
            top.setStretchLastSection(fill)
            top.setHighlightSections(False)
            top.setDefaultAlignment(Qt.AlignmentFlag.AlignLeft)
            top.setResizeContentsPrecision(30)

    def show_rows(self, headings: Sequence[str], rows: Rows) -> None:
        """The selected row stays selected."""
        selected = self.currentIndex().row()
        self.cells.beginResetModel()
        self.cells.headings, self.cells.rows = headings, rows
        self.cells.endResetModel()
        self._is_fitted = False
        self._fit_columns()
        if 0 <= selected < len(rows):
            self.selectRow(selected)

    def showEvent(self, a0: QShowEvent | None) -> None:
        super().showEvent(a0)
        self._fit_columns()

    def _fit_columns(self) -> None:
        """That takes a while, so a hidden table waits."""
        if self.isVisible() and not self._is_fitted:
            self._is_fitted = True
            self.resizeColumnsToContents()
            for index in range(len(self.cells.headings)):
                self.setColumnWidth(index, min(self.columnWidth(index) + 10, WIDEST_COLUMN))
