"""The base class of every dock and centre tab."""

from collections.abc import Sequence
from functools import partial
from typing import TYPE_CHECKING

import shiboken6
from PySide6.QtCore import Qt
from PySide6.QtGui import QColor, QPainter, QPaintEvent, QResizeEvent, QShowEvent
from PySide6.QtWidgets import QStackedLayout, QWidget

from tsdesk.errors import Error, Failure
from tsdesk.ui.colours import ColourRole
from tsdesk.ui.context import UiContext
from tsdesk.ui.theme import get_theme
from tsdesk.ui.widgets.boxes import create_column, create_container
from tsdesk.ui.widgets.empty import EmptyState
from tsdesk.ui.widgets.notice import MessageAction
from tsdesk.ui.widgets.text import Label

if TYPE_CHECKING:
    from tsdesk.data.dataset import Dataset
    from tsdesk.models.base import FittedModel


class Panel(QWidget):
    """Put widgets in `self.body`, and update them in `refresh`:

        def refresh(self) -> None:
            if (fit := self.require_fit()) is not None:
                self.chart.show_chart(residual_chart(fit))

    `refresh` runs after changes in the controller (progress included, so return early if the inputs are unchanged),
    but only while the panel is visible. If it calls `show_placeholder`, or raises an Error, a placeholder replaces
    the body. Connect the panel's own controls to `request_refresh`.
    """

    def __init__(self, context: UiContext) -> None:
        super().__init__()
        self.context = context
        self.controller = context.controller
        self.setProperty("surface", True)
        self.setAttribute(Qt.WidgetAttribute.WA_StyledBackground)
        self.body = create_column(margin=8)
        self.content = create_container(self.body)
        self.placeholder = EmptyState()
        self._pages = QStackedLayout(self)
        self._pages.addWidget(self.content)
        self._pages.addWidget(self.placeholder)
        self.busy_overlay = _BusyOverlay(self)
        self._next_page: QWidget = self.content
        self._busy_text = ""
        self._is_content_visible = False
        context.changed.connect(self.request_refresh)

    def refresh(self) -> None:
        raise NotImplementedError

    def request_refresh(self, *signal_arguments: object) -> None:
        if self.isVisible():
            self.context.schedule_call(self.refresh_now)

    def refresh_now(self) -> None:
        if not shiboken6.isValid(self):
            return
        self._next_page, self._busy_text = self.content, ""
        try:
            self.refresh()
        except Error as error:
            self.show_failure(Failure(str(error), error))
        except Exception:
            self.show_failure(Failure("Something went wrong inside tsdesk. Your project is unharmed."))
            raise
        finally:
            self._is_content_visible = self._next_page is self.content
            self._pages.setCurrentWidget(self._next_page)
            self.busy_overlay.show_text(self._busy_text)
            if self.hasFocus() and self.focusProxy() is None:
                self.take_focus()

    def take_focus(self) -> None:
        """Focus the focus proxy or the first focusable control. If there is neither, focus the panel itself."""
        controls = (*filter(None, [self.focusProxy()]), *self.findChildren(QWidget))
        focusable_controls = (
            c for c in controls if c.isVisible() and c.isEnabled() and c.focusPolicy() & Qt.FocusPolicy.TabFocus
        )
        next(focusable_controls, self).setFocus(Qt.FocusReason.OtherFocusReason)

    def show_placeholder(
        self,
        title: str,
        hint: str = "",
        actions: Sequence[MessageAction] = (),
        icon_name: str = "chart-line",
        colour_role: ColourRole = "muted",
    ) -> None:
        """Replace the body with a message and a button per action. Call this from `refresh`."""
        self.placeholder.show_message(title, hint, actions, icon_name, colour_role)
        self._next_page = self.placeholder

    def show_pending(self, activity: str) -> None:
        """Show that `activity` is pending. Call this from `refresh`. A visible body stays under an overlay."""
        if self._is_content_visible:
            self._busy_text = f"{activity}…"
        else:
            self.show_placeholder(f"{activity}…", icon_name="timer-sand")

    def show_failure(self, failure: Failure, title: str = "This cannot be shown") -> None:
        if failure.is_interrupted:
            self.show_placeholder(
                "Stopped", failure.message, [("Try again", self.controller.retry_interrupted)], "stop-circle-outline"
            )
        else:
            self.show_placeholder(title, failure.message, (), "alert-circle-outline", "error")

    def require_data(self) -> Dataset | None:
        """Return the dataset, or show a placeholder and return None."""
        if self.controller.data is None:
            open_action = ("Open…", partial(self.context.trigger_action, "open"))
            self.show_placeholder(
                "No data yet", "Open a spreadsheet, or drop one on the window.", [open_action], "table-large"
            )
        return self.controller.data

    def require_fit(self, purpose: str = "") -> FittedModel | None:
        """Return the current model's fit, or show a placeholder and return None. `purpose` ends "Add a model to"."""
        if self.require_data() is None:
            return None
        if (model := self.controller.current_model) is None:
            self.show_placeholder("No model yet", f"Add a model to {purpose or 'see it here'}.")
            return None
        return self.require_result(
            self.controller.get_fit(model), f"Fitting {model.name}", f"{model.name} was not fitted"
        )

    def require_result[T](
        self, result: T | Failure | None, activity: str, failure_title: str = "This cannot be shown"
    ) -> T | None:
        """Return `result`, or show a placeholder and return None if it is pending (None) or a Failure."""
        if isinstance(result, Failure):
            self.show_failure(result, failure_title)
            return None
        if result is None:
            self.show_pending(activity)
        return result

    def showEvent(self, event: QShowEvent) -> None:
        super().showEvent(event)
        # Refresh synchronously, so that stale content is never painted.
        self.refresh_now()

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        self.busy_overlay.resize(self.size())


class _BusyOverlay(Label):
    """A translucent overlay on a stale result."""

    def __init__(self, panel: Panel) -> None:
        super().__init__(wrap=True)
        self.setParent(panel)
        self.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self.hide()

    def show_text(self, text: str) -> None:
        self.setText(text)
        self.setVisible(bool(text))
        if text:
            self.raise_()

    def paintEvent(self, event: QPaintEvent) -> None:
        background = QColor(get_theme().colours.surface)
        background.setAlphaF(0.85)
        with QPainter(self) as painter:
            painter.fillRect(self.rect(), background)
        super().paintEvent(event)
