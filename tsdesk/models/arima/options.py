"""The orders and search options that an ARIMA spec states."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from tsdesk.formula.definitions import format_integers
from tsdesk.formula.rewrite import replace_family, replace_options
from tsdesk.formula.spec import ModelOptions, Period, Spec
from tsdesk.formula.syntax import build_literal_node

FAMILY = "ARIMA"

OrderRange = tuple[int, ...] | None


@dataclass(frozen=True)
class ArimaOptions(ModelOptions):
    """The values that each order may take; None leaves it to the search."""

    p: OrderRange = None
    d: OrderRange = None
    q: OrderRange = None
    P: OrderRange = None
    D: OrderRange = None
    Q: OrderRange = None
    period: Period = None
    stepwise: bool = True

    def format_settings(self) -> list[str]:
        texts = []
        for function in ("pdq", "PDQ"):
            nodes = {name: build_literal_node(order) for name in function if (order := getattr(self, name)) is not None}
            arguments = [str(node) if len(nodes) == 3 else f"{name} = {node}" for name, node in nodes.items()]
            if function == "PDQ" and self.period is not None:
                arguments.append(f"period = {build_literal_node(self.period)}")
            if arguments:
                texts.append(f"{function}({', '.join(arguments)})")
        return texts

    def format_arguments(self) -> list[str]:
        return [] if self.stepwise else ["stepwise = FALSE"]

    def describe(self, constant: bool | None) -> str:
        parts = [(self.p, self.d, self.q), (self.P, self.D, self.Q)]
        parts = parts if any(parts[1]) else parts[:1] if any(parts[0]) else []
        orders = "".join(
            f"({','.join(format_integers(order) if order else 'auto' for order in part)})" for part in parts
        )
        constant_text = {None: "", True: ", with a constant", False: ", no constant"}[constant]
        return (
            (f"Orders {orders}" if orders else "Automatic orders")
            + constant_text
            + ", full search" * (not self.stepwise)
        )


def replace_orders(
    spec: Spec,
    order: Sequence[int],
    seasonal_order: Sequence[int] = (0, 0, 0),
    constant: bool | None = None,
    period: Period = None,
) -> Spec:
    """Return an ARIMA spec with every order fixed. Without `period`, the spec's period is kept."""
    orders = {name: (int(value),) for name, value in zip("pdqPDQ", (*order, *seasonal_order[:3]), strict=True)}
    spec = replace(replace_family(spec, FAMILY), constant=constant)
    return replace_options(spec, **orders, period=period or spec.get_options(ArimaOptions).period, stepwise=True)
