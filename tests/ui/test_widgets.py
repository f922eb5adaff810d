import itertools

import pytest
from PySide6.QtCore import Qt
from PySide6.QtGui import QColor, QTextDocument

from tsdesk.ui.colours import DARK, LIGHT
from tsdesk.ui.theme import get_icon, get_theme
from tsdesk.ui.widgets.boxes import create_container, create_flow_layout
from tsdesk.ui.widgets.buttons import create_button
from tsdesk.ui.widgets.notice import Notice
from tsdesk.ui.widgets.text import format_tooltip


def compute_contrast_ratio(foreground, background):
    """Return the WCAG 2 contrast ratio."""

    def compute_luminance(colour):
        channels = [c / 12.92 if c <= 0.04045 else ((c + 0.055) / 1.055) ** 2.4 for c in QColor(colour).getRgbF()[:3]]
        return 0.2126 * channels[0] + 0.7152 * channels[1] + 0.0722 * channels[2] + 0.05

    low, high = sorted([compute_luminance(foreground), compute_luminance(background)])
    return high / low


@pytest.mark.parametrize("colours", [LIGHT, DARK])
def test_text_contrast_is_sufficient_on_every_background(colours):
    foregrounds = (colours.text, colours.muted, colours.accent, colours.good, colours.warning, colours.error)
    backgrounds = (colours.window, colours.surface, colours.raised, colours.selection, colours.warning_background)
    assert min(itertools.starmap(compute_contrast_ratio, itertools.product(foregrounds, backgrounds))) >= 4.5
    assert compute_contrast_ratio("white", colours.primary) >= 4.5


def test_cached_icon_uses_current_theme_colour(qapp):
    plus_icon = get_icon("plus", "text")
    for mode, colours in (("dark", DARK), ("light", LIGHT)):
        get_theme().set_mode(mode)
        assert plus_icon.pixmap(32, 32).toImage().pixelColor(16, 16) == QColor(colours.text)


def test_tooltip_escapes_markup(qapp):
    document = QTextDocument()
    document.setHtml(format_tooltip("<b>R&D</b>  costs\n<img src=x>"))
    assert document.toPlainText() == "<b>R&D</b>  costs\n<img src=x>"


def test_flow_layout_wraps_without_overlap(qtbot):
    buttons = [create_button(f"Button {number}", print) for number in range(7)]
    widget = create_container(create_flow_layout(*buttons))
    qtbot.addWidget(widget)
    widget.resize(220, widget.heightForWidth(220))
    widget.show()
    assert len({push_button.y() for push_button in buttons}) > 2
    assert all(widget.rect().contains(push_button.geometry()) for push_button in buttons)
    assert not any(a.geometry().intersects(b.geometry()) for a, b in itertools.combinations(buttons, 2))


def test_notice_runs_action_callback_and_hides_when_dismissed(qtbot):
    calls = []
    notice = Notice()
    qtbot.addWidget(notice)
    notice.show_message("Still autocorrelated", "warning", [("Fix", lambda: calls.append(True))])
    qtbot.mouseClick(notice.buttons[0], Qt.MouseButton.LeftButton)
    assert calls == [True]
    notice.dismiss()
    assert notice.isHidden()
