import pytest
from PySide6.QtCore import QEvent, QPoint, QPointF, Qt
from PySide6.QtGui import QMouseEvent
from PySide6.QtWidgets import QApplication, QCheckBox, QComboBox, QSpinBox, QWidget

from tsdesk.app import edits
from tsdesk.formula.parser import parse
from tsdesk.models.base import FittedModel

Key, LEFT = Qt.Key, Qt.MouseButton.LeftButton
NO_BUTTONS_OR_MODIFIERS = Qt.MouseButton.NoButton, Qt.MouseButton.NoButton, Qt.KeyboardModifier.NoModifier


class SpecEditorDriver:
    """Sends mouse and keyboard events to the spec editor and builder."""

    def __init__(self, window, name, *specs):
        window.load_test_project(name, *specs)
        self.window, self.qtbot, self.controller = window, window.qtbot, window.controller
        self.panel = window.show_panel("spec")
        self.editor, self.builder = self.panel.editor, self.panel.builder

    @property
    def model_specs(self):
        return [model.spec for model in self.controller.project.models]

    @property
    def chip_labels(self):
        return [chip.label for chip in self.builder.chips]

    def get_chip(self, label):
        QApplication.processEvents()
        return self.builder.chips[self.chip_labels.index(label)]

    def type_text(self, text, replace_text=True):
        if replace_text:
            self.editor.setFocus()
            self.qtbot.keySequence(self.editor, "Ctrl+A")
        for character in text:
            self.qtbot.keyClicks(QApplication.activePopupWidget() or self.editor, character)

    def press_key(self, key, modifier=Qt.KeyboardModifier.NoModifier):
        self.qtbot.keyClick(QApplication.activePopupWidget() or QApplication.focusWidget(), key, modifier)
        self.window.wait_until_idle()

    def add_term(self, button, *items):
        self.window.click_widget(self.builder.add_buttons[button])
        menu = QApplication.activePopupWidget()
        if len(items) > 1:
            # Without a screen, Qt closes a submenu as soon as events are processed, so it is opened without waiting.
            menu.setActiveAction(next(action for action in menu.actions() if action.text() == items[0]))
        self.window.click_menu_item(items[-1], menu=QApplication.activePopupWidget())

    def find_field(self, name, widget_type=QWidget):
        fields = self.builder.popover.findChildren(widget_type)
        return [field for field in fields if field.accessibleName() == name and field.isVisible()][-1]

    def select_option(self, box, label):
        box = self.find_field(box, QComboBox) if isinstance(box, str) else box
        self.qtbot.mouseClick(box, LEFT, pos=QPoint(box.width() - 8, box.height() // 2))
        view, index = box.view(), box.model().index(box.findText(label), 0)
        assert view.isVisible() and index.isValid(), [box.itemText(row) for row in range(box.count())][:30]
        view.scrollTo(index)
        # Qt ignores a click in a list that has only just opened, unless the pointer has moved.
        position = QPointF(20, view.visualRect(index).center().y())
        global_position = QPointF(box.mapToGlobal(QPoint(0, 200)))
        QApplication.sendEvent(
            view.viewport(), QMouseEvent(QEvent.Type.MouseMove, position, global_position, *NO_BUTTONS_OR_MODIFIERS)
        )
        self.qtbot.mouseClick(view.viewport(), LEFT, pos=position.toPoint())
        assert not view.isVisible()

    def increment_spin_box(self, name, step_count=1):
        box = self.find_field(name, QSpinBox)
        for _ in range(step_count):
            self.qtbot.mouseClick(box, LEFT, pos=QPoint(box.width() - 8, 6))

    def toggle_checkbox(self, text):
        box = next(box for box in self.builder.popover.findChildren(QCheckBox) if box.text() == text)
        self.qtbot.mouseClick(box, LEFT, pos=QPoint(7, box.height() // 2))

    def accept_popover(self):
        self.window.click_widget(self.builder.popover.done_button)

    def remove_term(self, label):
        chip = self.get_chip(label)
        self.qtbot.mouseClick(chip, LEFT, pos=chip.close_button_rect.center())

    def add_and_fit_model(self):
        self.window.click_widget(self.panel.add_button)
        self.window.wait_until_idle()
        result = self.controller.get_fit(self.controller.current_model)
        assert isinstance(result, FittedModel), result
        return result


def test_default_spec_is_added_with_one_click(window):
    driver = SpecEditorDriver(window, "air_passengers.csv")
    driver.add_and_fit_model()
    assert driver.model_specs == ["TSLM(Passengers ~ trend() + season())"]
    assert not driver.panel.add_button.isEnabled()


def test_builder_reproduces_the_textbook_regression(window):
    driver = SpecEditorDriver(window, "us_change.csv")
    driver.remove_term("Trend")
    driver.remove_term("Season")
    for column in ("Income", "Production", "Savings", "Unemployment"):
        driver.add_term("Predictor", column)
    assert driver.panel.text == "TSLM(Consumption ~ Income + Production + Savings + Unemployment)"
    assert driver.add_and_fit_model().summary()["adj_r_squared"] == pytest.approx(0.763, abs=1e-3)


def test_builder_adds_transformed_and_lagged_predictors(window):
    driver = SpecEditorDriver(window, "vic_elec_daily.csv", "Demand ~ Temperature")
    driver.select_option(driver.builder.transform, "in logs")
    window.click_widget(driver.get_chip("Temperature"))
    driver.select_option("Use", "The amount above…")
    driver.select_option("Value", "18")
    driver.increment_spin_box("Last lag", 2)
    driver.accept_popover()
    driver.add_term("Predictor", "With lags, a curve or a condition…")
    driver.select_option("Column", "Day_Type")
    driver.select_option("Use", "Whether it is…")
    driver.select_option("Value", "Weekday")
    driver.accept_popover()
    driver.add_term("Predictor", "Past values of Demand…")
    driver.accept_popover()
    driver.add_term("Predictor", "Interaction…")
    driver.select_option("The effect of", "Trend")
    driver.select_option("Depends on", "Day_Type is Weekday")
    driver.accept_popover()
    assert driver.panel.text == (
        'TSLM(log(Demand) ~ lag(I(pmax(Temperature - 18, 0)), 0:2) + (Day_Type == "Weekday") + lag(log(Demand))'
        ' + trend() * (Day_Type == "Weekday"))'
    )
    assert len(driver.add_and_fit_model().summary()["coefficients"]) == 8


def test_builder_adds_seasonal_and_intervention_terms(window):
    driver = SpecEditorDriver(window, "aus_cafe.csv")
    window.click_widget(driver.get_chip("Season"))
    driver.select_option("Baseline", "Dec")
    driver.accept_popover()
    window.click_widget(driver.get_chip("Trend"))
    window.click_widget("Add a bend", parent=driver.builder.popover)
    driver.select_option("Bends at", "2009-01")
    driver.accept_popover()
    driver.add_term("Event", "Level shift…")
    driver.select_option("From", "2010-03")
    driver.select_option("Until", "2011-02")
    driver.accept_popover()
    driver.add_term("Event", "Public holidays…")
    driver.select_option("Country", "Australia")
    driver.select_option("State or region", "Victoria")
    driver.accept_popover()
    driver.add_term("Pattern", "Length of period")
    driver.add_term("Event", "Slope change…")
    driver.select_option("From", "2015-01")
    driver.accept_popover()
    assert driver.panel.text == (
        'TSLM(Turnover ~ trend(knots = "2009-01") + season(baseline = "Dec") + step("2010-03", "2011-02")'
        ' + holidays("AU", "VIC") + days_in_period() + ramp("2015-01"))'
    )
    driver.add_and_fit_model()


def test_builder_sets_model_family_and_options(window):
    driver = SpecEditorDriver(window, "insurance.csv", "Quotes ~ TVadverts")
    driver.select_option(driver.builder.family, "ARIMA")
    window.click_widget(driver.builder.settings)
    driver.select_option("Differences (d)", "0")
    driver.select_option("Autoregressive (p)", "0 to 2")
    driver.select_option("Constant", "No")
    driver.toggle_checkbox("Quick search")
    driver.accept_popover()
    assert driver.panel.text == "ARIMA(Quotes ~ 0 + TVadverts + pdq(p = 0:2, d = 0), stepwise = FALSE)"
    driver.select_option(driver.builder.family, "Random walk")
    window.click_widget(driver.builder.settings)
    driver.toggle_checkbox("Drift")
    driver.accept_popover()
    driver.select_option(driver.builder.transform, "More…")
    driver.select_option("Transform", "Box-Cox")
    driver.select_option("Lambda", "0.3")
    driver.accept_popover()
    driver.select_option(driver.builder.family, "Average of models")
    driver.add_term("Model", "Naive")
    driver.remove_term("Exponential smoothing")
    assert driver.panel.text == "(RW(box_cox(Quotes, 0.3) ~ drift()) + NAIVE(Quotes)) / 2"


def test_response_form_sets_limits_and_lifts_the_floor(window):
    driver = SpecEditorDriver(window, "insurance.csv", "Quotes ~ TVadverts")
    driver.select_option(driver.builder.transform, "between limits")
    driver.select_option("Upper limit", "100")
    driver.toggle_checkbox("Allow negative forecasts")
    driver.accept_popover()
    assert driver.panel.text == "TSLM(scaled_logit(Quotes, upper = 100) ~ TVadverts, allow_negative = TRUE)"


def test_form_shows_validation_error_and_escape_reverts(window):
    driver = SpecEditorDriver(window, "vic_elec_daily.csv", "Demand ~ Temperature")
    driver.add_term("Pattern", "Smooth season…")
    driver.increment_spin_box("Pairs of waves (K)", 4)
    assert "at most 3" in driver.builder.popover.error_notice.text()
    driver.select_option("Repeats every", "Year")
    assert driver.builder.popover.error_notice.text() == ""
    assert 'fourier(period = "year", K = 4)' in driver.panel.text
    driver.press_key(Key.Key_Escape)
    assert driver.panel.text == "Demand ~ Temperature"
    assert not driver.panel.update_button.isEnabled()


@pytest.mark.parametrize("name", ["vic_elec_daily.csv", "us_change.csv", "aus_airpassengers.csv"])
def test_every_menu_item_round_trips_through_its_form(window, name):
    driver = SpecEditorDriver(window, name)
    initial_text = driver.panel.text

    def iterate_menu_paths(menu):
        for action in menu.actions():
            if action.menu():
                yield from ((action.text(), *subpath) for subpath in iterate_menu_paths(action.menu()))
            elif action.isEnabled() and action.text():
                yield (action.text(),)

    for button in ("Predictor", "Pattern", "Event"):
        window.click_widget(driver.builder.add_buttons[button])
        menu_paths = list(iterate_menu_paths(QApplication.activePopupWidget()))
        QApplication.activePopupWidget().close()
        for path in menu_paths if name == "vic_elec_daily.csv" else [path for path in menu_paths if len(path) == 1]:
            driver.add_term(button, *path)
            if driver.builder.popover:
                driver.accept_popover()
            spec = parse(driver.panel.text)
            assert not driver.panel.status.is_error, (path, driver.panel.status.message)
            window.click_widget(driver.builder.chips[-1])
            assert driver.builder.popover.form.apply_to_spec(spec) == spec, path
            driver.accept_popover()
            driver.panel.revert_changes()
    assert driver.panel.text == initial_text


def test_typing_with_completion_updates_the_builder(window):
    driver = SpecEditorDriver(window, "vic_elec_daily.csv")
    driver.type_text("tsl")
    driver.press_key(Key.Key_Tab)
    driver.type_text("dem", replace_text=False)
    driver.press_key(Key.Key_Return)
    driver.type_text(" ~ fou", replace_text=False)
    driver.press_key(Key.Key_Tab)
    assert driver.panel.status.message.startswith("fourier(period, K)")
    driver.type_text(' + (Day_Type == "week', replace_text=False)
    driver.press_key(Key.Key_Down)
    driver.press_key(Key.Key_Return)
    driver.type_text("))", replace_text=False)
    assert driver.panel.text == 'TSLM(Demand ~ fourier() + (Day_Type == "Weekend"))'
    assert driver.chip_labels == ["Smooth season", "Day_Type is Weekend"]
    assert driver.model_specs == []
    driver.press_key(Key.Key_Return)
    assert driver.model_specs == [driver.panel.text]


def test_ctrl_space_opens_clickable_completions(window):
    driver = SpecEditorDriver(window, "us_change.csv")
    driver.type_text("Consumption ~ ")
    driver.press_key(Key.Key_Space, Qt.KeyboardModifier.ControlModifier)
    view = driver.editor.completions.list
    driver.qtbot.mouseClick(view.viewport(), LEFT, pos=view.visualRect(view.model().index(1, 0)).center())
    assert driver.panel.text == "Consumption ~ Income"


def test_spec_error_is_underlined_and_has_a_quick_fix(window, tmp_path):
    path = tmp_path / "sales.csv"
    rows = "".join(f"2020-{month:02},{month * month},{month % 5}\n" for month in range(1, 13))
    path.write_text("Month,📈 <b>Sales</b>,Price & tax\n" + rows, encoding="utf-8")
    driver = SpecEditorDriver(window, path)
    driver.editor.setPlainText("`📈 <b>Sales</b>` ~ Price tax + trend()")
    driver.qtbot.waitUntil(lambda: driver.panel.status.is_error)
    assert [mark.cursor.selectedText() for mark in driver.editor.extraSelections()] == ["Price tax"]
    assert driver.get_chip("Price tax").variant == "error"
    driver.press_key(Key.Key_Return)
    assert driver.model_specs == []
    window.click_widget("Fix it")
    assert driver.panel.text == "`📈 <b>Sales</b>` ~ `Price & tax` + trend()"
    assert driver.editor.extraSelections() == []
    driver.add_and_fit_model()


def test_enter_adds_and_ctrl_enter_updates_a_model_with_undo(window):
    driver = SpecEditorDriver(window, "us_change.csv", "Consumption ~ Income")
    driver.type_text("Consumption ~ Savings")
    driver.press_key(Key.Key_Return)
    driver.type_text("Consumption ~ Production")
    driver.press_key(Key.Key_Return, Qt.KeyboardModifier.ControlModifier)
    assert driver.model_specs == ["Consumption ~ Income", "Consumption ~ Production"]
    driver.press_key(Key.Key_Z, Qt.KeyboardModifier.ControlModifier)
    assert driver.panel.text == driver.model_specs[1] == "Consumption ~ Savings"
    driver.type_text("TSLM(consumption~income)")
    driver.press_key(Key.Key_Return)
    assert len(driver.model_specs) == 2
    assert driver.panel.text == driver.controller.current_model.spec == "Consumption ~ Income"


def test_builder_edits_update_the_selected_model_and_are_undoable(window):
    driver = SpecEditorDriver(window, "us_change.csv", "Consumption ~ Income")
    driver.add_term("Predictor", "Savings")
    window.click_widget(driver.get_chip("Income"))
    driver.increment_spin_box("Last lag", 2)
    driver.accept_popover()
    window.wait_until_idle()
    assert driver.model_specs == ["TSLM(Consumption ~ lag(Income, 0:2) + Savings)"]
    assert "Savings" in window.get_panel("scenarios").grid.cells.names
    for expected in ("TSLM(Consumption ~ Income + Savings)", "Consumption ~ Income"):
        driver.editor.setFocus()
        window.press_key_sequence("Ctrl+Z")
        window.wait_until_idle()
        assert driver.model_specs == [driver.panel.text] == [expected]


def test_cancelled_form_leaves_project_and_history_unchanged(window):
    driver = SpecEditorDriver(window, "us_change.csv", "Consumption ~ Income")
    initial_project = driver.controller.project
    driver.add_term("Event", "Level shift…")
    assert driver.model_specs != ["Consumption ~ Income"]
    driver.press_key(Key.Key_Escape)
    assert driver.controller.project is initial_project and driver.controller.history.undo_label == "Add model"


def test_builder_edits_can_be_added_as_a_new_model_or_reverted(window):
    driver = SpecEditorDriver(window, "us_change.csv", "Consumption ~ Income")
    driver.add_term("Predictor", "Savings")
    window.click_widget(driver.panel.revert_button)
    assert driver.model_specs == ["Consumption ~ Income"]
    driver.add_term("Predictor", "Production")
    driver.add_and_fit_model()
    assert driver.model_specs == ["Consumption ~ Income", "TSLM(Consumption ~ Income + Production)"]
    window.click_menu_item("Edit", "Undo add model")
    assert driver.model_specs == ["TSLM(Consumption ~ Income + Production)"]


def test_typed_spec_never_replaces_a_model_implicitly(window):
    driver = SpecEditorDriver(window, "us_change.csv", "Consumption ~ Income")
    driver.add_term("Predictor", "Savings")
    driver.type_text("Consumption ~ Production + trend()")
    driver.remove_term("Trend")
    assert driver.model_specs == ["TSLM(Consumption ~ Income + Savings)"]
    driver.add_and_fit_model()
    assert driver.model_specs == ["TSLM(Consumption ~ Income + Savings)", "TSLM(Consumption ~ Production)"]


def test_form_closes_when_the_selection_changes(window):
    driver = SpecEditorDriver(window, "us_change.csv", "Consumption ~ Savings", "Consumption ~ Income")
    window.click_widget(driver.get_chip("Income"))
    driver.controller.select_models([1])
    window.wait_until_idle()
    assert QApplication.activePopupWidget() is None
    assert driver.model_specs == ["Consumption ~ Savings", "Consumption ~ Income"]


def test_combination_member_is_editable_in_the_builder(window):
    driver = SpecEditorDriver(window, "us_change.csv", "(MEAN(Consumption) + TSLM(Consumption ~ Income)) / 2")
    window.click_widget(driver.builder.chips[1])
    driver.add_term("Predictor", "Savings")
    driver.remove_term("Income")
    window.click_widget("Back to the average")
    assert driver.model_specs == ["(MEAN(Consumption) + TSLM(Consumption ~ Savings)) / 2"]
    assert len(driver.chip_labels) == 2 and not driver.builder.back.isVisible()


def test_unsubmitted_text_survives_other_edits(window):
    driver = SpecEditorDriver(window, "us_change.csv", "Consumption ~ Income", "Consumption ~ Savings")
    driver.type_text("Consumption ~ trend()")
    driver.controller.apply_edit(edits.rename_model(2, "Thrift"))
    window.wait_until_idle()
    assert (driver.panel.text, driver.panel.update_button.text()) == ("Consumption ~ trend()", "Update Thrift")
    driver.controller.select_models([1])
    window.wait_until_idle()
    assert driver.panel.text == "Consumption ~ Income"
    driver.press_key(Key.Key_Z, Qt.KeyboardModifier.ControlModifier)
    assert driver.panel.text == "Consumption ~ trend()"
    driver.press_key(Key.Key_Escape)
    assert driver.panel.text == "Consumption ~ Income"


def test_new_dataset_resets_the_default_spec(window):
    driver = SpecEditorDriver(window, "us_change.csv", "Consumption ~ Income")
    window.load_test_project("air_passengers.csv")
    assert driver.panel.text == "TSLM(Passengers ~ trend() + season())"
    assert not driver.panel.update_button.isVisible()


def test_builder_is_keyboard_accessible(window):
    driver = SpecEditorDriver(window, "us_change.csv", "Consumption ~ Income + Savings")
    driver.builder.settings.setFocus()
    driver.press_key(Key.Key_Tab)
    driver.press_key(Key.Key_Delete)
    assert driver.panel.text == "TSLM(Consumption ~ Savings)"
    driver.press_key(Key.Key_Return)
    driver.qtbot.keyClick(driver.find_field("Use"), Key.Key_Down)
    driver.press_key(Key.Key_Return)
    assert driver.panel.text == "TSLM(Consumption ~ log(Savings))"
    assert "cannot be worked out" in driver.panel.status.message
    assert not driver.panel.add_button.isEnabled()
    assert driver.model_specs == ["TSLM(Consumption ~ Savings)"]


def test_builder_sets_the_options_of_the_count_families_and_theta(window):
    driver = SpecEditorDriver(window, "air_passengers.csv", "Passengers ~ trend()")
    for title, options, expected in [
        ("Count regression", {"Distribution": "Poisson"}, 'GLM(Passengers ~ trend(), family = "poisson")'),
        ("Intermittent demand", {"Method": "TSB"}, 'CROSTON(Passengers, type = "tsb")'),
        ("Theta method", {"Season": "Additive"}, 'THETA(Passengers ~ season(method = "additive"))'),
    ]:
        driver.select_option(driver.builder.family, title)
        window.click_widget(driver.builder.settings)
        for field, label in options.items():
            driver.select_option(field, label)
        driver.accept_popover()
        assert driver.panel.text == expected
        driver.add_and_fit_model()
