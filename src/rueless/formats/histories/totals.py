"""A log of purchases that gives only what each round came to, and what was bought in it."""

import math
from typing import NamedTuple

import numpy as np

from rueless.core.arrays import Floats, Texts
from rueless.core.errors import InputError
from rueless.core.notes import Note
from rueless.formats.histories.history import CostHistory, Purchase
from rueless.formats.histories.log import gathered
from rueless.formats.histories.prices import PriceColumns
from rueless.formats.histories.rounds import RoundLabels, stamps_in
from rueless.formats.tables.table import Table


class Bills(NamedTuple):
    """The totals of a long log in which the lines of one time make one bill.

    Attributes:
        by_round: Their sum for each round's key.
        has_several_items: Whether some bill has more than one item. Otherwise a line's total is simply that item's.
        is_evident: As in `RoundTotals`.
    """

    by_round: dict[object, float]
    has_several_items: bool
    is_evident: bool


def bills_in(
    table: Table, rounds: tuple[int, ...], keys: tuple[int, ...], column: int, amounts: Floats
) -> Bills | None:
    """None unless each bill's total stands on one of its lines, or alike on all of them.

    A bill with a line that lacks its amount has no total that could be used.
    """
    values = table.costs(column)
    if values is None or np.isinf(values).any():
        return None
    stamps = stamps_in(table, rounds)
    names = list(zip(*(table.texts(key).tolist() for key in keys), strict=True))
    rows_by_bill: dict[object, list[int]] = {}
    for row, bill in enumerate(stamps.identities().tolist()):
        rows_by_bill.setdefault(bill, []).append(row)
    by_round, round_keys = dict[object, float](), _round_keys(table, stamps).tolist()
    shared_totals, has_blanks = set[float](), False
    for rows in rows_by_bill.values():
        given = values[rows][~np.isnan(values[rows])]
        if np.unique(given).size > 1 or 1 < given.size < len(rows):
            return None
        total = float(given[0]) if given.size and not np.isnan(amounts[rows]).any() else math.nan
        by_round[round_keys[rows[0]]] = by_round.get(round_keys[rows[0]], 0.0) + total
        if given.size and len({names[row] for row in rows}) > 1:
            shared_totals.add(float(given[0]))
            has_blanks |= given.size == 1
    return Bills(by_round, has_several_items=bool(shared_totals), is_evident=has_blanks or len(shared_totals) > 1)


def _round_keys(table: Table, stamps: RoundLabels) -> Floats | Texts:
    return (stamps if table.reading.every is None else gathered(table, stamps)).identities()


def check_lines(table: Table, rounds: tuple[int, ...], prices: PriceColumns, key: object, booked: float) -> None:
    """Refuse to book a round of purchases at anything but what its lines add up to. ``key`` is the round's."""
    rows = np.flatnonzero(_round_keys(table, stamps_in(table, rounds)) == key)
    amounts, values = prices.amounts(table)[rows], table.required_numbers(prices.value)[rows]
    for column, is_blank in ((prices.amount, np.isnan(amounts)), (prices.value, np.isnan(values) & (amounts != 0))):
        if is_blank.any():
            raise table.error("this is empty, so the bill is not known. Fill it in", int(rows[is_blank][0]), column)
    paid = float(np.nansum(values if prices.is_total else values * amounts))
    if not math.isclose(paid, booked, rel_tol=1e-9):
        raise table.error(
            f"its lines add up to {paid:g}, but the amounts at their mean prices come to {booked:g}, as they may after "
            "a return. Give each item one line, with its net amount"
        )


def purchases_of(amounts: CostHistory, totals: Floats) -> list[Purchase]:
    rows = (row for block in amounts.blocks for row in np.nan_to_num(block))
    return [
        Purchase(total, {amounts.items[item]: float(row[item]) for item in np.flatnonzero(row)})
        for total, row in zip(totals.tolist(), rows, strict=True)
    ]


def totals_for(history: CostHistory, feedback: str | None, *, is_usual: bool = False) -> list[Purchase] | None:
    """Each round's total, if a run with this feedback is to read the history so. ``feedback`` may be still open.

    ``is_usual`` says that the run's earlier logs had the totals of whole rounds.

    Raises:
        InputError: The history has only totals and they do not suit the feedback, or it is in doubt what they are.
    """
    if (totals := history.totals) is None:
        return None
    source = history.origin.source
    if not totals.may_be_lines:
        if feedback in (None, "total"):
            return totals.rounds
        cause = f"{source} has only each round's total, which serves only a live run whose feedback is 'total'."
        raise InputError(
            Note(cause, flags="If each total is for its own line, name the amount with --column amount=NAME.")
        )
    if feedback == "total" and (totals.is_evident or is_usual):
        return totals.rounds
    doubt = f"{source}: the lines of a round share one total, which could be each line's or the whole round's."
    if feedback == "total":
        raise InputError(f"{doubt} Write what the whole round came to on one of its lines, and leave the others empty.")
    if feedback is None and totals.is_evident:
        raise InputError(f"{doubt} If it is the round's, start with the feedback 'total', and otherwise with 'used'.")
    return None
