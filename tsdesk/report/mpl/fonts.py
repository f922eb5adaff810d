"""The font families of exported charts and reports, and sanitizing of user text for typesetting."""

import re

# In order of preference. The last family of each is bundled with matplotlib.
SANS_FAMILIES = ("Segoe UI", "Helvetica Neue", "Noto Sans", "Liberation Sans", "Arial", "DejaVu Sans")
MONOSPACE_FAMILIES = ("Consolas", "Menlo", "DejaVu Sans Mono")

_LINE_BREAKS = re.compile("\r\n|[\r\v\f\x85\u2028\u2029]")
# Characters that XML 1.0 forbids, and the other control characters, which have no glyphs.
_UNPRINTABLE = re.compile("[\x00-\x08\x0e-\x1f\x7f-\x9f\ud800-\udfff\ufffe\uffff]")
_RIGHT_TO_LEFT = "[\u0590-\u08ff\ufb1d-\ufdff\ufe70-\ufefc]"
_RIGHT_TO_LEFT_RUN_END = re.compile(f"({_RIGHT_TO_LEFT})(?! ?(?:{_RIGHT_TO_LEFT}|[0-9]))")
_LEFT_TO_RIGHT_MARK = "\u200e"  # zero width


def sanitize_text(text: str) -> str:
    """Normalize line breaks to LF, and replace tabs and control characters with spaces."""
    return _UNPRINTABLE.sub(" ", _LINE_BREAKS.sub("\n", text)).replace("\t", " ")


def force_left_to_right(text: str) -> str:
    """Insert left-to-right marks, so that Arabic or Hebrew names do not reorder the text around them."""
    return (
        _LEFT_TO_RIGHT_MARK + _RIGHT_TO_LEFT_RUN_END.sub(rf"\1{_LEFT_TO_RIGHT_MARK}", text)
        if _RIGHT_TO_LEFT_RUN_END.search(text)
        else text
    )


def to_single_line(text: str) -> str:
    return sanitize_text(text).replace("\n", " ")
