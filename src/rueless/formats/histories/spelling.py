"""The names of items and nodes in a table, which people may have typed in more than one way."""

import re
from collections.abc import Iterable

from rueless.core.checks import folded, name_key, without_point
from rueless.core.edge_names import edge_name
from rueless.core.slots import clock_key
from rueless.core.wording import quoted
from rueless.formats.tables.table import Table

_WHOLE = re.compile(r"\d+\.0")


def names_in(table: Table, keys: tuple[int, ...], *, may_be_blank: bool = False) -> list[tuple[str, ...]]:
    """Each row's names in these columns, with one spelling for each name."""
    columns: list[list[str]] = [(table.words if may_be_blank else table.texts)(column).tolist() for column in keys]
    for column, names in zip(keys, columns, strict=True):
        if "" in names and not may_be_blank:
            raise table.error("the name is missing. Fill it in, or delete the row", names.index(""), column)
    # A column with a gap in it comes out of a data frame as 2.0, beside another's 2.
    columns = [
        [name[:-2] for name in each] if all(map(_WHOLE.fullmatch, filter(None, each))) else each for each in columns
    ]
    spelling = one_spelling((name for names in columns for name in names), table.notes)
    return list(zip(*(map(spelling.__getitem__, names) for names in columns), strict=True))


def item_named(names: tuple[str, ...], directed: bool) -> str:
    """The item that a row names, by itself or as the two ends of an edge."""
    return names[0] if len(names) == 1 else edge_name(names[0], names[1], directed)


def one_spelling(names: Iterable[str], notes: list[str]) -> dict[str, str]:
    """Each name's first spelling, where names differ only in letter case, spacing, a final ``.0`` or a time's form."""
    first: dict[str, str] = {}
    # 1 is preferred to 1.0, whichever comes first.
    distinct = sorted(dict.fromkeys(names), key=lambda name: name != without_point(name))
    spellings = {name: first.setdefault(clock_key(name), name) for name in distinct}
    for name, usual in spellings.items():
        if name != usual:
            how = "case or spacing" if folded(name) == folded(usual) else "a final '.0'"
            if name_key(name) != name_key(usual):
                how = "how a time is written"
            notes.append(f"Names that differ only in {how}, as {quoted(name)} and {quoted(usual)}, are one.")
            break
    return spellings
