"""Converts chart specs to native Excel charts, whose values are stored on a separate sheet."""

import math
from dataclasses import replace
from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd
from xlsxwriter.utility import xl_range_abs

from tsdesk import formatting
from tsdesk.data.frequency import Frequency
from tsdesk.presentation.axis_layout import AxisLayout, compute_x_layout, compute_y_layout
from tsdesk.presentation.axis_scale import AxisScale
from tsdesk.presentation.chart_geometry import ChartGeometry
from tsdesk.presentation.chart_spec import (
    Axis,
    Band,
    Bars,
    Chart,
    Line,
    Points,
    ReferenceLine,
    StyledLayer,
    get_hex_colour,
)
from tsdesk.presentation.decimation import select_distinct_points
from tsdesk.presentation.text_fitting import TextMetrics
from tsdesk.report.document import COLOURS
from tsdesk.report.workbook.cells import CELL_STYLES, WorkbookWriter, get_stored_scale_format, to_serial_dates

_SHEET_NAME = "Chart data"
_MAX_ROW_COUNT = 5000
_MAX_SERIES_COUNT = 60
CHART_FONT = {"name": "Arial", "size": 9, "color": COLOURS["grey"], "bold": False}
# Excel draws the text itself, so these sizes in pixels are estimates. They are generous, to keep its grid sparse.
_TEXT_METRICS = TextMetrics(28, lambda text: 7 * len(text))
# Excel's major unit is decimal in every unit, because it shows durations on an axis as decimal numbers.
_DECIMAL_SCALE = AxisScale(Axis())
_TRANSPARENT_STYLE = {"fill": {"none": True}, "border": {"none": True}}


def apply_chart_style(
    chart: Any, title: str, size: tuple[int, int], x_options: dict[str, Any], y_options: dict[str, Any]
) -> None:
    """Apply the report's style. Pass user text as a cell reference, because Excel parses some literals as
    references.
    """
    style = {"num_font": CHART_FONT, "name_font": CHART_FONT, "label_position": "low", "major_tick_mark": "none"}
    gridlines = {"visible": True, "line": {"color": COLOURS["rule"], "width": 0.5}}
    chart.set_title({"name": title, "name_font": CHART_FONT | {"size": 11, "bold": True, "color": COLOURS["ink"]}})
    chart.set_x_axis(style | {"line": {"color": COLOURS["rule"]}} | x_options)
    chart.set_y_axis(style | {"line": {"none": True}, "major_gridlines": gridlines} | y_options)
    chart.set_chartarea({"border": {"none": True}})
    chart.set_size({"width": size[0], "height": size[1]})


