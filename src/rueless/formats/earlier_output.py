"""A table that rueless wrote, given back to it."""

from collections.abc import Collection
from functools import cache

from rueless.formats.tables.table import Table
from rueless.order.marks import Marks, marks_in


def marks_of(table: Table, target: str | None, *, theirs: Collection[str] = ()) -> Marks:
    """Find the columns that rueless itself added to a table, and add any notes on them to the table's.

    The columns named in ``theirs`` are the user's, whatever they look like.
    """
    column = None if target is None else table.find(target, "--target")
    names = ["" if name in theirs else name for name in table.names]
    cells = cache(lambda each: table.reading.missing.blanked(table.texts(each)))
    marks = marks_in(names, table.size, lambda each, rows: cells(each)[rows], target=column)
    table.note_once(marks.notes)
    return marks
