"""Reading JSON Lines, where each line is one row as an object."""

import json
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from rueless.core.arrays import Ints
from rueless.core.errors import InputError
from rueless.core.wording import encodable, quoted
from rueless.formats.tables.arrow import ArrowTable
from rueless.formats.tables.table import MAX_CELLS, NoRows, ReadOptions, Table
from rueless.formats.text import text_lines


class _JsonLines(ArrowTable):
    def __init__(self, path: Path, data: Any, reading: ReadOptions, lines: list[int]) -> None:
        super().__init__(str(path), data, reading)
        self.unit, self._lines = "line", lines

    @cached_property
    def lines(self) -> Ints:
        return np.array(self._lines)


def read_json_lines(path: Path, reading: ReadOptions) -> Table:
    """A key that a line lacks is a missing cell."""
    columns: dict[str, list[Any]] = {}
    lines: list[int] = []
    for number, line in enumerate(text_lines(path, reading.encoding), start=1):
        if not line.strip():
            continue
        for name, cell in _record_in(line, f"{path}, line {number}").items():
            cells = columns.setdefault(encodable(name), [])
            cells += [*[None] * (len(lines) - len(cells)), _compact(cell)]
        lines.append(number)
        if len(lines) * len(columns) > MAX_CELLS:
            raise InputError(f"{path}: its cells are past the limit of {MAX_CELLS:,}. Split it.")
    if not columns:
        raise NoRows(f"{path}: the file has no rows. Check that the export finished.")
    arrays = [_array(cells + [None] * (len(lines) - len(cells))) for cells in columns.values()]
    return _JsonLines(path, pa.table(arrays, names=list(columns)), reading, lines)


def _record_in(line: str, place: str) -> dict[str, Any]:
    def without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
        if len(found := dict(pairs)) < len(pairs):
            names = [name for name, _ in pairs]
            raise ValueError(f"the key {quoted(max(names, key=names.count))} stands twice")
        return found

    mend = "Each line must be one JSON object, with no comma after it"
    try:
        record = json.loads(line, object_pairs_hook=without_repeats)
    except (ValueError, RecursionError) as error:
        cause = (
            f"{error.msg.removesuffix(' at')} at character {error.pos + 1:,}"
            if isinstance(error, json.JSONDecodeError)
            else error
        )
        raise InputError(f"{place}: this is not read as JSON: {cause}. {mend}.") from None
    if not isinstance(record, dict):
        raise InputError(f"{place}: this is {quoted(line.strip())}. {mend}.")
    return record


def _compact(cell: Any) -> Any:
    """An embedding takes a quarter of the memory as an array."""
    is_vector = isinstance(cell, list) and len(cell) > 8 and set(map(type, cell)) == {float}
    return np.array(cell) if is_vector else cell


def _array(cells: list[Any]) -> Any:
    """Numbers, truth values and lists keep their type where the whole column has it. All else becomes text."""
    kinds = set(map(type, cells)) - {type(None)}
    if kinds and (kinds <= {int, float} or kinds == {bool} or kinds <= {list, np.ndarray}):
        try:
            return pa.array(cells)
        except (pa.ArrowException, OverflowError, UnicodeError):
            pass
    return pa.array(list(map(_text, cells)), pa.large_string())


def _text(cell: Any) -> str | None:
    if cell is None or isinstance(cell, str):
        return cell and encodable(cell)
    return (
        None
        if isinstance(cell, float) and np.isnan(cell)
        else encodable(json.dumps(cell, ensure_ascii=False, default=np.ndarray.tolist))
    )
