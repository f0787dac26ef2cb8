"""Sheets that go out with a blank answer column, and the answers and costs that come back."""

from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any, cast

import numpy as np

from rueless.core.arrays import TEXT, Floats
from rueless.core.cells import BadCell, Notation, as_numbers, is_missing
from rueless.core.errors import InputError
from rueless.core.wording import quoted
from rueless.formats.grid import Grid
from rueless.formats.table import Table
from rueless.formats.writer import unused_name
from rueless.runs.run import Answer, Proposal, Run
from rueless.runs.sheets import table_of

if TYPE_CHECKING:
    from rueless.runs.deciding import DecidingRun

_OURS = ("id", "key", "prediction", "std", "confidence", "answer")


def sheet_of(run: Run, proposals: Sequence[Proposal]) -> Table:
    """A row for each proposal or, where costs are told item by item, for each item whose cost is wanted."""
    records: list[dict[str, Any]] = []
    for each in proposals:
        named = {"id": each.id, "key": each.key}
        if each.row is not None:
            cells = cast(Any, run)._live.cells
            shown = {unused_name(name, _OURS, "pool_"): cells[name][each.row] for name in each.values or ()}
            records.append(
                {**named, **shown, "prediction": each.prediction, "std": each.std, "confidence": each.confidence}
            )
        elif (deciding := cast("DecidingRun", run))._feedback == "total":
            records.append({**named, "items": ", ".join(each.items or ())})
        else:
            items, used = deciding._names if deciding._feedback == "full" else each.items or (), each.items or {}
            records += [{**named, "item": item, "amount": used.get(item, 0)} for item in items]
    names = [name for name in records[0] if name not in _OURS or any(each[name] is not None for each in records)]
    rows = [[*(each[name] for name in names), None] for each in records]
    return table_of([*names, "answer"], rows, run._setup.get("layout"))


def answers_in(table: Table, run: Run) -> tuple[list[Answer], int]:
    """The answers, and how many proposals were left blank."""
    layout = run._setup.get("layout", {})
    columns = table.named("answer") or table.named(str(layout.get("target")).casefold())
    ids, keys = table.named("id"), table.named("key") or table.named(str(layout.get("key")).casefold())
    if layout.get("key") and ids and not table.texts(ids[0])[0].lower().startswith(run._prefix):
        ids = []
    if not columns or not (ids or keys):
        raise table.error(
            "a sheet of answers needs the columns 'id', or 'key', and 'answer'. 'rueless ask --out' writes one"
        )
    names, texts = table.texts((ids or keys)[0]).tolist(), table.texts(columns[0]).tolist()
    values = texts if takes_words(run) else _numbers(table, columns[0]).tolist()
    rows_by_name: dict[Any, list[int]] = {}
    is_itemised = run.job == "decide" and cast("DecidingRun", run)._feedback != "total"
    for row, name in enumerate(names):
        if not name and not is_missing(texts[row]):
            raise table.error("this answer has no id. Put it beside its proposal, or delete it", row)
        rows_by_name.setdefault(name if is_itemised else row, []).append(row)
    answers = []
    for rows in rows_by_name.values():
        if filled := [row for row in rows if not is_missing(texts[row])]:
            value = _itemised(table, filled, values, run) if is_itemised else values[rows[0]]
            proposal, key = (names[rows[0]], None) if ids else (None, names[rows[0]])
            answers.append(Answer(proposal, key, value, f"{table.source}, {table.line(filled[0])}: "))
    return answers, len(rows_by_name) - len(answers)


def typed_value(text: str, run: Run, notation: Notation) -> Any:
    """A value as a person typed it."""
    if takes_words(run):
        return text.strip()
    try:
        numbers = as_numbers(np.array([text.strip()], dtype=TEXT), notation)
    except BadCell as bad:
        raise InputError(f"{bad.cause.removesuffix('.')}.") from None
    if numbers is None and run.job == "order":
        raise InputError(
            f"{quoted(text)} is not a number, and this run predicts numbers. Text needs the model 'classes'."
        )
    if numbers is None or np.isnan(numbers[0]):
        raise InputError(f"{quoted(text)} is not a number. If the value will never be known, skip the ask.")
    return float(numbers[0])


