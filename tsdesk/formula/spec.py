"""A parsed model spec, independent of any data."""

from dataclasses import dataclass, fields

from tsdesk.formula.syntax import Name, Node, Text, build_literal_node, find_names, format_term

# A row count or the name of a seasonality; `compute_period_length` converts it. None is the data's default.
Period = float | str | None


@dataclass(frozen=True)
class ModelOptions:
    """Base of each family's options: one field, with a default, for each parameter of its settings and arguments.

    A parameter named `method` sets the field that is named after its setting.
    """

    def format_settings(self) -> list[str]:
        """Return the options that are written on the right of ~, such as pdq(d = 0)."""
        return []

    def format_arguments(self) -> list[str]:
        """Return the options that are written after the formula. By default, every field that differs from
        its default.
        """
        values = ((field, getattr(self, field.name)) for field in fields(self))
        return [f"{field.name} = {build_literal_node(value)}" for field, value in values if value != field.default]

    def describe(self, constant: bool | None) -> str:
        """Return the label of the builder's settings button, given `Spec.constant`."""
        return ", ".join([*self.format_settings(), *self.format_arguments()]) or "Default settings"

    def get_title(self) -> str:
        """Return a more specific title than the family's, or ""."""
        return ""


@dataclass(frozen=True)
class Exclusion:
    """Periods whose response is left out of the fit. If `is_closed`, they are also forecast as zero."""

    periods: Text
    is_closed: bool = False


@dataclass(frozen=True)
class Spec:
    """`terms` are the predictors' terms as typed; `options` is None where all of the family's options are defaults.

    Column names are as typed too, until `bind_columns` has matched them to the data's.
    """

    family: str
    response_expression: Node
    terms: tuple[Node, ...] = ()
    constant: bool | None = None
    options: ModelOptions | None = None
    members: tuple[Spec, ...] = ()
    exclusions: tuple[Exclusion, ...] = ()
    allow_negative: bool = False

    @property
    def response(self) -> str:
        """The column that is forecast."""
        return next(node.name for node in self.response_expression.walk() if isinstance(node, Name))

    @property
    def columns(self) -> tuple[str, ...]:
        """The predictors' columns, in order of first use."""
        used = [name.name for term in self.terms for name in find_names(term)]
        used += [column for member in self.members for column in member.columns]
        response = self.response
        return tuple(column for column in dict.fromkeys(used) if column != response)

    @property
    def allows_negative(self) -> bool:
        """Whether this spec or one of its members lifts the floor at zero."""
        return any(spec.allow_negative for spec in (self, *self.members))

    def get_options[Options: ModelOptions](self, options_type: type[Options]) -> Options:
        """Return `options` if it is an `options_type`, and otherwise that type's defaults."""
        return self.options if isinstance(self.options, options_type) else options_type()

    def __str__(self) -> str:
        if self.members:
            return f"({' + '.join(map(str, self.members))}) / {len(self.members)}"
        options = self.get_options(ModelOptions)
        right = [] if self.constant is None else [str(int(self.constant))]
        right += [*map(format_term, self.terms), *options.format_settings()]
        formula = f"{self.response_expression} ~ {' + '.join(right)}" if right else str(self.response_expression)
        arguments = [formula, *options.format_arguments(), *self._format_exclusions()]
        arguments += ["allow_negative = TRUE"] * self.allow_negative
        return f"{self.family}({', '.join(arguments)})"

    def _format_exclusions(self) -> list[str]:
        periods_by_name = {
            name: [item.periods for item in self.exclusions if item.is_closed == is_closed]
            for name, is_closed in (("exclude", False), ("closed", True))
        }
        return [f"{name} = {build_literal_node(periods)}" for name, periods in periods_by_name.items() if periods]
