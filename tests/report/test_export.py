import csv
import io
import re
import zipfile
from datetime import datetime

import docx
import numpy as np
import openpyxl
import pandas as pd
import pypdf
import pytest
from bs4 import BeautifulSoup
from msgspec.structs import replace

import tsdesk
from tsdesk.api import Model
from tsdesk.forecasting.scenario import FillRule, Scenario
from tsdesk.project.report_settings import PART_HEADINGS
from tsdesk.report import compose
from tsdesk.report.export import export_report

DOCUMENTS = ("pdf", "html", "docx", "xlsx")
ECONOMY = "TSLM(Consumption ~ Income + Production + Savings + Unemployment)"
MARKUP_NAMES = ["=1+1", "<b>x</b>", "#x", "$a$", "<r>x</r>", "*y* _z_ @w", "{{ 7 * 7 }}", "Crème Продажи"]


def build_constant_scenario(name, **values):
    return Scenario(name, tuple((column, FillRule("constant", value)) for column, value in values.items()))


def extract_text(path):
    """Return the file's text with whitespace collapsed."""
    if path.suffix == ".pdf":
        text = " ".join(page.extract_text() for page in pypdf.PdfReader(path).pages)
    elif path.suffix == ".html":
        text = BeautifulSoup(path.read_bytes(), "html.parser").main.get_text(" ")
    elif path.suffix == ".docx":
        text = " ".join(paragraph.text for paragraph in docx.Document(path).element.xpath("//w:p"))
    else:
        rows = (row for sheet in openpyxl.load_workbook(path) for row in sheet.values)
        text = " ".join(value for row in rows for value in row if isinstance(value, str))
    return " ".join(text.split())


def export_formats(project, fits, directory, suffixes):
    section_cache = compose.SectionCache()
    failures = [export_report(project, fits, directory / f"report.{suffix}", section_cache) for suffix in suffixes]
    assert not [
        failure.trace for section_failures in failures for failure in section_failures.values() if failure.trace
    ]
    return {suffix: directory / f"report.{suffix}" for suffix in suffixes}


@pytest.fixture(scope="module")
def economy_reports(build_project, logo, tmp_path_factory):
    """The scenarios of Forecasting: Principles and Practice, with a model and a scenario that fail."""
    scenarios = (
        build_constant_scenario("Up", Income=1.0, Production=0.0, Savings=0.5, Unemployment=0.0),
        Scenario("Unfinished", (("Income", FillRule("blank")),)),
        build_constant_scenario("Down", Income=-1.0, Production=0.0, Savings=-0.5, Unemployment=0.0),
    )
    models = (("Four", ECONOMY), ("Flat", "MEAN(Consumption)"), ("Misspelt", "Consumption ~ Incom"))
    report = {"title": "Spending", "author": "Planning", "logo": logo}
    project, fits = build_project("us_change.csv", *models, scenarios=scenarios, horizon=4, report=report)
    return export_formats(project, fits, tmp_path_factory.mktemp("economy_reports"), (*DOCUMENTS, "csv"))


@pytest.fixture(scope="module")
def up_forecast(dataset):
    """The forecast under "Up", by numpy's least squares."""
    frame = dataset("us_change").frame
    x = np.column_stack((np.ones(len(frame)), frame[["Income", "Production", "Savings", "Unemployment"]]))
    return float(np.linalg.lstsq(x, frame["Consumption"])[0] @ [1, 1, 0, 0.5, 0])


@pytest.mark.parametrize("suffix", DOCUMENTS)
def test_every_format_has_every_section_despite_a_failed_model_and_scenario(economy_reports, up_forecast, suffix):
    text = extract_text(economy_reports[suffix])
    assert (
        f"Under the scenario “Up”, Consumption is forecast to be {up_forecast:.3f} in 2020 Q2, 4 quarters ahead."
        in text
    )
    assert [heading for heading in list(PART_HEADINGS.values())[1:] if heading not in text] == []
    assert "“Misspelt” could not be fitted" in text
    assert "“Unfinished” has no forecast" in text
    assert ECONOMY in text
    assert "Not available" not in text


def test_pdf_summary_fits_first_page_and_charts_are_vector(economy_reports):
    reader = pypdf.PdfReader(economy_reports["pdf"])
    first, second = (" ".join(page.extract_text().split()) for page in reader.pages[:2])
    assert "Scenarios compared" in first
    assert "no new kind of event" in first
    assert PART_HEADINGS["forecast"] in second
    assert [image.image.size for page in reader.pages for image in page.images] == [(300, 100)]
    assert (reader.metadata.title, reader.metadata.author) == ("Spending", "Planning")


