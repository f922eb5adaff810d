"""What a reload reports and asks."""

import numpy as np
import pandas as pd
import pytest
from msgspec.structs import replace

from tsdesk.app import edits
from tsdesk.app.commands import importing
from tsdesk.app.commands.importing import build_reload_edit
from tsdesk.data.import_options import ImportOptions
from tsdesk.forecasting.scenario import Scenario, get_period_keys
from tsdesk.importers.reader import load_panel
from tsdesk.pipeline.reload import plan_reload
from tsdesk.presentation.text.reload import build_questions, format_reload, parse_answers
from tsdesk.project.document import Project

NAN = np.nan


def build_table(start="2024", step="MS", **columns):
    row_count = len(next(iter(columns.values())))
    return pd.DataFrame({"Date": pd.date_range(start, periods=row_count, freq=step), **columns})


def build_shops(**sales):
    return pd.concat([build_table(Sales=values).assign(Shop=shop) for shop, values in sales.items()])


def build_project(origin, *project_edits, **choices):
    project = Project(load_panel(origin, ImportOptions(**choices)))
    for edit in project_edits:
        project = edit.apply_to(project)
    return project


def run_reload(project, origin, **values):
    """The reloaded project and its message. `values` must answer exactly the questions that are asked."""
    plan = plan_reload(project, load_panel(origin, project.source.choices), sheets=values.pop("sheets", None))
    questions = build_questions(plan)
    assert {question.option for question in questions} == set(values)
    answers = parse_answers(plan, [(question, values[question.option]) for question in questions])
    result = build_reload_edit(plan, answers).apply_to(project)
    return result, format_reload(plan, project, result)[1:]


def get_values(project, column="Sales"):
    return list(project.source.build_dataset(project.adjustments).frame[column])


def test_unchanged_file():
    table = build_table(Sales=[1, 2, 3])
    assert run_reload(build_project(table), table)[1] == ["Nothing has changed."]


@pytest.mark.parametrize("specs", [[], [("", "TSLM(sales ~ Price)")]])
def test_actuals_that_fill_planned_rows(specs):
    project = build_project(build_table(Price=[5] * 6, Sales=[1, 2, 3, 4, NAN, NAN]), edits.add_models(specs))
    table = build_table(Price=[5] * 5 + [6, 6], Sales=[1, 2, 3.5, 4, 5, NAN, NAN])
    assert run_reload(project, table)[1] == [
        "Actuals for May 2024.",
        "Price now runs to July 2024.",
        "Revised: Sales in March 2024, from 3 to 3.5.",
        "Changed plan: Price in June 2024, from 5 to 6.",
    ]


def test_longer_plan_is_not_called_actuals():
    project = build_project(build_table(Price=[5] * 4, Sales=[1, 2, 3, 4]))
    assert run_reload(project, build_table(Price=[5] * 5, Sales=[1, 2, 3, 4, NAN]))[1] == [
        "Price now runs to May 2024."
    ]


@pytest.mark.parametrize(
    ("step", "added_count", "expected"),
    [
        ("QS", 2, "2025 Q3 and 2025 Q4"),
        ("7D", 1, "the week of 12 February 2024"),
        ("D", 3, "3 days from 7 January 2024 to 9 January 2024"),
    ],
)
def test_period_names(step, added_count, expected):
    project = build_project(build_table(step=step, Sales=range(6)))
    assert run_reload(project, build_table(step=step, Sales=range(6 + added_count)))[1] == [f"Actuals for {expected}."]


def test_series_that_are_new_removed_or_late():
    project = build_project(build_shops(B=[1, 2, 3], C=[4, 5, 6], D=[7, 8, 9]))
    result, sentences = run_reload(project, build_shops(A=[0, 1, 0, 1], B=[1, 2, 3, 4], C=[4, 5, 6]))
    assert get_values(result) == [1, 2, 3, 4]
    assert sentences == [
        "Actuals for April 2024, in 2 of 3 series.",
        "Nothing for C in April 2024.",
        "New series: A.",
        "Series no longer in the file: D.",
    ]


