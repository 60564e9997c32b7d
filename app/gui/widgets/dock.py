"""A dock with a quiet title bar, whose buttons show in both themes."""

from PyQt6.QtWidgets import QDockWidget

from .fields import FlatButton
from .layout import holding, row
from .text import Label


class Dock(QDockWidget):
    def __init__(self, name: str, can_float: bool) -> None:
        super().__init__(name)
        self.setObjectName(name)
        title = Label(name, "heading")
        title.setIndent(8)
        self.windowTitleChanged.connect(title.setText)
        self.closer = FlatButton("✕", "Hide this panel. The View menu brings it back.", self.close)
        floater = FlatButton("↗", "Make this a window of its own, or put it back.", self._toggle_floating)
        self.setTitleBarWidget(holding(row(title, floater, self.closer, grow=title, spacing=0)))
        if not can_float:
            floater.hide()
            self.setFeatures(QDockWidget.DockWidgetFeature.DockWidgetClosable)

    def _toggle_floating(self) -> None:
        self.setFloating(not self.isFloating())
