"""Durations written as text: 37:30, 1:05:20, "1 days 02:00:00" and "1h 30m"."""

import re

from tsdesk.data.unit_types import Unit

_COLON_DURATION = re.compile(
    r"(?P<sign>-)?(?:(?P<days>\d{1,6}) days?,? \+?)?(?P<leading>\d{1,9}):(?P<middle>[0-5]\d)"
    r"(?::(?P<seconds>[0-5]\d))?(?:[.,](?P<fraction>\d{1,9}))?"
)
_SUFFIXED_DURATION = re.compile(
    r"(?P<sign>-)?"
    + "".join(
        rf"(?:(?P<{field}>\d{{1,9}}(?:[.,]\d{{1,9}})?) ?(?:{suffixes}) ?)?"
        for field, suffixes in {
            "days": "days?|d",
            "hours": "hours?|hrs?|h",
            "minutes": "minutes?|mins?|m",
            "seconds": "seconds?|secs?|s",
        }.items()
    ),
    re.IGNORECASE,
)
_FIELD_SECONDS = {"days": 86_400, "hours": 3600, "minutes": 60, "seconds": 1}


def parse_duration(text: str, unit: Unit) -> float | None:
    """Return the duration `text` in `unit`, or None. Two fields are m:ss if `unit` is minutes, otherwise h:mm."""
    text = text.strip().replace("\u2212", "-")
    unit_seconds = 60 if unit == "minutes" else 3600
    if match := _COLON_DURATION.fullmatch(text):
        fraction = float(f"0.{match['fraction'] or 0}")
        if match["seconds"]:
            seconds = int(match["leading"]) * 3600 + int(match["middle"]) * 60 + int(match["seconds"]) + fraction
        else:
            seconds = (int(match["leading"]) * 60 + int(match["middle"]) + fraction) * (unit_seconds // 60)
        if match["days"]:  # Python and pandas sign only the days: "-1 days +23:00:00" is minus one hour
            return (seconds + int(match["days"]) * (-86_400 if match["sign"] else 86_400)) / unit_seconds
    elif (match := _SUFFIXED_DURATION.fullmatch(text)) and text.strip("-"):
        seconds = sum(float((match[name] or "0").replace(",", ".")) * size for name, size in _FIELD_SECONDS.items())
    else:
        return None
    return (-seconds if match["sign"] else seconds) / unit_seconds


def is_duration_pattern(digit_pattern: str) -> bool:
    return len(digit_pattern) < 40 and "0" in digit_pattern and parse_duration(digit_pattern, "hours") is not None
