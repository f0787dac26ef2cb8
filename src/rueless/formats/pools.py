"""Reading a pool of rows to predict."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from rueless.core.arrays import Flags, Floats, Texts
from rueless.core.cells import USUAL_MARKERS, Verbatim, looks_like_number
from rueless.core.errors import InputError
from rueless.core.vectors import Vectors, as_vectors
from rueless.core.wording import counted, quoted
from rueless.formats.earlier_output import marks_of
from rueless.formats.tables.table import Table, marker_note
from rueless.order.features.columns import Column, Digits, check_finite, settled, with_leading_zeros
from rueless.order.features.encoding import Features, encode
from rueless.order.labels import NUMBERS_ONLY, BadLabel, ClassNames, Labels

_INDEX_NAME = re.compile(r"|id|index|row|(planned_)*order|unnamed: 0", re.IGNORECASE)


@dataclass(frozen=True)
class ColumnRoles:
    """The columns that are no features."""

    target: str | None = None
    key: str | None = None
    drop: Sequence[str] = ()
    weight: str | None = None
    guess: str | None = None
    guess_confidence: str | None = None


@dataclass(frozen=True, eq=False, kw_only=True)
class PoolTable:
    """A pool's rows, as read from a table.

    Attributes:
        names: Each row's key, or else its line.
        labels: Numbers or, for classes, text.
        is_known: Which labels are not missing.
    """

    names: list[str]
    features: Features
    labels: Floats | Texts
    is_known: Flags
    weights: Floats
    columns: list[Column]
    guesses: Floats | Texts | None
    guess_confidence: Floats | None


def read_pool(table: Table, roles: ColumnRoles, kind: Labels, *, labelled_only: bool = False) -> PoolTable:
    """Every row, or for a replay those that have a label."""
    if roles.target is None and labelled_only:
        raise table.error(f"a replay needs the column to predict. Name it, as --target {quoted(table.names[-1])}")
    labels, is_known = read_labels(table, roles.target, kind)
    columns, weights = feature_columns(table, roles), read_weights(table, roles.weight)
    guesses, confidence = read_guesses(table, roles, kind)
    keys = None if roles.key is None else table.texts(table.find(roles.key, "--key-column")).tolist()
    names = keys or [table.line(row) for row in range(is_known.size)]
    if labelled_only and np.count_nonzero(is_known) < 2:
        raise table.error(f"a replay needs at least two rows with a label in {quoted(roles.target)}")
    if labelled_only and not is_known.all():
        _note_left_out(table, str(roles.target), ~is_known)
        columns = [Column(name, values[is_known]) for name, values in columns]
        guesses = None if guesses is None else guesses[is_known]
        confidence = None if confidence is None else confidence[is_known]
        names = [names[row] for row in np.flatnonzero(is_known)]
        labels, weights, is_known = labels[is_known], weights[is_known], is_known[is_known]
    try:
        features = encode(columns)
    except InputError as error:
        raise table.error(str(error)) from None
    return PoolTable(
        names=names,
        features=features,
        columns=columns,
        labels=labels,
        is_known=is_known,
        weights=weights,
        guesses=guesses,
        guess_confidence=confidence,
    )


def _note_left_out(table: Table, target: str, is_left_out: Flags) -> None:
    """One note says both that rows are gone, and which markers took them."""
    cells = table.texts(table.find(target, "--target"))[is_left_out]
    causes = [marker_note(cell) for cell in dict.fromkeys(cells.tolist()) if cell and cell in table.reading.missing]
    table.notes[:] = [note for note in table.notes if note not in causes]
    table.notes.append(" ".join([f"Left out {counted(cells.size, 'row')} with a missing {quoted(target)}.", *causes]))


def read_labels(table: Table, name: str | None, kind: Labels, flag: str = "--target") -> tuple[Floats | Texts, Flags]:
    """The labels, and which are not missing."""
    if name is None:
        return np.full(table.size, np.nan), np.zeros(table.size, dtype=bool)
    column, are_classes = table.find(name, flag), isinstance(kind, ClassNames)

    def read(each: int) -> Floats | Texts:
        return table.words(each) if are_classes else table.required_numbers(each, NUMBERS_ONLY)

    blank = "" if are_classes else np.nan
    labels = marks_of(table, name).labels(column, read, blank) if flag == "--target" else read(column)
    if are_classes:
        classes = set(labels.tolist())
        if sum("." in text and looks_like_number(text) for text in classes) > 20:
            raise table.error("these are amounts, not classes. Leave out --model classes", column=column)
        if any(text and text in USUAL_MARKERS for text in classes):
            labels = np.array([Verbatim(text) for text in labels.tolist()], dtype=object)
    try:
        is_guess = flag != "--target"
        numbers = kind.guessed_numbers(labels, labels.size) if is_guess else kind.numbers(labels, labels.size, "labels")
        return labels, ~np.isnan(numbers)
    except BadLabel as bad:
        raise table.error(bad.cause, bad.row, column) from None


def read_guesses(table: Table, roles: ColumnRoles, kind: Labels) -> tuple[Floats | Texts | None, Floats | None]:
    """Another model's answers, and its confidence in them."""
    if (
        roles.guess is not None
        and roles.target is not None
        and table.find(roles.guess, "--guess-column") == table.find(roles.target, "--target")
    ):
        raise table.error("--guess-column names the labels themselves. Name the column of another model's answers")
    guesses = None if roles.guess is None else read_labels(table, roles.guess, kind, "--guess-column")[0]
    if roles.guess_confidence is None:
        return guesses, None
    column = table.find(roles.guess_confidence, "--guess-confidence-column")
    chances = table.required_numbers(column, "Give a chance from 0 to 1, or empty the cell")
    if (bad := np.flatnonzero((chances < 0) | (chances > 1))).size:
        raise table.error("a confidence is a chance from 0 to 1, such as 0.9 or 90%", int(bad[0]), column)
    return guesses, chances


