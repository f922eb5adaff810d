"""Syntax highlighting for specs."""

from PySide6.QtGui import QColor, QFont, QSyntaxHighlighter, QTextCharFormat, QTextDocument

from tsdesk.formula.editor.tokens import tokenize_spec
from tsdesk.formula.grammar import MAX_LENGTH
from tsdesk.formula.model_definitions import get_model_entries
from tsdesk.ui.colours import ColourRole
from tsdesk.ui.theme import get_theme

_TOKEN_COLOURS: dict[str, ColourRole] = {
    "call": "accent",
    "text": "good",
    "number": "warning",
    "setting": "muted",
    "sign": "muted",
}


def to_utf16_offset(text: str, index: int) -> int:
    """Convert a code point `index` to Qt's UTF-16 offset. An emoji in a column name takes two units."""
    return index if text.isascii() else len(text[:index].encode("utf-16-le", "surrogatepass")) // 2


def from_utf16_offset(text: str, offset: int) -> int:
    return len(text.encode("utf-16-le", "surrogatepass")[: 2 * offset].decode("utf-16-le", "surrogatepass"))


class SpecHighlighter(QSyntaxHighlighter):
    def __init__(self, document: QTextDocument) -> None:
        super().__init__(document)
        get_theme().changed.connect(self.rehighlight)

    def highlightBlock(self, text: str) -> None:
        for token in tokenize_spec(text[:MAX_LENGTH]):
            if token.kind in _TOKEN_COLOURS:
                char_format = QTextCharFormat()
                char_format.setForeground(QColor(get_theme().colours.get_colour(_TOKEN_COLOURS[token.kind])))
                if token.text == "~" or (token.kind == "call" and token.text in get_model_entries()):
                    char_format.setFontWeight(QFont.Weight.Bold)
                start = to_utf16_offset(text, token.start)
                self.setFormat(start, to_utf16_offset(text, token.end) - start, char_format)
