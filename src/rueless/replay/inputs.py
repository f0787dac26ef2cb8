"""The costs of a replay, from whatever the user holds them in, lined up with the oracle's items."""

import os
import re
from dataclasses import replace
from itertools import chain
from typing import Any

import narwhals.stable.v2 as nw
import numpy as np

from rueless.core.arrays import Floats
from rueless.core.edge_names import has_directions, item_key
from rueless.core.errors import InputError
from rueless.core.wording import amount, counted, quoted
from rueless.decide.fees import Fees, switching_fee
from rueless.decide.rounds.costs import first_fault, match_items
from rueless.decide.solving.oracle import Oracle
from rueless.formats.blocks import BlockMatrix
from rueless.formats.histories.aligned import amounts_played, costs_hinted
from rueless.formats.histories.gaps import charged_rounds, payable
from rueless.formats.histories.history import CostHistory, Origin, place, with_items
from rueless.formats.histories.reader import costs_from
from rueless.formats.tables.reader import read_table
from rueless.formats.tables.table import ReadOptions, Table
from rueless.replay.charges import Charges

_NUMBERED = re.compile(r"(\D*)(\d{1,9})")


def as_history(costs: Any, oracle: Oracle) -> CostHistory:
    if isinstance(costs, CostHistory):
        return costs
    if is_table(costs):
        table = as_table(costs)
        if set(table.names) == set(oracle.items or map(str, range(oracle.dim))):
            table.reading = replace(table.reading, columns=[("round", "none")])
        return costs_from(table, directed=has_directions(oracle.items or ()))
    matrix = _matrix(costs, "costs")
    if matrix.shape[1] != oracle.dim:
        raise _count_error("costs", matrix.shape[1], oracle)
    items = oracle.items or tuple(map(str, range(oracle.dim)))
    origin = Origin("costs", "row", BlockMatrix.of(np.arange(len(matrix))[:, None]), first=0)
    return CostHistory(BlockMatrix.of(matrix), items, None, (), origin)


def lined_up(history: CostHistory, oracle: Oracle, naming: Oracle | None = None) -> CostHistory:
    """With its items in the oracle's order, or an error that names the place of a cost that the oracle cannot take.

    ``naming`` is the same oracle with names for the items, where it has none.
    """
    history, start = with_items(history, item_positions(history, oracle)), 0
    for block in history.blocks:
        if fault := first_fault(naming or oracle, block, may_be_missing=True, may_be_closed=True):
            raise InputError(f"{place(history, start + fault.round, fault.item)}: {fault.message}")
        start += len(block)
    return history


def current_costs(
    current: Any,
    history: CostHistory,
    *,
    solution: Floats | None,
    fees: Floats | None,
    sign: int,
    closed: BlockMatrix | None,
) -> tuple[Charges, bool, list[str]]:
    """What the user's own decisions cost, whether the history holds no other costs, and notes.

    ``solution`` is a typical one of the solver's. ``fees`` and the flags ``closed`` are in the history's order.
    """
    if is_table(current):
        amounts, notes = amounts_played(as_table(current), history)
    else:
        amounts, notes = _shaped_like(history, current, "current"), []
        if not all(np.isfinite(block).all() for block in amounts):
            raise InputError("current must hold a finite amount of each item in each round, and 0 for one not used.")
    usual = float(np.median(np.concatenate([np.abs(block).sum(axis=1) for block in amounts])))
    if solution is not None and (expected := float(np.abs(solution).sum())) and not 0.7 < usual / expected < 1.4:
        notes.append(
            f"What you played adds up to {amount(usual)} in a typical round, and the solver's solution to "
            f"{amount(expected)}. Check that both answer one problem, or the comparison is unfair."
        )
    pairs = zip(chain.from_iterable(amounts), chain.from_iterable(closed or ()), strict=False)
    if breaches := sum(bool((played * flags).any()) for played, flags in pairs):
        notes.append(
            f"What you played uses a closed item in {counted(breaches, 'round')}. The policies may not, so the "
            "comparison is unfair to them. Check the closures."
        )
    charges, is_log_of_played, held, paid = Charges(), True, None, Fees()
    rounds = charged_rounds(history.blocks, history.missing > 0)
    for (costs, is_filled), played in zip(rounds, chain.from_iterable(amounts), strict=True):
        if (unpriced := np.flatnonzero(np.isinf(costs) & (played != 0))).size:
            raise InputError(
                f"{place(history, len(charges), unpriced[0])}: {quoted(history.items[unpriced[0]])} is closed and "
                "has no cost, but what you played uses it. Give its cost, or correct what was played."
            )
        fee = 0.0 if fees is None or held is None else float(switching_fee(held, played, fees))
        paid, held = paid.plus(Fees(fee, fee, int(held is not None and (played != held).any()))), played
        charges.add(payable(costs), played, is_filled, sign * fee)
        is_log_of_played = (
            is_log_of_played and is_filled is not None and bool((~np.isfinite(costs) | is_filled | (played != 0)).all())
        )
    charges.fees = None if fees is None else paid
    return charges, is_log_of_played, notes


