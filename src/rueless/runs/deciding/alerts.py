"""A live run's alerts: the engine's, and those that take a clock."""

import statistics
import time
from datetime import datetime
from itertools import islice, pairwise
from typing import Any

from rueless.core.times import DAY
from rueless.decide.alerts.watch import Alert
from rueless.decide.engine import DecidingEngine
from rueless.runs.deciding.asks import DecidingAsks
from rueless.runs.deciding.timeline import ROUNDS_SEEN, RoundEntry
from rueless.runs.store.entries import Entry

# Something is overdue once it is so many rounds later than twice its usual time. A long weekend is not.
_GRACE = 4
_LEAST_ASKS = 4


def alerts_of(asks: DecidingAsks, engine: DecidingEngine) -> list[Alert]:
    """Within a transaction."""
    alerts = engine.alerts()
    if all(each["code"] != "overdue" for each in alerts) and (message := _overdue(asks, time.time())):
        alerts.append(Alert(code="overdue", message=message))
    return alerts


def _overdue(asks: DecidingAsks, now: float) -> str | None:
    """Times are judged by the run's own habits, so that one which is fed old rounds is not overdue for that."""
    timeline, journal = asks.rounds.timeline, asks.journal
    recent = [each.entry for each in islice(timeline.newest_first(), ROUNDS_SEEN) if each.entry.kind == "ask"]
    stored = sorted(map(_stored_at, recent))
    gaps = [later - earlier for earlier, later in pairwise(stored)]
    step = max(timeline.usual_step() or DAY, statistics.median(gaps) if gaps else 0.0)

    def due(ask: RoundEntry) -> float:
        moment = timeline.moment_of(ask)
        return _stored_at(ask) if moment is None else moment.instant or moment.local

    if pending := journal.tally().pending:
        answered = [(ask, entries[1]) for ask in recent if (entries := journal.about(ask.subject))[1:]]
        usual = max((_stored_at(answer) - due(ask) for ask, answer in answered), default=0.0)
        # A local time may be up to a day from the clock's.
        if (waited := now - due(asks.rounds.ask(pending[0]))) > 2 * max(usual, 0.0) + max(_GRACE * step, DAY):
            waiting = f"{asks.id_of(pending[0])} has waited for its costs for {waited / DAY:,.0f} days"
            return f"{waiting}. Tell it or, if they will never come, skip it."
    if len(stored) >= _LEAST_ASKS and (idle := now - stored[-1]) > max(_GRACE * step, 2 * max(gaps), DAY):
        return f"No round has been asked for {idle / DAY:,.1f} days. Check that the job which asks is still running."
    return None


def _stored_at(entry: Entry[Any]) -> float:
    return datetime.fromisoformat(entry.time).timestamp()
