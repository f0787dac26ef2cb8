"""Reading a user's later tables as a deciding run's first one was read: costs, hints and features."""

import math
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from rueless.core.arrays import Ints
from rueless.core.checks import folded
from rueless.core.edge_names import has_directions, item_key
from rueless.core.errors import InputError
from rueless.core.notes import Note
from rueless.core.wording import quoted
from rueless.formats.histories.features import FeatureSeries, FeatureTable, added
from rueless.formats.histories.history import CostHistory
from rueless.formats.histories.one_round import as_one_round, by_name, has_row_for_each_item
from rueless.formats.histories.reader import amounts_from, check_bill, costs_from, lists_purchases
from rueless.formats.histories.rounds import ROUND_NAMES, RoundLabels
from rueless.formats.histories.totals import totals_for
from rueless.formats.tables.dates import looks_like_date
from rueless.formats.tables.table import Table
from rueless.replay.inputs import by_number, item_positions
from rueless.runs.deciding.calendar import Moment
from rueless.runs.deciding.rounds import Rounds
from rueless.runs.deciding.timeline import Timeline
from rueless.runs.deciding.zones import zone_for_tables


def by_calendar(table: Table, rounds: Rounds) -> Table:
    """Have a table's times read as the run's own are, and its columns in the roles that they had at the start."""
    given = table.reading.columns
    taken = {folded(word) for pair in given for word in pair}
    roles = [
        (role, name)
        for role, name in rounds.setup.layout.columns
        if table.named(folded(name)) and taken.isdisjoint([folded(role), folded(name)])
    ]
    table.reading = replace(
        table.reading,
        columns=[*roles, *given],
        zone=zone_for_tables(rounds.timeline),
        slot_names=rounds.names if rounds.setup.layout.slots else (),
        is_day_first=rounds.timeline.calendar.is_day_first,
    )
    return table


def read_like_first(table: Table, rounds: Rounds) -> Table:
    """A run that began with a series or a raw log takes more of those, as well as tables that name its items."""
    table, layout = by_calendar(table, rounds), rounds.setup.layout
    if not table.named("item") and set(map(item_key, table.names)).isdisjoint(map(item_key, rounds.names)):
        table.reading = replace(table.reading, slots=layout.slots)
    if layout.every and _has_times(table):
        table.reading = replace(table.reading, every=layout.every)
    return table


def _has_times(table: Table) -> bool:
    readable = (column for column in range(len(table.names)) if column not in table.unreadable)
    return bool(table.named("time", "timestamp", "date")) or any(
        looks_like_date(table.cell(0, each)) for each in readable
    )


def round_costs(table: Table, rounds: Rounds, moment: Moment | None, key: str | None) -> dict[str, float]:
    """The costs in one wide row or in a table of items, by name. A dated table must hold the round at ``moment``."""
    _, history, row = _round_in(table, rounds, moment, key, read=costs_from)
    totals_for(history, "full")
    return _by_name(history, row, rounds, table)


def round_amounts(table: Table, rounds: Rounds, moment: Moment | None, key: str | None) -> dict[str, float]:
    """The same for a table of what was played, or would be. An item without an amount is left out."""
    _, history, row = _round_in(table, rounds, moment, key, read=amounts_from)
    amounts = _by_name(history, row, rounds, table)
    # A blank in a column for each item means none of it. An item that has a row of its own must say how much.
    is_blank = np.isnan(history.costs[row])
    if has_row_for_each_item(table) and len(history.costs) == 1 and is_blank.any():
        item = quoted(history.items[is_blank.argmax()])
        raise table.error(f"{item} is listed without an amount. Give it, or 0 if the item was not used")
    return {name: amount for name, amount in amounts.items() if not math.isnan(amount)}


def round_purchases(
    table: Table, rounds: Rounds, moment: Moment | None, key: str | None
) -> tuple[Any, dict[str, float]] | None:
    """Under partial feedback, a log of purchases gives the round's costs or total, and what was played. Else None."""
    if rounds.feedback == "full" or not lists_purchases(by_calendar(table, rounds)):
        return None
    log, history, row = _round_in(table, rounds, moment, key, read=costs_from)
    if (totals := totals_for(history, rounds.feedback, is_usual=rounds.setup.layout.has_round_totals)) is not None:
        if math.isnan(totals[row].total):
            raise table.error("this round's total, or one of its amounts, is empty. Fill it in")
        return totals[row]
    costs, notes = _by_name(history, row, rounds, table), list(table.notes)
    amounts = round_amounts(table, rounds, moment, key)
    # Read for its amounts alone, the table would seem to leave its prices unused.
    table.notes[:] = notes
    booked = float(np.nansum([costs[name] * amount for name, amount in amounts.items()]))
    assert history.origin.keys is not None
    check_bill(log, history.origin.keys[row], booked)
    return booked if rounds.feedback == "total" else costs, amounts


