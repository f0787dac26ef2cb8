"""How an ordering run stands: the errors of its guesses so far, and how near it is to its promise."""

from typing import Any, NamedTuple

import numpy as np

from rueless.core.notes import Conclusion
from rueless.core.wording import counted, listed, quoted
from rueless.order.engine import OrderingEngine
from rueless.order.finding.search import Search
from rueless.order.finding.wording import search_standing
from rueless.order.gaussian.committee import Z90
from rueless.order.stopping.stopper import Stopper
from rueless.order.stopping.wording import small_classes, small_classes_note, standing_of
from rueless.order.team import Team
from rueless.runs.ordering.asks import OrderingAsks
from rueless.runs.ordering.learner import RunLearner
from rueless.runs.views import PROGRAM


class Scored(NamedTuple):
    """A row that was predicted and then told. ``miss`` is its error or, for a class, 1 if the guess was wrong."""

    row: int
    miss: float
    spread: float | None


class Stopping(NamedTuple):
    """Where a run that stops early stands, as figures of its status and in words. Other runs have neither."""

    figures: dict[str, Any]
    standing: Conclusion | None


def scored_rows(asks: OrderingAsks, learner: RunLearner) -> list[Scored]:
    """Wild labels are left out."""
    pool, scored = asks.pool, []
    rows = pool.labels.keys() - {each.row for each in learner.find_wild()}
    for row, ask in pool.asks.items():
        if (guess := ask.prediction) is None or row not in rows:
            continue
        if not asks.is_of_classes:
            scored.append(Scored(row, guess - pool.labels[row], ask.spread))
        # A number between two classes is no guess of either.
        elif not isinstance(guess, float) or guess.is_integer():
            scored.append(Scored(row, float(not asks.is_same(guess, pool.labels[row])), ask.spread))
    return scored


def error_figures(asks: OrderingAsks, learner: RunLearner) -> dict[str, Any]:
    pool, (rows, misses, spreads) = asks.pool, np.array(scored_rows(asks, learner), dtype=float).reshape(-1, 3).T
    weights, has_intervals = pool.weights[rows.astype(np.intp)], rows.size and not asks.is_of_classes
    return {
        "rows": pool.size,
        "in_hand": len(pool.in_hand),
        "remaining": pool.unasked,
        "loss": float(np.average(misses**2, weights=weights)) if weights.any() else None,
        "coverage": float((np.abs(misses) <= Z90 * spreads).mean()) if has_intervals else None,
    }


def stopping_of(asks: OrderingAsks, learner: RunLearner) -> Stopping:
    if not asks.setup.options.stops_early or (staging := (engine := learner.engine_for_guesses()).staging) is None:
        return Stopping({}, None)
    pool, promise, remaining = asks.pool, engine.assurance(), engine.to_ask()
    figures: dict[str, Any] = {
        "remaining": remaining,
        "labels_needed": staging.needed(),
        "assurance": promise and vars(promise),
    }
    if isinstance(staging, Search):
        figures |= {"found": staging.found, "left": staging.left(), "proven_recall": staging.proven_recall()}
        sentences = search_standing(staging, asks.numbering(), is_open=bool(remaining or pool.open_rows))
        standing = Conclusion(*sentences)
    else:
        standing = _standing_of_promise(asks, engine, staging)
    if promise and (programs := [name for name in pool.team.seen if name.startswith(PROGRAM)]):
        standing = standing.followed_by(f"The answers of {listed(programs)} count as true here, right or not.")
    return Stopping(figures, standing)


def _standing_of_promise(asks: OrderingAsks, engine: OrderingEngine, stopper: Stopper) -> Conclusion:
    pool, remaining = asks.pool, engine.to_ask()
    told = (ask for row, ask in pool.asks.items() if row in pool.labels)
    shown = sum(not ask.is_hidden and ask.prediction is not None for ask in told)
    standing = standing_of(
        stopper,
        to_ask=remaining,
        open_asks=len(pool.open_rows),
        skipped=pool.given_up,
        shown=shown,
        is_spent=engine.wants > remaining,
    )
    notes = small_classes_note(small_classes(stopper, asks.numbering()))
    return standing.followed_by(*notes) if notes else standing


def team_figures(team: Team) -> tuple[dict[str, Any], list[str]]:
    """The figures and notes on the labellers, where there are named ones or disputed rows."""
    labellers, notes = team.labellers(), []
    for name, each in labellers.items():
        agreement = f", and agrees with {each['agreement']:.0%} of" if each["compared"] else ""
        others = f" {counted(each['compared'], 'other answer')} to the same rows" if each["compared"] else ""
        notes.append(f"{quoted(name)} has given {counted(each['labels'], 'label')}{agreement}{others}.")
    if team.disputed:
        notes.append(
            f"The labels disagree in {counted(len(team.disputed), 'row')}. A majority or a correction settles that."
        )
    return {"disputed": len(team.disputed), "labellers": labellers} if notes else {}, notes
