"""Reading a pool of rows to predict."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from rueless.core.arrays import Floats, Texts
from rueless.core.errors import InputError
from rueless.core.wording import counted, quoted
from rueless.formats.table import Table
from rueless.order.columns import Column
from rueless.order.features import Features, encode
from rueless.order.labels import NUMBERS_ONLY

_INDEX_NAME = re.compile(r"|id|index|row|unnamed: 0", re.IGNORECASE)


@dataclass(frozen=True)
class Roles:
    """The columns that are no features."""

    target: str | None = None
    key: str | None = None
    drop: Sequence[str] = ()


def pool_features(table: Table, roles: Roles) -> Features:
    """Every row's features."""
    return _encoded(table, _feature_columns(table, roles))


def labelled_pool(table: Table, roles: Roles) -> tuple[Features, Floats]:
    """The features and labels of the rows that have a label."""
    if roles.target is None:
        raise table.error(f"a replay needs the column to predict. Name it, as --target {quoted(table.names[-1])}")
    target = table.find(roles.target, "--target")
    labels = table.numbers(target)
    if labels is None:
        raise table.not_numbers(target, NUMBERS_ONLY)
    known = ~np.isnan(labels)
    if np.count_nonzero(known) < 2:
        raise table.error("a replay needs at least two rows with a label", None, target)
    if not known.all():
        table.notes.append(f"Left out {counted(int((~known).sum()), 'row')} with a missing {quoted(roles.target)}.")
    columns = [Column(name, values[known]) for name, values in _feature_columns(table, roles)]
    return _encoded(table, columns), labels[known]


def _encoded(table: Table, columns: list[Column]) -> Features:
    try:
        return encode(columns)
    except InputError as error:
        raise table.error(str(error)) from None


def _feature_columns(table: Table, roles: Roles) -> list[Column]:
    as_text = {table.find(name, "--column text") for name in table.reading.roles(["text"]).get("text", [])}
    excluded = {table.find(name, "--drop") for name in roles.drop}
    if roles.target is not None:
        excluded.add(table.find(roles.target, "--target"))
    if roles.key is not None:
        excluded.add(_key_column(table, roles.key))
    columns = []
    for column, name in enumerate(table.names):
        if column in excluded:
            continue
        values = table.texts(column) if column in as_text else _values(table, column)
        counts_rows = values.dtype.kind == "f" and values.size > 2 and (np.diff(values) == 1).all()
        if counts_rows and _INDEX_NAME.fullmatch(name):
            table.notes.append(f"Left out {table.title(column)}, which only counts the rows.")
        else:
            columns.append(Column(name or table.title(column), values))
    return columns


def _values(table: Table, column: int) -> Floats | Texts:
    try:
        if dates := table.dates(column):
            return dates.seconds
        numbers = table.numbers(column)
    except InputError as error:
        name = table.names[column]
        raise InputError(f"{error} If the column holds categories, pass --column {quoted(f'text={name}')}.") from None
    return table.texts(column) if numbers is None else numbers


def _key_column(table: Table, name: str) -> int:
    column = table.find(name, "--key-column")
    first_at: dict[str, int] = {}
    for row, key in enumerate(table.texts(column).tolist()):
        if not key:
            raise table.error("the key is missing. Give every row its own", row, column)
        if first_at.setdefault(key, row) != row:
            raise table.error(
                f"the key {quoted(key)} is also on {table.line(first_at[key])}. Give every row its own, "
                "or use --drop for a column that is no key",
                row,
                column,
            )
    return column
