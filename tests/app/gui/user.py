"""Works the window as a person does: by clicks and keys, on what is visible and enabled."""

from PyQt6.QtCore import QMimeData, QPointF, Qt, QUrl
from PyQt6.QtGui import QDropEvent, QKeySequence
from PyQt6.QtTest import QTest
from PyQt6.QtWidgets import QApplication, QCheckBox, QDialog, QFileDialog, QLineEdit

PATIENCE = 500_000
"""Milliseconds. The first test of a fresh installation compiles every kernel."""


class User:
    def __init__(self, qtbot, window):
        self.qtbot, self.window, self.state = qtbot, window, window.state
        self.steps, self.answer, self.plots = window.steps, window.instrument.answer, window.instrument.plots

    def until(self, condition):
        self.qtbot.waitUntil(lambda: bool(condition()), timeout=PATIENCE)

    def settle(self):
        """Wait until nothing is running, and the panels show that."""
        state = self.state
        self.until(lambda: not (state.runs.is_active or state.chores.running or state.tasks.shown))
        # Until its next poll, the window still shows the frame and the status from before.
        self.qtbot.waitSignal(state._timer.timeout, timeout=PATIENCE).wait()
        self.until(lambda: not state.readings.is_running and state.readings.analysis is state.review.analysis)
        self.until(lambda: not self.window.instrument.is_behind)
        series = self.window.series
        self.until(lambda: not series.isVisible() or (series.is_current and not state.chores.running))

    def activate(self, window):
        """Without a window manager, nothing gives the focus back after a dialog or a list."""
        window.activateWindow()
        self.until(lambda: QApplication.activeWindow() is window)

    def click(self, widget):
        assert widget.isVisible()
        assert widget.isEnabled()
        point = widget.rect().center()
        if isinstance(widget, QCheckBox):
            point.setX(8)
        QTest.mouseClick(widget, Qt.MouseButton.LeftButton, pos=point)

    def drag(self, widget, start, end):
        QTest.mouseMove(widget, start)
        QTest.mousePress(widget, Qt.MouseButton.LeftButton, pos=start)
        for part in (0.3, 0.6, 1.0):
            self.qtbot.wait(20)  # pyqtgraph drops moves that come faster
            QTest.mouseMove(widget, start + (end - start) * part)
        QTest.mouseRelease(widget, Qt.MouseButton.LeftButton, pos=end)

    def press(self, keys):
        self.activate(self.window)
        QTest.keySequence(self.window, QKeySequence(keys))

    def step(self, number):
        self.click(self.window.toolbar.widgetForAction(self.steps.switches[number - 1]))

    def type(self, field, text, then=Qt.Key.Key_Tab):
        self.activate(field.window())
        self.click(field)
        QTest.keyClick(field, Qt.Key.Key_A, Qt.KeyboardModifier.ControlModifier)
        QTest.keyClicks(field, text)
        if then:
            QTest.keyClick(field, then)

    def choose(self, choice, text):
        assert choice.isVisible()
        assert choice.isEnabled()
        choice.showPopup()
        view = choice.view()
        QTest.keyClick(view, Qt.Key.Key_Home)
        assert choice.findText(text) >= 0
        for _ in range(choice.findText(text)):
            QTest.keyClick(view, Qt.Key.Key_Down)
        QTest.keyClick(view, Qt.Key.Key_Return)
        assert choice.currentText() == text

    def tab(self, tabs, title):
        bar = tabs.tabBar()
        index = [bar.tabText(number) for number in range(bar.count())].index(title)
        QTest.mouseClick(bar, Qt.MouseButton.LeftButton, pos=bar.tabRect(index).center())

    def select(self, title, first, last=None):
        """Rows of the series' table of Samples or Runs."""
        view = self.window.series
        self.tab(view.tables, title)
        table, keys = view.tables.currentWidget(), Qt.KeyboardModifier
        for row, key in [(first, keys.NoModifier), *[(last, keys.ShiftModifier)] * (last is not None)]:
            table.scrollTo(cell := table.cells.index(row, 0))
            QTest.mouseClick(table.viewport(), Qt.MouseButton.LeftButton, key, table.visualRect(cell).center())

    def put_on_stage(self, simulated_sample):
        self.choose(self.window.toolbar.simulated_sample, simulated_sample)
        self.settle()
        self.until(lambda: self.state.readings.status.state == "preview" and self.state.preview is not None)

    def plot(self, name, view=None):
        """Click a tab, and return what it draws."""
        tab = self.plots[name]
        for dock in self.window.instrument.docks:
            if (index := dock.tabs.indexOf(tab)) >= 0:
                bar = dock.tabs.tabBar()
                QTest.mouseClick(bar, Qt.MouseButton.LeftButton, pos=bar.tabRect(index).center())
        if view:
            self.choose(tab.choice, view)
        self.until(lambda: tab.is_current)
        assert tab.plot, tab.reason.text()
        tab.repaint()
        return tab.plot

    def play_to_the_end(self):
        """A video plays by itself, and a file of positions when asked."""
        viewer = self.window.instrument.viewer
        self.until(lambda: self.state.player.replay and viewer.play.isEnabled() and viewer.speed.isEnabled())
        # Without images the controls move beside the answer, and Qt shows them there one event later.
        self.until(viewer.speed.isVisible)
        self.choose(viewer.speed, "Max")
        if not self.state.readings.has_images:
            self.click(viewer.play)
        self.until(lambda: self.state.status.outcome)

    def drop(self, path):
        data = QMimeData()
        data.setUrls([QUrl.fromLocalFile(str(path))])
        left, plain = Qt.MouseButton.LeftButton, Qt.KeyboardModifier.NoModifier
        self.window.dropEvent(QDropEvent(QPointF(), Qt.DropAction.CopyAction, data, left, plain))

    @property
    def dialogs(self):
        return [dialog for dialog in self.window.findChildren(QDialog) if dialog.isVisible()]

    def dialog(self):
        self.until(lambda: self.dialogs)
        return self.dialogs[-1]

    def confirm(self, dialog):
        self.click(dialog.yes)
        self.settle()

    def add_to_series(self, sample=None):
        self.click(self.steps.review.add)
        if sample:
            self.type(self.dialog().sample, sample)
        self.confirm(self.dialog())

    def give_path(self, path):
        dialog = self.dialog()
        assert isinstance(dialog, QFileDialog)
        field = dialog.findChild(QLineEdit, "fileNameEdit")
        field.setText(str(path))
        QTest.keyClick(field, Qt.Key.Key_Return)
        self.until(lambda: not self.dialogs)
        self.settle()

    @property
    def banners(self):
        return " ".join(message.text for message in self.window.banners.shown.values())

    @property
    def result(self):
        assert self.state.readings.result, self.state.readings.problem or self.banners
        return self.state.readings.result

    def value(self, name="viscosity"):
        return self.result.parameters[name].value
