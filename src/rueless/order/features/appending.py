"""More rows below a pool's columns, each of which keeps its kind."""

import re
from typing import Any

import numpy as np
from numpy.typing import NDArray

from rueless.core.arrays import TEXT, Texts
from rueless.core.cells import USUAL_MARKERS
from rueless.core.errors import InputError
from rueless.core.vectors import spelt_vectors
from rueless.core.wording import counted, listed, quoted
from rueless.order.features.columns import (
    DIGITS,
    Column,
    as_amounts,
    columns_of,
    is_digits,
    is_embedding,
    typed_column,
    with_leading_zeros,
)

_PLAIN_NUMBER = re.compile(r"[+-]?(0|[1-9]\d*)(\.\d*)?")


def appended(columns: list[Column], table: Any) -> list[Column]:
    """The columns with more rows below. They are matched by name or, where either side has none, by position."""
    names = [column.name for column in columns]
    more = columns_of(table, [name for name, values in columns if values.dtype == TEXT])
    by_name = {column.name: column for column in more}
    positions = list(map(str, range(len(columns))))
    if len(more) == len(columns) and positions in (names, list(by_name)) and set(names) != set(by_name):
        by_name = dict(zip(names, more, strict=True))
    if missing := [name for name in names if name not in by_name]:
        raise InputError(f"The new rows lack the {'columns' if missing[1:] else 'column'} {listed(missing)}.")
    if extra := by_name.keys() - set(names):
        raise InputError(f"The new rows have a column that the pool has not: {listed(sorted(extra))}. Leave it out.")
    return [_joined(column, by_name[column.name].values) for column in columns]


def _joined_vectors(name: str, values: NDArray[Any], more: NDArray[Any]) -> Column:
    """An embedding with more rows below. The new rows may have no vector at all, and so may the pool."""
    if values.dtype == TEXT and (values != "").any():
        return Column(name, np.concatenate([values, np.array(spelt_vectors(more), dtype=TEXT)]))
    shape = (values if is_embedding(values) else more).shape[1:]
    parts = [np.full((len(each), *shape), np.nan, np.float32) if _is_empty(each) else each for each in (values, more)]
    if parts[0].shape[1:] != parts[1].shape[1:]:
        ours, theirs = (
            f"lists of {counted(each.shape[1], 'number')}" if is_embedding(each) else "single values" for each in parts
        )
        raise InputError(
            f"Column {quoted(name)} holds {ours}, but in the new rows it has {theirs}. "
            "Make the new ones in the same way as the pool's."
        )
    return Column(name, np.concatenate(parts))


def _is_empty(values: NDArray[Any]) -> bool:
    return bool(np.isnan(values).all()) if values.dtype.kind == "f" else not any(values.tolist())


def _joined(column: Column, more: NDArray[Any]) -> Column:
    name, values = column
    if is_embedding(values) or is_embedding(more):
        return _joined_vectors(name, values, more)
    if values.dtype != TEXT and more.dtype == TEXT and (is_digits(values) or not np.isnan(values).all()):
        more = _as_amounts_or_digits(name, more)
    if values.dtype.kind == more.dtype.kind:
        return Column(name, np.concatenate([values, more]))
    if TEXT not in (values.dtype, more.dtype):
        cells = np.concatenate([_spelt(each, {}) for each in (values, more)])
        numbers = np.concatenate([as_amounts(each) for each in (values, more)])
        return Column(name, with_leading_zeros(numbers, cells))
    # A few categories, seen alone, can all look like numbers. They take the spelling that the column has.
    words = values if values.dtype == TEXT else more
    spellings = {float(text): text for text in set(words.tolist()) if _PLAIN_NUMBER.fullmatch(text)}
    return Column(name, np.concatenate([_spelt(each, spellings) for each in (values, more)]))


def _as_amounts_or_digits(name: str, cells: Texts) -> NDArray[Any]:
    """New rows of a column of numbers, which came as text."""
    if (values := typed_column(name, cells, (), USUAL_MARKERS).values).dtype != TEXT:
        return values
    if word := next((text for text in values.tolist() if not DIGITS.fullmatch(text)), None):
        raise InputError(f"Column {quoted(name)} holds numbers, but in the new rows it has {quoted(word)}.")
    return np.array(values.tolist(), dtype=np.bytes_)


def _spelt(values: NDArray[Any], spellings: dict[float, str]) -> Texts:
    if values.dtype.kind != "f":
        return values.astype(TEXT)
    texts = ["" if np.isnan(each) else spellings.get(each, repr(each).removesuffix(".0")) for each in values.tolist()]
    return np.array(texts, dtype=TEXT)
