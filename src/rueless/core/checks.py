"""Checks on arguments, and the look-up of named parts."""

import math
import numbers
import re
import unicodedata
from collections.abc import Callable, Mapping, Sequence
from typing import TypeVar

from rueless.core.errors import InputError
from rueless.core.wording import choices, quoted

T = TypeVar("T")

# Squares of sums of such numbers still fit a float64.
LARGEST_NUMBER = 1e100

_POINTED_WHOLE = re.compile(r"(-?\d+)\.0*")


def whole_number(name: str, value: object, *, least: int, most: int | None = None) -> int:
    if isinstance(value, bool) or not isinstance(value, numbers.Integral):
        raise InputError(f"{name} must be a whole number, not {value!r}.")
    if int(value) < least or (most is not None and int(value) > most):
        allowed = f"at least {least:,}" if most is None else f"from {least:,} to {most:,}"
        raise InputError(f"{name} must be {allowed}, not {value}.")
    return int(value)


def positive_number(name: str, value: object) -> float:
    if isinstance(value, bool) or not isinstance(value, numbers.Real) or not 0 < float(value) < math.inf:
        raise InputError(f"{name} must be a positive, finite number, not {value!r}.")
    return float(value)


def proper_share(name: str, value: object, usual: float = 0.05) -> float:
    if not isinstance(value, numbers.Real) or not 0 < float(value) < 1:
        raise InputError(f"{name} must be a share above 0 and below 1, such as {usual} for {usual:.0%}, not {value!r}.")
    return float(value)


def instance_of(name: str, value: object, kind: type) -> None:
    if not isinstance(value, kind):
        raise InputError(f"{name} must be a {kind.__name__} object, not {quoted(value)}.")


def one_of(name: str, value: object, known: Sequence[str]) -> str:
    if not isinstance(value, str) or value not in known:
        raise InputError(f"There is no {name} {quoted(value)}. {choices(value, known)}")
    return value


def resolve(role: str, given: object, kind: type, table: Mapping[str, Callable[[], T]]) -> T:
    """A part given as an object of ``kind``, or built with its defaults from its name."""
    if isinstance(given, kind):
        return given  # type: ignore[return-value]
    if isinstance(given, type) and issubclass(given, kind):
        raise InputError(f"{role} takes an object, not its class. Write {given.__name__}().")
    return table[one_of(role, given, list(table))]()


def folded(name: str) -> str:
    """The form in which names are compared: case, spacing, accent encoding and curled apostrophes do not count."""
    return " ".join(unicodedata.normalize("NFC", name).casefold().replace("’", "'").split())


def without_point(name: str) -> str:
    """``1.0`` as ``1``, which a data frame respells so in a column with a gap. A leading zero stays: it is a code's."""
    return found[1] if (found := _POINTED_WHOLE.fullmatch(name)) else name


def name_key(name: str) -> str:
    """Equal for two spellings of one category, item or node."""
    return without_point(folded(name))