def read_weights(table: Table, name: str | None) -> Floats:
    if name is None:
        return np.ones(table.size)
    column = table.find(name, "--weight-column")
    weights = table.required_numbers(column, "Give each row a weight of at least 0")
    if (bad := np.flatnonzero(~(weights >= 0))).size:
        raise table.error("the weight is missing or negative. Give each row one of at least 0", int(bad[0]), column)
    return weights


def feature_columns(table: Table, roles: ColumnRoles, *, keep_counters: bool = False) -> list[Column]:
    as_text = {table.find(name, "--column text") for name in table.reading.roles(["text"]).get("text", [])}
    excluded = {table.find(name, "--drop") for name in roles.drop} | set(marks_of(table, roles.target).columns)
    named = {
        "--target": roles.target,
        "--weight-column": roles.weight,
        "--guess-column": roles.guess,
        "--guess-confidence-column": roles.guess_confidence,
    }
    excluded.update(table.find(name, flag) for flag, name in named.items() if name is not None)
    if roles.key is not None:
        excluded.add(_key_column(table, roles.key))
    columns = []
    for column, name in enumerate(table.names):
        if column in excluded:
            continue
        values = table.words(column) if column in as_text else _values(table, column)
        if table.is_frame_index(column) or (not keep_counters and _INDEX_NAME.fullmatch(name) and _counts_up(values)):
            table.notes.append(f"Left out {table.title(column)}, which only counts the rows.")
        else:
            columns.append(Column(name or table.title(column), values))
    return columns


def _counts_up(values: Floats | Vectors | Texts | Digits) -> bool:
    numbers = settled(values)
    return numbers.dtype.kind == "f" and numbers.ndim == 1 and numbers.size > 2 and bool((np.diff(numbers) == 1).all())


def _values(table: Table, column: int) -> Floats | Vectors | Texts | Digits:
    try:
        with table.placing_errors(column):
            return _typed_values(table, column)
    except InputError as error:
        role = quoted(f"text={table.names[column]}")
        raise InputError(f"{error} If the column holds categories, pass --column {role}.") from None


def _typed_values(table: Table, column: int) -> Floats | Vectors | Texts | Digits:
    if (lists := table.lists(column)) is not None:
        return table.words(column) if (vectors := as_vectors(lists)) is None else vectors
    if dates := table.dates(column):
        return dates.seconds
    if (numbers := table.numbers(column)) is not None:
        return numbers if table.is_numeric(column) else with_leading_zeros(numbers, table.texts(column))
    check_finite(words := table.words(column))
    return words if (vectors := as_vectors(words.tolist())) is None else vectors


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
