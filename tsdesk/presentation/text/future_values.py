"""Sentences about imported future values."""

from tsdesk.data.dataset import Dataset
from tsdesk.formatting import format_count, format_list
from tsdesk.importers.future.alignment import AlignedValues
from tsdesk.importers.future.resampling import ResamplingMethod

_RESAMPLING_TEMPLATES: dict[ResamplingMethod, str] = {
    "interpolate": "The {noun}s between the rows were interpolated.",
    "repeat": "Each value was repeated in its {noun}s.",
    "divide": "Each value was divided among its {noun}s.",
    "mean": "The rows of each complete {noun} were averaged.",
    "sum": "The rows of each complete {noun} were summed.",
}


def describe_alignment(aligned: AlignedValues, data: Dataset, first_row: int) -> str:
    """Describe which columns and periods received values, and which rows were resampled or omitted."""
    frequency, names = data.frequency, format_list(map(str, aligned.frame.columns))
    if aligned.frame.empty:
        return f"{names} for no future {frequency.noun}."
    end_rows = first_row + aligned.frame.index[[0, -1]].to_numpy()
    sentences = [
        f"{names} for "
        f"{' to '.join(dict.fromkeys(frequency.format_labels(frequency.shift_period(data.start, end_rows))))}."
    ]
    if aligned.resampling:
        sentences.append(_RESAMPLING_TEMPLATES[aligned.resampling].format(noun=frequency.noun))
    if aligned.omitted_step_count:
        sentences.append(f"There is no row for {format_count(aligned.omitted_step_count, frequency.noun)} in between.")
    if aligned.past_row_count:
        sentences.append(f"Left out {format_count(aligned.past_row_count, 'row')} from before the forecast.")
    return " ".join(sentences)
