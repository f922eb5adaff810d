"""Log uncaught exceptions and report them in the banner, leaving the project open."""

import logging
from contextlib import suppress
from logging.handlers import RotatingFileHandler
from pathlib import Path
from types import TracebackType

from PySide6.QtCore import QUrl
from PySide6.QtGui import QDesktopServices
from PySide6.QtWidgets import QApplication

from tsdesk.errors import Error, build_unexpected_failure
from tsdesk.ui.context import UiContext
from tsdesk.ui.preferences import get_state_directory

_logger = logging.getLogger(__name__)


def get_log_path() -> Path:
    return get_state_directory() / "tsdesk.log"


def start_logging() -> None:
    # If the state directory is not writable, log to standard error.
    with suppress(OSError):
        get_state_directory().mkdir(parents=True, exist_ok=True)
        handler = RotatingFileHandler(get_log_path(), maxBytes=1_000_000, backupCount=1, encoding="utf-8")
        logging.basicConfig(handlers=[handler], format="%(asctime)s %(levelname)s %(name)s: %(message)s")
    logging.captureWarnings(True)


def show_log() -> None:
    if not (get_log_path().exists() and get_log_path().stat().st_size):
        raise Error("The log is empty: tsdesk has recorded no fault.")
    if not QDesktopServices.openUrl(QUrl.fromLocalFile(get_log_path())):
        raise Error(f"No program is set to open the log. It is in {get_log_path()}.")


def report_uncaught_exception(
    context: UiContext, exception_type: type[BaseException], exception: BaseException, traceback: TracebackType | None
) -> None:
    """Implement sys.excepthook, which Qt calls with any exception from a slot or an event handler."""
    if isinstance(exception, KeyboardInterrupt):
        context.window.close()
    elif isinstance(exception, Error):
        context.show_banner(str(exception), "error")
    else:
        _logger.error("Unexpected exception", exc_info=(exception_type, exception, traceback))
        failure = build_unexpected_failure(exception)
        text = f"{failure.message} Your project is unharmed, and the details are in the log."
        # An exception in paintEvent would otherwise recur with each repaint that the banner causes.
        if text != context.banner.text():
            copy_action = ("Copy the details", lambda: QApplication.clipboard().setText(failure.trace))
            context.show_banner(text, "error", [copy_action, ("Show the log", show_log)])
