"""A live deciding run."""

import copy
import json
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import Any, NoReturn

import numpy as np

from rueless.core.arrays import Floats, Ints
from rueless.core.errors import InputError, StorageError
from rueless.core.wording import quoted
from rueless.decide.costs import cost_vector, hint_vector, total_cost
from rueless.decide.learner import Policy
from rueless.decide.oracle import Oracle, checked_oracle, solver_name
from rueless.decide.policies import POLICIES
from rueless.formats.dates import looks_like_date
from rueless.formats.history import CostHistory, filled, place
from rueless.formats.table import Table
from rueless.formats.writer import unused_name
from rueless.runs.journal import Entry, Journal
from rueless.runs.parts import described, rebuilt
from rueless.runs.recall import Recalled, point_of
from rueless.runs.run import OUTCOMES, Proposal, Run, checked_key
from rueless.runs.sheets import table_of

# Entries between snapshots while the run is open, and the fewest that are worth one when it closes.
_SNAPSHOT_EVERY, _SNAPSHOT_AT_CLOSE = 200, 4
_PLOTTED = 500
_PROMISES = ("dim", "items", "ratio", "sense", "radius", "improper")


def start(
    path: Path, oracle: Oracle, *, history: Any = None, policy: Any = "auto", _layout: Any = None, **options: Any
) -> dict[str, Any]:
    """Make the file. Returns what must be given again to open it."""
    from rueless.runs.recipes import recipe_of

    calls: list[Any] = []
    decider = Recalled(oracle, solver_name(oracle), calls, oracle.solve, policy=policy, **options)
    setup = {
        "job": "decide",
        "oracle": {name: getattr(oracle, name) for name in _PROMISES},
        "domain": oracle.domain if isinstance(oracle.domain, str) else None,
        "solver": solver_name(oracle),
        "problem": recipe_of(oracle),
        # An instance that only numbers its items may count from 1, as its answers do.
        "numbering": None if oracle.items else getattr(getattr(oracle.solve, "__self__", None), "items", None),
        "layout": _layout or {},
        "policy": described("policy", policy, Policy, POLICIES),
        "options": {
            name: getattr(decider._setting, name) for name in ("feedback", "period", "horizon", "max_calls", "seed")
        },
        "calls": calls,
    }

    def fill(journal: Journal) -> None:
        journal.append("start", setup)
        if history is not None:
            (run := DecidingRun(journal, setup, solver=oracle, policy=policy))._observe(history)
            run._save(_SNAPSHOT_AT_CLOSE)

    Journal.create(path, fill)
    return {"solver": oracle, "policy": policy}


def round_key(history: CostHistory, round: int) -> str | None:
    """A round's label. A date is spelt as in ISO 8601, however the file spelt it."""
    if history._origin.keys is None:
        return None
    seconds = history._origin.keys[round]
    if looks_like_date(history.rounds[round]) and isinstance(seconds, float):
        return str(np.datetime64(int(seconds), "s")).removesuffix("T00:00:00")
    return checked_key(history.rounds[round])


