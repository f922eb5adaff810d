"""Tables fitted to a page, CSV text and logos."""

import csv
import io

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image

import tsdesk
from tsdesk.data.frequency import QUARTERLY
from tsdesk.presentation.table_spec import Table, TableColumn
from tsdesk.report import page
from tsdesk.report.csv_text import format_csv
from tsdesk.report.logo import read_logo


@settings(max_examples=40)
@given(st.lists(st.tuples(st.text(max_size=80), st.text(max_size=200)), min_size=2, max_size=30))
def test_a_table_of_any_width_fits_the_page_and_loses_no_column(cells):
    parts = page.lay_out_table(Table("T", tuple(TableColumn(name, [text]) for name, text in cells), "Caption"), 480)
    assert all(sum(part.widths) <= 480.001 and min(part.widths) > 0 for part in parts)
    assert sum(len(part.names) - 1 for part in parts) == len(cells) - 1
    assert len({part.rows[0][0] for part in parts}) == 1
    assert [part.caption for part in parts if part.caption] == ["Caption"]


def test_truncated_table_caption_gives_row_counts():
    (part,) = page.lay_out_table(Table("T", (TableColumn("n", np.arange(5000.0), "number"),)), 480)
    assert (len(part.rows), part.rows[-1]) == (400, ("399",))
    assert "first 400 of 5,000 rows" in part.caption


def test_csv_keeps_numbers_and_writes_periods():
    frame = pd.DataFrame({"-x": [-1.5, np.nan], "key": ["@a", "b,c"]}, pd.to_datetime(["2019-04", "2019-07"]))
    assert format_csv(frame, QUARTERLY) == "Period,'-x,key\n2019 Q2,-1.5,'@a\n2019 Q3,,\"b,c\"\n"


@settings(max_examples=60)
@given(st.text("=+-@ \t\r\n\x00\"',1a", max_size=5))
def test_no_csv_cell_starts_a_formula(text):
    frame = pd.DataFrame({text: pd.Categorical([text]), "n": [1.0]}, pd.Index([text], name=f"{text}i"))
    rows = list(csv.reader(io.StringIO(format_csv(frame))))
    assert [len(row) for row in rows] == [3, 3]
    assert not any(cell.lstrip().startswith(tuple("=+-@")) for row in rows for cell in row)


def test_logo_is_rotated_downscaled_and_stripped_of_metadata(tmp_path):
    exif = Image.Exif()
    exif[0x0112], exif[0x010F] = 6, "Camera maker"  # EXIF Orientation (90 degrees) and Make
    Image.new("CMYK", (1000, 4000)).save(tmp_path / "logo.jpg", exif=exif, dpi=(600, 600))
    logo = Image.open(io.BytesIO(read_logo(tmp_path / "logo.jpg")))
    assert (logo.format, logo.size, logo.info) == ("PNG", (1200, 300), {})


def test_non_image_logo_raises_error(tmp_path):
    (tmp_path / "logo.png").write_text("not an image")
    with pytest.raises(tsdesk.Error, match=r"logo\.png could not be read as an image"):
        read_logo(tmp_path / "logo.png")
