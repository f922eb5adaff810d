from bs4 import BeautifulSoup

from tsdesk.report.export import export_report


def test_caveats_list_autocorrelation(build_project, tmp_path):
    export_report(
        *build_project("air_passengers.csv", "TSLM(Passengers ~ trend() + season())"), tmp_path / "report.html"
    )
    page = BeautifulSoup((tmp_path / "report.html").read_bytes(), "html.parser")
    assert any("has autocorrelated errors" in item.get_text() for item in page.find_all("li"))