def one_round(table: Table, run: Run, *, is_hint: bool = False) -> Floats:
    """The costs in one wide row or in a table of items, in the run's order, with NaN for those left out."""
    from rueless.formats.costs import costs_from
    from rueless.problems.edge_names import has_directions

    if run.job != "decide":
        raise InputError(f"{'--hint' if is_hint else '--costs'} is for a deciding run, and this one orders a pool.")
    deciding, roles = cast("DecidingRun", run), {role for role, _ in table.reading.columns}
    is_long = bool(
        {"item", "source"} & roles or table.named("item") or (table.named("source") and table.named("target"))
    )
    if "round" not in roles and (set(table.names) <= set(deciding._names) or not _has_rounds(table)):
        table = _with_round(table) if is_long else table
        table.reading = replace(
            table.reading, columns=[*table.reading.columns, ("round", table.names[0] if is_long else "none")]
        )
    history = costs_from(table, directed=has_directions(deciding._names))
    if len(history.rounds) != 1:
        raise table.error(
            f"this holds {len(history.rounds):,} rounds, and one is wanted. 'rueless add' takes past rounds"
        )
    if deciding._oracle.items is None and len(history.items) == deciding._oracle.dim:
        from rueless.replay.inputs import item_positions

        return np.asarray(history.costs[0, item_positions(history, deciding._oracle)])
    return _by_name(dict(zip(history.items, history.costs[0].tolist(), strict=True)), deciding._names, table)


def takes_words(run: Run) -> bool:
    return run.job == "order" and bool(cast(Any, run)._is_of_classes)


def _numbers(table: Table, column: int) -> Floats:
    if (numbers := table.numbers(column)) is None:
        raise table.not_numbers(column, "Give a number, or leave it blank. Text needs the model 'classes'")
    return numbers


def _itemised(table: Table, rows: list[int], values: list[Any], run: Run) -> Floats:
    items, costs = table.texts(table.find("item", "This run's sheet")), dict[str, float]()
    for row in rows:
        if costs.setdefault(items[row], values[row]) != values[row]:
            raise table.error(f"{quoted(items[row])} has another cost above. Keep one of the rows", row)
    return _by_name(costs, cast("DecidingRun", run)._names, table)


def _by_name(costs: dict[str, float], names: Sequence[str], table: Table) -> Floats:
    from rueless.problems.edge_names import item_key

    exact, alike = (
        {name: place for place, name in enumerate(names)},
        {item_key(name): place for place, name in enumerate(names)},
    )
    vector = np.full(len(names), np.nan)
    for name, cost in costs.items():
        # A sheet guards a name that looks like a formula with an apostrophe.
        place = exact.get(name, exact.get(name.removeprefix("'"), alike.get(item_key(name))))
        if place is None or not np.isnan(vector[place]):
            raise table.error(
                f"{quoted(name)} {'is no item of this run' if place is None else 'stands twice'}. Correct it"
            )
        vector[place] = cost
    return vector


def _has_rounds(table: Table) -> bool:
    from rueless.formats.rounds import ROUND_NAMES

    return bool(table.named(*ROUND_NAMES)) or table.dates(0) is not None


def _with_round(table: Table) -> Table:
    cells = np.stack([np.full(table.lines.size, "1", TEXT), *map(table.texts, range(len(table.names)))], axis=1)
    reading = table.reading if isinstance(table, Grid) else replace(table.reading, notation=Notation())
    names = [unused_name("round", table.names, "_"), *table.names]
    wider = Grid(table.source, names, cells, table.lines, reading, getattr(table, "separator", None))
    wider.notes = table.notes
    return wider
