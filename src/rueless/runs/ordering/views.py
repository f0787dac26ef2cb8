"""What the page and the API are shown of an ordering run, as plain records."""

from dataclasses import dataclass, replace
from functools import partial
from typing import Any

from rueless.core.checks import folded
from rueless.order.labels import ClassNames
from rueless.order.screening.notes import wild_notes
from rueless.runs.ordering.asks import OrderingAsks
from rueless.runs.ordering.figures import scored_rows, stopping_of
from rueless.runs.ordering.learner import RunLearner
from rueless.runs.views import Counts, PastAnswer, shown

_SEARCHED_CHARACTERS = 300


@dataclass(frozen=True, kw_only=True)
class RowAnswer(PastAnswer):
    """``cells`` are pairs, as written, since JavaScript reorders the keys of an object, and 0046 is not 46."""

    cells: list[tuple[str, str]]


@dataclass(frozen=True, kw_only=True)
class PoolOverview:
    """What the page opens with.

    Attributes:
        classes: Those among the labels. None for amounts.
        standing: Where a run that stops early stands, and ``stopping`` its figures.
        guessed: How many rows were predicted and then told, and ``mean_error`` their mean absolute error.
    """

    counts: Counts
    target: str
    rows: int
    labelled: int
    remaining: int
    classes: list[str] | None
    standing: str | None
    stopping: dict[str, Any]
    hides_guesses: bool
    guessed: int
    mean_error: float | None
    notes: list[str]


def row_answer(asks: OrderingAsks, row: int, turn: int = 1) -> RowAnswer:
    """An ask that is open shows nothing of the answers that others gave."""
    answer, pool = asks.past_answer(row, _title(asks, row)), asks.pool
    if pool.team.holds.get(row) == turn:
        answer = replace(answer, proposal=shown(asks.proposal_of(pool.latest_asks[row])), status="pending", value=None)
    names = answer.proposal.get("values") or pool.values(row, asks.roles.target)
    return RowAnswer(**vars(answer), cells=[(name, pool.cells[name][row]) for name in names])


def searched_text(asks: OrderingAsks, row: int) -> str:
    cells = (column[row][:_SEARCHED_CHARACTERS] for column in asks.pool.cells.values())
    return folded(" ".join([asks.id_of(row), _title(asks, row), *cells]))


def overview_of(asks: OrderingAsks, learner: RunLearner) -> PoolOverview:
    pool, stopping, kind = asks.pool, stopping_of(asks, learner), asks.numbering()
    errors = [abs(each.miss) for each in scored_rows(asks, learner)]
    wild = wild_notes(learner.find_wild(), partial(_title, asks), "Correct it below if it is a slip.")
    return PoolOverview(
        counts=asks.counts(),
        target=asks.roles.target or "label",
        rows=pool.size,
        labelled=len(pool.labels),
        remaining=pool.unasked,
        classes=sorted(map(str, kind.names), key=str.casefold) if isinstance(kind, ClassNames) else None,
        standing=stopping.standing,
        stopping=stopping.figures,
        hides_guesses=asks.setup.options.hides_guesses,
        guessed=len(errors),
        mean_error=sum(errors) / len(errors) if errors else None,
        notes=[*kind.notes, *wild],
    )


def _title(asks: OrderingAsks, row: int) -> str:
    return f"Row {asks.pool.keys[row] if asks.pool.keys else row + 1}"
