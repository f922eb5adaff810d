"""The Summary page: findings, suggested specs, the equation and the interpretation of each coefficient."""

import re
from collections.abc import Mapping

from tsdesk.formatting import format_count, format_percent
from tsdesk.models.base import FittedModel
from tsdesk.presentation.text.model_details import ModelDetails, build_basic_details
from tsdesk.presentation.views.details import build_effect_charts
from tsdesk.stats.residual_tests import SIGNIFICANCE_LEVEL
from tsdesk.ui.panel import Panel
from tsdesk.ui.panels.chart_grid import ChartGrid
from tsdesk.ui.panels.details.pages import AutoHideLabel, DetailsPage
from tsdesk.ui.panels.verdicts import FindingList
from tsdesk.ui.widgets.boxes import create_column, create_scroll_area
from tsdesk.ui.widgets.text import ElidedLabel, Heading, Paragraphs, create_semibold_font

_MAX_INTERPRETATIONS = 12
# Below this panel height in pixels, the full list of findings would hide the equation.
_MIN_FULL_HEIGHT = 420
_SHORT_BRACKET = re.compile(r"\([^()]{,38}\)")
_MAX_LINE_LENGTH = 48
_NO_BREAK_SPACE = "\N{NO-BREAK SPACE}"
_GROUP_RANKS = {"predictor": 0, "": 2, "season": 3}


class SummaryPage(DetailsPage):
    def __init__(self, panel: Panel) -> None:
        super().__init__(panel)
        self.name = ElidedLabel()
        self.name.setFont(create_semibold_font(self.font()))
        self.verdicts = FindingList(panel.context)
        self.equation, self.interpretations = Paragraphs(), Paragraphs("•")
        self.notes, self.legend, self.caveat = AutoHideLabel(), AutoHideLabel(), AutoHideLabel()
        self.effect_charts = ChartGrid(two_column_min_width=520, row_height=170)
        self._interpretation_heading = Heading("What it says")
        parts = (self.verdicts, self.notes, Heading("Equation"), self.equation, self.legend)
        page = create_column(
            self.name, *parts, self._interpretation_heading, self.effect_charts, self.interpretations, self.caveat, None
        )
        page.setContentsMargins(0, 0, 2, 0)
        self.setLayout(create_column(create_scroll_area(page)))

    def show_fits(self, fit: FittedModel, fits: Mapping[str, FittedModel]) -> None:
        is_compact = self.panel.height() < _MIN_FULL_HEIGHT
        self.verdicts.show_diagnosis(fit, self.controller.results.request_diagnosis(fit), is_compact)
        name = next(iter(fits))
        if not self.update_state(name, fit):
            return
        r_squared_text = (
            f", R² {format_percent(fit.goodness_of_fit['r_squared'])}" if "r_squared" in fit.goodness_of_fit else ""
        )
        title = fit.label if fit.label.startswith(name) else name if fit.label in name else f"{name}: {fit.label}"
        self.name.setText(title + r_squared_text)
        self.notes.show_text("\n".join(fit.notes))
        lines, legend = fit.format_equation()
        self.equation.set_lines([_insert_no_break_spaces(line) for line in lines])
        self.legend.show_text(legend)
        details = build_basic_details(fit)
        self.interpretations.set_lines(_list_interpretations(fit, details))
        self.effect_charts.show_charts(charts := build_effect_charts(fit, details))
        self.effect_charts.setVisible(bool(charts))
        self.caveat.show_text(details.caveat)
        self._interpretation_heading.setVisible(bool(self.interpretations.text()))


def _insert_no_break_spaces(line: str) -> str:
    """Insert no-break spaces so that `line` wraps between terms and factors, and inside only long brackets."""
    if line.startswith("(1") and len(line) > _MAX_LINE_LENGTH:
        line = line.replace(" = ", f"\n={_NO_BREAK_SPACE}")
    line = _SHORT_BRACKET.sub(lambda match: match[0].replace(" ", _NO_BREAK_SPACE), line)
    return re.sub(" ([εη])", rf"{_NO_BREAK_SPACE}\1", line.replace(")(", ") (").replace(" = ", f" ={_NO_BREAK_SPACE}"))


def _list_interpretations(fit: FittedModel, details: ModelDetails) -> list[str]:
    """Return the sentences with totals and predictors first. Seasonal terms, which may be dozens, come last."""
    groups = {term.name: term.group for term in fit.regression.design.columns} if fit.regression else {}
    # These columns share one sentence, to which no single p-value applies.
    joint_names = {name for effect in details.inference.seasonal_effects for name in effect.column_names}
    joint_names |= {name for effect in details.inference.spline_effects for name in effect.column_names}
    coefficients, ranked_sentences = details.terms.coefficients, []
    for name, p, sentence in zip(coefficients.names, coefficients.p_values, details.terms.interpretations, strict=True):
        group = groups.get(name, "")
        is_insignificant = p > SIGNIFICANCE_LEVEL and group not in ("", "season") and name not in joint_names
        ranked_sentences.append(
            (_GROUP_RANKS.get(group, 1), sentence + " This could be chance." * bool(is_insignificant))
        )
    ranked_sentences.sort(key=lambda pair: pair[0])
    lines = list(dict.fromkeys([*details.totals.interpretations, *(sentence for _, sentence in ranked_sentences)]))
    if len(lines) > _MAX_INTERPRETATIONS + 1:
        lines[_MAX_INTERPRETATIONS:] = [
            f"Coefficients has {format_count(len(lines) - _MAX_INTERPRETATIONS, 'more reading')}."
        ]
    return lines
