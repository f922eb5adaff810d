import re

import pytest
from PySide6.QtCore import QUrl
from PySide6.QtWidgets import QWidget

from tsdesk.resources import get_manual_directory
from tsdesk.ui.manual import ManualWindow


@pytest.fixture
def manual_window(qtbot):
    parent = QWidget()
    qtbot.addWidget(parent)
    yield ManualWindow(parent)


def test_contents_exclude_the_architecture_page(manual_window):
    assert {path.name for path in get_manual_directory().glob("*.md")} - set(manual_window.page_texts) == {
        "architecture.md"
    }
    assert manual_window.contents.count() == len(manual_window.page_texts)


def test_every_relative_link_opens_a_listed_page(manual_window):
    text = "\n".join(manual_window.page_texts.values())
    targets = set(re.findall(r"\]\((?!https?:|images/)([\w./-]+\.\w+)(?:#[\w-]*)?\)", text))
    assert "specs.md" in targets
    assert targets <= set(manual_window.page_texts)
    manual_window.page.anchorClicked.emit(QUrl("specs.md"))
    assert manual_window.page.source().fileName() == "specs.md"
