"""One decider's way through a history, told no more than its feedback allows."""

import time
from array import array
from collections import deque
from collections.abc import Callable, Iterable
from itertools import chain, repeat
from typing import Any

import numpy as np

from rueless.core.arrays import Floats
from rueless.decide.decider import Decider
from rueless.decide.summary import Summary
from rueless.replay.trace import Trace


class Player:
    """``expected`` holds what each round's mixture cost, and ``seconds`` the time of the asks and tells."""

    def __init__(self, decider: Decider, delay: int, rounds: int) -> None:
        self._decider, self._feedback, self._delay = decider, decider._setting.feedback, delay
        self._untold: deque[tuple[str, Any]] = deque()
        self.expected = array("d")
        self.seconds, self.trace = 0.0, Trace(decider, rounds)

    def play_all(
        self, costs: Iterable[Floats], hints: Iterable[Floats] | None, note: Callable[[int], object]
    ) -> Summary:
        """The costs and hints come in blocks of rounds. ``note`` is told how many rounds are done."""
        hinted = repeat(None) if hints is None else chain.from_iterable(hints)
        for told, hint in zip(chain.from_iterable(costs), hinted, strict=False):
            self._play(told, hint)
            note(len(self.expected))
        while self._untold:
            self._decider.tell(*self._untold.popleft())
        return self._decider.summary()

    def _play(self, costs: Floats, hint: Floats | None) -> None:
        started = time.perf_counter()
        decision = self._decider.ask(hint=hint)
        self._untold.append((decision.id, revealed(self._feedback, costs, decision.vector)))
        if len(self._untold) > self._delay:
            self._decider.tell(*self._untold.popleft())
        self.seconds += time.perf_counter() - started
        self.expected.append(float(costs @ decision.mixture.mean))
        self.trace.note(decision.mixture.mean)


def revealed(feedback: str, costs: Floats, played: Floats) -> Floats | float:
    if feedback == "total":
        return float(costs @ played)
    return costs if feedback == "full" else np.where(played != 0, costs, np.nan)