def test_html_has_no_external_resources_or_scripts(economy_reports):
    page = BeautifulSoup(economy_reports["html"].read_bytes(), "html.parser")
    sources = [image["src"].partition(";")[0] for image in page.find_all("img")]
    assert sources[0] == "data:image/png"
    assert set(sources[1:]) == {"data:image/svg+xml"}
    assert not page.find_all(["script", "link"])
    assert all(page.find(id=link["href"][1:]) for link in page.find_all("a"))


def test_workbook_has_typed_cells_frozen_headers_and_native_charts(economy_reports, up_forecast):
    book = openpyxl.load_workbook(economy_reports["xlsx"])
    sheet = book["Forecast Up"]
    assert (sheet["A2"].value, sheet["A2"].number_format) == (datetime(2019, 7, 1), 'yyyy "Q3"')
    assert sheet["B2"].value == pytest.approx(up_forecast, rel=1e-12)
    assert sheet["B2"].number_format.startswith("#,##0.000")
    assert sheet.freeze_panes == book["Data"].freeze_panes == "B2"
    assert book["Data"].max_row == 199
    with zipfile.ZipFile(economy_reports["xlsx"]) as archive:
        assert sum(name.startswith("xl/charts/") for name in archive.namelist()) > 10
        assert sum(name.startswith("xl/media/") for name in archive.namelist()) == 1


def test_the_csv_has_each_scenario_that_has_a_forecast(economy_reports, up_forecast):
    frame = pd.read_csv(economy_reports["csv"])
    assert list(frame.columns) == ["Quarter", "scenario", "mean", "median", "lo80", "hi80", "lo95", "hi95"]
    assert frame["scenario"].tolist() == ["Up"] * 4 + ["Down"] * 4
    assert (frame["Quarter"][0], frame["mean"][0]) == ("2019 Q3", pytest.approx(up_forecast, rel=1e-12))


@pytest.fixture(scope="module")
def markup_reports(build_project, tmp_path_factory):
    random = np.random.default_rng(0)
    index = pd.date_range("2020", periods=40, freq="MS", name="Month")
    frame = pd.DataFrame(random.normal(size=(40, len(MARKUP_NAMES))), index, MARKUP_NAMES)
    spec = f"`{MARKUP_NAMES[0]}` ~ {' + '.join(f'`{name}`' for name in MARKUP_NAMES[1:])}"
    report = {
        "title": "=2+2 <i>\x00",
        "author": "$b$\x1b #y",
        "notes": "\n".join(f"{x} note\x07" for x in MARKUP_NAMES),
    }
    scenarios = tuple(Scenario(name) for name in ("=3+3", "<u>\x02", "销售 المبيعات"))
    only = ("summary", "forecast", "ranking", "model")
    project, fits = build_project(frame, ("=4+4", spec), scenarios=scenarios, horizon=2, report=report, only=only)
    return export_formats(project, fits, tmp_path_factory.mktemp("markup_reports"), (*DOCUMENTS, "csv"))


@pytest.mark.parametrize("suffix", DOCUMENTS)
def test_markup_in_names_and_notes_is_escaped(markup_reports, suffix):
    text = extract_text(markup_reports[suffix])
    expected_texts = [*(f"{name} note" for name in MARKUP_NAMES), "=2+2 <i>", "$b$ #y", "“=3+3”", "<u>", "“=4+4”"]
    assert [expected_text for expected_text in expected_texts if expected_text not in text] == []
    assert not re.search("[\x00-\x1f]|_x00", text)


def test_no_name_becomes_a_formula(markup_reports):
    cells = [cell for sheet in openpyxl.load_workbook(markup_reports["xlsx"]) for row in sheet.rows for cell in row]
    assert {cell.parent.title for cell in cells if cell.data_type == "f"} == {"What-if", "What-if working"}
    assert {cell.data_type for cell in cells if cell.value in ("=1+1", "=3+3", "=4+4")} == {"s"}
    rows = list(csv.reader(io.StringIO(markup_reports["csv"].read_text(encoding="utf-8-sig"))))
    assert [row[1] for row in rows[1::2]] == ["'=3+3", "<u> ", "销售 المبيعات"]


def test_sections_models_and_scenarios_can_be_excluded(build_project, tmp_path):
    scenarios = (build_constant_scenario("Low", Income=0.0), build_constant_scenario("High", Income=2.0))
    report = {"without_models": (1, 2), "without_scenarios": (1,), "paper": "Letter"}
    models = (("Kept", "Consumption ~ Income"), ("Dropped", "NAIVE(Consumption)"))
    project, fits = build_project(
        "us_change.csv", *models, scenarios=scenarios, report=report, only=("forecast", "ranking")
    )
    path = export_formats(project, fits, tmp_path, ["pdf"])["pdf"]
    text = extract_text(path)
    assert [expected_text in text for expected_text in ("Kept", "Forecast: High", "Dropped", "Low", "Diagnostics")] == [
        1,
        1,
        0,
        0,
        0,
    ]
    assert [round(side) for side in pypdf.PdfReader(path).pages[0].mediabox[2:]] == [612, 792]


