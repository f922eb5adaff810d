"""Date formats: which digits of a digit pattern are the year, month, day and time."""

import re
from dataclasses import dataclass, field, replace
from enum import IntEnum
from functools import lru_cache

from tsdesk.data.parsing.fiscal_labels import match_label
from tsdesk.data.parsing.keywords import TOTAL_WORDS, build_word_set, is_total, load_month_names, normalize_text

Span = tuple[int, int]


class Resolution(IntEnum):
    """The length of a period as written. DAY includes dates with a time of day."""

    NONE = 0
    YEAR = 1
    HALF = 2
    QUARTER = 3
    MONTH = 4
    WEEK = 5
    DAY = 6
    CLOCK = 7


@dataclass(frozen=True)
class DateFormat:
    """`spans` locates year, part (the month, quarter or week), day, hour and so on.

    In 01/02/03 they are first, middle and last, because the order is decided on the whole column.
    """

    resolution: Resolution
    spans: dict[str, Span] = field(default_factory=dict)
    part: int = 0  # given by a name, not by digits
    year_shift: int = 0
    meridiem: str = ""
    offset_sign: int = 0
    is_multi_month: bool = False  # whether it spans several months, like "Jan-Mar 2020"
    is_fiscal: bool = False  # whether it is a numbered part of a fiscal year, like "P03 FY21"

    @property
    def has_year(self) -> bool:
        """Whether it includes a year, unlike "March" or "10:30"."""
        return "year" in self.spans or "last" in self.spans


_RESOLUTION_BY_MARKER = {
    word: grain
    for grain, text in {
        Resolution.HALF: "h s half hy semester semestre halbjahr hj",
        Resolution.QUARTER: "q t k qtr qrt quarter quartal trimestre trim tr kwartaal kvartal kv квартал кв 季度",
        Resolution.MONTH: "m mm p month monat period",
        Resolution.WEEK: "w wk cw kw week woche semaine semana sem settimana vecka uge uke v u",
    }.items()
    for word in text.split()
}
_ROMAN_NUMERALS = {"i": 1, "ii": 2, "iii": 3, "iv": 4}
_STOP_WORDS = build_word_set(
    "st nd rd th er e eme o of de del fy cy y yr year jj x г года 年 月 日 第 년 월 일 ending ended to a f p r actual "
    "actuals act budget forecast fcst plan est estimate prov provisional"
)
_TIME_OF_DAY = re.compile(
    r"(?<![0:])(?:(?P<hour>00?)[:h](?P<minute>00)(?::(?P<second>00)(?:[.,:]0+)?)?|(?P<bare>00?)(?= ?[ap]\.?m\b))"
    r"(?!0) ?(?:(?P<meridiem>[ap])\.? ?m\b\.?)?"
    r" ?(?:(?:utc|gmt)?(?P<sign>[-+])(?P<offset_hours>00?):?(?P<offset_minutes>00)?(?![0:]))?"
)
_RANGE_SEPARATOR = re.compile(
    r" +(?:[-/~]|to|bis|au|a|al|tot) +| *[–—] *|(?<=00-00)[/_](?=0000)|(?<=[./]0000)-(?=00?[./])"
)
_FOOTNOTE = re.compile(r" *(\[[^]]*\]|\([^)]*\)|(?<= )0\)|[*†¹²³]+)$")
_TOKEN = re.compile(r"0+|[^\W\d_]+")


@lru_cache(maxsize=20_000)
def detect_date_format(digit_pattern: str, language: str = "en") -> DateFormat | None:
    """Return the format of a period, a part of a year ("Q1") or a time of day with `digit_pattern`, or None."""
    if len(digit_pattern) > 80:
        return None
    text = _FOOTNOTE.sub("", digit_pattern.replace("İ", "i").lower())
    text = re.sub(r"(?<=0000):(?=00:?00)", " ", text)
    if fiscal_format := _match_fiscal_part(text):
        return fiscal_format
    if prefixed_match := re.fullmatch(r"(\D+ )0000[mqk]00?", text):  # Exports 2020M01
        text = text if is_total(prefixed_match[1]) else " " * len(prefixed_match[1]) + text[len(prefixed_match[1]) :]
    if quarter_match := re.fullmatch(r"(0000)[ .]+(0)/0", text):  # 2020 1/4
        return DateFormat(Resolution.QUARTER, {"year": quarter_match.span(1), "part": quarter_match.span(2)})
    for separator in _RANGE_SEPARATOR.finditer(text):
        start, end = (
            _match_date_and_time(text[: separator.start()], language),
            _match_date_and_time(text[separator.end() :], language),
        )
        if start and end and (start.has_year, start.resolution) == (end.has_year, end.resolution):
            return start
        if start and end and "hour" in start.spans and end.resolution == Resolution.CLOCK:
            return start
    return _match_date_and_time(text, language)


