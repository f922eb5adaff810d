"""The Qt style sheet, applied over the Fusion style."""

from dataclasses import asdict
from string import Template

from tsdesk.resources import get_resource_path
from tsdesk.ui.colours import Colours

_FRAME_RULES = """
QMainWindow::separator { background: $window; width: 5px; height: 5px; }
QMainWindow::separator:hover, QSplitter::handle:hover { background: $outline; }
QSplitter::handle { background: $border; }
QSplitter::handle:horizontal { width: 1px; }
QSplitter::handle:vertical { height: 1px; }
QDialog { background: $surface; }
QDialogButtonBox { dialogbuttonbox-buttons-have-icons: 0; button-layout: 3; }
*[title_bar="true"] { background: $surface; border-bottom: 1px solid $border; }
*[surface="true"] { background: $surface; }
QScrollArea { background: transparent; border: none; }
QMenuBar { background: $window; padding: 2px 4px 0 4px; }
QMenuBar::item { padding: 4px 9px; border-radius: 4px; background: transparent; }
QMenuBar::item:selected { background: $hover; }
QMenu { background: $surface; border: 1px solid $outline; padding: 4px; }
QMenu::item { padding: 5px 22px 5px 10px; border-radius: 4px; }
QMenu::item:selected { background: $selection; color: $text; }
QMenu::item:disabled { color: $disabled; }
QMenu::icon, QMenu::indicator { left: 6px; }
QMenu::separator { height: 1px; background: $border; margin: 4px 6px; }
QMenu::right-arrow { image: url("$icons/right.svg"); width: 12px; height: 12px; right: 4px; }
QToolBar { background: $window; border: none; padding: 2px 6px 5px 6px; spacing: 3px; }
QToolBar::separator { background: $outline; width: 1px; margin: 6px 6px; }
QStatusBar { background: $window; color: $muted; }
QStatusBar::item { border: none; }
QToolTip { background: $surface; color: $text; border: 1px solid $outline; padding: 4px; }
QTabWidget::pane { border: none; border-top: 1px solid $border; top: -1px; }
QTabBar { qproperty-drawBase: 0; }
QTabBar::tab {
    background: transparent; color: $muted; padding: 6px 10px 5px 10px;
    border-bottom: 2px solid transparent;
}
QTabBar::tab:hover { color: $text; border-bottom-color: $outline; }
QTabBar::tab:selected { color: $accent; border-bottom-color: $accent; }
QTabBar::tab:selected:focus { background: $accent_background; }
QTabBar::tab:disabled { color: $disabled; }
QTabBar QToolButton { background: $surface; border-radius: 0; padding: 0; }
QTabBar QToolButton::left-arrow { image: url("$icons/left.svg"); }
QTabBar QToolButton::right-arrow { image: url("$icons/right.svg"); }
QGroupBox { border: none; margin-top: 20px; font-weight: 600; }
QGroupBox::title { subcontrol-origin: margin; top: 2px; }
"""

_BUTTON_RULES = """
QPushButton {
    background: $raised; border: 1px solid $outline; border-radius: 5px; padding: 4px 12px;
    outline: none;
}
QToolButton { background: transparent; border: 1px solid transparent; border-radius: 5px;
    padding: 3px; }
QToolBar QToolButton { padding: 4px 6px; }
QPushButton:hover, QToolButton:hover { background: $hover; }
QPushButton:pressed, QToolButton:pressed, QPushButton:checked, QToolButton:checked {
    background: $selection;
}
QPushButton:focus, QToolButton:focus { border-color: $accent; }
QPushButton:flat { background: transparent; border-color: transparent; color: $accent;
    padding: 3px 6px; }
QPushButton:flat:hover { background: $hover; }
QPushButton:flat:focus { border-color: $accent; }
QPushButton:default, QAbstractButton[primary="true"] {
    background: $primary; border-color: $primary; color: white;
}
QPushButton:default:hover, QAbstractButton[primary="true"]:hover { background: $primary_hover; }
QPushButton:default:focus, QAbstractButton[primary="true"]:focus { border-color: $text; }
QPushButton:disabled, QAbstractButton[primary="true"]:disabled {
    background: $raised; border-color: $border; color: $disabled;
}
QPushButton::menu-indicator {
    image: url("$icons/down.svg"); width: 11px; height: 11px;
    subcontrol-position: right center; right: 4px;
}
QPushButton[field="true"] { background: $surface; text-align: left; padding: 4px 5px; }
QToolButton::menu-indicator { image: none; }
QToolButton[segment="true"] { color: $muted; border-radius: 4px; padding: 2px 4px; }
QToolButton[segment="true"]:checked { color: $accent; background: $selection; }
QFrame[segments="true"] { background: $raised; border: 1px solid $border; border-radius: 6px; }
QCheckBox, QRadioButton { spacing: 6px; outline: none; }
QCheckBox:focus, QRadioButton:focus { color: $accent; }
QCheckBox::indicator, QRadioButton::indicator, QAbstractItemView::indicator,
QGroupBox::indicator, QMenu::indicator {
    width: 13px; height: 13px; border: 1px solid $muted; border-radius: 3px; background: $surface;
}
QRadioButton::indicator, QMenu::indicator:exclusive { border-radius: 7px; }
QCheckBox::indicator:checked, QAbstractItemView::indicator:checked, QGroupBox::indicator:checked,
QMenu::indicator:checked {
    background: $primary; border-color: $primary; image: url("$icons/tick.svg");
}
QCheckBox::indicator:indeterminate, QAbstractItemView::indicator:indeterminate {
    background: $primary; border-color: $primary; image: url("$icons/dash.svg");
}
QRadioButton::indicator:checked, QMenu::indicator:exclusive:checked {
    background: $primary; border-color: $primary; image: url("$icons/dot.svg");
}
QCheckBox::indicator:disabled, QRadioButton::indicator:disabled { border-color: $disabled; }
QCheckBox::indicator:checked:disabled, QRadioButton::indicator:checked:disabled {
    background: $disabled;
}
"""