def test_long_table_moves_to_appendix_with_repeated_header(build_project, tmp_path):
    project, fits = build_project("vic_elec_daily.csv", "SNAIVE(Demand)", horizon=150, only=("forecast",))
    paths = export_formats(project, fits, tmp_path, ["pdf", "docx"])
    pages = [page.extract_text() for page in pypdf.PdfReader(paths["pdf"]).pages]
    assert len(pages) > 2
    assert all("95% high" in page for page in pages)
    assert pages[0].index("Totals") < pages[0].index("Appendix")
    table = docx.Document(paths["docx"]).tables[-1]
    assert len(table.rows) == 151
    assert len(table._tbl.xpath("w:tr[1]/w:trPr/w:tblHeader")) == 1


@pytest.mark.parametrize(
    ("values", "spec", "horizon", "expected_text"),
    [
        ([7.0] * 20, "y ~ trend()", 3, "y is forecast to be 7 in 1902"),
        ([1.0, 3, 2], "NAIVE(y)", 1, "1 year ahead"),
        (
            [1e9 * (9 + index % 3) for index in range(30)],
            "(MEAN(y) + NAIVE(log(y))) / 2",
            40,
            "is the average of 2 models",
        ),
        ([1e-9 * (9 + index % 3) for index in range(30)], "ETS(y)", 2, "was fitted as ETS"),
    ],
)
def test_edge_case_series_before_excel_epoch_are_exported(
    build_project, tmp_path, values, spec, horizon, expected_text
):
    frame = pd.DataFrame({"y": values}, pd.date_range("1880", periods=len(values), freq="YS"))
    paths = export_formats(*build_project(frame, spec, horizon=horizon, levels=()), tmp_path, ["html", "xlsx"])
    assert expected_text in extract_text(paths["html"])
    assert openpyxl.load_workbook(paths["xlsx"])["Data"]["A2"].value == "1880"


def test_a_forecast_that_overflows_is_still_reported(build_project, tmp_path):
    growth = np.exp(3 * np.arange(30) + np.random.default_rng(0).normal(size=30))
    frame = pd.DataFrame({"y": growth}, pd.date_range("1950", periods=30, freq="YS"))
    project, fits = build_project(frame, "log(y) ~ trend()", horizon=230, only=("summary", "forecast"))
    for path in export_formats(project, fits, tmp_path, ["docx", "xlsx"]).values():
        assert "its mean is misleading" in extract_text(path)


def test_failed_selected_model_falls_back_to_best_ranked(build_project, tmp_path):
    models = (("Good", "NAIVE(Passengers)"), ("Bad", "Passengers ~ ~"))
    path = export_formats(
        *build_project("air_passengers.csv", *models, chosen=2, only=("summary",)), tmp_path, ["html"]
    )["html"]
    assert "The chosen model, “Bad”, could not be fitted, so this report uses “Good”." in extract_text(path)


def test_without_any_forecast_there_is_still_a_report_but_no_csv(build_project, tmp_path):
    scenarios = (Scenario("Empty", (("Income", FillRule("blank")),)),)
    project, fits = build_project("us_change.csv", "Consumption ~ Income", scenarios=scenarios)
    for path in export_formats(project, fits, tmp_path, ["html", "xlsx"]).values():
        assert "Income in 2019 Q3 is blank" in extract_text(path)
        assert "The coefficients in words" in extract_text(path)
    with pytest.raises(tsdesk.Error, match="no forecast under Empty"):
        export_report(project, fits, tmp_path / "a.csv")


def test_section_exception_is_returned_and_other_sections_are_written(build_project, tmp_path, monkeypatch):
    monkeypatch.setitem(compose._SECTIONS, "ranking", lambda study: 1 / 0)
    failures = export_report(
        *build_project("insurance.csv", "NAIVE(Quotes)", only=("ranking", "method")), tmp_path / "a.html"
    )
    assert "ZeroDivisionError" in failures["Model ranking"].trace
    assert "To make this forecast again" in extract_text(tmp_path / "a.html")


