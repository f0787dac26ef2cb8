"""Opening a table as the reading flags say."""

from argparse import Namespace
from collections.abc import Callable
from dataclasses import replace

from rueless.core.cells import NumberNotation, markers_of
from rueless.formats.tables.reader import read_table
from rueless.formats.tables.table import ReadOptions, Table


def reading_from(options: Namespace) -> ReadOptions:
    notation, missing = NumberNotation(options.decimal, options.thousands), markers_of(options.missing)
    return ReadOptions(options.sheet, options.encoding, notation, options.date_format, options.column, missing=missing)


def open_costs(path: str, options: Namespace) -> Table:
    """A table of costs, or one that is shaped like it."""
    return read_table(path, replace(reading_from(options), slots=options.slots))


def open_table(path: str, options: Namespace, check_shape: Callable[[int, int], None] | None = None) -> Table:
    return read_table(path, replace(reading_from(options), check_shape=check_shape))
