"""The column of a sheet in which a labeller accepts guesses."""

import re
from typing import TYPE_CHECKING, Any

from rueless.core.cells import Verbatim
from rueless.core.checks import folded
from rueless.core.wording import quoted
from rueless.formats.tables.table import Table
from rueless.runs.sheet_checks import ReturnedSheet

if TYPE_CHECKING:
    from rueless.runs.opening import AnyRun

_YES, _NO = ("x", "y", "yes", "ok", "1", "1.0", "true", "✓", "✔", "✅"), ("", "n", "no", "0", "0.0", "false")


def mark_columns(table: Table, run: "AnyRun") -> list[int]:
    """Those headed accept_guess in any spelling. The pool may have its own, which release 0.1 did not rename."""
    if run.job != "order":
        return []
    return [
        column
        for column, name in enumerate(table.names)
        if re.sub(r"[\W_]", "", folded(name)) == "acceptguess"
        and (name not in run.known_pool.cells or f"pool_{name}" in table.names)
    ]


def accepted_rows(table: Table, run: "AnyRun") -> list[int]:
    """The rows whose guess is accepted."""
    rows = []
    for column in mark_columns(table, run):
        for row, mark in enumerate(map(folded, table.texts(column).tolist())):
            if mark not in _YES + _NO:
                cause = f"{quoted(mark)} is no mark. Put x here to accept the guess, or another label under 'answer'"
                raise table.error(cause, row, column)
            if mark in _YES:
                rows.append(row)
    return rows


def accepted_guess(sheet: ReturnedSheet, row: int) -> Any:
    """The guess as the run made it, since a spreadsheet may have rounded the one that it shows."""
    if row not in sheet.sent or (guess := sheet.sent[row].cells["prediction"]) is None:
        raise sheet.table.error("this row has no guess to accept. Give its label under 'answer'", row)
    return Verbatim(guess) if isinstance(guess, str) else guess