def test_the_spec_in_the_method_gives_the_same_forecast(build_project, tmp_path):
    project, fits = build_project(
        "aus_cafe.csv", "ARIMA(box_cox(Turnover) ~ fourier() + PDQ(0, 0, 0))", only=("method",)
    )
    page = BeautifulSoup(export_formats(project, fits, tmp_path, ["html"])["html"].read_bytes(), "html.parser")
    refitted = tsdesk.fit(fits[1].data, page.find(class_="code").text)
    pd.testing.assert_frame_equal(refitted.forecast(12), Model(fits[1]).forecast(12), rtol=1e-4)


@pytest.mark.parametrize("lock_name", ["~$book.xlsx", ".~lock.book.xlsx#"])
def test_locked_file_is_not_overwritten(build_project, tmp_path, lock_name):
    (path := tmp_path / "book.xlsx").write_text("old")
    (tmp_path / lock_name).touch()
    with pytest.raises(tsdesk.Error, match=r"book\.xlsx was not written: it is open in another program, such as Excel"):
        export_report(*build_project("insurance.csv", "NAIVE(Quotes)", only=()), path)
    assert path.read_text() == "old"


def test_the_data_file_is_never_replaced(build_project, data_file, tmp_path):
    (path := tmp_path / "quotes.csv").write_bytes(before := data_file("insurance.csv").read_bytes())
    with pytest.raises(tsdesk.Error, match="it holds the data that this project reads"):
        export_report(*build_project(path, "NAIVE(Quotes)"), tmp_path / "." / "quotes.csv")
    assert path.read_bytes() == before


def test_failed_export_leaves_no_files(build_project, tmp_path):
    project, fits = build_project("insurance.csv", "NAIVE(Quotes)", "Quotes ~ Nothing", only=("method",))
    damaged = replace(project, report=replace(project.report, logo=b"\x89PNG"))
    for arguments, expected_text in (
        ((project, fits, tmp_path / "a.txt"), r"End it in \.pdf, \.docx, \.xlsx, \.html or \.csv"),
        ((project, fits, tmp_path / "none" / "a.html"), "its directory does not exist"),
        ((project, {2: fits[2]}, tmp_path / "a.pdf"), "no model could be fitted. Model 2:"),
        ((damaged, fits, tmp_path / "a.pdf"), "The logo could not be read"),
    ):
        with pytest.raises(tsdesk.Error, match=expected_text):
            export_report(*arguments)
    assert not list(tmp_path.iterdir())


def test_constant_predictor_and_fourier_pair_are_each_described_once(build_project, tmp_path):
    spec = "Quotes ~ TVadverts + fourier(K = 1)"
    project, fits = build_project(
        "insurance.csv", spec, only=("scenarios", "model"), scenarios=(build_constant_scenario("Low", TVadverts=8),)
    )
    text = extract_text(export_formats(project, fits, tmp_path, ["html"])["html"])
    assert "In “Low”, TVadverts is 8 in every month." in text
    assert text.count("Part of a wave") == 1


def test_combination_report_names_predictors_of_higher_ranked_regression(build_project, tmp_path):
    models = ("Consumption ~ Income", "(MEAN(Consumption) + NAIVE(Consumption)) / 2")
    project, fits = build_project("us_change.csv", *models, only=("summary", "ranking", "model", "backtest"), chosen=2)
    project = replace(project, backtest=replace(project.backtest, enabled=True, origins=2))
    text = extract_text(export_formats(project, fits, tmp_path, ["html"])["html"])
    assert "Models above it in the table use Income." in text
    assert text.count("Fit statistics") == 1
    # No predictor, and no percentage error of a series that crosses zero.
    assert re.search(r"Tried on past data, this model's [^.]* missed by [0-9.]+ on average", text)


def test_rounding_error_is_reported_as_zero_error(build_project, tmp_path):
    frame = pd.DataFrame({"y": [0.7] * 20}, pd.date_range("2020", periods=20, freq="MS"))
    text = extract_text(
        export_formats(
            *build_project(frame, "y ~ trend()", only=("summary", "backtest"), horizon=3), tmp_path, ["html"]
        )["html"]
    )
    assert "missed by 0 on average" in text and "benchmark" not in text


def test_ex_post_backtest_summary_names_known_predictors(build_project, tmp_path):
    spec = "ARIMA(Quotes ~ TVadverts + pdq(1, 0, 1) + PDQ(0, 0, 0))"
    project, fits = build_project("insurance.csv", spec, only=("summary", "model", "backtest"), horizon=2)
    project = replace(project, backtest=replace(project.backtest, origins=2, ex_ante=False))
    text = extract_text(export_formats(project, fits, tmp_path, ["html"])["html"])
    assert "Tried on past data, knowing the future of TVadverts, this" in text
    assert "ar1, ma1 Together, these say how a surprise carries over into later months." in text