def _match_fiscal_part(text: str) -> DateFormat | None:
    """Match labels such as "Q1 FY19/20" and "2019/20 P03", whose three numbers would otherwise be a date."""
    spans = match_label(text)
    if spans is None or "part" not in spans:
        return None
    marker = text[spans["marker"][0]]
    has_two_years = "next_year" in spans and (marker == "q" or text[spans["year"][1]] == "/")
    if "prefix" not in spans and not has_two_years and marker != "p":
        return None
    return DateFormat(_RESOLUTION_BY_MARKER[marker], {"year": spans["year"], "part": spans["part"]}, is_fiscal=True)


def _match_date_and_time(text: str, language: str) -> DateFormat | None:
    time_match = _TIME_OF_DAY.search(text)
    if not time_match:
        return _match_date(text, language)
    date_text = text[: time_match.start()] + " " * len(time_match[0]) + text[time_match.end() :]
    date_format = _match_date(date_text, language) if "0" in date_text else DateFormat(Resolution.CLOCK)
    if (
        date_format is None
        or date_format.resolution < Resolution.DAY
        or (date_format.resolution == Resolution.CLOCK and len(date_text.strip()) > 4)
    ):
        return None
    roles = ("hour", "bare", "minute", "second", "offset_hours", "offset_minutes")
    spans = {role.replace("bare", "hour"): time_match.span(role) for role in roles if time_match[role]}
    sign = {"+": 1, "-": -1, None: 0}[time_match["sign"]] * (date_format.resolution == Resolution.DAY)
    return replace(
        date_format, spans=date_format.spans | spans, meridiem=time_match["meridiem"] or "", offset_sign=sign
    )


def _match_date(text: str, language: str) -> DateFormat | None:
    names = load_month_names(language)
    tokens = list(_TOKEN.finditer(text))
    numbers = [token.span() for token in tokens if token[0][0] == "0"]
    words = [normalize_text(token[0]) for token in tokens if token[0][0] != "0"]
    months = [names[word] for word in words if word in names]
    other_words = [word for word in words if word not in names]
    unknown_words = [word for word in other_words if word not in _STOP_WORDS]
    if len(unknown_words) > 3 or not TOTAL_WORDS.isdisjoint(other_words):
        return None
    if day_format := _match_day(numbers, months, text):
        return day_format
    if months:
        return None if set(unknown_words) - {"month", "quarter", "qtr"} else _match_month_name(numbers, months)
    if marked_format := _match_marked_period(numbers, other_words, tokens):
        return marked_format
    return None if unknown_words else _match_unmarked_period(numbers, other_words, text)


def _get_span_length(span: Span) -> int:
    return span[1] - span[0]


def _match_day(numbers: list[Span], months: list[int], text: str) -> DateFormat | None:
    """Match a full date, ignoring surrounding words such as a weekday or "Week ending"."""
    lengths = "".join(str(min(_get_span_length(span), 9)) for span in numbers)
    if months:
        return _match_day_with_month_name(numbers, lengths, months, text)
    if re.fullmatch(r"0{8}[ t_-]0{2,6}z?|0{8} +t? *z?|0{8}t +z?", text):
        spans = [(0, 4), (4, 6), (6, 8), *((index, index + 2) for index in range(9, numbers[-1][1], 2))]
        return DateFormat(
            Resolution.DAY, dict(zip(("year", "part", "day", "hour", "minute", "second"), spans, strict=False))
        )
    if re.fullmatch(r"4[12][12]2{0,3}", lengths) and not re.search("[wq]", text[numbers[0][1] : numbers[2][0]]):
        roles = ("year", "part", "day")
    elif re.fullmatch(r"[12][12][24]([12]22?)?", lengths):
        roles = ("first", "middle", "last")
    else:
        return None
    return DateFormat(Resolution.DAY, dict(zip((*roles, "hour", "minute", "second"), numbers, strict=False)))