def test_removed_filled_and_earlier_values():
    project = build_project(build_table(Sales=[1, NAN, 3, 4, 5], Cost=[1] * 5, Plan=[1] * 5))
    table = build_table("2023-12", Sales=[0, 1, 2, NAN, 4], Cost=[1] * 5, Ads=[0] * 5)
    assert run_reload(project, table)[1] == [
        "Earlier history: December 2023.",
        "Filled in: Sales in February 2024, from blank to 2.",
        "Removed: Sales in March 2024, from 3 to blank.",
        "No longer in the file: May 2024.",
        "New columns: Ads.",
        "Columns no longer in the file: Plan.",
    ]


@pytest.mark.parametrize("is_selected", [False, True])
def test_missing_series_is_a_question(is_selected):
    project = build_project(build_shops(A=[1, 2, 3], B=[4, 5, 6]), *[importing.switch_series(("A",))] * is_selected)
    result, sentences = run_reload(project, build_shops(B=[4, 5, 6], C=[7, 8, 9]), series="C")
    assert (get_values(result), sentences[-1]) == ([7, 8, 9], "The project is now about C.")


def test_single_series_that_became_several_is_a_question():
    project = build_project(build_table(Sales=[1, 2, 3]))
    assert get_values(run_reload(project, build_shops(A=[1, 2, 3], B=[4, 5, 6]), series="B")[0]) == [4, 5, 6]


def test_missing_model_column_is_a_question():
    project = build_project(build_table(Sales=[1, 2, 3], Cost=[4, 5, 6]), edits.add_models([("", "NAIVE(Sales)")]))
    run_reload(project, build_table(Sales=[1, 2, 3]))
    run_reload(project, build_table(Cost=[4, 5, 6]), missing_columns="accept")


def test_end_date_is_a_question_only_if_it_hides_new_actuals():
    project = build_project(build_table(Sales=[1, 2, 3]), importing.change_adjustments("", end="2024 Q2"))
    run_reload(project, build_table(Sales=range(1, 7)))
    table = build_table(Sales=range(1, 8))
    assert len(get_values(run_reload(project, table, end_date="remove")[0])) == 7
    result, sentences = run_reload(project, table, end_date="keep")
    assert len(get_values(result)) == 6
    assert "still ends at 2024 Q2" in sentences[-1]


@pytest.mark.parametrize("corrected_value", [20.0, None])
def test_revised_correction_is_a_question(corrected_value):
    corrections = importing.correct_values({("Sales", "2024-01"): 9.0, ("Sales", "2024-02"): corrected_value})
    project = build_project(build_table(Sales=[1, 200, 3]), corrections)
    run_reload(project, build_table(Sales=[1, 200, 4]))
    table = build_table(Sales=[1, 21, 3])
    assert get_values(run_reload(project, table, corrections="discard")[0]) == [9, 21, 3]
    np.testing.assert_array_equal(
        get_values(run_reload(project, table, corrections="keep")[0]), [9, corrected_value or NAN, 3]
    )


def test_revision_to_the_corrected_value_is_no_question():
    project = build_project(build_table(Sales=[1, 200, 3]), importing.correct_values({("Sales", "2024-02"): 20.0}))
    assert get_values(run_reload(project, build_table(Sales=[1, 20, 3]))[0]) == [1, 20, 3]


def test_revised_correction_at_a_coarser_frequency():
    project = build_project(
        build_table(Sales=[1] * 9),
        importing.change_adjustments("", frequency="quarterly"),
        importing.correct_values({("Sales", "2024 Q2"): 7.0}),
    )
    result, sentences = run_reload(project, build_table(Sales=[1, 1, 1, 2, 1, 1, 1, 1, 1, 1]), corrections="discard")
    assert get_values(result) == [3, 4, 3]
    assert sentences[-1] == "Left out 2024 Q4: the data covers only part of the quarter."


def test_new_frequency_reports_removed_corrections():
    project = build_project(
        build_table(step="D", Sales=range(9)), importing.correct_values({("Sales", "2024-01-02"): 5.0})
    )
    assert run_reload(project, build_table(Sales=range(9)))[1] == [
        "The data is now monthly, with 1 series.",
        "Removed 1 correction.",
    ]


