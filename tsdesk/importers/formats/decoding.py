"""Decodes a text file, and reports when its encoding must be specified."""

import codecs
import re

from tsdesk.errors import AmbiguousOptionError, Error, OptionValue

_DEFAULT_ENCODING = "cp1252"
_CODE_PAGES = {
    _DEFAULT_ENCODING: "Western European",
    "cp1250": "Central European",
    "cp1257": "Baltic",
    "cp1251": "Cyrillic",
    "cp1253": "Greek",
    "cp1254": "Turkish",
    "cp1255": "Hebrew",
    "cp1256": "Arabic",
    "cp932": "Japanese",
    "gb18030": "Simplified Chinese",
    "big5": "Traditional Chinese",
    "cp949": "Korean",
    "cp874": "Thai",
}
ENCODING_LABELS = {
    "utf-8": "Unicode (UTF-8)",
    "utf-16le": "Unicode (UTF-16)",
    **_CODE_PAGES,
    "mac-roman": "Western (old Mac)",
}
# Removed from chardet's sample: numbers, and the °C, µg and m³ of cp1252, which resemble double-byte characters.
_NUMBER_OR_UNIT = re.compile(rb"(?<![\x80-\xff])(?:[\d.]+|(?:\xb0|\xb5|m[\xb2\xb3])(?![\x80-\xff]))")


def decode_text(name: str, content: bytes, encoding: str | None) -> tuple[str, str | None]:
    """Return the text and its encoding, which defaults to Unicode or else Western European."""
    if not encoding:
        from bs4 import UnicodeDammit

        decoded = UnicodeDammit(content or b"\n", user_encodings=["utf-8", _DEFAULT_ENCODING])
        return decoded.unicode_markup or "", decoded.original_encoding
    try:
        return content.decode(encoding).removeprefix("\ufeff"), encoding
    except UnicodeError as error:
        line_number = content.count(b"\n", 0, getattr(error, "start", 0)) + 1
        raise Error(f"{name} is not valid {encoding} text: line {line_number:,}. Choose another encoding.") from None
    except LookupError:
        raise Error(f'"{encoding}" is not a text encoding. Try utf-8 or windows-1252.') from None


def validate_default_encoding(name: str, content: bytes, encoding: str | None) -> None:
    """Request the `encoding` option if a code page with other letters is twice as likely as the default."""
    if (encoding or "utf").startswith("utf") or content.isascii():
        return
    import chardet

    lines = b"\n".join([line for line in content.splitlines() if not line.isascii()][:2000])
    fields = re.split(rb'[\t\n,;"]+', _NUMBER_OR_UNIT.sub(b"", lines))
    sample = b" ".join(dict.fromkeys(field for field in fields if not field.isascii()))[:4000]
    results = chardet.detect_all(sample, ignore_threshold=True, include_encodings=_CODE_PAGES) if sample else []
    scores = {codecs.lookup(item["encoding"]).name: item["confidence"] for item in results if item["encoding"]}
    texts = {code_page: sample.decode(code_page, "replace") for code_page in [*list(scores)[:3], _DEFAULT_ENCODING]}
    best = next(iter(texts))
    has_other_letters = re.findall(r"[^\W\d]", texts[best]) != re.findall(r"[^\W\d]", texts[_DEFAULT_ENCODING])
    is_likelier = has_other_letters and scores[best] > 2 * scores.get(_DEFAULT_ENCODING, 0)
    # One accented letter, as in "Perù", is too little evidence.
    is_single_letter = [char.isalpha() for char in texts[_DEFAULT_ENCODING] if not char.isascii()] == [True]
    if encoding != _DEFAULT_ENCODING or (is_likelier and not is_single_letter):
        raise AmbiguousOptionError(
            f"{name} is not UTF-8, and its encoding is probably not Western European. Which text is right?",
            "encoding",
            [OptionValue(f"{_CODE_PAGES.get(key, key)}: {text[:16]}", key) for key, text in texts.items()],
        )
