"""Opening a table as the reading flags say."""

from argparse import Namespace
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from rueless.core.cells import NumberNotation, markers_of
from rueless.core.checks import folded
from rueless.core.errors import InputError
from rueless.core.zones import Zone
from rueless.formats.tables.reader import TABLE_SUFFIXES, read_list, read_table
from rueless.formats.tables.table import ReadOptions, Table
from rueless.formats.text import names_in, opening, plain_suffix, text_lines
from rueless.runs.layout import Layout

if TYPE_CHECKING:
    from rueless.formats.pools import ColumnRoles

_HEADINGS = ("class", "classes", "label", "labels", "tag", "tags", "category", "name")


def reading_from(options: Namespace) -> ReadOptions:
    notation, missing = NumberNotation(options.decimal, options.thousands), markers_of(options.missing)
    return ReadOptions(
        sheet=options.sheet,
        encoding=options.encoding,
        notation=notation,
        date_format=options.date_format,
        columns=options.column,
        missing=missing,
        zone=None if options.zone is None else Zone.named(options.zone),
    )


def open_costs(path: str, options: Namespace) -> Table:
    """A table of costs, or one that is shaped like it."""
    return read_table(path, replace(reading_from(options), slots=options.slots, every=options.every))


def hints_and_closures(options: Namespace) -> dict[str, Any]:
    """Those of a history, as a replay and a start take them."""
    from rueless.replay.variants import UNTIL_SEEN

    closed = (
        options.closed if options.closed in (None, UNTIL_SEEN) else read_list(options.closed, reading_from(options))
    )
    return {"hints": options.hints and open_costs(options.hints, options), "closed": closed}


def classes_in(text: str, options: Namespace) -> list[str]:
    """Names with commas between them, or a file that has one on each line. A table has them in its one column."""
    path = Path(text)
    if plain_suffix(path) in TABLE_SUFFIXES and plain_suffix(path) not in (".csv", ".tsv"):
        table = read_table(path, ReadOptions())
        rows = [list(cells) for cells in zip(*map(table.texts, range(len(table.names))), strict=True)]
    elif plain_suffix(path) in (".csv", ".tsv", ".txt") or (len(text.encode()) < 200 and path.is_file()):
        with opening(path):
            lines = [line for line in text_lines(path, options.encoding) if line.strip()]
        rows = [names_in(line) if plain_suffix(path) == ".csv" else [line.strip()] for line in lines]
        is_headed = len(rows) > 1 and folded("".join(rows[0])) in (
            *_HEADINGS,
            folded(getattr(options, "target", "") or "class"),
        )
        rows = rows[is_headed:]
    else:
        return names_in(text)
    if len(rows) > 1 and any(len(row) > 1 for row in rows):
        raise InputError(f"{path}: a list of classes has one on each line, and this has several columns. Keep one.")
    return [name for row in rows for name in row if name]


def switch_cost(options: Namespace, items: Sequence[str]) -> Any:
    """One number, or the fees in a file."""
    if options.switch_cost is None:
        return None
    reading = reading_from(options)
    if (fee := reading.notation.number(options.switch_cost)) is not None:
        return fee
    from rueless.formats.histories.one_round import fees_in

    return fees_in(read_table(options.switch_cost, replace(reading, sheet=None, columns=())), items)


def open_table(path: str, options: Namespace, check_shape: Callable[[int, int], None] | None = None) -> Table:
    return read_table(path, replace(reading_from(options), check_shape=check_shape))


def roles_from(options: Namespace) -> "ColumnRoles":
    from rueless.formats.pools import ColumnRoles

    return ColumnRoles(
        target=options.target,
        key=options.key_column,
        drop=options.drop,
        weight=options.weight_column,
        guess=getattr(options, "guess_column", None),
        guess_confidence=getattr(options, "guess_confidence_column", None),
    )


def layout_from(options: Namespace, table: Table | None = None) -> Layout:
    """How the flags, and the table that they were given for, say that a run's tables are written."""
    return Layout(
        decimal=options.decimal,
        thousands=options.thousands,
        date_format=options.date_format,
        missing=options.missing,
        separator=getattr(table, "separator", None) or ",",
        slots=getattr(options, "slots", None),
        every=getattr(options, "every", None),
        columns=list(map(tuple, getattr(options, "column", ()))),
    )
