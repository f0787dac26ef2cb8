"""A table that rueless wrote, given back to it."""

from rueless.formats.tables.table import Table
from rueless.order.marks import Marks, marks_in


def marks_of(table: Table, target: str | None) -> Marks:
    """Its notes join the table's."""
    column = None if target is None else table.find(target, "--target")
    marks = marks_in(table.names, table.size, lambda each, rows: table.texts(each)[rows], target=column)
    table.note_once(marks.notes)
    return marks
