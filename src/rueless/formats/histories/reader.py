"""Reading cost histories, wide or long."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from rueless.core.cells import NumberNotation, markers_of
from rueless.core.checks import folded
from rueless.core.notes import Note
from rueless.core.wording import counted, listed
from rueless.core.zones import Zone
from rueless.formats.blocks import BlockMatrix
from rueless.formats.histories.clocks import with_skipped_closed
from rueless.formats.histories.exports import costs_exported, is_export
from rueless.formats.histories.history import CostHistory, RoundTotals, from_round, with_slots_in_order
from rueless.formats.histories.log import evident_roles
from rueless.formats.histories.long import long_history
from rueless.formats.histories.prices import has_amounts, played_columns, price_columns, total_column
from rueless.formats.histories.rounds import numbers_rows, round_columns, stamps_in
from rueless.formats.histories.slots import slotted_history
from rueless.formats.histories.totals import bills_in, check_lines, purchases_of
from rueless.formats.histories.wide import wide_history
from rueless.formats.tables.reader import read_table
from rueless.formats.tables.table import ReadOptions, Table

_ROLES = ("round", "item", "source", "target", "cost", "amount", "total")


def read_costs(
    source: Any,
    *,
    directed: bool = False,
    columns: Mapping[str, str] | None = None,
    sheet: str | None = None,
    encoding: str | None = None,
    decimal: str | None = None,
    thousands: str | None = None,
    date_format: str | None = None,
    missing: str | Iterable[str] | None = None,
    slots: str | None = None,
    every: str | None = None,
    zone: str | None = None,
) -> CostHistory:
    """Read a cost history from a CSV, TSV, JSON Lines, Parquet or xlsx file, or from a data frame.

    It is wide (a round column, then a column per item) or long (``round,item,cost`` or
    ``round,source,target,cost``). Messages name each option by its flag, as ``--date-format``.

    Args:
        source: A path or a data frame.
        directed: Whether ``source,target`` rows have a direction.
        columns: Columns that are called something else, by role, as ``{"cost": "minutes"}``. The roles
            are round, item, source, target and cost, which is for one unit. A log of purchases may have an amount
            and a total in place of the cost. ``{"round": "none"}`` makes every column an item.
        sheet: The sheet of a workbook, where several hold data.
        encoding: The encoding of a text file that is not UTF-8.
        decimal: The decimal mark, ``"."`` or ``","``.
        thousands: The thousands mark.
        date_format: A `datetime.strptime` format, where day and month cannot be told apart.
        missing: The texts that mean a missing cell, in place of the usual ones such as ``NA``. An empty cell is
            always missing.
        slots: ``"day"`` or ``"week"``, for one series of times and costs. Each day or week becomes a round, and each
            time of day or week an item.
        every: For a raw log, the span of a round: ``"day"``, ``"week"``, ``"hour"``, or one such as ``"15min"``. Rows
            are gathered by their times, and an item's costs within a round are averaged.
        zone: The time zone in which your days begin, such as ``"Europe/Berlin"``. Times with an offset are read on its
            clock, and a slot that its clocks skip is closed.
    """
    reading = ReadOptions(
        sheet=sheet,
        encoding=encoding,
        notation=NumberNotation(decimal, thousands),
        date_format=date_format,
        columns=[*(columns or {}).items()],
        missing=markers_of(missing),
        slots=slots,
        every=every,
        zone=None if zone is None else Zone.named(zone),
    )
    return with_slots_in_order(costs_from(read_table(source, reading), directed=directed), is_listed=True)


def costs_from(table: Table, *, directed: bool, notes_empty_items: bool = True) -> CostHistory:
    """The costs in a table that is open already, which may be a run's export.

    ``notes_empty_items`` warns of items that have no cost in any round. Turn it off for rounds that continue a run.
    """
    if is_export(table):
        table = costs_exported(table)
    log = _log_of_totals(table, directed)
    totals = None if log is None else log.totals
    if log is not None and totals is not None and not totals.may_be_lines:
        return log
    history = replace(with_skipped_closed(history_from(table, directed=directed)), totals=totals)
    is_seen, is_filled = np.zeros(len(history.items), dtype=bool), []
    for block in history.blocks:
        is_seen |= (known := np.isfinite(block)).any(axis=0)
        is_filled.append(known.any(axis=1))
    if not is_seen.any():
        raise table.error("every cost is missing. Check the export, and that formulas were saved with their values")
    notes = list(dict.fromkeys(history.notes))
    if notes_empty_items and not is_seen.all():
        never = [history.items[item] for item in np.flatnonzero(~is_seen)]
        notes.append(f"No round has a cost for {listed(never)}. Delete what does not exist, or it may be chosen.")
    if start := int(np.concatenate(is_filled).argmax()):
        notes.append(f"Left out the first {counted(start, 'round')}, without any cost.")
        history = from_round(history, start)
    return replace(history, notes=tuple(notes), origin=replace(history.origin, every=table.reading.every))


def amounts_from(table: Table, *, directed: bool) -> CostHistory:
    """The amounts in a table that says what was played, or would be. Costs never pass for them."""
    columns = _columns_of(table)
    amounts = played_columns(table, columns.named, None) if columns.keys else None
    if amounts and amounts.value in table.named(folded(columns.named.get("cost", "cost"))):
        raise table.error("this has costs, and no amounts. Give it a column named amount, or list only the items")
    if not columns.keys and "total" in columns.named:
        # The flags also serve a log of totals, whose column this table may have too.
        total, round_name = table.named(folded(columns.named["total"])), columns.named.get("round")
        rounds = round_columns(table, round_name, set(total))
        stamps = stamps_in(table, rounds) if rounds else None
        history = wide_history(table, stamps, is_settled=round_name is not None, without=next(iter(total), None))
    else:
        history = history_from(table, directed=directed, holds_amounts=True)
    return checked_amounts(table, history)


def checked_amounts(table: Table, amounts: CostHistory) -> CostHistory:
    if any(np.isinf(block).any() for block in amounts.blocks):
        raise table.error("an amount is infinite, or says 'closed'. Give 0 for an item that was not used")
    return amounts


def lists_purchases(table: Table) -> bool:
    """Whether a table of costs also says what was bought."""
    named, _, keys, cost = _columns_of(table)
    if "total" in named or (keys and total_column(table, named) is not None):
        return True
    return bool(keys) and (prices := price_columns(table, named, cost)) is not None and prices.amount is not None


def check_bill(table: Table, key: object, booked: float) -> None:
    """For a log with a price or a total on each line: refuse it unless a round's lines add up to what is booked."""
    named, roles, _, cost = _columns_of(table)
    if (prices := price_columns(table, named, cost)) is not None:
        rounds = round_columns(table, named.get("round"), {*roles.values(), *prices.columns})
        check_lines(table, rounds, prices, key, booked)


