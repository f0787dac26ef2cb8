"""What a live run must be given to go on from a replay, and the decision with which it then begins."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import chain
from typing import Any

import numpy as np

from rueless.core.catalogue import POLICIES
from rueless.core.errors import InputError
from rueless.core.json_values import as_json
from rueless.decide.engine import DecidingEngine
from rueless.decide.options import DecidingOptions
from rueless.decide.rounds.inputs import RoundInputs
from rueless.decide.solving.oracle import Oracle
from rueless.formats.blocks import rows_of
from rueless.formats.histories.gaps import filled
from rueless.formats.histories.history import CostHistory, has_gaps_to_fill
from rueless.problems.problem import problem_behind
from rueless.replay.known import KnownBefore
from rueless.replay.variants import Request, following, skipped_cells


@dataclass(frozen=True, kw_only=True)
class GoingLive:
    """The commands and the Python in a report are both written from this. The names are those of `start_run`.

    Attributes:
        options: The options of the start that differ from their defaults.
        past: The replay's tables that the start takes beside the history: ``features``, ``hints`` and ``closed``.
        request: That of the next round, if the rounds had any.
        closed: The items that are still closed. None if none ever was.
    """

    options: dict[str, Any]
    past: tuple[str, ...]
    request: Request
    closed: list[str] | None

    @property
    def each_round(self) -> list[str]:
        """What each ask is to be given anew, by the names of `Run.ask`."""
        return [name for table, name in (("features", "features"), ("hints", "hint")) if table in self.past]


def going_live(
    oracle: Oracle,
    history: CostHistory,
    known: KnownBefore,
    names: Sequence[str],
    *,
    options: DecidingOptions,
    tables: Mapping[str, Any],
) -> GoingLive:
    """``history`` has the oracle's order of items. ``options`` has the policy that was judged, as an object."""
    policy = options.policy
    if not policy.takes_requests:
        # These are the published policies, which plan for a number of rounds.
        options = replace(options, horizon=len(history.blocks))
    if policy.name in POLICIES and policy == POLICIES[policy.name]():
        options = replace(options, policy=policy.name)
    changed = options.changed()
    if history.missing:
        # From a history with gaps, a start may infer another feedback.
        changed["feedback"] = options.feedback
    last = known.requests[-1] if known.requests else None
    return GoingLive(
        options=changed,
        past=tuple(name for name, table in tables.items() if table is not None),
        request=following(oracle, last, last),
        closed=_still_closed(history, known, names),
    )


def _still_closed(history: CostHistory, known: KnownBefore, names: Sequence[str]) -> list[str] | None:
    """The hour that a clock change skips is no closure of the user's."""
    if known.closed is None:
        return None
    skipped, closed, has_closures = skipped_cells(history), list[int](), False
    for round, flags in enumerate(chain.from_iterable(rows_of(known.closed))):
        closed = [item for item in np.flatnonzero(flags).tolist() if item not in skipped.get(round, ())]
        has_closures |= bool(closed)
    return [names[item] for item in closed] if has_closures else None


def next_decision(
    oracle: Oracle, history: CostHistory, known: KnownBefore, names: Sequence[str], live: GoingLive
) -> dict[str, Any] | None:
    """The first decision of a run that has learnt from the history, as a start does. None if it can make none."""
    if problem := problem_behind(oracle):
        problem.forget()
    engine = DecidingEngine(oracle, DecidingOptions.of({"period": history.period, **live.options}))
    is_full = engine.setting.feedback == "full"
    blocks = filled(history.blocks) if is_full and has_gaps_to_fill(history) else history.blocks
    try:
        rounds = zip(chain.from_iterable(blocks), chain.from_iterable(history.blocks), known.by_round(), strict=False)
        for costs, given, inputs in rounds:
            is_unknown = ~np.isfinite(costs)
            inputs = replace(inputs, request=None, closed=is_unknown if is_full else None)
            engine.observe(np.where(is_unknown, np.nan, costs), inputs, filled=np.flatnonzero(np.isnan(given)))
        is_closed = np.isin(names, live.closed) if live.closed else None
        ask = engine.ask(RoundInputs(request=live.request, closed=is_closed))[1]
    except InputError:
        return None
    drawn, forecast = ask.drawn, engine.forecast_of(ask)
    return {
        "solution": as_json(drawn.dense() if drawn.answer is None else drawn.answer),
        "items": {names[item]: each for item, each in zip(drawn.used.tolist(), drawn.amounts.tolist(), strict=True)},
        "expected": None if forecast is None else drawn.dot(forecast),
        "request": live.request,
        "closed": live.closed or None,
    }
