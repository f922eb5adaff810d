"""The About dialog: version, credits and library versions."""

import platform
from importlib.metadata import version

import numpy as np
import pandas as pd
from PySide6.QtCore import Qt, qVersion
from PySide6.QtWidgets import QDialog, QWidget

from tsdesk.ui.widgets.boxes import create_column, create_row
from tsdesk.ui.widgets.buttons import create_button
from tsdesk.ui.widgets.masthead import create_masthead
from tsdesk.ui.widgets.text import Label

_WIDTH = 480
_PURPOSE = "Forecasting with time series regression. Your data stays on this computer."
_CREDITS = (
    "Specs follow the language of R's fable, by O'Hara-Wild, Hyndman and Wang. The examples use public data from "
    "Forecasting: Principles and Practice, by Hyndman and Athanasopoulos. The window is built with Qt for Python "
    "(LGPL), pyqtgraph and Material Design Icons; the statistics with statsmodels, SciPy and Numba."
)


class AboutDialog(QDialog):
    def __init__(self, parent: QWidget) -> None:
        super().__init__(parent)
        self.setWindowTitle("About tsdesk")
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        versions = (
            f"Python {platform.python_version()}, Qt {qVersion()}, NumPy {np.__version__}, pandas {pd.__version__}"
        )
        close_button = create_button("Close", self.reject, primary=True)
        close_button.setDefault(True)
        labels = (Label(_PURPOSE, wrap=True), Label(_CREDITS, "muted", wrap=True), Label(versions, "muted", wrap=True))
        self.setLayout(
            create_column(
                create_masthead(self, f"Version {version('tsdesk')}"),
                *labels,
                create_row(None, close_button),
                spacing=12,
                margin=20,
            )
        )
        self.setFixedSize(_WIDTH, self.heightForWidth(_WIDTH))