class DecidingRun(Run):
    """Only an ask needs the solver."""

    job, _prefix = "decide", "ask-"

    def __init__(self, journal: Journal, setup: dict[str, Any], *, solver: Any = None, policy: Any = None) -> None:
        super().__init__(journal, setup)
        self._policy, self._feedback = policy, setup["options"]["feedback"]
        if setup["domain"] is None and not isinstance(solver, Oracle):
            raise InputError("This run's costs lie in a cone. Give its Oracle again: open_run(path, solver=...).")
        self._nameless = Oracle(self._no_solver, domain=setup["domain"] or solver.domain, **setup["oracle"])
        self._oracle = copy.copy(self._nameless)
        self._oracle.items = self._nameless.items or setup["numbering"]
        self._use(solver)

    def add(self, data: Any, *, labels: Any = None, weights: Any = None, keys: Any = None) -> int:
        if any(each is not None for each in (labels, weights, keys)):
            raise InputError("labels, weights and keys are for the rows of a pool. This run takes rounds of costs.")
        with self._transaction():
            return self._observe(data)

    def close(self) -> None:
        try:
            if self._has_written:
                with suppress(StorageError), self._transaction():
                    self._save(_SNAPSHOT_AT_CLOSE)
        finally:
            self._forget()
            super().close()

    def _use(self, solver: Any) -> None:
        if solver is not None and not callable(solver):
            for name, value in self._setup["oracle"].items():
                if getattr(checked_oracle(solver), name) != value:
                    raise InputError(f"This is not the run's solver: its {name} differs from that at the start.")
        self._given = solver.solve if isinstance(solver, Oracle) else solver

    @cached_property
    def _solve(self) -> Any:
        if self._given is not None or self._setup["problem"] is None:
            return self._given
        from rueless.runs.recipes import problem_of

        return problem_of(self._setup["problem"]).oracle().solve

    @cached_property
    def _names(self) -> tuple[str, ...]:
        return self._oracle.items or tuple(map(str, range(self._oracle.dim)))

    def _no_solver(self, weights: object = None) -> NoReturn:
        raise InputError(
            f"This run has your own solver, {quoted(self._setup['solver'])}, and a run never loads code by itself. "
            "Give it again, as --solver or --solver-command, or as open_run(path, solver=...)."
        )

    def _forget(self) -> None:
        self._decider: Recalled | None = None
        self._seq, self._saved, self._has_written = 1, 1, False

    def _prepare(self) -> None:
        if self._solve is None:
            self._no_solver()
        self._caught_up()

    def _new_decider(self) -> Recalled:
        setup, policy = self._setup, rebuilt("policy", self._setup["policy"], self._policy, Policy, POLICIES)
        return Recalled(self._oracle, setup["solver"], setup["calls"], policy=policy, **setup["options"])

    def _caught_up(self) -> Recalled:
        if self._decider is None:
            self._decider = self._new_decider()
            if snapshot := self._journal.snapshot():
                self._seq = self._saved = snapshot[0]
                self._decider.restore(snapshot[1])
            is_fresh = True
        else:
            is_fresh = False
        decider = self._decider
        for entry in self._journal.since(self._seq):
            if entry.kind == "ask":
                decider.repeat(entry.data)
            elif entry.kind == "observe":
                decider.observe(entry.data)
            elif entry.kind != "correct":
                # A correction takes the place of what it mends.
                decider.settle(entry.subject, self._held(entry.subject))
            elif not is_fresh:
                break
            self._seq = entry.seq
        else:
            return decider
        self._forget()
        return self._caught_up()

    def _save(self, least: int = _SNAPSHOT_EVERY) -> None:
        decider, self._has_written = self._caught_up(), True
        if self._seq - self._saved >= least and (snapshot := decider.snapshot()) is not None:
            self._journal.save_snapshot(self._seq, snapshot)
            self._saved = self._seq

    def _ask(self, count: int, key: str | None, hint: Any) -> list[Entry]:
        hint = None if hint is None else hint_vector(self._oracle, hint)
        decider, entries = self._caught_up(), []
        for _ in range(count):
            ask = decider.record(self._solve, hint)
            entries.append(self._journal.append("ask", ask, decider.asks, key))
            self._seq = entries[-1].seq
        self._save()
        return entries

    def _observe(self, costs: Any) -> int:
        history, head = self._lined_up(costs), self._journal.head()
        rounds = self._filled(history) if self._feedback == "full" else history.costs
        for round, costs in enumerate(rounds):
            key = round_key(history, round)
            if key is None or self._is_new(
                history, round, [each for each in self._journal.keyed(key) if each.seq <= head]
            ):
                self._journal.append("observe", costs, key=key)
        self._save()
        return self._journal.head() - head

    def _filled(self, history: CostHistory) -> Floats:
        """A gap takes the last known cost, which may be the run's."""
        if history.missing:
            for entry in self._journal.last_of(("tell", "observe")):
                known = entry.data if entry.kind == "observe" else self._held(entry.subject)
                return next(filled([np.vstack([known, history.costs])]))[1:]
        return history.filled()

    def _is_new(self, history: CostHistory, round: int, earlier: list[Entry]) -> bool:
        """A date stands for one round. A number may start again in each file."""
        costs, label = history.costs[round], history.rounds[round]
        for held in (each.data if each.kind == "observe" else self._held(each.subject) for each in earlier):
            if np.ndim(held) and ((held == costs) | np.isnan(held + costs)).all():
                return False
        if earlier and looks_like_date(label):
            mend = "Leave it out" if earlier[0].kind == "observe" else "Use tell for it"
            raise InputError(
                f"{place(history, round)}: the run has round {quoted(label)}, without these costs. {mend}."
            )
        return True

    def _lined_up(self, costs: Any) -> CostHistory:
        from rueless.replay.inputs import as_history, lined_up

        history = as_history(costs, self._nameless)
        return lined_up(history, self._nameless, self._oracle)

    def _proposal(self, ask: Entry) -> Proposal:
        played = point_of(self._oracle, ask.data["played"])
        items = dict(zip(self._named(played.used), played.amounts.tolist(), strict=True))
        solution = played.dense().tolist() if played.answer is None else played.answer
        return Proposal(id=self._id(ask.subject), key=ask.key, solution=solution, items=items, vector=played.dense())

    def _named(self, items: Ints) -> list[str]:
        return [self._names[item] for item in items.tolist()]

    def _checked(self, subject: int, value: Any) -> Floats | float:
        if self._feedback != "total" and isinstance(value, int | float):
            raise InputError("This run learns from each item's own cost, not from a total. Give them as --costs FILE.")
        if self._feedback == "full":
            return cost_vector(self._oracle, value)
        played = point_of(self._oracle, self._journal.about(subject)[0].data["played"])
        if self._feedback == "total":
            return total_cost(self._oracle, value, played)
        return cost_vector(self._oracle, value, needed=played.used)

    def _held(self, subject: int) -> Any:
        last = self._journal.about(subject)[-1]
        return last.data if last.kind in OUTCOMES else None

    def _is_same(self, one: Any, other: Any) -> bool:
        return np.array_equal(one, other, equal_nan=True)

    def _figures(self) -> tuple[dict[str, Any], list[str]]:
        decider, oracle, notes = self._caught_up(), copy.copy(self._oracle), []
        oracle.solve = self._solve
        if self._solve is None:
            notes.append("Give the solver to see the regret.")
        if decider.has_strayed:
            notes.append(
                "No bound is reported: a correction or a new release has changed what the learner would have played."
            )
        return {"observed": decider.observed, **vars(decider.account(self._solve and oracle))}, notes

    def _cost(self, ask: Entry) -> float | None:
        costs = self._held(ask.subject)
        return point_of(self._oracle, ask.data["played"]).dot(costs) if np.ndim(costs) else costs

    def _progress(self) -> list[float]:
        costs = (self._cost(self._journal.about(subject)[0]) for subject in sorted(self._journal.latest(_PLOTTED)))
        return [cost for cost in costs if cost is not None]

    def _exported(self) -> Table:
        ours = [unused_name(name, self._names, "run_") for name in ("id", "key", "asked", "status", "played", "total")]
        rows, blank = [], [None] * self._oracle.dim
        for entry in self._journal.since(1):
            if entry.kind == "observe":
                rows.append([None, entry.key, None, "observed", None, None, *entry.data.tolist()])
            elif entry.kind == "ask":
                proposal, costs = self._proposal(entry), self._held(entry.subject)
                status = {"ask": "pending", "skip": "skipped"}.get(self._journal.about(entry.subject)[-1].kind, "told")
                played = json.dumps(proposal.items, ensure_ascii=False)
                rows.append([proposal.id, entry.key, entry.time, status, played, self._cost(entry)])
                rows[-1] += costs.tolist() if np.ndim(costs) else blank
        if not rows:
            raise InputError("This run has no round yet, so there is nothing to export.")
        return table_of([*ours, *self._names], rows)
