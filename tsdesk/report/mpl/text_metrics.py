"""Font selection and text measurement for matplotlib charts."""

import logging
from collections.abc import Iterable
from functools import cache

from matplotlib import font_manager
from matplotlib.font_manager import FontProperties, fontManager
from matplotlib.ft2font import FT2Font
from matplotlib.textpath import text_to_path

from tsdesk.presentation.text_fitting import TextMetrics
from tsdesk.report.mpl.fonts import SANS_FAMILIES, to_single_line

# Silence matplotlib's warning about substituting a missing font weight.
logging.getLogger(font_manager.__name__).setLevel(logging.ERROR)

_PLACEHOLDER_FAMILY = "Last Resort"


class FontFallback:
    """A list of font families that together cover the characters of `texts`. Sizes and widths are in points."""

    def __init__(self, texts: Iterable[str]) -> None:
        self._families = families = [_find_default_family()]
        for character in sorted(set("".join(texts))):
            if not any(_has_glyph(family, character) for family in families) and (family := _find_family(character)):
                families.append(family)

    def get_font(self, size: float, is_bold: bool = False) -> FontProperties:
        return FontProperties(family=self._families, size=size, weight="bold" if is_bold else "normal")

    def get_metrics(self, size: float, is_bold: bool = False) -> TextMetrics:
        font = self.get_font(size, is_bold)

        def measure_width(text: str) -> float:
            return text_to_path.get_text_width_height_descent(to_single_line(text), font, False)[0]

        return TextMetrics(1.35 * size, cache(measure_width))


@cache
def _find_default_family() -> str:
    installed_families = set(fontManager.get_font_names())
    return next(family for family in SANS_FAMILIES if family in installed_families)


@cache
def _load_face(family: str) -> FT2Font:
    return font_manager.get_font(fontManager.findfont(FontProperties(family=[family])))


def _has_glyph(family: str, character: str) -> bool:
    return not character.isprintable() or bool(_load_face(family).get_char_index(ord(character)))


@cache
def _find_family(character: str) -> str | None:
    """Return an installed family with a glyph for `character`, preferring regular sans-serif."""
    upright_fonts = (
        font for font in fontManager.ttflist if font.style == "normal" and _PLACEHOLDER_FAMILY not in font.name
    )
    for font in sorted(upright_fonts, key=lambda font: (font.weight != 400, "Sans" not in font.name, font.name)):
        try:
            if FT2Font(font.fname, face_index=font.index).get_char_index(ord(character)):
                return font.name
        except OSError, RuntimeError:
            continue  # removed or replaced since matplotlib listed it
    return None
