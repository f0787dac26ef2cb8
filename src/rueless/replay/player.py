"""One decider's way through a history, told no more than its feedback allows."""

import time
from collections import deque
from collections.abc import Callable, Iterable
from itertools import chain, repeat
from typing import Any

import numpy as np

from rueless.core.arrays import Flags, Floats
from rueless.decide.accounting import Summary
from rueless.decide.decider import Decider
from rueless.replay.charges import Charges
from rueless.replay.trace import Trace


class Player:
    """``charges`` holds what each round's mixture cost, and ``seconds`` the time of the asks and tells."""

    def __init__(self, decider: Decider, delay: int, rounds: int) -> None:
        self._decider, self._feedback, self._delay = decider, decider._setting.feedback, delay
        self._untold: deque[tuple[str, Any]] = deque()
        self.charges = Charges()
        self.seconds, self.trace = 0.0, Trace(decider, rounds)

    def play_all(
        self,
        rounds: Iterable[tuple[Floats, Flags | None]],
        hints: Iterable[Floats] | None,
        note: Callable[[int], object],
    ) -> Summary:
        """``rounds`` are from `charged_rounds`, and the hints come in blocks. ``note`` is told how many are done."""
        hinted = repeat(None) if hints is None else chain.from_iterable(hints)
        for (costs, is_filled), hint in zip(rounds, hinted, strict=False):
            self._play(costs, is_filled, hint)
            note(len(self.charges))
        while self._untold:
            self._decider.tell(*self._untold.popleft())
        return self._decider.summary()

    def _play(self, costs: Floats, is_filled: Flags | None, hint: Floats | None) -> None:
        started = time.perf_counter()
        decision = self._decider.ask(hint=hint)
        self._untold.append((decision.id, revealed(self._feedback, costs, decision.vector)))
        if len(self._untold) > self._delay:
            self._decider.tell(*self._untold.popleft())
        self.seconds += time.perf_counter() - started
        self.charges.add(costs, decision.mixture.mean, is_filled)
        self.trace.note(decision.mixture.mean)


def revealed(feedback: str, costs: Floats, played: Floats) -> Floats | float:
    if feedback == "total":
        return float(costs @ played)
    return costs if feedback == "full" else np.where(played != 0, costs, np.nan)
