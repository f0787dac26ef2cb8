"""What the page and the API are shown of an ordering run, as plain records."""

from dataclasses import dataclass, replace
from functools import partial
from itertools import islice
from typing import Any

import numpy as np

from rueless.core.arrays import evenly_spaced
from rueless.core.checks import folded
from rueless.core.wording import quoted
from rueless.order.finding.search import SOUGHT
from rueless.order.labels import ClassNames
from rueless.order.screening.notes import wild_notes
from rueless.order.tags import TagSets
from rueless.runs.ordering.asks import OrderingAsks
from rueless.runs.ordering.figures import scored_rows, stopping_of
from rueless.runs.ordering.learner import RunLearner
from rueless.runs.views import Counts, PastAnswer, shown

_SEARCHED_CHARACTERS, _MOST_QUEUED, _MOST_PLOTTED = 300, 20, 200
_OPPOSITES = {"1": "0", "true": "false", "yes": "no", "include": "exclude", "relevant": "irrelevant"}


@dataclass(frozen=True, kw_only=True)
class RowAnswer(PastAnswer):
    """``cells`` are pairs, as written, since JavaScript reorders the keys of an object, and 0046 is not 46."""

    cells: list[tuple[str, str]]


@dataclass(frozen=True, kw_only=True)
class PoolOverview:
    """What the page opens with.

    Attributes:
        classes: Those that are allowed or have been told. None for amounts.
        is_team: Whether it matters who labels.
        has_goal: Whether a promise is wanted, on the errors or on the recall.
        promises: How many batches of rows have their promise.
        search: Under ``find``, the class sought, the label for the other rows, and the rows read and found so far.
        queue: The rows that a person should look at again, each with its id, its title and the reason.
        standing: Where a run that stops early stands, and ``stopping`` its figures.
        guessed: How many rows were predicted and then told, and ``mean_error`` their mean absolute error.
    """

    counts: Counts
    target: str
    rows: int
    labelled: int
    remaining: int
    classes: list[str] | None
    has_tags: bool
    is_team: bool
    has_goal: bool
    promises: int
    search: dict[str, Any] | None
    queue: list[dict[str, str]]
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
    stopper = learner.engine_for_guesses().stopper if asks.setup.options.max_error is not None else None
    cohorts = stopper.cohorts if stopper else []
    is_recall_proven = not cohorts and bool(stopping.figures.get("assurance"))
    unanswered = (row for each in cohorts if each.proof is None for row in each.unanswered.tolist())
    reasons = {
        row: "Skipped in the audit, so it counts as wrong."
        for row in unanswered
        if row not in pool.labels and row not in pool.team.holds
    }
    for row in sorted(pool.team.disputed):
        votes = (f"{quoted(each.value)}{f' from {each.by}' if each.by else ''}" for each in pool.team.votes[row])
        # Whoever is asked for another opinion must not see these.
        if row in pool.team.given_up or not asks.setup.options.recheck:
            reasons[row] = f"The labels disagree: {', '.join(votes)}."
    return PoolOverview(
        counts=asks.counts(),
        target=asks.roles.target or "label",
        rows=pool.size,
        labelled=len(pool.labels),
        remaining=pool.unasked,
        classes=sorted(map(str, kind.names), key=str.casefold) if isinstance(kind, ClassNames) else None,
        has_tags=isinstance(kind, TagSets),
        is_team=asks.setup.options.recheck or bool(pool.team.seen),
        has_goal=bool(asks.setup.options.recall) or any(each.rows.size for each in cohorts),
        promises=sum(each.proof is not None for each in cohorts) + int(is_recall_proven),
        search=_search(asks),
        queue=[queued(asks, row, reason) for row, reason in islice(reasons.items(), _MOST_QUEUED)],
        standing=stopping.standing,
        stopping=stopping.figures,
        hides_guesses=asks.setup.options.hides_guesses,
        guessed=len(errors),
        mean_error=sum(errors) / len(errors) if errors else None,
        notes=[*kind.notes, *wild],
    )


def queued(asks: OrderingAsks, row: int, reason: str) -> dict[str, str]:
    return {"id": asks.id_of(row), "title": _title(asks, row), "reason": reason}


def _search(asks: OrderingAsks) -> dict[str, Any] | None:
    if asks.setup.options.find is None or not isinstance(kind := asks.numbering(), ClassNames):
        return None
    sought, *others = map(str, kind.names)
    found = np.cumsum([0, *(kind.number(label) == SOUGHT for label in asks.pool.labels.values())])
    read, opposite = evenly_spaced(found.size, _MOST_PLOTTED), _OPPOSITES.get(sought.lower(), f"not {sought}")
    # Where there are several other classes, one key cannot say which is meant.
    other = opposite if opposite in others or not others else None if others[1:] else others[0]
    return {"sought": sought, "other": other, "read": read.tolist(), "found": found[read].tolist()}


def _title(asks: OrderingAsks, row: int) -> str:
    return f"Row {asks.pool.keys[row] if asks.pool.keys else row + 1}"