class _Columns(NamedTuple):
    """A table's columns by their roles.

    Attributes:
        named: Those that the user named.
        roles: The item, the source and the target, as far as the table has them.
        keys: Those that name each row's item. A wide table has none.
    """

    named: dict[str, str]
    roles: dict[str, int]
    keys: tuple[int, ...]
    cost: int | None


def _columns_of(table: Table) -> _Columns:
    named = {role: names[-1] for role, names in table.reading.roles(_ROLES).items()}
    roles: dict[str, int] = {}
    for role in ("item", "source", "target"):
        if found := [table.find(named[role], f"--column {role}")] if role in named else table.named(role):
            roles[role] = found[0]
    cost = next(iter(table.named("cost")), None)
    if table.reading.every is not None:
        if table.reading.slots is not None:
            raise table.error("--every gathers a log, and --slots cuts a series. Give only one of them")
        if not roles:
            roles = evident_roles(table, named.get("round"))
            cost = roles.pop("cost", cost)
    by_edge = "source" in roles and "target" in roles and "item" not in named
    keys = (roles["source"], roles["target"]) if by_edge else (roles["item"],) if "item" in roles else ()
    return _Columns(named, roles, keys, cost)


def _log_of_totals(table: Table, directed: bool) -> CostHistory | None:
    """The table as a history without costs, if its totals can be those of whole rounds."""
    named, roles, keys, _ = _columns_of(table)
    if not (keys or "total" in named) or table.reading.slots or (column := total_column(table, named)) is None:
        return None
    rounds = round_columns(table, named.get("round"), {*roles.values(), column})
    if keys:
        may_be_lines = has_amounts(table, named)
        prices = played_columns(table, named, None) if may_be_lines else None
        bought = np.ones(table.size) if prices is None else table.required_numbers(prices.value)
        bills = bills_in(table, rounds, keys, column, bought) if rounds else None
        if bills is None or (may_be_lines and not bills.has_several_items):
            return None
        amounts = long_history(table, rounds, keys, prices, directed=directed, holds_amounts=True, also_used=(column,))
        assert amounts.origin.keys is not None
        totals, is_evident = np.array([bills.by_round[key] for key in amounts.origin.keys.tolist()]), bills.is_evident
    elif named.keys() <= {"round", "total"} and table.reading.every is None:
        stamps = stamps_in(table, rounds) if rounds else None
        amounts = wide_history(table, stamps, is_settled="round" in named, without=column)
        rows = np.searchsorted(table.lines, amounts.origin.lines.column(0))
        totals, may_be_lines, is_evident = table.required_numbers(column)[rows], False, True
    else:
        return None
    notes = list(dict.fromkeys(amounts.notes))
    if untold := int(np.isnan(totals).sum()):
        notes.append(f"In {counted(untold, 'round')} the total or an amount is missing, so nothing is learnt there.")
    return replace(
        amounts,
        blocks=BlockMatrix(len(amounts.items), (np.full(block.shape, np.nan) for block in amounts.blocks)),
        notes=tuple(notes),
        origin=replace(amounts.origin, every=table.reading.every),
        totals=RoundTotals(purchases_of(amounts, totals), may_be_lines=may_be_lines, is_evident=is_evident),
    )


