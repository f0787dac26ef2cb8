"""Which run a sheet is from. Every run has the same ids, so they cannot tell."""

import re
import zlib
from collections.abc import Collection
from typing import TYPE_CHECKING

from rueless.core.checks import folded
from rueless.core.wording import listed, quoted
from rueless.formats.tables.table import Table
from rueless.formats.tables.writer import unused_name

if TYPE_CHECKING:
    from rueless.runs.opening import AnyRun

_STAMP = re.compile(r"run-[0-9a-f]{8}")


def stamp_of(run: "AnyRun") -> str:
    """It begins with letters, so that no spreadsheet takes it for a number or a date."""
    return f"run-{zlib.crc32(run.identity.encode()):08x}"


def stamp_heading(run: "AnyRun") -> str:
    theirs = [*run.known_pool.cells, run.setup["layout"].get("target") or ""] if run.job == "order" else []
    return unused_name("run", theirs, "this_")


def check_stamps(table: Table, run: "AnyRun") -> None:
    ours, pool = stamp_of(run), run.known_pool.cells if run.job == "order" else {}
    for column, name in enumerate(table.names):
        if folded(name).endswith("run"):
            allowed = {ours, *map(folded, pool.get(name, ()))}
            for row, text in enumerate(map(folded, table.texts(column).tolist())):
                if text not in allowed and _STAMP.fullmatch(text):
                    cause = (
                        "this row is not from this run. Tell it to the run that asked for it or, if the answers are "
                        f"meant for this one, delete the column {quoted(name)}"
                    )
                    raise table.error(cause, row)


def check_is_of_pool(table: Table, expected: Collection[str], ours: Collection[str]) -> None:
    """A sheet shows its pool between the ids and the answers. One ``expected`` column must be there."""
    names = list(map(folded, table.names))
    if "id" in names and "answer" in names and set(map(folded, expected)).isdisjoint(names):
        between = range(names.index("id"), names.index("answer"))
        if shown := [table.names[each] for each in between if names[each] and names[each] not in ours]:
            raise table.error(
                f"it has none of this pool's columns, but {listed(shown)}. Check that the sheet is from this run. "
                "If it is, put your own columns after 'answer'"
            )
