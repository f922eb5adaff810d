"""Eliding and wrapping of chart text, using a back end's own text measurement."""

import textwrap
from collections.abc import Callable
from dataclasses import dataclass


@dataclass(frozen=True)
class TextMetrics:
    """The size of one font's text, in the back end's unit of length (pixels or points)."""

    line_height: float
    measure_width: Callable[[str], float]

    def elide_text(self, text: str, max_width: float) -> str:
        """Return `text` on one line, elided in the middle because names often differ only in their suffix."""
        elided = text = " ".join(text.splitlines())
        length = len(text)
        while length > 2 and (width := self.measure_width(elided)) > max_width:
            length = max(min(length - 1, int(length * max_width / width)), 2)
            elided = f"{text[: length - length // 3].rstrip()}…{text[len(text) - length // 3 :].lstrip()}"
        return elided

    def wrap_text(self, text: str, max_width: float, max_line_count: int) -> list[str]:
        text = " ".join(text.splitlines())
        if (width := self.measure_width(text)) <= max_width or not text:
            return [text]
        lines = textwrap.wrap(text, max(int(0.92 * len(text) * max_width / width), 4)) if max_line_count > 1 else [text]
        lines[max_line_count - 1 :] = [" ".join(lines[max_line_count - 1 :])]
        return [self.elide_text(line, max_width) for line in lines if line]
