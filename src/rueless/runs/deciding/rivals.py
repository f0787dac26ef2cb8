"""What the simple rules would have cost in a live run, asked and told at the same moments as it was."""

import time
from bisect import bisect
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from rueless.core.arrays import Floats
from rueless.core.wording import quoted
from rueless.decide.engine import DecidingEngine
from rueless.decide.fees import Fees
from rueless.decide.learner import Policy
from rueless.decide.solving.oracle import loss_sign
from rueless.decide.solving.recorded import point_of
from rueless.replay.charges import Charges
from rueless.replay.comparison import Hints, simple_rules
from rueless.replay.evidence import supported_verdict
from rueless.replay.verdicts import Advice
from rueless.runs.deciding.entries import as_given, filled_items, inputs_of
from rueless.runs.deciding.run import DecidingRun
from rueless.runs.store.journal import Entry


class _Asked(NamedTuple):
    """For the run and then for each rule, the amounts and the fee of one round. ``is_blind`` if no cost was known."""

    plays: list[tuple[Floats, float]]
    is_blind: bool


class Rivals:
    """Follows a run's journal. There are no rivals unless every cost is told and the solver is at hand.

    Attributes:
        engines: Those of the rules, by name.
        charges: By name, the run's own policy first.
        told: The asks that have been charged, in the order in which they were asked.
    """

    _seq: int

    def __init__(self, run: DecidingRun) -> None:
        self._run, self._checked, self._dated_rounds, self._has_hints = run, 1, 0, False
        self._begin()

    def catch_up(self, seconds: float = np.inf) -> bool:
        """Returns whether it reached the journal's end in so many seconds."""
        run, deadline = self._run, time.monotonic() + seconds
        with run.solver_lock, run.transaction(writes=False):
            self._look_ahead()
            for entry in run.journal.since(self._seq):
                try:
                    self._take(entry)
                except BaseException:
                    self._begin()
                    raise
                self._seq = entry.seq
                if time.monotonic() > deadline:
                    break
        return self._seq == self._checked

    def verdict(self) -> tuple[Advice, list[str]]:
        """As a replay of the same rounds would give it, and notes. It needs a rival, and a round that was told."""
        run = self._run

        def name_cell(round: int, item: int) -> str:
            return f"{quoted(run.names[item])} in {run.id_of(self.told[round])}"

        return supported_verdict(self.charges, loss_sign(run.oracle), name_cell, blind=self._blind, is_live=True)

    def _look_ahead(self) -> None:
        """Begin again if the new entries correct an old one, or bring what another rule can use."""
        run, is_corrected = self._run, False
        for entry in run.journal.since(self._checked):
            is_corrected |= entry.kind == "correct"
            if entry.kind in ("ask", "observe"):
                inputs = inputs_of(entry, run.date_format)
                self._dated_rounds += inputs.time is not None
                self._has_hints |= entry.kind == "ask" and inputs.hint is not None
            self._checked = entry.seq
        if is_corrected or list(self._rules()) != list(self.engines):
            self._begin()

    def _rules(self) -> dict[str, Policy]:
        run = self._run
        if run.feedback != "full" or not run.solver.is_at_hand:
            return {}
        rules = simple_rules(run.feedback, period=run.setup["options"]["period"], dated_rounds=self._dated_rounds)
        if self._has_hints:
            rules.append(Hints())
        return {rule.name: rule for rule in rules if rule.name != run.setup["policy"]["name"]}

    def _begin(self) -> None:
        run = self._run
        options = {**run.setup["options"], "switch_cost": run.setup.get("switch_cost")}
        self.engines = {
            name: DecidingEngine(run.solver.first, policy=rule, **options) for name, rule in self._rules().items()
        }
        self.charges = {name: Charges() for name in (run.setup["policy"]["name"], *self.engines)}
        self.told, self._open = list[int](), dict[int, _Asked]()
        self._seq, self._blind, self._knows_costs = 1, 0, False

    def _take(self, entry: Entry) -> None:
        if entry.kind == "ask":
            self._open[entry.subject] = _Asked(self._plays(entry), is_blind=not self._knows_costs)
            return
        for rival in self.engines.values():
            self._run.apply(entry, rival)
        if entry.kind in ("tell", "skip"):
            self._charge(entry, self._open.pop(entry.subject))
        self._knows_costs |= entry.kind == "observe" or bool(self.told)

    def _plays(self, ask: Entry) -> list[tuple[Floats, float]]:
        run = self._run
        is_full, dim = run.feedback == "full", ask.data.get("dim", run.solver.first.dim)
        ours, fees = point_of(run.oracle, ask.data["mean" if is_full else "played"]), Fees(*ask.data.get("fees", ()))
        plays = [(ours.dense()[:dim], fees.expected if is_full else fees.realized)]
        given = as_given(replace(inputs_of(ask, run.date_format), features=None), dim)
        for rival in self.engines.values():
            rival.zone = run.timeline.calendar.zone
            theirs = rival.ask(given if rival.policy.takes_hints else replace(given, hint=None))[1]
            plays.append((theirs.mixture.mean, theirs.fees.expected))
            if ask.data.get("is_same_date"):
                rival.count_as_observed()
        return plays

    def _charge(self, outcome: Entry, asked: _Asked) -> None:
        run = self._run
        if (costs := run.held(outcome.subject)) is None:
            return
        # A total is charged as one unit of one item.
        due, place = np.nan_to_num(np.atleast_1d(costs)), bisect(self.told, outcome.subject)
        is_filled = np.isin(np.arange(due.size), filled_items(run.journal, outcome))
        for charges, (amounts, fee) in zip(self.charges.values(), asked.plays, strict=True):
            charges.add(due, amounts if np.ndim(costs) else np.ones(1), is_filled, loss_sign(run.oracle) * fee)
            charges.move_last_to(place)
        self.told.insert(place, outcome.subject)
        self._blind += asked.is_blind
