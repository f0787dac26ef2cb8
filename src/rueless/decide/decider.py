"""`Decider`, the deciding job as a Python program uses it."""

import warnings
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from rueless.core.arrays import Floats, read_only
from rueless.core.errors import InputError, RuelessWarning
from rueless.core.options import shows_options
from rueless.decide.alerts.watch import Alert, alert_note
from rueless.decide.asks import source_of
from rueless.decide.bound.accounting import Summary
from rueless.decide.engine import DecidingEngine
from rueless.decide.options import DecidingOptions
from rueless.decide.outlook.outlook import Outlook
from rueless.decide.outlook.runner_up import RunnerUp
from rueless.decide.rounds.inputs import RoundInputs
from rueless.decide.solving.mixture import Mixture, Point
from rueless.decide.solving.oracle import Oracle


@dataclass(frozen=True, eq=False)
class Decision:
    """What to play in one round.

    Attributes:
        id: Names this ask in `Decider.tell`.
        vector: How much of each item to use. It cannot be changed: if you do something else, tell that as ``played``.
        solution: The solver's own answer, or the vector where it gave none.
        mixture: The distribution from which the solution was drawn.
        forecast: The cost that the policy expected of each item. None for a policy that forecasts nothing, and while
            nothing is known.
        source: ``"rueless"``, or ``"current"`` where it is your own rule's decision.
        interval: The low and the high end between which its total, with any fee, lies in 90% of rounds. None until
            the forecasts have 20 rounds of errors.
        runner_up: The best other solution that rueless knows for this round, if it knows any.
    """

    id: str
    vector: Floats = field(repr=False)
    solution: Any
    mixture: Mixture
    forecast: Floats | None = field(default=None, repr=False)
    source: str = "rueless"
    interval: tuple[float, float] | None = None
    runner_up: RunnerUp | None = field(default=None, repr=False)