_FIELD_RULES = """
QLineEdit, QAbstractSpinBox, QComboBox, QPlainTextEdit, QTextEdit {
    background: $surface; border: 1px solid $outline; border-radius: 5px; padding: 3px 5px;
    selection-background-color: $primary; selection-color: white;
}
QLineEdit:focus, QAbstractSpinBox:focus, QComboBox:focus, QPlainTextEdit:focus, QTextEdit:focus {
    border-color: $accent;
}
QLineEdit:disabled, QAbstractSpinBox:disabled, QComboBox:disabled, QPlainTextEdit:disabled {
    background: $raised; border-color: $border; color: $disabled;
}
QTextBrowser, QTextBrowser:focus { border: none; border-radius: 0; }
QTextBrowser#manual { border-left: 1px solid $border; }
QAbstractItemView QLineEdit, QAbstractItemView QComboBox, QAbstractItemView QAbstractSpinBox {
    border-radius: 0; padding: 0 3px;
}
QComboBox QLineEdit, QAbstractSpinBox QLineEdit { border: none; padding: 0; background: transparent; }
QComboBox { combobox-popup: 0; padding-right: 2px; }
QComboBox::drop-down { border: none; width: 18px; }
QComboBox::down-arrow { image: url("$icons/down.svg"); width: 12px; height: 12px; }
QComboBox QAbstractItemView, QListView[accessibleName="Completions"] { border: 1px solid $outline; }
QAbstractSpinBox { padding: 1px 2px 1px 4px; }
QAbstractSpinBox::up-button, QAbstractSpinBox::down-button { border: none; width: 16px; }
QAbstractSpinBox::up-arrow { image: url("$icons/up.svg"); width: 10px; height: 10px; }
QAbstractSpinBox::down-arrow { image: url("$icons/down.svg"); width: 10px; height: 10px; }
QProgressBar { background: $border; border: none; border-radius: 3px; max-height: 6px; }
QProgressBar::chunk { background: $primary; border-radius: 3px; }
"""

_VIEW_RULES = """
QAbstractItemView {
    background: $surface; alternate-background-color: $raised; border: none;
    gridline-color: $border; selection-background-color: $selection; selection-color: $text;
}
QListView::item { padding: 3px 4px; }
QListView { outline: none; }
QListView::item:selected { background: $selection; color: $text; }
QListView::item:focus { color: $accent; }
QTableView[padded="true"]::item { padding: 0 3px; }
QTableView[padded="true"] QHeaderView::section { padding: 3px 6px; }
QHeaderView { background: $surface; }
QHeaderView::section, QTableCornerButton::section {
    background: $surface; color: $muted; border: none; padding: 3px 3px;
}
QHeaderView::section:horizontal, QTableCornerButton::section { border-bottom: 1px solid $outline; }
QHeaderView::section:vertical { border-right: 1px solid $border; }
QHeaderView::up-arrow { image: url("$icons/up.svg"); width: 10px; height: 10px; }
QHeaderView::down-arrow { image: url("$icons/down.svg"); width: 10px; height: 10px; }
QHeaderView::up-arrow, QHeaderView::down-arrow { subcontrol-position: top center; top: -4px; }
QAbstractScrollArea::corner { background: transparent; }
QScrollBar { background: transparent; }
QScrollBar:vertical { width: 10px; }
QScrollBar:horizontal { height: 10px; }
QScrollBar::handle { background: $outline; border-radius: 3px; margin: 2px; }
QScrollBar::handle:vertical { min-height: 24px; }
QScrollBar::handle:horizontal { min-width: 24px; }
QScrollBar::handle:hover { background: $muted; }
QScrollBar::add-line, QScrollBar::sub-line { width: 0; height: 0; }
QScrollBar::add-page, QScrollBar::sub-page { background: transparent; }
"""

_TEXT_RULES = """
QLabel[colour_role="muted"] { color: $muted; }
QLabel[colour_role="accent"] { color: $accent; }
QLabel[colour_role="good"] { color: $good; }
QLabel[colour_role="warning"] { color: $warning; }
QLabel[colour_role="error"] { color: $error; }
QFrame[notice] { background: $accent_background; border-radius: 6px; }
QFrame[banner="true"] { margin: 0 5px 5px 5px; border: 1px solid $border; }
QFrame[notice="text"], QFrame[notice="muted"] { background: $raised; }
QFrame[notice="good"] { background: $good_background; }
QFrame[notice="warning"] { background: $warning_background; }
QFrame[notice="error"] { background: $error_background; }
"""


def build_stylesheet(colours: Colours) -> str:
    template = Template(_FRAME_RULES + _BUTTON_RULES + _FIELD_RULES + _VIEW_RULES + _TEXT_RULES)
    return template.substitute(asdict(colours), icons=get_resource_path("icons").as_posix())
