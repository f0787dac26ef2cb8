"""Having a later table read as a deciding run's first one was."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from rueless.core.edge_names import item_key
from rueless.formats.tables.dates import looks_like_date
from rueless.formats.tables.table import Table


def cut_as_first(table: Table, layout: dict[str, Any], items: Sequence[str]) -> Table:
    """A run that began with a series or a raw log takes more of those, as well as tables that name its items."""
    if not table.named("item") and set(map(item_key, table.names)).isdisjoint(map(item_key, items)):
        table.reading = replace(table.reading, slots=layout.get("slots"))
    if layout.get("every") and _has_times(table):
        table.reading = replace(table.reading, every=layout["every"])
    return table


def _has_times(table: Table) -> bool:
    readable = (column for column in range(len(table.names)) if column not in table.unreadable)
    return bool(table.named("time", "timestamp", "date")) or any(
        looks_like_date(table.cell(0, each)) for each in readable
    )