def history_from(table: Table, *, directed: bool, holds_amounts: bool = False) -> CostHistory:
    """Read a table as wide, as long, or as one series, whichever its columns and the user's options show.

    ``holds_amounts`` is for a table of what was played, whose value column may be missing.
    """
    named, roles, keys, cost = _columns_of(table)
    if keys and table.reading.slots is not None:
        raise table.error("--slots cuts one series of times and costs, but this table has items. Leave it out")
    if not keys and table.reading.slots is None:
        if named.keys() - {"round"}:
            raise table.error(
                Note(
                    "a long history needs an item column, or a source and a target column.",
                    flags="Name them, as --column item=NAME",
                )
            )
        rounds = round_columns(table, named.get("round"), set())
        return wide_history(table, stamps_in(table, rounds) if rounds else None, is_settled="round" in named)
    prices = played_columns(table, named, cost) if holds_amounts else price_columns(table, named, cost)
    rounds = round_columns(table, named.get("round"), {*roles.values(), *(prices.columns if prices else ())})
    if not keys:
        return slotted_history(table, rounds, prices, holds_amounts=holds_amounts)
    if not rounds:
        raise table.error(Note("a long history needs a round column.", flags="Name it with --column round=NAME"))
    others = set(range(len(table.names))) - {*keys, *rounds}
    if prices is None and not (holds_amounts and all(numbers_rows(table, column) for column in others)):
        wanted = "amount" if holds_amounts else "cost"
        raise table.error(
            Note(
                f"a long history needs a column named {wanted}, and this has {listed(table.names)}.",
                flags=f"Name it with --column {wanted}=NAME",
            )
        )
    history = long_history(table, rounds, keys, prices, directed=directed, holds_amounts=holds_amounts)
    return with_slots_in_order(history, is_listed=False)