def hinted_costs(hints: Any, history: CostHistory, oracle: Oracle) -> tuple[BlockMatrix, list[str]]:
    """Each round's hint in the oracle's order, and notes."""
    if is_table(hints):
        forecasts, notes = costs_hinted(as_table(hints), history)
    else:
        forecasts, notes = _shaped_like(history, hints, "hints"), []
    return forecasts.with_columns(item_positions(history, oracle)), notes


def _shaped_like(history: CostHistory, values: Any, name: str) -> BlockMatrix:
    matrix, shape = _matrix(values, name), (len(history.blocks), len(history.items))
    if matrix.shape != shape:
        raise InputError(f"{name} must be shaped like the costs, {shape}, not {matrix.shape}.")
    return BlockMatrix.of(matrix)


def as_table(source: Any) -> Table:
    return source if isinstance(source, Table) else read_table(source, ReadOptions())


def is_table(source: Any) -> bool:
    if isinstance(source, str | os.PathLike | Table):
        return True
    try:
        return isinstance(nw.from_native(source, pass_through=True), nw.DataFrame | nw.LazyFrame)
    except nw.exceptions.DuplicateError as error:
        raise InputError(f"Each column needs its own name. {error}") from error


def _matrix(values: Any, name: str) -> Floats:
    wanted = f"{name} must be a path, a data frame, or numbers with one row a round and one column an item"
    try:
        if np.iscomplexobj(values):
            raise TypeError("these are complex")
        matrix: Floats = np.ma.filled(np.ma.asarray(values, dtype=np.float64), np.nan)
    except (TypeError, ValueError, OverflowError) as error:
        raise InputError(f"{wanted}: {error}.") from error
    if matrix.ndim != 2 or not matrix.size:
        raise InputError(f"{wanted}, but its shape is {matrix.shape}.")
    return matrix


def by_number(history: CostHistory) -> list[int] | None:
    """Each item's column, where the columns are named by one word and the numbers from 0 or 1, in any order."""
    parts = [_NUMBERED.fullmatch(item) for item in history.items]
    if not all(parts) or len({part[1].casefold() for part in parts if part}) > 1:
        return None
    numbers = [int(part[2]) for part in parts if part]
    if min(numbers) in (0, 1) and sorted(numbers) == list(range(min(numbers), min(numbers) + len(numbers))):
        return sorted(range(len(numbers)), key=numbers.__getitem__)
    return None


def item_positions(history: CostHistory, oracle: Oracle) -> list[int]:
    source = history.origin.source
    if oracle.items is None:
        if len(history.items) != oracle.dim:
            raise _count_error(source, len(history.items), oracle)
        return by_number(history) or list(range(oracle.dim))
    spelling = {item_key(item): item for item in oracle.items}
    exact = set(oracle.items)
    given = [item if item in exact else spelling.get(item_key(item), item) for item in history.items]
    try:
        return match_items(oracle.items, given)
    except InputError as error:
        raise InputError(f"{source}: {error}") from None


def _count_error(source: str, count: int, oracle: Oracle) -> InputError:
    return InputError(f"{source}: each round has {counted(count, 'cost')}, but the solver takes {oracle.dim:,}.")
