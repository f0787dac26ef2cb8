"""Checks on labels."""

import numbers
from decimal import Decimal
from typing import Any

import numpy as np

from rueless.core.arrays import Floats
from rueless.core.cells import BadCell, Notation, as_numbers, within_range
from rueless.core.checks import LARGEST_NUMBER
from rueless.core.errors import InputError
from rueless.core.wording import quoted
from rueless.order.columns import as_array, as_text

NUMBERS_ONLY = "This model predicts numbers. Text labels need the model 'classes', which this version does not have"


def checked_label(label: object) -> float:
    if isinstance(label, np.ndarray) and label.ndim == 0:
        label = label.item()
    if isinstance(label, str):
        raise InputError(f"The label {quoted(label)} is text. {NUMBERS_ONLY}.")
    if not isinstance(label, numbers.Real | Decimal | np.bool_):
        raise InputError(f"A label must be one real number, not {quoted(label)}.")
    try:
        value = float(label)
    except OverflowError:
        value = np.inf
    if not abs(value) <= LARGEST_NUMBER:
        raise InputError(
            f"A label must be a finite number, at most {LARGEST_NUMBER:g} in size, not {value}. "
            "Leave the ask open until its label is known."
        )
    return value


def checked_labels(labels: Any, rows: int) -> Floats:
    """Every row's label, as a replay needs them."""
    values = as_array(labels, "y")
    if values.shape not in ((rows,), (rows, 1)):
        raise InputError(f"y must hold one label for each of the {rows:,} rows, but has shape {values.shape}.")
    values = values.ravel()
    try:
        is_numeric = values.dtype.kind in "biuf"
        found = within_range(values.astype(float)) if is_numeric else as_numbers(as_text(values), Notation())
    except BadCell as bad:
        raise InputError(
            f"y, row {bad.position}: {quoted(values[bad.position])} is not a plain, finite number."
        ) from None
    if found is None:
        raise InputError(f"y holds text, such as {quoted(values[0])}. {NUMBERS_ONLY}.")
    if np.isnan(found).any():
        raise InputError(
            f"y, row {np.isnan(found).argmax()}: the label is missing. A replay needs every label; leave such rows out."
        )
    return found
