"""A policy of the user's own gets the same rounds in a replay and in a live run that is opened again."""

from dataclasses import dataclass

import numpy as np
import pytest

import rueless
from rueless.policies import Learner, Move, Policy

ORACLE = rueless.problems.Choose([*"ab"]).oracle()
COSTS = [[3, 1], [1, 2], [1, 2]]


@dataclass(frozen=True)
class Worst(Learner):
    """Solves on the hint, or else on each item's worst loss so far. It logs all that it is shown."""

    losses: np.ndarray
    log: list

    def propose(self, solver, turn):
        self.log.append(("ask", turn.round, solver.calls_left, turn.random.random()))
        point = solver(self.losses if turn.hint is None else turn.hint)
        return Move(self, rueless.Mixture([point]), memo=turn.round)

    def learn(self, feedback):
        self.log.append(("tell", feedback.round, feedback.memo, feedback.total))
        return Worst(np.maximum(self.losses, feedback.losses), self.log)


class Cautious(Policy):
    name = "cautious"
    takes_hints = True

    def __init__(self):
        self.log = []

    def start(self, setting, solver):
        return Worst(np.zeros(setting.dim), self.log)


def test_it_is_shown_each_round_with_its_own_memo_and_randomness():
    rueless.testing.check_policy(Cautious())
    replay = rueless.replay_decisions(ORACLE, COSTS, policies=[policy := Cautious()], max_calls=2)
    asks, tells = policy.log[::2], policy.log[1::2]
    assert replay.policies["cautious"].realized == 7
    assert [each[:3] for each in asks] == [("ask", 0, 2), ("ask", 1, 2), ("ask", 2, 2)]
    assert len({each[3] for each in asks}) == 3
    assert tells == [("tell", 0, 0, 3), ("tell", 1, 1, 2), ("tell", 2, 2, 2)]


def test_a_run_that_is_opened_again_shows_it_the_same(tmp_path):
    with rueless.start_run(tmp_path / "run", ORACLE, policy=(first := Cautious()), history=COSTS) as run:
        first.log.clear()
        run.tell(run.ask(hint=[0, 1]), [1, 9])
        run.status()
    with rueless.open_run(tmp_path / "run", policy=(second := Cautious())) as run:
        assert run.status().figures["realized"] == 1
        assert second.log == first.log[: len(second.log)]
        assert second.log[-1] == ("tell", 3, 3, 1)
        assert run.ask().solution == ["a"]
    with rueless.open_run(tmp_path / "run") as run, pytest.raises(rueless.InputError, match="Give it again"):
        run.ask()
