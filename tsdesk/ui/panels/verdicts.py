"""A model's findings in words, each with buttons that add the improved model."""

from functools import partial

from PySide6.QtWidgets import QWidget

from tsdesk.analysis.diagnostics.diagnosis import Diagnosis
from tsdesk.errors import Failure
from tsdesk.models.base import FittedModel
from tsdesk.presentation.text.diagnostics import FindingText, SuggestionText, describe_diagnosis, describe_suggestion
from tsdesk.presentation.text.suggested_specs import describe_comparison, describe_trial
from tsdesk.selection.model_choice import MIXED_DYNAMICS_MARGIN
from tsdesk.ui.context import UiContext
from tsdesk.ui.panels.remedies import add_remedy
from tsdesk.ui.widgets.boxes import create_column, create_row
from tsdesk.ui.widgets.buttons import create_button
from tsdesk.ui.widgets.notice import Notice
from tsdesk.ui.widgets.text import format_tooltip

_CHECKING = FindingText("", "Checking the residuals…", "muted")


class FindingList(QWidget):
    def __init__(self, context: UiContext) -> None:
        super().__init__()
        self._context = context
        self._is_expanded = False
        self._notices: list[Notice] = []
        self._rendered_states: list[object] = []
        self._notice_layout = create_column(spacing=4)
        self._expand_button = create_button("", self._toggle_expanded, flat=True)
        self.setLayout(create_column(self._notice_layout, create_row(self._expand_button, None), spacing=0))

    def show_diagnosis(self, fit: FittedModel, diagnosis: Diagnosis | Failure | None, is_brief: bool = False) -> None:
        """With `is_brief`, show only the most severe finding, and a link to the others."""
        self._last_arguments = fit, diagnosis, is_brief
        findings: tuple[FindingText, ...] = (_CHECKING,)
        if isinstance(diagnosis, Failure):
            findings = (FindingText("", f"The residuals were not checked. {diagnosis.message}", "muted"),)
        elif diagnosis is not None:
            findings = describe_diagnosis(fit, diagnosis).findings
        other_labels = ", ".join(finding.label.lower() for finding in findings[1:3]) + "…" * (len(findings) > 3)
        self._expand_button.setText("Show less" if self._is_expanded else f"Also: {other_labels}")
        self._expand_button.setVisible(is_brief and len(findings) > 1)
        visible_count = 1 if is_brief and not self._is_expanded else len(findings)
        while len(self._notices) < visible_count:
            self._notices.append(Notice())
            self._rendered_states.append(None)
            self._notice_layout.addWidget(self._notices[-1])
        for index in range(len(self._notices)):
            self._show_finding(index, fit, findings[index] if index < visible_count else FindingText("", ""))

    def _toggle_expanded(self) -> None:
        self._is_expanded = not self._is_expanded
        self.show_diagnosis(*self._last_arguments)

    def _show_finding(self, index: int, fit: FittedModel, finding: FindingText) -> None:
        trials = {
            describe_suggestion(suggestion): self._context.controller.results.request_trial(fit, suggestion)
            for suggestion in finding.suggestions
        }
        remedies = {remedy: trial for remedy, trial in trials.items() if trial is not None}
        notice, frequency = self._notices[index], fit.data.frequency
        warnings = [
            describe_comparison(f"With “{remedy.label}” it", trial.comparison, frequency)
            for remedy, trial in remedies.items()
            if trial.comparison and trial.comparison.is_worse_by(MIXED_DYNAMICS_MARGIN)
        ]
        # Keep unchanged buttons, so that a refresh cannot discard a click.
        if self._rendered_states[index] != (finding, [*remedies]):
            self._rendered_states[index] = (finding, [*remedies])
            notice.show_message(
                finding.text,
                finding.severity,
                [(remedy.label, partial(self._add_suggested_model, remedy)) for remedy in remedies],
            )
        notice.label.setText(" ".join([finding.text, *warnings]))
        notice.setAccessibleName(notice.text())
        for remedy, action_button in zip(remedies, notice.buttons, strict=True):
            trial_text = describe_trial(remedies[remedy], frequency)
            text = f"Adds this model beside the current one:\n{remedy.spec}\n{trial_text}"
            action_button.setToolTip(format_tooltip(text.strip()))

    def _add_suggested_model(self, remedy: SuggestionText) -> None:
        if (model := self._context.controller.current_model) is not None:
            with self._context.report_errors():
                add_remedy(self._context, model, remedy)