@shows_options(DecidingOptions)
class Decider:
    """Says what to play each round, before its costs are known.

    Args:
        oracle: The solver, as an `Oracle` or from a problem's ``oracle()``.
        **options: Any of the options of deciding, such as ``feedback`` or ``switch_cost``.

    Example:
        >>> decider = Decider(rueless.problems.Choose(["bus", "train", "bike"]).oracle())
        >>> decider.tell(decider.ask(), {"bus": 40, "train": 25, "bike": 30})
        >>> decider.summary().rounds
        1
    """

    def __init__(self, oracle: Oracle, **options: Any) -> None:
        self._engine = DecidingEngine(oracle, DecidingOptions.of(options))
        self._leaks: set[str] = set()

    @property
    def notes(self) -> list[str]:
        """What deserves a look, such as missing features, in sentences."""
        return [*self._engine.notes(), *(text for _, text in self._engine.doubts())]

    @property
    def alerts(self) -> list[Alert]:
        """What seems to have gone wrong, such as a stuck feed of costs. Each has a ``code`` and a ``message``."""
        return self._engine.alerts()

    def predict(self, *, time: Any = None, features: Any = None, hint: Any = None) -> Outlook:
        """The costs to expect in the next round, with their ranges. It opens no round, and calls no solver."""
        return self._engine.predict(RoundInputs(hint=hint, time=time, features=features))

    def ask(
        self,
        *,
        time: Any = None,
        features: Any = None,
        request: Any = None,
        closed: Any = None,
        hint: Any = None,
        current: Any = None,
    ) -> Decision:
        """The next round's decision. If the solver fails, nothing has changed and you may ask again.

        Args:
            time: When the round takes place, as a date, a datetime or ISO 8601 text. Daily, weekly and yearly cycles
                then follow the local calendar, so a holiday or a clock change does not shift them. If the time has a
                zone or an offset, an item such as ``"02:00"`` is closed on the day when the clocks skip it.
            features: What you know before the round, by name. Each is a number or a category for the whole round, or
                one for each item, as a vector or a mapping by name. Any may be missing, and new ones may come later.
            request: What this round alone asks for, such as ``{"from": "depot", "to": "north"}`` for a path. One that
                cannot be met is refused, and opens no round.
            closed: The items that this round may not use. Their costs may be left out of the tell.
            hint: Your own forecast of this round's costs, shaped like them; it may leave items out. It is
                trusted as far as earlier hints have earned.
            current: What your own rule would do in this round: a list of items, their amounts by name, a vector, or the
                form of ``Decision.solution`` for a built-in problem. Under full feedback it is followed as far as it
                proves better. Otherwise it is played in the share ``trial`` of the rounds. `summary` compares the two.
        """
        key, ask = self._engine.ask(
            RoundInputs(hint=hint, time=time, features=features, request=request, closed=closed, current=current)
        )
        interval, other = self._engine.prospect_of(ask)
        return Decision(
            key,
            vector=read_only(ask.drawn.dense()),
            solution=_solution(ask.drawn),
            mixture=ask.mixture,
            forecast=self._engine.forecast_of(ask),
            source=source_of(ask.is_current),
            interval=interval,
            runner_up=other and other.shown(self._engine.oracle.items, _solution(other.point)),
        )

    def tell(self, decision: Decision | str, costs: Any, *, played: Any = None) -> None:
        """Give a decision's round its costs: a vector, or a mapping or series by item name.

        Under ``"used"`` feedback, items that were not played are NaN or left out; any that you do know are
        learnt from. Under ``"total"`` feedback, ``costs`` is one number. A cost that is far from all the item's earlier
        ones is named in a `RuelessWarning`, and counts for little until the next one bears it out. An alert that the
        tell raises is such a warning too.

        If something other than the decision was done, give it as ``played``, in any of the forms of ``current``. The
        costs are then those of what was played, and so are the totals and the fees.
        """
        key, ask = self._engine.asks.find(decision)
        theirs = decision.mixture if isinstance(decision, Decision) else ask.mixture
        if theirs is not ask.mixture and not np.array_equal(theirs.mean, ask.mixture.mean[: ask.variant.dim]):
            raise InputError("This decision came from another Decider. Tell the one that was asked.")
        before = {each["code"] for each in self.alerts}
        self._engine.tell(key, costs, played=played)
        for alert in self.alerts:
            if alert["code"] not in before:
                warnings.warn(alert_note(alert), RuelessWarning, stacklevel=2)
        if doubts := self._engine.doubts(key):
            warnings.warn(" ".join(text for _, text in doubts), RuelessWarning, stacklevel=2)
        self._warn_of_leaks()

    def observe(
        self, costs: Any, *, played: Any = None, time: Any = None, features: Any = None, closed: Any = None
    ) -> None:
        """Learn from a round that nobody asked about, such as past history. It is not charged.

        It takes costs item by item under every feedback. Under partial feedback some may be missing. Under ``"total"``
        it also takes one number, with what was ``played``. The other arguments are as in `ask`.
        """
        self._engine.observe(costs, RoundInputs(time=time, features=features, closed=closed), played=played)
        self._warn_of_leaks()

    def add_items(self, items: Any) -> None:
        """Add items, by name, after the others. Each is forecast from the others until its own costs are told.

        Your own solver gets a weight for each of them from now on. For a knapsack, give a mapping from each name to
        its size, and for a set cover one from each name to its elements.
        """
        self._engine.add_items(items)

    def summary(self) -> Summary:
        """The rounds told so far. For ``hindsight`` it makes one uncounted solver call for each request."""
        return self._engine.summary()

    def _warn_of_leaks(self) -> None:
        for leak in self._engine.state.features.leaks():
            if leak not in self._leaks:
                self._leaks.add(leak)
                warnings.warn(leak, RuelessWarning, stacklevel=3)


def _solution(point: Point) -> Any:
    return read_only(point.dense()) if point.answer is None else _unshared(point.answer)


def _unshared(answer: Any) -> Any:
    """Lists and dicts are copied, since the learner remembers an answer, and the user may edit theirs."""
    if type(answer) is dict:
        return {name: _unshared(each) for name, each in answer.items()}
    return list(map(_unshared, answer)) if type(answer) is list else answer
