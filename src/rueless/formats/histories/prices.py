"""Which columns give each row's cost for one unit. A log of purchases may give an amount and a total instead."""

import re
import shlex
from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from rueless.core.arrays import Floats
from rueless.core.checks import folded
from rueless.core.notes import Note
from rueless.core.wording import quoted
from rueless.formats.tables.table import Table

# A column with one of these words in its name counts what was bought, unless it also has one for money or a rate.
_QUANTITY = re.compile(
    r"quantit(y|ies|é|à)|qty|qnty|amount|amt|units|volume|vol|count|pieces|pcs|weight|bought|ordered|purchased"
    r"|kgs?|kilos|lbs|tons|tonnes|lit(re|er)s|gallons|kwh|mwh|boxes|cases|packs|pallets|menge|anzahl|cantidad"
)
_NO_QUANTITY = {"per", "price", "cost", "paid", "rate", "tax", "vat", "discount"}
_UNIT_PRICE = re.compile(
    r"(unit ?(price|cost)|(price|cost) (each|per (unit|item|piece|kg|lb|ton(ne)?|l|lit(re|er)|gallon|[km]wh)))"
    r"( (eur|usd|gbp|chf))?"
)
_WORD = re.compile(r"[A-Z]?[^\W\d_A-Z]+|[A-Z]+(?![^\W\d_A-Z])")


class PriceColumns(NamedTuple):
    """The columns that give a row's cost. ``value`` is for one unit or, if ``is_total``, for the whole ``amount``."""

    value: int
    amount: int | None = None
    is_total: bool = False

    @property
    def columns(self) -> tuple[int, ...]:
        return (self.value,) if self.amount is None else (self.value, self.amount)

    def amounts(self, table: Table) -> Floats:
        """Each row's amount, which is 1 where there is no such column."""
        return np.ones(table.size) if self.amount is None else table.required_numbers(self.amount)

    def unit_costs(self, table: Table) -> Floats:
        """Each row's cost for one unit: NaN for a total without an amount, and infinity for a closed item."""
        if (values := table.costs(self.value)) is None:
            raise table.not_numbers(self.value)
        if not self.is_total:
            return values
        amounts = self.amounts(table)
        return np.where(np.isinf(values), values, values / np.where(amounts == 0, np.nan, amounts))


def price_columns(table: Table, named: Mapping[str, str], found: int | None) -> PriceColumns | None:
    """Choose the columns that give the costs.

    ``named`` are the user's columns by role, and ``found`` is the column that seems to hold the costs, if any.

    Raises:
        InputError: There is a quantity, and the user has not said whether the costs are per unit.
    """
    given = {role: table.find(named[role], f"--column {role}") for role in ("cost", "amount") if role in named}
    if "cost" in given:
        return PriceColumns(given["cost"], given.get("amount"))
    amounts = [given["amount"]] if "amount" in given else _quantities(table)
    if (total := total_column(table, named)) is not None:
        if len(amounts) != 1 or amounts == [total]:
            raise table.error(
                Note(
                    "a total needs the amount that it paid for.",
                    flags="Name that with --column amount=NAME or, if each row is one unit, pass --column cost=NAME",
                )
            )
        return PriceColumns(total, amounts[0], is_total=True)
    if found is None and len(prices := _unit_prices(table)) == 1:
        has_amount = len(amounts) == 1 and next(table.pieces()).costs(amounts[0]) is not None
        return PriceColumns(prices[0], amounts[0] if has_amount else None)
    if amounts := [each for each in amounts if each != found and not _is_all_ones(table, each)]:
        amount, cost = table.names[amounts[0]], "NAME" if found is None else table.names[found]
        raise table.error(
            Note(
                f"beside {quoted(amount)}, a cost may be for one unit or for the whole row.",
                flags=f"If it is for one unit, pass {_flag('cost', cost)}. If it is the row's total, pass "
                f"{_flag('amount', amount)} {_flag('total', cost)}",
            )
        )
    return None if found is None else PriceColumns(found)


def total_column(table: Table, named: Mapping[str, str]) -> int | None:
    """In a long table, the one that holds what was paid: as the user named it or, beside no price, one called total."""
    if "cost" in named:
        return None
    if "total" in named:
        return table.find(named["total"], "--column total")
    return None if table.named("cost") or _unit_prices(table) else next(iter(table.named("total")), None)


def has_amounts(table: Table, named: Mapping[str, str]) -> bool:
    return "amount" in named or bool(set(_quantities(table)) - {total_column(table, named)})


def is_priced_by_row(table: Table) -> bool:
    """Whether the columns' names are those of a log of purchases, and not those of items."""
    return bool(_unit_prices(table) or (_quantities(table) and table.named("price", "cost", "paid")))


def played_columns(table: Table, named: Mapping[str, str], found: int | None) -> PriceColumns | None:
    """Choose the column of amounts in a table of what was played. It need not have every column that is ``named``."""
    columns = [
        *table.named(folded(named.get("amount", "amount"))),
        *table.named("amount"),
        *_quantities(table),
        *table.named(folded(named.get("cost", "cost"))),
        *([] if found is None else [found]),
    ]
    # What was paid may be called the amount.
    columns = [each for each in columns if each not in table.named(folded(named.get("total", "total")))]
    if not columns:
        return None
    is_log = "amount" in named or bool(table.named(folded(named.get("total", "total"))))
    return PriceColumns(columns[0], columns[0] if is_log else None)


def _unit_prices(table: Table) -> list[int]:
    """The columns whose names say that they hold the price of one unit."""
    names = (re.sub(r"\(.*\)", "", name).replace("/", " per ") for name in table.names)
    return [column for column, name in enumerate(names) if _UNIT_PRICE.fullmatch(folded(" ".join(_WORD.findall(name))))]


def _quantities(table: Table) -> list[int]:
    """The columns of numbers that are named like a quantity."""
    found = []
    for column, name in enumerate(table.names):
        words = {folded(name), *map(folded, _WORD.findall(name))}
        is_named_so = any(map(_QUANTITY.fullmatch, words)) and words.isdisjoint(_NO_QUANTITY) and "/" not in name
        if is_named_so and column not in table.unreadable and _has_numbers(table, column):
            found.append(column)
    return found


def _is_all_ones(table: Table, column: int) -> bool:
    return all(np.isin(piece.texts(column), ("1", "1.0")).all() for piece in table.pieces())


def _has_numbers(table: Table, column: int) -> bool:
    """Whether a cell starts with a number. A unit may follow, as in ``10 kg``."""
    return any(cell[:1].isdigit() for cell in next(table.pieces()).texts(column).tolist())


def _flag(role: str, name: str) -> str:
    return f"--column {shlex.quote(f'{role}={name}')}"
