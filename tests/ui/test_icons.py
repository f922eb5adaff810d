import re
from pathlib import Path

from PySide6.QtGui import QColor, QIcon

import tsdesk
from tsdesk.resources import get_resource_path
from tsdesk.ui.theme import get_icon, get_theme

ICON_NAMES = {path.stem for path in get_resource_path("icons/material").glob("*.svg")}
SOURCE = "".join(path.read_text(encoding="utf-8") for path in Path(tsdesk.__file__).parent.rglob("*.py"))


def test_icons_named_in_the_source_are_shipped():
    direct_names = re.findall(r'icon(?:_button|_name)?[(=]\s*"([a-z-]+)"', SOURCE)
    outline_names = re.findall(r'"([a-z-]+-outline)"', SOURCE)
    assert len(direct_names) > 30
    assert {*direct_names, *outline_names} <= ICON_NAMES


def test_shipped_icons_are_used():
    assert [name for name in ICON_NAMES if f'"{name}"' not in SOURCE] == []


def test_icon_colour_follows_theme_and_mode(qtbot):
    for mode in ("dark", "light"):
        get_theme().set_mode(mode)
        for icon_mode, role in ((QIcon.Mode.Normal, "muted"), (QIcon.Mode.Disabled, "disabled")):
            image = get_icon("plus").pixmap(48, 48, icon_mode).toImage()
            assert image.pixelColor(image.rect().center()) == QColor(getattr(get_theme().colours, role))
            assert image.pixelColor(0, 0).alpha() == 0
