"""Columns whose every cell is a list of numbers, such as an embedding."""

import re
from collections import Counter
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from rueless.core.cells import USUAL_MARKERS, BadCell, within_range
from rueless.core.wording import counted

# A row for each cell, all NaN where the cell is missing. Single precision stays so, which halves a run's file.
Vectors = NDArray[np.floating[Any]]

# As Python, JSON and numpy write a list of numbers. numpy puts "..." for the middle of a long one.
_WRITTEN = re.compile(r"\[(?:[-+.,\d\se]|nan|inf(?:inity)?)*+\]", re.IGNORECASE)
_SHOWN = 3
# Text such as [3, 17] lists codes, unless every list has the same length, and more numbers than this.
_MOST_CODES = 7
# Lists of unequal length are a broken embedding only if at least this share of them have one length.
_NEARLY_ALL = 0.75


def as_vectors(cells: Sequence[Any]) -> Vectors | None:
    """The cells as rows of numbers, or None if they are no embedding. A list may be written out as text.

    Raises:
        BadCell: A few of the lists differ in length, or a number is out of range.
    """
    lists: dict[int, NDArray[Any]] = {}
    for row, cell in enumerate(cells):
        if (numbers := _numbers_in(cell, row)) is not None:
            lists[row] = numbers
        elif cell is not None and str(cell) not in USUAL_MARKERS:
            if 2 * len(lists) > len(cells):
                raise BadCell(row, "this is no list of numbers, though most of the column is. Correct it or empty it")
            return None
    lengths = Counter(each.size for each in lists.values())
    if not any(lengths):
        return None
    width = next(length for length, _ in lengths.most_common() if length)
    is_whole_text = all(isinstance(cells[row], str) and "." not in cells[row] for row in lists)
    if is_whole_text and (len(lengths) > 1 or width <= _MOST_CODES):
        return None
    if len(lengths) > 1:
        are_codes = width <= _MOST_CODES and all((each % 1 == 0).all() for each in lists.values())
        if are_codes or lengths[width] < _NEARLY_ALL * len(lists):
            return None
    is_single = all(each.dtype in (np.float16, np.float32) for each in lists.values())
    vectors = np.full((len(cells), width), np.nan, dtype=np.float32 if is_single else np.float64)
    for row, numbers in lists.items():
        if numbers.size != width:
            raise BadCell(
                row,
                f"this list has {counted(numbers.size, 'number')}, and others in the column have {width:,}. "
                "Make them equally long, with an empty cell for one that is unknown, or drop the column",
            )
        vectors[row] = numbers
    within_range(np.fmax.reduce(np.abs(vectors), axis=1).astype(np.float64))
    return vectors


def spelt_vectors(vectors: Vectors) -> list[str]:
    """Each vector as text in full, as `as_vectors` reads it."""
    return ["" if np.isnan(vector).all() else str(vector.tolist()) for vector in vectors]


def abridged_vectors(vectors: Vectors) -> list[str]:
    """Each vector in a few characters, for people to read."""
    rest = f", and {vectors.shape[1] - _SHOWN:,} more" if vectors.shape[1] > _SHOWN else ""
    starts = (", ".join(f"{number:.4g}" for number in start) for start in vectors[:, :_SHOWN].tolist())
    return ["" if np.isnan(vector).all() else f"[{start}{rest}]" for vector, start in zip(vectors, starts, strict=True)]


def _numbers_in(cell: Any, row: int) -> NDArray[Any] | None:
    if isinstance(cell, str):
        if not _WRITTEN.fullmatch(cell):
            return None
        if "..." in cell:
            raise BadCell(row, "this list was cut short when it was saved. Save the table as Parquet")
        parts: Any = cell[1:-1].replace(",", " ").split()
    elif isinstance(cell, np.ndarray) and cell.dtype.kind in "biuf":
        parts = cell
    elif isinstance(cell, list | tuple | np.ndarray) and np.iterable(cell) and str not in set(map(type, cell)):
        parts = list(cell)
    else:
        return None
    try:
        numbers = parts if isinstance(parts, np.ndarray) else np.array(parts, dtype=np.float64)
    except (TypeError, ValueError, OverflowError):
        return None
    # A model that is given one text returns a matrix of one row.
    return numbers.ravel() if numbers.size in numbers.shape else None
