"""A GAM built with the mouse, and its details."""

from .test_spec_editor import SpecEditorDriver


def test_builder_makes_a_gam_whose_details_show_its_curve_and_terms(window):
    driver = SpecEditorDriver(window, "vic_elec_daily.csv", "Demand ~ Temperature + Day_Type")
    driver.select_option(driver.builder.family, "Additive model")
    window.click_widget(driver.builder.settings)
    driver.toggle_checkbox("Interactions")
    driver.select_option("Calendar shapes", "Day of the week")
    driver.accept_popover()
    assert driver.panel.text == 'GAM(Demand ~ Temperature + Day_Type, shapes = "week", interactions = FALSE)'
    driver.add_and_fit_model()

    panel = window.show_panel("details")
    assert [chart.title for chart in panel.page.effect_charts.charts] == ["Effect of Temperature"]
    assert "As Temperature rises from" in window.get_visible_text(panel)
    window.click_widget("Terms", panel)
    window.wait_until_idle()
    model = panel.page.table.view.model()
    assert "Temperature, curve" in [model.index(row, 0).data() for row in range(model.rowCount())]
    window.add_models("Demand ~ Temperature")
    assert panel.switch.button_group.checkedButton().text() == "Summary"
