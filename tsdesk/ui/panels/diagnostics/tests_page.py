"""The residual test results, with controls for the Ljung-Box parameters."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QWidget

from tsdesk.analysis.diagnostics.residuals import ResidualSummary
from tsdesk.app.commands.settings import change_analysis_settings
from tsdesk.formatting import format_number
from tsdesk.presentation.text.residual_tests import describe_verdict, format_p_value, format_setting
from tsdesk.presentation.views.diagnostics import build_tests_table
from tsdesk.stats.residual_tests import ResidualTest, TestResult, run_ljung_box_test
from tsdesk.ui.clipboard import copy_cells
from tsdesk.ui.colours import ColourRole
from tsdesk.ui.context import UiContext
from tsdesk.ui.panels.setting_fields import SettingSpinBox
from tsdesk.ui.panels.verdicts import FindingList
from tsdesk.ui.widgets.boxes import create_column, create_row, create_scroll_area
from tsdesk.ui.widgets.buttons import create_icon_button
from tsdesk.ui.widgets.glyph import IconWidget
from tsdesk.ui.widgets.notice import ICONS_BY_COLOUR_ROLE
from tsdesk.ui.widgets.text import ElidedLabel, Heading, Label, format_tooltip

_TEST_DESCRIPTIONS = (
    "Are the residuals related to their own past, at any of the first lags?",
    "The same question, in a form that is exact for least squares.",
    "Is each residual related to the one before? Near 2 means that it is not.",
    "Is the variance of the residuals constant?",
    "Do the residuals follow a normal distribution?",
)


def get_test_severity(test_result: TestResult) -> ColourRole:
    return "warning" if test_result.is_significant else "good" if test_result.is_available else "muted"


class _TestResultView(QWidget):
    def __init__(self, name: str, description: str) -> None:
        super().__init__()
        self._glyph, self._statistic_label, self._verdict_label = (
            IconWidget(16),
            ElidedLabel(colour_role="muted"),
            Label(wrap=True),
        )
        self._statistic_label.setAlignment(Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter)
        heading = Heading(name)
        heading.setToolTip(format_tooltip(description))
        header = create_row(heading, self._statistic_label)
        header.setStretch(1, 1)
        layout = create_row(self._glyph, create_column(header, self._verdict_label, spacing=0))
        layout.setAlignment(self._glyph, Qt.AlignmentFlag.AlignTop)
        self.setLayout(layout)

    def show_result(self, test_result: TestResult) -> None:
        self._glyph.show_icon(ICONS_BY_COLOUR_ROLE[get_test_severity(test_result)], get_test_severity(test_result))
        degrees_of_freedom_text = (
            f" on {test_result.degrees_of_freedom:,} df" if test_result.test is ResidualTest.LJUNG_BOX else ""
        )
        self._statistic_label.setText(
            f"{format_number(test_result.statistic, 3)}{degrees_of_freedom_text}, {format_p_value(test_result.p_value)}"
            if test_result.is_available
            else ""
        )
        self._statistic_label.setToolTip(
            format_tooltip(
                f"Statistic {format_number(test_result.statistic, 6)}\n{format_setting(test_result)}".strip()
            )
            * test_result.is_available
        )
        self._verdict_label.setText(describe_verdict(test_result))
        self._verdict_label.set_colour_role("text" if test_result.is_available else "muted")


class TestsPage(QWidget):
    def __init__(self, context: UiContext) -> None:
        super().__init__()
        self.lags = SettingSpinBox(context, "Lags of the Ljung-Box test", "ljung_box_lags", "Change Ljung-Box lags")
        self.parameter_count_box = SettingSpinBox(
            context,
            "Degrees of freedom to take off, usually the number of ARMA terms",
            "ljung_box_fitted_parameter_count",
            "Change Ljung-Box degrees of freedom",
        )
        self.verdicts = FindingList(context)
        self._test_results: tuple[TestResult, ...] = ()
        self._result_views = [
            _TestResultView(name, purpose) for name, purpose in zip(ResidualTest, _TEST_DESCRIPTIONS, strict=True)
        ]
        self._context = context
        self._reset_button = create_icon_button(
            "restore", "Back to the usual lags and degrees of freedom", self._reset_parameters
        )
        copy_button = create_icon_button("content-copy", "Copy the tests", self._copy_results)
        labels = [Label(text, "muted") for text in ("Lags", "less", "df")]
        controls = create_row(
            labels[0],
            self.lags,
            labels[1],
            self.parameter_count_box,
            labels[2],
            self._reset_button,
            None,
            copy_button,
            spacing=4,
        )
        controls.setContentsMargins(22, 0, 0, 0)
        page = create_column(self._result_views[0], controls, *self._result_views[1:], self.verdicts, None, spacing=5)
        page.setContentsMargins(0, 0, 2, 0)
        self.setLayout(create_column(create_scroll_area(page)))

    def run_ljung_box(self, residuals: ResidualSummary) -> TestResult:
        """Update the spin box ranges for `residuals`, and run the test with the selected values."""
        correlogram = residuals.correlogram
        parameter_count = self.parameter_count_box.set_default_and_range(
            residuals.parameter_count, 0, len(correlogram.acf)
        )
        lags = self.lags.set_default_and_range(
            correlogram.get_default_test_lags(parameter_count), 1, len(correlogram.acf)
        )
        return run_ljung_box_test(correlogram, lags, parameter_count)

    def show_tests(self, residuals: ResidualSummary) -> None:
        self._test_results = (self.run_ljung_box(residuals), *residuals.other_tests)
        for view, test_result in zip(self._result_views, self._test_results, strict=True):
            view.show_result(test_result)
        self._reset_button.setVisible(
            self.lags.user_value is not None or self.parameter_count_box.user_value is not None
        )

    def _reset_parameters(self) -> None:
        self._context.apply_edit(
            change_analysis_settings("Reset Ljung-Box test", ljung_box_lags=None, ljung_box_fitted_parameter_count=None)
        )

    def _copy_results(self) -> None:
        columns = build_tests_table(self._test_results).columns
        copy_cells(
            [
                [table_column.name for table_column in columns],
                *zip(*(table_column.values for table_column in columns), strict=True),
            ]
        )
