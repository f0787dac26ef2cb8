"""Making a batch of rows for a live pool, from Python's objects or from a table."""

from dataclasses import replace
from typing import Any

import numpy as np

from rueless.core.arrays import TEXT, Floats
from rueless.core.cells import MissingMarkers
from rueless.core.checks import folded
from rueless.core.errors import InputError
from rueless.core.wording import listed, quoted
from rueless.formats.earlier_output import marks_of
from rueless.formats.pools import ColumnRoles, feature_columns, read_guesses, read_labels, read_weights
from rueless.formats.tables.grid import TextTable
from rueless.formats.tables.reader import read_table
from rueless.formats.tables.table import ReadOptions, Table
from rueless.formats.tables.writer import unused_name
from rueless.order.features.columns import abridged_embeddings, columns_of, is_digits
from rueless.order.features.guesses import checked_guesses
from rueless.order.features.per_row import checked_weights, one_for_each_row
from rueless.order.given import RowValues, aligned
from rueless.order.labels import ClassNames, Labels
from rueless.runs.asks import checked_key
from rueless.runs.layout import text_of
from rueless.runs.ordering.pool import LivePool
from rueless.runs.ordering.records import RowBatch


def rows_of(X: Any, given: RowValues, kind: Labels, pool_names: list[str] | None, missing: MissingMarkers) -> RowBatch:
    """``pool_names`` are the columns of a pool that came from Python, which rows without names of their own take."""
    X, given = aligned(X, given)
    labels, keys = given.labels, given.keys
    columns = columns_of(X, (), missing)
    size, names = len(columns[0].values) if columns else 0, [column.name for column in columns]
    if not size:
        raise InputError("There are no rows, or no columns.")
    abridged = abridged_embeddings(columns)
    if hasattr(X, "columns"):
        table = read_table(X, ReadOptions())
        cells = [abridged.get(name) or table.texts(table.names.index(name.strip())).tolist() for name in names]
    else:
        written = (values.astype(TEXT) if is_digits(values) else values for _, values in columns_of(X, names, missing))
        cells = [
            abridged.get(name) or list(map(text_of, values.tolist()))
            for name, values in zip(names, written, strict=True)
        ]
    if pool_names and len(pool_names) == len(names) and set(pool_names) != set(names):
        names = pool_names
    held = [None] * size if labels is None else _as_stored(labels, kind.numbers(labels, size, "labels"), kind)
    if keys is not None:
        keys = [checked_key("" if key is None else key) for key in one_for_each_row(keys, size, "keys").tolist()]
        if len(set(keys)) < size:
            repeated = next(key for row, key in enumerate(keys) if keys.index(key) < row)
            raise InputError(f"The key {quoted(repeated)} stands twice. Give every row its own.")
    batch = RowBatch(
        names=names, cells=cells, columns=columns, labels=held, weights=checked_weights(given.weights, size), keys=keys
    )
    return _with_guesses(batch, given.guesses, given.guess_confidence, kind)


def _as_stored(labels: Any, numbers: Floats, kind: Labels) -> list[Any]:
    """``numbers`` are the checked labels, with NaN for none."""
    if not isinstance(kind, ClassNames):
        return [None if np.isnan(number) else number for number in numbers.tolist()]
    pairs = zip(numbers, kind.cells(labels, numbers.size, "labels"), strict=True)
    return [None if np.isnan(number) else kind.stored(label) for number, label in pairs]


def _with_guesses(batch: RowBatch, guesses: Any, confidence: Any, kind: Labels) -> RowBatch:
    if (checked := checked_guesses(kind, guesses, confidence, len(batch.labels))) is None:
        return batch
    stored = _as_stored(guesses, checked.numbers, kind)
    return replace(batch, guesses=stored, guess_confidence=None if confidence is None else checked.confidence)


def rows_in(table: Table, roles: ColumnRoles, kind: Labels, *, is_first: bool = True) -> RowBatch:
    columns = feature_columns(table, roles, keep_counters=not is_first)
    labels, is_known = read_labels(table, roles.target, kind)
    held = _as_stored(
        labels, np.where(is_known, 0.0, np.nan) if isinstance(kind, ClassNames) else np.asarray(labels, float), kind
    )
    keys = None if roles.key is None else table.texts(table.find(roles.key, "--key-column")).tolist()
    names = [name or unused_name(table.title(column), table.names, "_") for column, name in enumerate(table.names)]
    spelt = table.as_written if isinstance(table, TextTable) else table.texts
    abridged = abridged_embeddings(columns)
    # An earlier output's guesses must not be shown to the labeller.
    outdated = marks_of(table, roles.target).outdated
    cells = {name: abridged.get(name) or spelt(at).tolist() for at, name in enumerate(names) if at not in outdated}
    batch = RowBatch(
        names=list(cells),
        cells=list(cells.values()),
        columns=columns,
        labels=held,
        weights=read_weights(table, roles.weight),
        keys=keys,
    )
    return _with_guesses(batch, *read_guesses(table, roles, kind), kind)


def more_rows_in(table: Table, pool: LivePool, first: ColumnRoles, kind: Labels) -> RowBatch:
    """The columns play the parts that they had in the first table, however these few rows would look alone."""
    columns, known = pool.columns, {folded(name): name for name in pool.cells}
    table.names = tuple(name if name in pool.cells else known.get(folded(name), name) for name in table.names)
    needed = [*(name for name, _ in columns), *filter(None, (first.key, first.weight))]
    if missing := [name for name in needed if name not in table.names]:
        raise table.error(
            f"the pool has columns that this lacks: {listed(missing)}. Add them; a feature's cells may be empty"
        )
    target = first.target if first.target in table.names else None
    ours = [table.names[column] for column in marks_of(table, target).columns]
    if extra := [name for name in table.names if name and name not in pool.cells and name not in ours]:
        table.notes.append(f"Kept for the export, but no features: {listed(extra)}.")
    texts = [("text", name) for name, values in columns if values.dtype == TEXT]
    table.reading = replace(table.reading, columns=texts)
    roles = replace(
        first,
        target=target,
        drop=[name for name in table.names if name not in needed and name != target],
        guess=first.guess if first.guess in table.names else None,
        guess_confidence=first.guess_confidence if first.guess_confidence in table.names else None,
    )
    return rows_in(table, roles, kind, is_first=False)
