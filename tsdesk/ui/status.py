"""The status bar: the current activity, its progress and a Cancel button."""

from PySide6.QtCore import Qt, QTimer
from PySide6.QtWidgets import QProgressBar, QStatusBar

from tsdesk.ui.context import UiContext
from tsdesk.ui.widgets.buttons import create_button
from tsdesk.ui.widgets.text import ElidedLabel, Label

_MESSAGE_TIMEOUT_MS = 6000
# Loading a cached kernel takes less time than this, so a longer wait indicates compilation.
_MAX_KERNEL_LOAD_MS = 5000
_LOADING_MESSAGE = "Loading the ARIMA engine…"
_COMPILING_MESSAGE = "Preparing the ARIMA engine, which is slow only the first time. Other models work meanwhile."


class StatusBar(QStatusBar):
    def __init__(self, context: UiContext) -> None:
        super().__init__()
        self._context = context
        self.setSizeGripEnabled(False)
        self.setContentsMargins(6, 0, 4, 0)
        self.activity_label = ElidedLabel(colour_role="muted")
        self.kernel_label = Label(colour_role="muted")
        self.count_label = Label(colour_role="muted")
        self.progress_bar = QProgressBar(textVisible=False)
        self.progress_bar.setFixedWidth(150)
        self.progress_bar.setAccessibleName("Progress")
        self.cancel_button = create_button("Cancel", lambda: context.trigger_action("cancel"), flat=True)
        self.cancel_button.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.addWidget(self.activity_label, 1)
        for widget in (self.kernel_label, self.count_label, self.progress_bar, self.cancel_button):
            self.addPermanentWidget(widget)
        # A fixed height keeps the layout stable when Cancel is shown or hidden.
        self.cancel_button.setFixedHeight(self.fontMetrics().height() + 6)
        self.setFixedHeight(self.cancel_button.height() + 5)
        self._kernel_load_timer = QTimer(self, singleShot=True, interval=_MAX_KERNEL_LOAD_MS)
        self._kernel_load_timer.timeout.connect(self._update_from_state)
        context.changed.connect(self._update_from_state)
        context.status_requested.connect(self._show_temporary_message)
        self._update_from_state()

    def _show_temporary_message(self, text: str) -> None:
        self.showMessage(text, _MESSAGE_TIMEOUT_MS)

    def _update_from_state(self) -> None:
        activity = self._context.controller.progress
        self.activity_label.setText(f"{activity.label}…" if activity else "Ready")
        for widget in (self.count_label, self.progress_bar, self.cancel_button):
            widget.setVisible(activity is not None)
        if activity is not None:
            has_multiple_jobs = activity.total_count > 1
            self.count_label.setText(
                f"{activity.finished_count:,} of {activity.total_count:,}" if has_multiple_jobs else ""
            )
            self.progress_bar.setRange(0, activity.total_count if has_multiple_jobs and activity.finished_count else 0)
            self.progress_bar.setValue(activity.finished_count)
        if not self._context.controller.workers.is_compiling:
            self.kernel_label.setText("")
            return
        if not self.kernel_label.text():
            self._kernel_load_timer.start()
        self.kernel_label.setText(_LOADING_MESSAGE if self._kernel_load_timer.isActive() else _COMPILING_MESSAGE)
