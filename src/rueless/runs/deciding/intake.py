"""Adding a history of costs to a deciding run, without learning any round twice."""

import warnings
from collections.abc import Mapping
from dataclasses import dataclass, replace
from itertools import islice
from typing import Any

import numpy as np

from rueless.core.arrays import Floats
from rueless.core.edge_names import item_key
from rueless.core.errors import InputError, RuelessWarning
from rueless.core.wording import counted, quoted
from rueless.decide.inputs import checked_inputs
from rueless.formats.histories.gaps import filled
from rueless.formats.histories.history import CostHistory, place, with_constants
from rueless.formats.tables.dates import looks_like_date
from rueless.runs.deciding.entries import costs_in, latest_costs, observed_entry, own_time, widened_costs
from rueless.runs.deciding.repeats import agree, other_spellings, round_key, rounds_repeated, time_key
from rueless.runs.deciding.solver import RunSolver
from rueless.runs.store.journal import Entry, Journal

# An unlabelled table is compared with this many times as many of the run's latest rounds.
_LOOK_BACK = 20


@dataclass(frozen=True)
class HistoryIntake:
    """Writes past rounds into a run's journal, within the run's transaction."""

    journal: Journal
    solver: RunSolver
    feedback: str

    def append(self, costs: Any, features: Any, are_categories: Mapping[str, bool]) -> int:
        """Store the rounds that are new. Returns how many missing costs were filled in."""
        from rueless.replay.inputs import as_history, is_table, lined_up
        from rueless.replay.known import known_before

        journal, oracle, nameless = self.journal, self.solver.oracle, self.solver.nameless
        given, head = self._with_added_items(as_history(costs, nameless)), journal.head()
        history, known = lined_up(given, nameless, oracle), known_before(given, nameless, features)[0]
        # What a raw log leaves out was not observed. In any other history, a gap stands for the last known cost.
        is_filled = self.feedback == "full" and not history.origin.is_log
        rounds = self._filled(history) if is_filled else history.costs
        rounds = np.where(np.isinf(rounds), np.nan, rounds)
        # A program that adds each round as a list may well meet the same costs again.
        is_one_round = len(rounds) == 1 and not (isinstance(costs, CostHistory) or is_table(costs))
        repeated = self._repeated(history, rounds) if round_key(history, 0) is None and not is_one_round else 0
        spellings, timed, gaps = other_spellings(journal.keys()), self._timed_asks(), 0
        for round, (costs, inputs) in islice(enumerate(zip(rounds, known.by_round(), strict=False)), repeated, None):
            key = round_key(history, round)
            keys = () if key is None else {key, history.rounds[round], *spellings.get(key, ())}
            earlier = sorted(entry for each in keys for entry in journal.keyed(each) if entry.seq <= head)
            earlier += map(journal.entry, timed.get(key, ()))
            if history.origin.is_log and earlier:
                costs = self._rest_of_round(history, round, costs, earlier)
                if np.isnan(costs).all():
                    continue
            elif not self._is_new(history, round, earlier):
                continue
            if self.feedback == "full":
                inputs = replace(inputs, closed=np.isnan(costs))
            journal.append("observe", observed_entry(costs, checked_inputs(oracle, inputs, are_categories)), key=key)
            gaps += int(np.isnan(history.costs[round]).sum()) * is_filled
        return gaps

    def _timed_asks(self) -> dict[str | None, list[int]]:
        """The entries of the asks that have a time but no date as their key, by that time."""
        found: dict[str | None, list[int]] = {}
        for entry in self.journal.since(1):
            if entry.kind == "ask" and (time := own_time(entry)):
                found.setdefault(time_key(time), []).append(entry.seq)
        return found

    def _rest_of_round(self, history: CostHistory, round: int, costs: Floats, earlier: list[Entry]) -> Floats:
        """A log may end partway through a round. The next one then brings the items that had no cost yet."""
        held = [widened_costs(costs_in(self.journal, each), costs.size) for each in earlier]
        if not all(isinstance(each, np.ndarray) for each in held):
            raise _conflict(history, round, earlier[0])
        known = np.fmax.reduce(held)
        if differing := int(np.count_nonzero(np.abs(known - costs) > 0)):
            warn(
                f"The run had learnt round {quoted(history.rounds[round])} already. For {counted(differing, 'item')} "
                "the log now gives another cost in that round, which is not learnt."
            )
        return np.where(np.isnan(known), costs, np.nan)

    def _with_added_items(self, history: CostHistory) -> CostHistory:
        """Rounds from before an item was added need no column for it."""
        added = (self.solver.oracle.items or ())[self.solver.first.dim :]
        held = set(map(item_key, history.items)) if added else set()
        absent = [name for name in added if item_key(name) not in held]
        return with_constants(history, dict.fromkeys(absent, np.inf)) if absent else history

    def _repeated(self, history: CostHistory, rounds: Floats) -> int:
        latest = list(islice(latest_costs(self.journal, self.solver.oracle.dim), _LOOK_BACK * len(rounds)))[::-1]
        # A gap at the table's start is filled from the run, and so differently each time.
        columns = ~np.isnan(history.costs[0]) | (self.feedback != "full")
        if repeated := rounds_repeated(rounds, latest, columns) if columns.any() else 0:
            warn(
                f"The table has no round column, and begins with {counted(repeated, 'round')} whose costs the run has "
                "learnt already. It does not learn them twice. If they are new, give the table a column of dates."
            )
        return repeated

    def _filled(self, history: CostHistory) -> Floats:
        """A gap takes the last known cost, which may be the run's."""
        if history.missing and (known := next(latest_costs(self.journal, self.solver.oracle.dim), None)) is not None:
            return next(filled([np.vstack([known, history.costs])]))[1:]
        return history.filled()

    def _is_new(self, history: CostHistory, round: int, earlier: list[Entry]) -> bool:
        """A date stands for one round. A number may start again in each file."""
        costs, label = np.where(np.isinf(history.costs[round]), np.nan, history.costs[round]), history.rounds[round]
        if any(agree(widened_costs(costs_in(self.journal, each), costs.size), costs) for each in earlier):
            return False
        if earlier and looks_like_date(label):
            raise _conflict(history, round, earlier[0])
        return True


def _conflict(history: CostHistory, round: int, held: Entry) -> InputError:
    label, mend = quoted(history.rounds[round]), "Leave it out" if held.kind == "observe" else "Use tell for it"
    return InputError(f"{place(history, round)}: the run has round {label}, without these costs. {mend}.")


def warn(message: str) -> None:
    warnings.warn(message, RuelessWarning, stacklevel=2)
