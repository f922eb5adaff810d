"""The data and method section, with the details required to reproduce the forecast."""

from collections.abc import Iterator
from importlib.metadata import version

import msgspec
import numpy as np

from tsdesk.data.adjustments import Adjustments, Correction
from tsdesk.data.frequency import Frequency
from tsdesk.data.panel_data import PanelData
from tsdesk.formatting import format_count, format_list, format_number
from tsdesk.formula.model_definitions import get_definition
from tsdesk.models.base import FittedModel
from tsdesk.report.document import Block, BulletList, DefinitionList, Paragraph
from tsdesk.report.study import ReportContext

MAX_LISTED_CORRECTIONS = 200


def build_method_section(context: ReportContext) -> Iterator[Block]:
    project, fit = context.project, context.fit
    source = () if project.source is None else _describe_source(project.source, project.adjustments)
    yield DefinitionList((*source, *_describe_history(fit), *_describe_forecast_settings(context)))
    if fit.data.notes:
        yield Paragraph("What was done in reading the data", "heading")
        yield BulletList(fit.data.notes)
    yield Paragraph("To make this forecast again", "heading")
    steps = ["Open the same data in tsdesk", f"set the horizon to {project.horizon:,}", "type the model below"]
    steps += ["enter the future values of each scenario"] if context.has_scenarios else []
    yield Paragraph(f"{format_list(steps)}.")
    yield Paragraph(str(fit.get_resolved_spec()), "code")
    if len(context.models) > 1 or fit.get_resolved_spec() != fit.spec:
        yield Paragraph("The models as they were entered", "heading")
        specs = [(model.name, " ".join(model.spec.split())) for model in context.models]
        unnamed = all(name == spec for name, spec in specs)
        yield BulletList(tuple(spec for _, spec in specs)) if unnamed else DefinitionList(tuple(specs))


def _describe_source(source: PanelData, adjustments: Adjustments) -> Iterator[tuple[str, str]]:
    yield "Source", source.name
    if key := source.get_selected_key(adjustments):
        yield "Series", ", ".join(f"{name} = {value}" for name, value in zip(source.key_names, key, strict=True))
    import_options = {
        name: value for name, value in msgspec.structs.asdict(source.choices).items() if value not in (None, ())
    }
    if import_options:
        yield "Read with", "; ".join(f"{name} = {value!r}" for name, value in import_options.items())
    for join in source.joins:
        yield "Joined", f"{format_list((name for name, _ in join.columns), 20)} from {join.source.name}"
    if adjustments.frequency:
        aggregations = "".join(f"; {name} by its {aggregation}" for name, aggregation in adjustments.summaries)
        yield "Summarised", f"From {Frequency.from_name(source.frequency)} to {adjustments.frequency}{aggregations}"
    if adjustments.start or adjustments.end:
        yield "Dates kept", f"From {adjustments.start or 'the start'} to {adjustments.end or 'the end'}"
    if corrections := [
        _describe_correction(correction) for correction in adjustments.corrections if correction.key == key
    ]:
        yield "Corrected", format_list(corrections, MAX_LISTED_CORRECTIONS)
    if adjustments.categories:
        yield "Read as categories", format_list(adjustments.categories, 20)
    if adjustments.known:
        yield "Known in advance", format_list(adjustments.known, 20)


def _describe_correction(correction: Correction) -> str:
    value = format_number(correction.value, 15) if isinstance(correction.value, float) else correction.value
    return f"{correction.column} in {correction.period} {'left out' if value is None else f'set to {value}'}"


def _describe_history(fit: FittedModel) -> Iterator[tuple[str, str]]:
    data, missing_count = fit.data, int(np.isnan(fit.actual).sum())
    missing_note = f", of which {missing_count:,} blank" if missing_count else ""
    yield (
        "History",
        f"{data.take_first_rows(fit.row_count).span}: {format_count(fit.row_count, data.frequency.noun)}{missing_note}",
    )
    yield (
        "Rows scored",
        f"{fit.nobs:,}. Blank and excluded rows, and those that lags or differences use up, are not scored.",
    )
    yield "Data fingerprint", f"{data.fingerprint[:16]}. Two reports with the same fingerprint used the same data."


def _describe_forecast_settings(context: ReportContext) -> Iterator[tuple[str, str]]:
    project, transform = context.project, context.fit.transform
    yield "Estimation", get_definition(context.fit.spec.family).estimation_method
    if not transform.is_linear:
        lambda_note = f", with lambda = {format_number(transform.lam, 5)}" if transform.kind == "box_cox" else ""
        yield (
            "Transform",
            f"{context.fit.spec.response_expression}{lambda_note}. Means are corrected for the bias of undoing it.",
        )
    levels = f" with {format_list(f'{level:g}%' for level in project.levels)} intervals" if project.levels else ""
    yield "Forecast", f"The {project.point}{levels}, {format_count(project.horizon, context.frequency.noun)} ahead"
    yield "Software", f"tsdesk {version('tsdesk')}"
