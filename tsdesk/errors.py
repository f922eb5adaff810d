"""User errors. Each message says what is wrong, where, and what to do."""

import traceback
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple

# The severity of a finding or message. "muted" is informational.
type Severity = Literal["good", "muted", "warning", "error"]


class Error(Exception):
    """Base of every user error. `code` identifies its cause, so that no caller or test depends on the wording."""

    def __init__(self, *args: object, code: str = "") -> None:
        super().__init__(*args)
        self.code = code

    def __str__(self) -> str:
        # Subclasses keep all their fields in `args`, so that they pickle across processes.
        return str(self.args[0])


class SpecError(Error):
    """An error in the character range `start` to `end` of a spec."""

    def __init__(self, message: str, start: int, end: int) -> None:
        super().__init__(message, start, end)
        self.start = start
        self.end = end


class CellError(Error):
    """An error in the future values of `columns` at the zero-based forecast `step`."""

    def __init__(self, message: str, columns: tuple[str, ...], step: int) -> None:
        super().__init__(message, columns, step)
        self.columns = columns
        self.step = step


class OptionValue(NamedTuple):
    """A possible `value` of an ambiguous option, with its display `label`."""

    label: str
    value: Any


class AmbiguousOptionError(Error):
    """The input is ambiguous until `option` is set, to one of `choices` if there are any."""

    def __init__(self, message: str, option: str, choices: Iterable[OptionValue] = ()) -> None:
        self.option = option
        self.choices = tuple(choices)
        super().__init__(message, option, self.choices)


@dataclass(frozen=True)
class Failure:
    """A failed computation. `error` is set for a user error, and `trace` for an unexpected exception.

    With `is_interrupted`, the job was cancelled or lost its process, so running it again may succeed.
    """

    message: str
    error: Error | None = None
    trace: str = ""
    is_interrupted: bool = False


def build_unexpected_failure(exception: BaseException) -> Failure:
    if isinstance(exception, MemoryError):
        return Failure("There is not enough memory for this. Use fewer terms, rows or periods.")
    message = f"Something went wrong inside tsdesk ({type(exception).__name__}: {exception})."
    return Failure(message, trace="".join(traceback.format_exception(exception)))


def call_capturing_errors[T](function: Callable[..., T], *args: Any) -> T | Failure:
    """Return `function(*args)`, or a `Failure` if it raises, so that an exception does not stop other jobs."""
    try:
        return function(*args)
    except Error as error:
        return Failure(str(error), error.with_traceback(None))
    except Exception as exception:
        return build_unexpected_failure(exception)
