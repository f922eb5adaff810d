"""Splines, moving windows and calendar terms, added with the mouse."""

from PySide6.QtWidgets import QComboBox

from .test_spec_editor import SpecEditorDriver


def test_builder_nests_a_spline_around_a_smoothed_predictor(window):
    driver = SpecEditorDriver(window, "vic_elec_daily.csv", "Demand ~ Day_Type")
    driver.add_term("Predictor", "Recent values", "Exponential smoothing…")
    driver.select_option("Weight of the latest (alpha)", "0.7")
    driver.accept_popover()
    driver.add_term("Predictor", "Smooth curve…")
    driver.select_option("Column", "ewma(Temperature, alpha = 0.7)")
    driver.increment_spin_box("Flexibility (df)", 3)
    driver.accept_popover()
    driver.remove_term("Smoothed Temperature, alpha = 0.7")
    assert driver.model_specs == ["TSLM(Demand ~ Day_Type + spline(ewma(Temperature, alpha = 0.7), df = 3))"]
    assert "Curve of (Smoothed Temperature, alpha = 0.7), df = 3" in driver.chip_labels
    panel = window.show_panel("details")
    assert [chart.title for chart in panel.page.effect_charts.charts] == ["Effect of ewma(Temperature, alpha = 0.7)"]
    assert window.get_visible_text(panel).count("rises from") == 1


def test_builder_edits_knots_and_windows(window):
    driver = SpecEditorDriver(window, "vic_elec_daily.csv", "Demand ~ spline(Temperature)")
    window.click_widget(driver.get_chip("Curve of Temperature"))
    for knot in ("30", "18"):
        window.click_widget("Add a knot", driver.builder.popover)
        driver.select_option("Or knots at", knot)
    driver.accept_popover()
    for item in ("Moving average…", "Moving maximum…"):
        driver.add_term("Predictor", "Recent values", item)
        driver.increment_spin_box("Periods")
        driver.accept_popover()
    assert driver.chip_labels[:3] == [
        "Curve of Temperature, knots at 18 and 30",
        "Average of Temperature, last 8",
        "Maximum of Temperature, last 8",
    ]


def test_builder_adds_calendar_terms(window):
    driver = SpecEditorDriver(window, "vic_elec_daily.csv", "Demand ~ Temperature")
    driver.add_term("Pattern", "Day of the month…")
    for _ in range(2):
        window.click_widget("Add a day", driver.builder.popover)
    driver.select_option(driver.find_field("Days", QComboBox), "15")
    driver.accept_popover()
    driver.add_term("Pattern", "Month end…")
    driver.toggle_checkbox("Count business days only")
    driver.accept_popover()
    driver.add_term("Pattern", "ISO week…")
    window.click_widget("Add a week", driver.builder.popover)
    driver.select_option("Weeks", "52")
    driver.accept_popover()
    driver.add_term("Event", "Days around holidays…")
    driver.select_option("Country", "Australia")
    driver.increment_spin_box("Days before")
    driver.toggle_checkbox("An effect for bridge days")
    driver.accept_popover()
    assert driver.model_specs == [
        "TSLM(Demand ~ Temperature + day_of_month(c(1, 15)) + month_end(business = TRUE) + iso_week(52)"
        ' + around_holidays("AU", before = 2, bridge = FALSE))'
    ]
    assert "On day 15 of the month, Demand is" in window.get_visible_text(window.show_panel("details"))