def test_saved_aggregate_reports_a_new_duplicate():
    table = build_table(Sales=range(20))
    project = build_project(pd.concat([table, table[2:3].assign(Sales=9)]), aggregate="last")
    sentences = run_reload(project, pd.concat([table, table[2:3].assign(Sales=9), table[19:]]))[1]
    assert sentences == ["Combined several rows for 2025-08 and 2024-03."]


def test_typed_scenario_value_that_overrides_a_changed_plan():
    project = build_project(build_table(Sales=[1, 2, 3, NAN], Price=[5] * 4), edits.add_models([("", "NAIVE(Sales)")]))
    data = project.source.build_dataset()
    scenario = Scenario("Low").replace_cells("Price", data.frequency, {int(get_period_keys(data.frame.index)[3]): 4.0})
    sentences = run_reload(
        replace(project, scenarios=(scenario,)), build_table(Sales=[1, 2, 3, NAN], Price=[5, 5, 5, 7])
    )[1]
    assert sentences[-1] == "Values typed in Low override the file's new plans."


def test_joins_are_reloaded_or_kept(tmp_path):
    build_table(Price=[4, 4, 4]).to_csv(path := tmp_path / "prices.csv", index=False)
    project = build_project(build_table(Sales=[1, 2, 3]), importing.add_join(load_panel(path), {"Price": "mean"}))
    build_table(Price=[4, 4, 4, 5], Ads=[1] * 4).to_csv(path, index=False)
    result, sentences = run_reload(project, build_table(Sales=[1, 2, 3]))
    assert sentences == ["In prices.csv: Values for April 2024. New columns, not joined: Ads."]
    path.unlink()
    result, sentences = run_reload(result, build_table(Sales=[1, 2, 3]))
    assert sentences[0].startswith("Kept the earlier values from prices.csv")
    assert get_values(result, "Price") == [4, 4, 4, 5]


def test_new_sheet_with_later_periods_is_a_question(tmp_path):
    def write_years(*years):
        with pd.ExcelWriter(tmp_path / "book.xlsx", engine="openpyxl") as book:
            pd.DataFrame({"About": ["Sales by month"]}).to_excel(book, sheet_name="Notes", index=False)
            for year in years:
                build_table(year, Sales=range(12 if year == "2024" else 4)).to_excel(book, sheet_name=year, index=False)
        return tmp_path / "book.xlsx"

    project = build_project(write_years("2024"))
    path = write_years("2024", "2025")
    questions = build_questions(plan_reload(project, load_panel(path, project.source.choices)))
    assert [question.option for question in questions] == ["sheets"]
    assert [len(get_values(run_reload(project, path, sheets=value)[0])) for value in ("keep", "detect")] == [12, 16]


def test_saved_date_order_is_used(tmp_path):
    build_table("2023", Sales=range(15)).to_csv(path := tmp_path / "sales.csv", index=False, date_format="%d/%m/%Y")
    project = build_project(path)
    build_table("2025", Sales=range(12)).to_csv(path, index=False, date_format="%d/%m/%Y")
    assert run_reload(project, path)[0].source.build_dataset().span == "2025-01 to 2025-12"


def test_column_that_loses_its_percent_format_keeps_its_scale():
    project = build_project(build_table(Sales=[1, 2, 3], Discount=["10%", "20%", "15%"]))
    result, sentences = run_reload(project, build_table(Sales=[1, 2, 3], Discount=[0.1, 0.2, 0.15]))
    assert (get_values(result, "Discount"), sentences) == ([10, 20, 15], ["Nothing has changed."])


def test_changed_attribute_is_reported():
    table = build_shops(A=[1, 2, 3], B=[4, 5, 6], C=[7, 8, 9])
    old_table, new_table = (table.assign(Area=np.repeat(["East", area, "West"], 3)) for area in ("East", "West"))
    assert run_reload(build_project(old_table), new_table)[1] == ["Area has changed for B."]
