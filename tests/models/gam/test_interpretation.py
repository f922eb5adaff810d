import tsdesk


def test_category_is_compared_with_its_baseline_alone(dataset):
    model = tsdesk.fit(dataset("vic_elec_daily"), "GAM(Demand ~ Temperature + Day_Type)")
    assert tsdesk.details(model).frame.loc["Day_Type[Weekday]", "reading"].endswith("than when it is Holiday.")
