"""The records with which a term, a model family or a family's setting defines itself."""

from collections.abc import Callable, Mapping
from dataclasses import KW_ONLY, dataclass, field
from typing import TYPE_CHECKING, Any, Literal, NamedTuple, TypeGuard

from tsdesk.data.dataset import Dataset
from tsdesk.formatting import format_list
from tsdesk.formula.syntax import Argument, Call, Node, build_literal_node, format_plain
from tsdesk.formula.term_context import Factor, TermContext

if TYPE_CHECKING:
    from tsdesk.formula.effects import Effect, UnitChange
    from tsdesk.formula.transforms import Transform

MAX_LAG = 100_000

ParameterKind = Literal[
    "series", "number", "numbers", "whole", "wholes", "period", "date", "dates", "choice", "choices", "flag", "text"
]


@dataclass(frozen=True)
class Parameter:
    """A parameter of a call. `label` is its caption in the builder, and `unset` describes its default, if any."""

    name: str
    kind: ParameterKind
    label: str
    default_label: str | None = None
    is_keyword_only: bool = False
    limits: tuple[float, float] = (-1e300, 1e300)
    choices: tuple[tuple[str, str], ...] = ()
    aliases: tuple[str, ...] = ()
    is_variadic: bool = False
    _: KW_ONLY
    # Returns the labels of the text values to list, by value, from the data and the other arguments (unquoted).
    get_choices: Callable[[Dataset, Mapping[str, str]], Mapping[str, str]] | None = None
    # Whether an unnamed argument can be assigned to it.
    is_positional: bool = True
    # Whether the builder accepts only the values that `get_choices` lists.
    is_closed: bool = False
    # Shown in the builder while the parameter has choices and no value.
    prompt: str = ""
    # The numbers that the builder lists.
    suggestions: tuple[str, ...] = ()
    # Whether the builder edits its numbers as a list with a row for each.
    is_multiple_choice: bool = False
    # The caption of the button that adds one more of its dates or numbers.
    add_label: str = "Add another"
    # The argument in the term's label: a template for its value, or a function of the call.
    phrase: str | Callable[[Call], str] = ""

    @property
    def is_required(self) -> bool:
        return self.default_label is None


COLUMN = Parameter("x", "series", "Column")
PERIOD = Parameter(
    "period",
    "period",
    "Repeats every",
    "Usual period",
    aliases=("m",),
    phrase=lambda call: period if isinstance(period := call.get_value("period"), str) else f"{period:.5g} rows",
)


class MenuContext(NamedTuple):
    """Initial values for a new term: a numeric predictor, a date within `data`, and the user's country code."""

    data: Dataset
    column: Node
    date: str
    country: str
    is_in_spec: bool


@dataclass(frozen=True)
class MenuItem:
    """A builder menu item. It opens the term's form with `arguments`, unless it `adds_directly`."""

    arguments: Mapping[str, Any] = field(default_factory=dict)
    label: str = ""
    is_enabled: bool = True
    adds_directly: bool = False
    # The title of its submenu, or "" for none. By default, only terms that are not date-based are in one.
    submenu: str | None = None


@dataclass(frozen=True)
class TermDefinition:
    """A function of the spec language. `ignored` are fable's arguments that are accepted and have no effect.

    A term's `group` is predictor, function, statistic, trend, season, event or calendar.
    """

    name: str
    group: str
    title: str
    summary: str
    example: str
    parameters: tuple[Parameter, ...] = ()
    fit: Callable[[Call, TermContext], list[Factor]] | None = None
    aliases: tuple[str, ...] = ()
    ignored_arguments: tuple[str, ...] = ()
    _: KW_ONLY

    # Whether `a = b` in an argument means `a == b`, and whether quoted text is a category and not a column.
    accepts_conditions: bool = False
    accepts_categories: bool = False
    # The term that a call with several values means.
    variadic_term: str = ""
    # Returns the transform of a response in this function, given the linear part as a Transform.
    build_transform: Callable[[Call, Transform], Transform] | None = None
    # The advice if the term is not a valid response, and if a value is outside its domain.
    response_hint: str = ""
    domain_hint: str = ""

    # Returns the sentence for a coefficient, or "" for the default, which describes a rise in the column.
    interpret: Callable[[Effect], str] | None = None
    # Returns the change in the predictor that the default sentence describes, or None for a rise of 1.
    get_unit_change: Callable[[Call], UnitChange | None] = field(default=lambda _: None)
    is_categorical: bool = False
    describe_level: Callable[[Node, str], str] = field(
        default=lambda node, level: f"When {format_plain(node)} is {level}"
    )
    # Whether its component is measured from its mean. By default, all are but events and calendar effects.
    is_centered: bool | None = None

    # The builder menu that lists it. By default, the one for its `group`.
    menu: Literal["", "Predictor", "Pattern", "Event"] = ""
    build_menu_items: Callable[[MenuContext], list[MenuItem]] = field(
        default=lambda context: [MenuItem({"x": context.column, "start": context.date})]
    )
    # Returns a more specific title for a call, or None.
    get_title: Callable[[Call], str | None] = field(default=lambda _: None)

    @property
    def signature(self) -> str:
        names = [parameter.name + ", …" * parameter.is_variadic for parameter in self.parameters]
        return f"{self.name}({', '.join(names)})"

    @property
    def is_date_based(self) -> bool:
        return self.group in ("trend", "season", "event", "calendar")

    @property
    def is_seasonal_factor(self) -> bool:
        return self.is_categorical and self.group == "season"

    def matches_call(self, node: Node) -> TypeGuard[Call]:
        return isinstance(node, Call) and node.function == self.name

    def build_call(self, /, **values: Any) -> Call:
        """Build a call from plain values or nodes, by parameter name. None omits an argument."""
        arguments, is_keyword = [], False
        for parameter in self.parameters:
            value = values.get(parameter.name)
            is_keyword = is_keyword or parameter.is_keyword_only or value is None
            if value is not None:
                arguments.append(Argument(parameter.name, build_literal_node(value), is_keyword))
        return Call(self.name, tuple(arguments))


def format_integers(values: tuple[int, ...]) -> str:
    is_contiguous = len(values) > 1 and values[-1] - values[0] == len(values) - 1
    return f"{values[0]}–{values[-1]}" if is_contiguous else format_list(map(str, values))


def index_definitions(*definitions: TermDefinition) -> dict[str, TermDefinition]:
    return {definition.name: definition for definition in definitions}
