"""Opening a table as the reading flags say."""

import csv
from argparse import Namespace
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from rueless.core.cells import NumberNotation, markers_of
from rueless.core.zones import Zone
from rueless.formats.tables.reader import read_list, read_table
from rueless.formats.tables.table import ReadOptions, Table
from rueless.runs.layout import Layout

if TYPE_CHECKING:
    from rueless.formats.pools import ColumnRoles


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


def names_in(text: str) -> list[str]:
    """The names in a flag's value, separated by commas. One that holds a comma goes in double quotes."""
    rows = csv.reader(text.splitlines(), skipinitialspace=True)
    return [name.strip() for row in rows for name in row if name.strip()]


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
    )
