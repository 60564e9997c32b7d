"""Light and dark colours. Data are drawn in Okabe and Ito's palette, which colour-blind readers can tell apart."""

from dataclasses import dataclass

from PyQt6.QtCore import QObject, Qt, pyqtSignal
from PyQt6.QtGui import QColor, QGuiApplication, QPalette
from PyQt6.QtWidgets import QApplication, QWidget

from ..results.plots.description import BLUE, SKY

CHOICES = ("system", "light", "dark")


@dataclass(frozen=True)
class Colours:
    window: str
    card: str
    line: str
    edge: str
    text: str
    muted: str
    accent: str
    on_accent: str
    good: str
    bad: str
    alarm: str

    def for_data(self, colour: str) -> str:
        """The palette's blue is too faint on a dark ground, so there it changes places with the sky blue."""
        return {BLUE: SKY, SKY: BLUE}.get(colour, colour) if self is DARK else colour


LIGHT = Colours(
    window="#f1f3f5",
    card="#ffffff",
    line="#d3d8de",
    edge="#aab1b9",
    text="#1c2127",
    muted="#5c6670",
    accent="#0072b2",
    on_accent="#ffffff",
    good="#007a59",
    bad="#b84a00",
    alarm="#fdf0d5",
)
DARK = Colours(
    window="#191c20",
    card="#23272d",
    line="#3a4048",
    edge="#5a626c",
    text="#e6e9ed",
    muted="#9ba4ae",
    accent="#56b4e9",
    on_accent="#0d1b24",
    good="#3cc9a0",
    bad="#f2a65a",
    alarm="#453717",
)

# Widgets choose their look through the `role` property.
STYLE = """
QFrame[role=card] {{ background: {card}; border: 1px solid {line}; border-radius: 6px; }}
QFrame[role=alarm] {{ background: {alarm}; border: 1px solid {bad}; border-radius: 6px; }}
QFrame[role=note] {{ background: {card}; border: 1px solid {accent}; border-radius: 6px; }}
QLabel[role=muted] {{ color: {muted}; }}
QLabel[role=heading] {{ color: {muted}; font-weight: 600; }}
QLabel[role=answer] {{ font-size: 30pt; }}
QLabel[role=pair] {{ font-size: 18pt; }}
QLabel[role=large] {{ font-size: 14pt; }}
QLabel[role=large_bad] {{ font-size: 14pt; color: {bad}; }}
QLabel[role=warning] {{ color: {bad}; }}
QLabel[role=good] {{ color: {good}; font-weight: 600; }}
QLabel[role=bad] {{ color: {bad}; font-weight: 600; }}
QLineEdit {{ border: 1px solid {edge}; border-radius: 3px; padding: 2px; background: {card}; }}
QLineEdit:disabled {{ border-color: {line}; background: {window}; }}
QLineEdit:focus {{ border-color: {accent}; }}
QCheckBox::indicator:unchecked {{ border: 1px solid {edge}; background: {card}; width: 12px; height: 12px; }}
QLineEdit[role=bad] {{ border: 2px solid {bad}; }}
QPushButton[role=primary] {{ background: {accent}; color: {on_accent}; font-weight: 600; border: none;
    border-radius: 4px; padding: 6px 20px; }}
QPushButton[role=stop] {{ background: {bad}; color: {on_accent}; font-weight: 600; border: none;
    border-radius: 4px; padding: 6px 20px; }}
QPushButton[role=primary]:disabled {{ background: {line}; color: {muted}; }}
QProgressBar {{ background: {line}; border: none; border-radius: 4px; min-height: 8px; max-height: 8px; }}
QProgressBar::chunk {{ background: {accent}; border-radius: 4px; }}
QScrollArea[role=clear], QScrollArea[role=clear] > #qt_scrollarea_viewport {{ background: transparent; }}
QToolBar {{ border: none; spacing: 6px; padding: 4px 6px; }}
QTabWidget::pane {{ background: {card}; border: 1px solid {line}; }}
QTabBar::tab {{ color: {muted}; padding: 5px 8px; border: none; border-bottom: 2px solid transparent; }}
QTabBar::tab:selected {{ color: {text}; border-bottom-color: {accent}; }}
QTabBar::tab:hover {{ color: {text}; }}
QToolBar > QToolButton {{ padding: 4px 8px; border: 1px solid transparent; border-radius: 4px; }}
QToolBar > QToolButton:hover {{ border-color: {line}; }}
QToolBar > QToolButton:checked {{ background: {card}; border-color: {accent}; }}
QSplitter::handle, QMainWindow::separator {{ background: {window}; width: 6px; height: 6px; }}
QSplitter::handle:hover, QMainWindow::separator:hover {{ background: {line}; }}
QStatusBar::item {{ border: none; }}
QToolTip {{ color: {text}; background: {card}; border: 1px solid {line}; padding: 4px; }}
"""


class Theme(QObject):
    """The colours in use: the desktop's scheme unless the user chose one."""

    changed = pyqtSignal()

    def __init__(self, choice: str, window: QWidget) -> None:
        super().__init__(window)
        self._window = window
        self.colours = LIGHT
        QApplication.setStyle("Fusion")
        self.choose(choice)
        if hints := QGuiApplication.styleHints():
            hints.colorSchemeChanged.connect(self._apply)

    def choose(self, choice: str) -> None:
        self.choice = choice if choice in CHOICES else "system"
        self._apply()

    def _apply(self) -> None:
        hints = QGuiApplication.styleHints()
        desktop_is_dark = hints is not None and hints.colorScheme() == Qt.ColorScheme.Dark
        self.colours = DARK if self.choice == "dark" or (self.choice == "system" and desktop_is_dark) else LIGHT
        QApplication.setPalette(_palette(self.colours))
        self._window.setStyleSheet(STYLE.format(**vars(self.colours)))
        self.changed.emit()


def _palette(colours: Colours) -> QPalette:
    role = QPalette.ColorRole
    palette = QPalette(QColor(colours.card), QColor(colours.window))
    text_roles = (role.WindowText, role.Text, role.ButtonText, role.ToolTipText)
    for colour, roles in (
        (colours.text, text_roles),
        (colours.card, (role.Base, role.Button, role.ToolTipBase)),
        (colours.window, (role.Window, role.AlternateBase)),
        (colours.accent, (role.Highlight, role.Link, role.Accent)),
        (colours.on_accent, (role.HighlightedText,)),
        (colours.muted, (role.PlaceholderText,)),
        (colours.line, (role.Mid,)),
    ):
        for each in roles:
            palette.setColor(each, QColor(colour))
    faded = QColor(colours.muted)
    faded.setAlpha(150)
    for each in text_roles:
        palette.setColor(QPalette.ColorGroup.Disabled, each, faded)
    palette.setColor(QPalette.ColorGroup.Disabled, role.Base, QColor(colours.window))
    return palette
