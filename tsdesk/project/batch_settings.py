"""Settings for forecasting every series of a project."""

import msgspec


class BatchSettings(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """Either one `spec` for all series, or a `response` for which each series gets its own suggestion."""

    spec: str = ""
    response: str = ""
