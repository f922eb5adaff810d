import re

from tsdesk.formula.model_definitions import get_model_entries, load_definitions
from tsdesk.formula.parser import parse
from tsdesk.formula.term_registry import load_terms
from tsdesk.resources import get_manual_directory

PAGE = (get_manual_directory() / "specs.md").read_text(encoding="utf-8")


def extract_examples(first_heading, next_heading):
    section = PAGE[PAGE.index(f"## {first_heading}") : PAGE.index(f"## {next_heading}")]
    cells = re.findall(r"^\| (`.*?`) \|", section, re.MULTILINE)
    return [quoted or plain for cell in cells for quoted, plain in re.findall(r"`` (.+?) ``|`(.+?)`", cell)]


def test_manual_lists_every_function():
    for word in [
        *load_terms(),
        *get_model_entries(),
        *(name for definition in load_definitions().values() for name in definition.settings),
    ]:
        assert re.search(rf"[`( ]{re.escape(word)}[`(]", PAGE), word


def test_manual_examples_parse_and_build(series, columns):
    models, terms = extract_examples("Models", "Terms from columns"), extract_examples("Terms from columns", "Typing")
    assert len(models) > 20 and len(terms) > 40
    for model in models:
        assert parse(model).response == "y"
    numbers = dict.fromkeys(["y", "x", "z", "Unit price"], range(1, 61))
    days = ["Weekday", "Weekend", "Holiday"] * 20
    monthly, daily = (series(step, "2019", **numbers, Day=days) for step in ("MS", "D"))
    for term in terms:
        assert not columns(
            f"y ~ {term}", daily if re.search('"week"|day_of_month|month_end|iso_week', term) else monthly
        ).empty