def _match_day_with_month_name(numbers: list[Span], lengths: str, months: list[int], text: str) -> DateFormat | None:
    if re.fullmatch(r"4[12]", lengths):
        return DateFormat(Resolution.DAY, {"year": numbers[0], "day": numbers[1]}, months[-1])
    if re.fullmatch(r"[12][24]", lengths):
        return DateFormat(Resolution.DAY, {"day": numbers[0], "year": numbers[1]}, months[-1])
    if re.fullmatch(r"[12][12]4", lengths) and re.search(r"[-–]| to ", text):  # 29 Dec - 4 Jan 2021
        return DateFormat(Resolution.DAY, {"day": numbers[0], "year": numbers[2]}, months[0], -(months[0] > months[-1]))
    return None


def _match_month_name(numbers: list[Span], months: list[int]) -> DateFormat | None:
    if len(months) == 2 and not numbers and months[0] % 3 == 1 and months[1] == months[0] + 2:
        return DateFormat(Resolution.QUARTER, part=months[1] // 3)
    if not numbers:
        return DateFormat(Resolution.MONTH, part=months[0]) if len(months) == 1 else None
    if len(numbers) == 1 and _get_span_length(numbers[0]) in (1, 2, 4):
        shift = -(months[0] > months[-1] and numbers[0][0] > 0)
        return DateFormat(Resolution.MONTH, {"year": numbers[0]}, months[0], shift, is_multi_month=len(months) > 1)
    return None


def _match_marked_period(numbers: list[Span], other_words: list[str], tokens: list[re.Match[str]]) -> DateFormat | None:
    """Match periods with a marker or a Roman numeral, such as 2020 Q1, 1Q20, 2020M01, W06 and III/2020."""
    lengths = [_get_span_length(span) for span in numbers]
    roman = [_ROMAN_NUMERALS[word] for word in other_words if word in _ROMAN_NUMERALS]
    markers = [word for word in other_words if word in _RESOLUTION_BY_MARKER]
    markers = [word for word in markers if word not in _STOP_WORDS] or markers
    if any(
        word not in _STOP_WORDS and word not in _RESOLUTION_BY_MARKER and word not in _ROMAN_NUMERALS
        for word in other_words
    ):
        return None
    if roman and (lengths == [4] or (markers and not numbers)):
        return DateFormat(
            _RESOLUTION_BY_MARKER[markers[0]] if markers else Resolution.QUARTER,
            dict(zip(["year"], numbers, strict=False)),
            roman[0],
        )
    if not markers or roman:
        return None
    resolution = _RESOLUTION_BY_MARKER[markers[0]]
    if lengths in ([1], [2]):
        return DateFormat(resolution, {"part": numbers[0]})
    if resolution == Resolution.WEEK and lengths == [4, 2, 1]:  # 2020-W06-1
        numbers, lengths = numbers[:2], lengths[:2]
    if lengths in ([4, 2, 1], [4, 4, 1], [1, 4, 2], [1, 4, 4]):  # 2019/20 Q1
        numbers, lengths = numbers[:: 2 if lengths[0] == 4 else 1][:2], [lengths[0], 5 - lengths[0]]
    if len(numbers) != 2 or max(lengths) not in (2, 4) or min(lengths) > 2:
        return None
    is_part_first = lengths[0] < lengths[1] or (lengths[0] == lengths[1] and normalize_text(tokens[0][0]) == markers[0])
    return DateFormat(
        resolution, dict(zip(("part", "year") if is_part_first else ("year", "part"), numbers, strict=True))
    )


def _match_unmarked_period(numbers: list[Span], stop_words: list[str], text: str) -> DateFormat | None:
    lengths = [_get_span_length(span) for span in numbers]
    if (
        lengths == [4]
        or (lengths == [4, 2] and stop_words == ["jj"])
        or (lengths == [2] and {"fy", "cy"} & set(stop_words))
    ):
        return DateFormat(Resolution.YEAR, {"year": numbers[0]}) if re.fullmatch(r"[\w' .]+", text) else None
    if lengths in ([1], [2]) and stop_words in (["月"], ["월"]):
        return DateFormat(Resolution.MONTH, {"part": numbers[0]})
    if lengths == [4, 4] or (len(lengths) == 2 and "fy" in stop_words):
        return DateFormat(Resolution.YEAR, {"year": numbers[0], "next_year": numbers[1]})
    if lengths in ([4, 1], [4, 2]):
        return DateFormat(Resolution.MONTH, {"year": numbers[0], "part": numbers[1]})
    if lengths in ([1, 4], [2, 4]):
        return DateFormat(Resolution.MONTH, {"part": numbers[0], "year": numbers[1]})
    if re.fullmatch(r"00?[/-]00", text):
        return DateFormat(Resolution.MONTH, {"part": numbers[0], "year": numbers[1]})
    return None