def _round_in(
    table: Table, rounds: Rounds, moment: Moment | None, key: str | None, *, read: Callable[..., CostHistory]
) -> tuple[Table, CostHistory, int]:
    """The table with a round column, the same as a history, and the round's row in that."""
    table, reading = read_like_first(table, rounds), table.reading
    is_labelled = _has_round_column(table, rounds.names)
    history = read(labelled := table if is_labelled else as_one_round(table), directed=has_directions(rounds.names))
    table.reading = reading
    return labelled, history, _row_of(history, rounds, moment, key, is_labelled=is_labelled)


def _by_name(history: CostHistory, row: int, rounds: Rounds, table: Table) -> dict[str, float]:
    names, nameless, values = rounds.names, rounds.solver.nameless, history.blocks.row(row)
    is_by_place = not has_row_for_each_item(table) and not any(map(str.isdecimal, history.items))
    if nameless.items is None and len(history.items) == len(names) and (is_by_place or by_number(history)):
        return dict(zip(names, values[item_positions(history, nameless)].tolist(), strict=True))
    return by_name(dict(zip(history.items, values.tolist(), strict=True)), names, table)


def _has_round_column(table: Table, items: Sequence[str]) -> bool:
    if any(role == "round" for role, _ in table.reading.columns):
        return True
    return not set(table.names) <= set(items) and (bool(table.named(*ROUND_NAMES)) or table.dates(0) is not None)


def _row_of(history: CostHistory, rounds: Rounds, moment: Moment | None, key: str | None, *, is_labelled: bool) -> int:
    dates, count, source = history.origin.dates, len(history.rounds), history.origin.source
    if dates and moment:
        if (rows := np.flatnonzero(rounds.timeline.rows_of(moment, key, dates))).size == 1:
            return int(rows[0])
        dated = quoted(history.rounds[0]) + (f" to {quoted(history.rounds[-1])}" if count > 1 else "")
        raise InputError(
            f"{source} is dated {dated}, but this round is that of {moment.spelt()}. Give that round's file, or "
            "correct the date."
        )
    if count > 1:
        raise InputError(
            Note(f"{source}: this holds {count:,} rounds, and one is wanted.", flags="'rueless add' takes past rounds.")
        )
    label = history.rounds[0]
    is_other_number = is_labelled and key and key.isdecimal() and label != key and rounds.journal.keyed(label)
    if is_other_number or (dates and rounds.timeline.at(Moment.among(dates, 0))):
        raise InputError(
            f"{source} is for {quoted(label)}, which is another of the run's rounds. Give this round's file, or "
            "correct its round."
        )
    return 0


def round_features(tables: Sequence[Table], rounds: Rounds, moment: Moment | None, key: str | None) -> dict[str, Any]:
    """The ask's time or key picks the rows of a table that holds several rounds. Features by item go by name."""
    found: dict[str, FeatureSeries] = {}
    items_of: dict[str, list[int]] = {}
    for table in tables:
        features = FeatureTable(by_calendar(table, rounds), rounds.names, rounds.setup.layout.slots)
        picked = np.zeros(table.size, dtype=np.intp)
        if features.stamps is not None:
            picked = _picked(table, features.stamps, rounds.timeline, moment, key)
        found = added(found, series := features.series(picked, 1), table.source)
        if features.item_of is not None:
            items_of |= dict.fromkeys(series, features.item_of[(picked == 0) & (features.item_of >= 0)].tolist())
    values: dict[str, Any] = {name: next(series.by_round()) for name, series in found.items()}
    for name, items in items_of.items():
        values[name] = {rounds.names[item]: values[name][item] for item in items}
    return values


def _picked(table: Table, stamps: RoundLabels, timeline: Timeline, moment: Moment | None, key: str | None) -> Ints:
    """0 for each row of the round that is asked about, and -1 for the others."""
    is_ours = stamps.identities() == stamps.identities()[0]
    if stamps.dates and moment:
        is_ours = timeline.rows_of(moment, key, stamps.dates)
    elif not is_ours.all():
        if key is None:
            raise table.error(
                Note("it holds several rounds.", flags="Say which one this ask is for, with --time or --key")
            )
        is_ours = np.array([folded(label) == folded(key) for label in stamps.labels.tolist()])
    if not is_ours.any():
        name = moment.spelt() if stamps.dates and moment else key
        raise table.error(f"it has no row for the round {quoted(name)}. Check that the file is up to date")
    return np.where(is_ours, 0, -1)