def build_time_axis(
    index: pd.DatetimeIndex, frequency: Frequency, max_label_count: int
) -> tuple[list[Any], dict[str, Any]]:
    """Return category values and axis options for about `max_label_count` labels.

    Sub-daily, business-day and fiscal data get a text axis: Excel's date axis has no hours and shows weekends as gaps.
    """
    if frequency.fiscal_marker or frequency.unit not in ("month", "day") or not (days := to_serial_dates(index)):
        return frequency.format_labels(index), _build_text_axis(len(index) // max_label_count + 1)
    label_spacing_days = max(days[-1] - days[0], 1) / max_label_count
    unit, unit_days, number_format = "days", 1.0, "d mmm yyyy"
    if label_spacing_days > 240 or (frequency.unit == "month" and frequency.step >= 12):
        unit, unit_days, number_format = "years", 365.25, "yyyy"
    elif label_spacing_days > 20 or frequency.unit == "month":
        unit, unit_days, number_format = "months", 30.4, "mmm yyyy"
    step = frequency.step if unit == f"{frequency.unit}s" else 1
    major_unit = step * math.ceil(label_spacing_days / unit_days / step)
    return days, {"date_axis": True, "major_unit": major_unit, "major_unit_type": unit, "num_format": number_format}


def _build_text_axis(label_interval: int) -> dict[str, Any]:
    # A rotation of 360 degrees keeps the labels horizontal.
    return {"text_axis": True, "interval_unit": label_interval, "num_font": CHART_FONT | {"rotation": 360}}


class ExcelChartWriter:
    """Buffers the charts' values until `write_data`, so that their sheet is the workbook's last."""

    def __init__(self, book: WorkbookWriter) -> None:
        self.book = book
        self._columns: list[tuple[str, list[Any], bool]] = []

    def build_chart(self, chart: Chart, size: tuple[int, int]) -> Any:
        """Return an XlsxWriter chart of `size` pixels, or None if `chart` has no data."""
        layers = [layer for layer in chart.layers if not isinstance(layer, ReferenceLine) and len(layer.x)][
            :_MAX_SERIES_COUNT
        ]
        if not layers:
            return None
        has_category_axis = (
            chart.x.frequency or chart.x.categories or any(isinstance(layer, Bars | Band) for layer in layers)
        )
        builder = _SeriesBuilder(self, chart)
        excel_chart, x_axis = (
            builder.build_category_chart(layers, size[0])
            if has_category_axis
            else builder.build_scatter_chart(layers, size[0])
        )
        y_range = builder.geometry.compute_y_range(builder.x_range)
        y_axis = _build_value_axis(chart.y, compute_y_layout(_DECIMAL_SCALE, y_range, size[1], _TEXT_METRICS))
        for axis, options in ((chart.x, x_axis), (chart.y, y_axis)):
            if axis.label:
                options["name"] = self.add_column(axis.label, [])[0]
        apply_chart_style(
            excel_chart, self.add_column(chart.title + builder.truncation_note, [])[0], size, x_axis, y_axis
        )
        unlisted_indices = [index for index, is_listed in enumerate(builder.legend_flags) if not is_listed]
        excel_chart.set_legend(
            {
                "position": "bottom",
                "font": CHART_FONT,
                "delete_series": unlisted_indices,
                "none": not any(builder.legend_flags),
            }
        )
        return excel_chart

    def add_column(self, name: str, values: list[Any], is_date: bool = False) -> tuple[str, str]:
        """Buffer a column, and return the cell references of its name and its values."""
        index = len(self._columns)
        self._columns.append((name, values, is_date))
        return (
            f"='{_SHEET_NAME}'!{xl_range_abs(0, index, 0, index)}",
            f"='{_SHEET_NAME}'!{xl_range_abs(1, index, len(values), index)}",
        )

    def write_data(self) -> None:
        if not self._columns:
            return
        sheet = self.book.add_sheet(_SHEET_NAME)
        sheet.worksheet.freeze_panes(1, 0)
        sheet.worksheet.print_area(0, 0, 40, 4)  # limits this sheet to one printed page
        sheet.worksheet.set_column(0, len(self._columns), 18)
        for index, (name, values, is_date) in enumerate(self._columns):
            sheet.write_value(0, index, name, CELL_STYLES["header"])
            for row_index, value in enumerate(values, 1):
                if not pd.isna(value):
                    sheet.write_value(row_index, index, value, {"num_format": "yyyy\\-mm\\-dd"} if is_date else {})


class _SeriesBuilder:
    """Builds the series of one chart. `legend_flags` holds whether each series is listed in the legend."""

    def __init__(self, writer: ExcelChartWriter, chart: Chart) -> None:
        self.writer, self.chart = writer, chart
        # Excel applies a logarithmic scale itself, so the sheet holds linear positions.
        linear_axes: dict[str, Any] = {
            "x": replace(chart.x, logarithmic=False),
            "y": replace(chart.y, logarithmic=False),
        }
        self.geometry = ChartGeometry(replace(chart, **linear_axes))
        self.x_range = self.geometry.initial_x_range
        self._x_positions = {shape.layer: shape.x for shape in self.geometry.shapes}
        self.truncation_note = ""
        self.legend_flags: list[bool] = []
        self._legend_labels: set[str] = set()
        self._charts_by_type: dict[str, Any] = {}

    def build_scatter_chart(self, layers: list[Any], width: int) -> tuple[Any, dict[str, Any]]:
        for layer in layers:
            positions = np.column_stack((self._x_positions[layer], _mask_infinite(layer.y)))
            if isinstance(layer, Points):
                positions = positions[
                    select_distinct_points(
                        positions / np.maximum(np.ptp(np.nan_to_num(positions), axis=0), 1e-300), 1e-3
                    )
                ]
            x = self.writer.add_column(self.chart.x.label or "x", positions[:_MAX_ROW_COUNT, 0].tolist())[1]
            self._add_series("scatter", layer, x, positions[:_MAX_ROW_COUNT, 1], _build_line_style(layer))
        self._add_reference_lines("scatter", np.array(self.x_range))
        layout = compute_x_layout(_DECIMAL_SCALE, self.x_range, width, _TEXT_METRICS)
        return self._charts_by_type["scatter"], _build_value_axis(self.chart.x, layout)

    def build_category_chart(self, layers: list[Any], width: int) -> tuple[Any, dict[str, Any]]:
        """Use a category axis, the only kind on which Excel combines areas, columns and lines (two types per chart)."""
        bars = [layer for layer in layers if isinstance(layer, Bars)]
        bands = [layer for layer in layers if isinstance(layer, Band)]
        positions = self._get_category_positions(bars or layers)
        labels, axis = self._build_category_axis(positions, max(width // 90, 2))
        x = self.writer.add_column(self.chart.x.label or "Period", labels, axis.get("date_axis", False))[1]

        def align_values(layer: Any, values: np.ndarray | float) -> np.ndarray:
            series = pd.Series(np.broadcast_to(_mask_infinite(values), len(layer.x)), self._x_positions[layer])
            series = series[~series.index.duplicated()]
            if bars and not (self.chart.x.categories or isinstance(layer, Bars | Points)):
                return np.interp(positions, series.index, series, left=np.nan, right=np.nan)  # a curve over a histogram
            return np.asarray(series.reindex(positions))

        if bars:
            self._add_bars([(bar, align_values(bar, bar.base), align_values(bar, bar.y)) for bar in bars], x)
        elif fan_bands := [band for band in bands if band.colour == bands[-1].colour and len(band.x) > 1]:
            self._add_bands(
                [(band, align_values(band, band.low), align_values(band, band.high)) for band in fan_bands], x
            )
        for band in bands:
            if bars or len(band.x) == 1:
                for bound in (band.low, band.high):
                    self._add_series("line", band, x, align_values(band, bound), _build_line_style(band))
        for layer in layers:
            if isinstance(layer, Line | Points) and np.isfinite(values := align_values(layer, layer.y)).any():
                self._add_series("line", layer, x, values, _build_line_style(layer))
        self._add_reference_lines("line", positions, x)
        primary_chart, *secondary_charts = self._charts_by_type.values()
        for secondary_chart in secondary_charts:
            primary_chart.combine(secondary_chart)
        return primary_chart, axis

    def _get_category_positions(self, layers: list[Any]) -> np.ndarray:
        if self.chart.x.categories:
            return np.arange(float(len(self.chart.x.categories)))
        positions = np.unique(np.concatenate([self._x_positions[layer] for layer in layers]))
        positions = positions[(positions >= self.x_range[0]) & (positions <= self.x_range[1])]
        if len(positions) > _MAX_ROW_COUNT:
            self.truncation_note = f" (last {_MAX_ROW_COUNT:,} periods)"
        return positions[-_MAX_ROW_COUNT:]

    def _build_category_axis(self, positions: np.ndarray, max_label_count: int) -> tuple[list[Any], dict[str, Any]]:
        """Return the category value of each position, and the axis options."""
        if frequency := self.chart.x.frequency:
            return build_time_axis(pd.DatetimeIndex(positions.astype("M8[s]")), frequency, max_label_count)
        if self.chart.x.categories:
            return list(self.chart.x.categories), _build_text_axis(1)
        return [formatting.format_number(position, 2) for position in positions], _build_text_axis(
            len(positions) // (2 * max_label_count) + 1
        )

    def _add_bars(self, bars: list[tuple[Bars, np.ndarray, np.ndarray]], x_reference: str) -> None:
        """Stack floating bars on a transparent series. A bar that crosses zero needs a positive and a
        negative series.
        """
        bounds = [(np.minimum(base, top), np.maximum(base, top)) for _, base, top in bars]
        offsets = np.nansum([low.clip(min=0) + high.clip(max=0) for low, high in bounds], axis=0)
        if offsets.any():
            self._add_series("column", StyledLayer(), x_reference, offsets, _TRANSPARENT_STYLE)
        for (bar, _, _), (low, high) in zip(bars, bounds, strict=True):
            style = {
                "fill": {"color": get_hex_colour(bar.colour)},
                "gap": 8 if bar.width != 0.8 and not offsets.any() else 60,
            }
            positive_part, negative_part = high.clip(min=0) - low.clip(min=0), low.clip(max=0) - high.clip(max=0)
            for part in (
                (positive_part, negative_part)
                if (positive_part * negative_part < 0).any()
                else (positive_part + negative_part,)
            ):
                self._add_series("column", bar, x_reference, part, style)

    def _add_bands(self, bands: list[tuple[Band, np.ndarray, np.ndarray]], x_reference: str) -> None:
        """Draw nested bands as stacked areas. Excel plots an empty cell as zero, so missing values get zero height."""
        bands = sorted(bands, key=lambda band: -np.nansum(band[2] - band[1]))
        edges = np.array([*(low for _, low, _ in bands), *(high for _, _, high in reversed(bands))])
        midline = pd.Series(edges.mean(axis=0))
        edges = np.where(midline.isna(), midline.bfill().ffill(), edges)
        self._add_series("area", StyledLayer(), x_reference, edges[0], _TRANSPARENT_STYLE)
        for index, (low, high) in enumerate(pairwise(edges)):
            depth = min(index, len(edges) - 2 - index)
            band, transparency = (
                bands[depth][0],
                np.prod([1 - outer_band.opacity for outer_band, _, _ in bands[: depth + 1]]),
            )
            fill = {"color": get_hex_colour(band.colour), "transparency": round(100 * transparency)}
            self._add_series("area", band, x_reference, high - low, {"fill": fill})

    def _add_reference_lines(self, chart_type: str, positions: np.ndarray, x_reference: str = "") -> None:
        for line in self.chart.layers:
            if isinstance(line, ReferenceLine) and not line.vertical and line.position != 0:
                x_reference = x_reference or self.writer.add_column("x", positions.tolist())[1]
                self._add_series(
                    chart_type, line, x_reference, np.full(len(positions), line.position), _build_line_style(line)
                )

    def _add_series(
        self, chart_type: str, layer: StyledLayer, x_reference: str, values: np.ndarray, style: dict[str, Any]
    ) -> None:
        if chart_type not in self._charts_by_type:
            subtype = {"area": "stacked", "column": "stacked", "scatter": "straight_with_markers"}.get(chart_type)
            self._charts_by_type[chart_type] = self.writer.book.workbook.add_chart(
                {"type": chart_type, "subtype": subtype}
            )
        name, y = self.writer.add_column(layer.label or "Guide", values.tolist())
        self._charts_by_type[chart_type].add_series({"name": name, "categories": x_reference, "values": y} | style)
        self.legend_flags.append(bool(layer.label) and layer.in_legend and layer.label not in self._legend_labels)
        self._legend_labels |= {layer.label} if layer.in_legend else set()


def _build_line_style(layer: Line | Points | ReferenceLine | Band) -> dict[str, Any]:
    colour = get_hex_colour(layer.colour)
    if isinstance(layer, Points) or (not isinstance(layer, ReferenceLine) and len(layer.x) == 1):
        shape = "long_dash" if isinstance(layer, Band) else "circle"
        size = 4 if len(layer.x) > 9 else 7
        marker = {"type": shape, "size": size, "fill": {"color": colour}, "border": {"color": colour}}
        return {"line": {"none": True}, "marker": marker}
    width = 0.75 if isinstance(layer, ReferenceLine | Band) else 2 if layer.bold else 1.25
    dashes = "dash" if isinstance(layer, Band) or layer.dashed else "solid"
    return {"line": {"color": colour, "width": width, "dash_type": dashes}, "marker": {"type": "none"}}


def _mask_infinite(values: np.ndarray | float) -> np.ndarray:
    return np.where(np.isfinite(values), values, np.nan)


def _build_value_axis(axis: Axis, layout: AxisLayout) -> dict[str, Any]:
    """Set the limits to multiples of the tick spacing; Excel would start an area chart's axis at zero."""
    if axis.logarithmic:
        return {"log_base": 10}
    step, limits = float(f"{layout.tick_spacing:.6g}"), layout.limits
    low, high = np.floor(limits[0] / step + 0.1) * step, np.ceil(limits[1] / step - 0.1) * step
    decimal_places = formatting.compute_decimal_places(1.001 * step, 1)
    number_format = get_stored_scale_format(axis.unit, decimal_places)
    return {"min": float(low), "max": float(high), "major_unit": step, "num_format": number_format}
