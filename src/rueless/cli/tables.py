"""Opening a table as the reading flags say."""

from argparse import Namespace
from collections.abc import Callable
from dataclasses import replace

from rueless.core.cells import Notation
from rueless.formats.reader import read_table
from rueless.formats.table import Reading, Table


def reading_from(options: Namespace) -> Reading:
    notation = Notation(options.decimal, options.thousands)
    return Reading(options.sheet, options.encoding, notation, options.date_format, options.column)


def open_table(path: str, options: Namespace, check_shape: Callable[[int, int], None] | None = None) -> Table:
    return read_table(path, replace(reading_from(options), check_shape=check_shape))
