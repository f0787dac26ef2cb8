"""Playing one policy through a history, told no more than its feedback allows."""

import time
from collections import deque
from collections.abc import Callable, Iterable
from functools import partial

import numpy as np

from rueless.core.arrays import Flags, Floats
from rueless.decide.engine import DecidingEngine
from rueless.decide.rounds.inputs import RoundInputs
from rueless.decide.solving.oracle import loss_sign
from rueless.formats.histories.gaps import payable
from rueless.replay.charges import Charges
from rueless.replay.trace import Trace


class Player:
    """Asks and tells an engine round by round, each tell ``delay`` rounds late.

    ``charges`` holds what each round's mixture cost, and ``seconds`` the time of the asks and tells.
    """

    def __init__(self, engine: DecidingEngine, delay: int, rounds: int) -> None:
        self._engine, self._delay = engine, delay
        if not engine.policy.takes_hints:
            engine.go_without_oversight()
        self._latest: deque[Floats] = deque(maxlen=delay + 1)
        self._untold: deque[Callable[[], None]] = deque()
        self.charges, self.seconds, self.trace = Charges(), 0.0, Trace(engine.oracle.dim, rounds)

    def play_all(
        self,
        rounds: Iterable[tuple[Floats, Flags | None]],
        inputs: Iterable[RoundInputs],
        note: Callable[[int], object],
    ) -> None:
        """``rounds`` come from `charged_rounds`. ``note`` is told how many of them are done."""
        for (costs, is_filled), given in zip(rounds, inputs, strict=False):
            self._play(costs, is_filled, given)
            note(len(self.charges))
        while self._untold:
            self._untold.popleft()()
        self.trace.keep_stage(self._engine.state)

    def _play(self, costs: Floats, is_filled: Flags | None, inputs: RoundInputs) -> None:
        started, engine = time.perf_counter(), self._engine
        key, ask = engine.ask(inputs)
        feedback, due = engine.setting.feedback, costs if ask.variant.closed is None else payable(costs)
        # The range is for the report, and no part of the policy's own time.
        paused = time.perf_counter()
        interval = engine.interval_of(ask)
        started += time.perf_counter() - paused
        told = revealed(feedback, costs if feedback == "full" else due, ask.drawn.dense())
        filled = None if is_filled is None or feedback == "total" else np.flatnonzero(is_filled)
        self._untold.append(partial(engine.tell, key, told, filled=filled))
        if len(self._untold) > self._delay:
            self._untold.popleft()()
        self.seconds += time.perf_counter() - started
        self.charges.add(due, ask.mixture.mean, is_filled, loss_sign(engine.oracle) * ask.fees.expected)
        if (
            engine.policy.takes_hints
            and len(self._latest) > self._delay
            and (forecast := engine.forecast_of(ask)) is not None
        ):
            used = ask.drawn.used
            self.trace.note_forecast(forecast[used], self._latest[0][used], costs[used])
        if is_filled is None or not is_filled[ask.drawn.used].any():
            self.trace.note_range(interval, ask.drawn.dot(due) + loss_sign(engine.oracle) * ask.fees.realized)
        self._latest.append(costs)
        self.trace.cycles = len(ask.phases)
        self.trace.note(ask.mixture.mean, engine.state)


def revealed(feedback: str, costs: Floats, played: Floats) -> Floats | float:
    if feedback == "total":
        return float(costs @ played)
    return costs if feedback == "full" else np.where(played != 0, costs, np.nan)
