def test_summary_shows_a_chart_only_for_a_fourier_interaction(window):
    window.load_test_project("vic_elec_daily.csv", 'Demand ~ Temperature * fourier(period = "year", K = 3)')
    panel = window.show_panel("details")
    assert [chart.title for chart in panel.page.effect_charts.charts] == [
        "Effect of a rise of 1 in Temperature over the year"
    ]
    assert window.get_visible_text(panel).count("the effect of a rise of 1 in Temperature") == 1
    window.add_models("Demand ~ Temperature")
    assert not panel.page.effect_charts.isVisible()
