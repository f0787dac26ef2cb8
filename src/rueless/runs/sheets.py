"""The tables that a run hands out."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from rueless.core.arrays import TEXT
from rueless.core.cells import MissingMarkers, NumberNotation, markers_of
from rueless.core.wording import encodable
from rueless.formats.tables.grid import TextTable
from rueless.formats.tables.table import ReadOptions


def table_of(names: list[str], rows: Sequence[Sequence[Any]], layout: Mapping[str, Any] | None = None) -> TextTable:
    """Numbers are written as in the table that the run began with."""
    notation = notation_of(layout or {})
    cells = np.array([[text_of(cell, notation.point) for cell in row] for row in rows], dtype=TEXT)
    separator = (layout or {}).get("separator", ",")
    names = list(map(encodable, names))
    return TextTable.of("the run", names, cells, np.arange(len(rows)) + 2, ReadOptions(notation=notation), separator)


def notation_of(layout: Mapping[str, Any]) -> NumberNotation:
    return NumberNotation(layout.get("decimal"), layout.get("thousands"))


def missing_in(layout: Mapping[str, Any], given: Sequence[str] | None = None) -> MissingMarkers:
    """The markers that were given now or, failing that, at the start."""
    return markers_of(layout.get("missing") if given is None else given)


def text_of(value: Any, point: str = ".") -> str:
    if isinstance(value, float):
        return "" if math.isnan(value) else repr(value).removesuffix(".0").replace(".", point)
    return "" if value is None else encodable(str(value))
