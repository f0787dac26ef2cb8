"""What the simple rules would have cost in a live run, asked and told at the same moments as it was."""

import time
from dataclasses import replace
from typing import Any

import numpy as np

from rueless.decide.engine import DecidingEngine
from rueless.decide.fees import Fees
from rueless.decide.oracle import loss_sign
from rueless.decide.recorded import point_of
from rueless.replay.charges import Charges
from rueless.replay.decisions import simple_rules
from rueless.runs.deciding.entries import as_given, inputs_of
from rueless.runs.deciding.run import DecidingRun
from rueless.runs.store.journal import Entry


class Rivals:
    """Follows a run's journal. There are no rivals unless every cost is told and the solver is at hand.

    Attributes:
        engines: Those of the rules, by name.
        charges: By name, the run's own policy first.
        told: The asks in the order in which they were charged.
    """

    _seq: int
    _checked: int

    def __init__(self, run: DecidingRun) -> None:
        self._run = run
        self._begin()

    def catch_up(self, seconds: float = np.inf) -> bool:
        """Returns whether it reached the journal's end in so many seconds."""
        run, deadline = self._run, time.monotonic() + seconds
        with run.solver_lock, run.transaction(writes=False):
            if any(entry.kind == "correct" for entry in run.journal.since(self._checked)):
                self._begin()
            self._checked = run.journal.head()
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

    def _begin(self) -> None:
        run, name = self._run, self._run.setup["policy"]["name"]
        options = {"period": run.setup["options"]["period"], "switch_cost": run.setup.get("switch_cost")}
        rules = simple_rules(options["period"]) if run.feedback == "full" and run.solver.is_at_hand else []
        self.engines = {
            rule: DecidingEngine(run.solver.first, policy=rule, **options) for rule in rules if rule != name
        }
        self.charges = {each: Charges() for each in (name, *self.engines)}
        self.told, self._open, self._seq, self._checked = list[int](), dict[int, Any](), 1, 1

    def _take(self, entry: Entry) -> None:
        run, rivals, sign = self._run, self.engines.values(), loss_sign(self._run.oracle)
        if entry.kind == "ask":
            is_full, dim = run.feedback == "full", entry.data.get("dim", run.solver.first.dim)
            ours, fees = (
                point_of(run.oracle, entry.data["mean" if is_full else "played"]),
                Fees(*entry.data.get("fees", ())),
            )
            given = as_given(replace(inputs_of(entry, run.date_format), hint=None, features=None), dim)
            theirs = [rival.ask(given)[1] for rival in rivals]
            self._open[entry.subject] = [(ours.dense()[:dim], fees.expected if is_full else fees.realized)]
            self._open[entry.subject] += [(ask.mixture.mean, ask.fees.expected) for ask in theirs]
            for rival in rivals if entry.data.get("is_same_date") else ():
                rival.count_as_observed()
            return
        for rival in rivals:
            run.apply(entry, rival)
        if entry.kind in ("tell", "skip"):
            played, costs = self._open.pop(entry.subject), run.held(entry.subject)
            for charges, (mean, fee) in zip(self.charges.values(), played if costs is not None else (), strict=False):
                due, amounts = (np.nan_to_num(costs), mean) if np.ndim(costs) else np.array([[costs], [1.0]])
                charges.add(due, amounts, fee=sign * fee)
            self.told += [entry.subject] * (costs is not None)
