"""What the simple rules would have cost in a live run, asked and told at the same moments as it was."""

import time
from bisect import bisect
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from rueless.core.arrays import Floats
from rueless.core.wording import quoted
from rueless.decide.engine import DecidingEngine
from rueless.decide.fees import Fees
from rueless.decide.learner import Policy
from rueless.decide.solving.oracle import loss_sign
from rueless.decide.widening import padded
from rueless.replay.charges import Charges
from rueless.replay.comparison import Hints, simple_rules
from rueless.replay.evidence import supported_verdict
from rueless.replay.verdicts import Advice
from rueless.runs.deciding.asks import DecidingAsks
from rueless.runs.deciding.learner import apply, replaced_by
from rueless.runs.deciding.records import AskedRound
from rueless.runs.deciding.rounds import as_given
from rueless.runs.store.entries import Entry


class _Asked(NamedTuple):
    """For the run and then for each rule, the amounts and the fee of one round. ``is_blind`` if no cost was known."""

    plays: list[tuple[Floats, float]]
    is_blind: bool


class Rivals:
    """Follows a run's journal, within a transaction. There are no rivals without every cost and the solver.

    Attributes:
        engines: Those of the rules, by name.
        charges: By name, the run's own policy first.
        told: The asks that have been charged, in the order in which they were asked.
    """

    _seq: int

    def __init__(self, asks: DecidingAsks) -> None:
        self._asks, self._rounds = asks, asks.rounds
        self._checked, self._dated_rounds, self._has_hints = 1, 0, False
        self._begin()

    def catch_up(self, seconds: float = np.inf) -> bool:
        """Returns whether it reached the journal's end in so many seconds."""
        deadline = time.monotonic() + seconds
        self._look_ahead()
        for entry in self._rounds.journal.since(self._seq):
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

        def name_cell(round: int, item: int) -> str:
            return f"{quoted(self._rounds.names[item])} in {self._asks.id_of(self.told[round])}"

        sign = loss_sign(self._rounds.oracle)
        return supported_verdict(self.charges, sign, name_cell, blind=self._blind, is_live=True)

    def _look_ahead(self) -> None:
        """Begin again if the new entries correct an old one, or bring what another rule can use."""
        is_corrected = False
        for entry in self._rounds.journal.since(self._checked):
            # Under partial feedback the real fees are charged, and an override changes that of the next round.
            is_override = self._rounds.feedback != "full" and entry.kind == "tell" and entry.record.played is not None
            is_corrected |= entry.kind in ("correct", "withdraw") or is_override
            if entry.kind in ("ask", "observe"):
                inputs = entry.record.inputs
                self._dated_rounds += inputs.time is not None
                self._has_hints |= entry.kind == "ask" and inputs.hint is not None
            self._checked = entry.seq
        if is_corrected or list(self._rules()) != list(self.engines):
            self._begin()

    def _rules(self) -> dict[str, Policy]:
        rounds = self._rounds
        if rounds.feedback != "full" or not rounds.solver.is_at_hand:
            return {}
        rules = simple_rules(rounds.feedback, period=rounds.setup.options.period, dated_rounds=self._dated_rounds)
        if self._has_hints:
            rules.append(Hints())
        return {rule.name: rule for rule in rules if rule.name != rounds.setup.policy_name}

    def _begin(self) -> None:
        setup, oracle = self._rounds.setup, self._rounds.solver.first
        self.engines = {
            name: DecidingEngine(oracle, replace(setup.options, policy=rule)) for name, rule in self._rules().items()
        }
        for rival in self.engines.values():
            rival.go_without_oversight()
        self.charges = {name: Charges() for name in (setup.policy_name, *self.engines)}
        self.told, self._open = list[int](), dict[int, _Asked]()
        self._seq, self._blind, self._knows_costs = 1, 0, False

    def _take(self, entry: Entry[Any]) -> None:
        if entry.kind == "ask":
            self._open.pop(entry.record.replaces, None)
            self._open[entry.subject] = _Asked(self._plays(entry.record), is_blind=not self._knows_costs)
            return
        for rival in self.engines.values():
            apply(self._rounds, entry, rival, overrides=False)
        if entry.kind in ("tell", "skip"):
            self._charge(entry.subject, self._open.pop(entry.subject))
        self._knows_costs |= entry.kind == "observe" or bool(self.told)

    def _plays(self, asked: AskedRound) -> list[tuple[Floats, float]]:
        ask, fees = asked.ask, asked.ask.fees or Fees()
        plays, given = [(ask.mean, fees.expected)], as_given(replace(ask.inputs, features=None, current=None), ask.dim)
        for rival in self.engines.values():
            rival.zone = self._rounds.timeline.calendar.zone
            inputs = given if rival.policy.takes_hints else replace(given, hint=None)
            theirs = rival.ask(inputs, replacing=replaced_by(asked))[1]
            plays.append((theirs.mixture.mean, theirs.fees.expected))
            if asked.repeats_a_past_round:
                rival.count_as_observed()
        return plays

    def _charge(self, subject: int, asked: _Asked) -> None:
        if (told := self._rounds.told(subject)) is None:
            return
        # A total is charged as one unit of one item.
        due, place = np.nan_to_num(np.atleast_1d(told.costs)), bisect(self.told, subject)
        is_filled, sign = np.isin(np.arange(due.size), told.filled), loss_sign(self._rounds.oracle)
        plays = asked.plays
        if self._rounds.feedback != "full":
            # Only the costs of what was played are known.
            played = self._rounds.played(ask := self._rounds.ask(subject))
            plays = [(played.widened(self._rounds.oracle.dim).dense(), self._rounds.fee(ask, played) or 0.0)]
        for charges, (amounts, fee) in zip(self.charges.values(), plays, strict=True):
            amounts = padded(amounts[: due.size], due.size, 0.0) if np.ndim(told.costs) else np.ones(1)
            charges.add(due, amounts, is_filled, sign * fee)
            charges.move_last_to(place)
        self.told.insert(place, subject)
        self._blind += asked.is_blind
