"""What commit c6e5887 offered still works, and what it stored still opens."""

import csv
import gzip
import json
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pytest

import rueless
from rueless.core.catalogue import POLICIES
from tests.released import recording

FOLDER = Path(__file__).parent / "c6e5887"
SURFACE = json.loads((FOLDER / "surface.json").read_text())


def recorded(name):
    return json.loads(gzip.decompress((FOLDER / f"{name}.json.gz").read_bytes()))


def test_every_name_remains_and_takes_its_arguments():
    names = recording.names()
    assert SURFACE["names"].keys() - names.keys() == set()
    for name, arguments in SURFACE["names"].items():
        if arguments is not None:
            by_place = [each for each in arguments if each[1] != "KEYWORD_ONLY"]
            # An argument that was required may have gained a default.
            offered = [*names[name], *([*each[:2], None] for each in names[name])]
            assert [each for each in arguments if each not in offered] == [], name
            # Results are made by rueless alone, and may gain a field.
            if not name.endswith(("Replay", "CostHistory")):
                assert [each for each in names[name] if each[1] != "KEYWORD_ONLY"][: len(by_place)] == by_place, name
                assert all(each in arguments or each[2] is not None for each in names[name]), name


@pytest.mark.parametrize("part", ["flags", "json_keys", "routes"])
def test_every_flag_key_and_route_remains(part, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    found = getattr(recording, part)()
    assert {
        name: set(old) - set(found[name]) for name, old in SURFACE[part].items() if set(old) - set(found[name])
    } == {}


@pytest.mark.parametrize(("policy", "feedback"), recording.DECIDING)
def test_seeded_decisions_are_unchanged(policy, feedback, monkeypatch):
    # These costs have a wild spell, whose first round that release believed.
    for each in (POLICIES["auto"], POLICIES["forecast"]):
        monkeypatch.setattr(each, "doubts_wild_costs", False)
    expected = recorded("seeded")[f"decide {policy} {feedback}"]
    # That release had one forecaster, which is now called quick.
    found = recording.decisions(policy, feedback, forecaster="quick" if feedback == "full" else "auto")
    np.testing.assert_allclose(np.array(found, float), np.array(expected, float), 1e-5)


@pytest.mark.parametrize(("model", "policy"), recording.ORDERING)
def test_seeded_picks_are_unchanged(model, policy):
    assert recording.picks(model, policy) == pytest.approx(recorded("seeded")[f"order {model} {policy}"], abs=1e-4)


@pytest.mark.parametrize("name", recording.RUNS)
def test_a_stored_run_opens_whole_and_goes_on(tmp_path, name):
    (path := tmp_path / "stored.run").write_bytes(gzip.decompress((FOLDER / f"{name}.run.gz").read_bytes()))
    found, expected = recording.contents(path), recorded(name)
    figures, old_figures = found.pop("figures"), expected.pop("figures")
    # An export may gain columns at its end, and guesses where it had blanks.
    for now, then in zip(*(csv.reader(each.pop("export").splitlines()) for each in (found, expected)), strict=True):
        assert [new if old else "" for new, old in zip(now, then, strict=False)] == then
    assert found == expected
    if name == "deciding-corrected":
        # That release lost the bound at a correction, and counted the calls that it made up.
        del old_figures["solver_calls"], old_figures["bound"]
    if old_figures.get("bound") is not None:
        # The learner has changed since, so the bound is worked out anew.
        assert figures["ratio_regret"] <= figures["bound"] <= 1.01 * old_figures.pop("bound")
    assert {key: figures[key] for key in old_figures} == pytest.approx(old_figures)
    with rueless.open_run(path) as run:
        first, proposal = run.pending()[0], run.ask()
        outcome = {"ordering": 5.0, "ordering-classes": "low"}.get(name, np.ones(10))
        assert [run.tell(first, outcome), run.tell(proposal, outcome)] == [True, True]
        assert (run.status().figures.get("bound") is None) == (figures.get("bound") is None)


def test_a_policy_written_as_in_the_released_manual_runs(tmp_path):
    from rueless.policies import Feedback, Learner, Move, Policy, Turn

    @dataclass(frozen=True)
    class Worst(Learner):
        losses: np.ndarray
        # Names that rueless uses for its own learners must stay free for the user's.
        certificate: str = ""
        trust: float = 1.0

        def propose(self, solver, turn):
            assert isinstance(turn, Turn)
            assert solver.calls_left > 0 <= turn.round * turn.random.random()
            point = solver(self.losses if turn.hint is None else turn.hint)
            return Move(self, rueless.Mixture([point]), point.dot(self.losses))

        def learn(self, feedback):
            assert isinstance(feedback, Feedback)
            assert feedback.played is None or feedback.total == pytest.approx(feedback.played.dense() @ feedback.losses)
            return Worst(np.maximum(self.losses, feedback.losses))

    class Cautious(Policy):
        name = "cautious"
        takes_hints = True

        def start(self, setting, solver):
            return Worst(np.zeros(setting.dim))

    rueless.testing.check_policy(Cautious())
    oracle, costs = rueless.problems.Choose([*"ab"]).oracle(), [[3, 1], [1, 2], [1, 2]]
    assert rueless.replay_decisions(oracle, costs, policies=[Cautious()]).policies["cautious"].realized == 7
    with rueless.start_run(tmp_path / "run", oracle, policy=Cautious(), history=costs) as run:
        run.tell(run.ask(hint=[0, 1]), [1, 9])
    with rueless.open_run(tmp_path / "run", policy=Cautious()) as run:
        assert (run.ask().solution, run.status().figures["realized"]) == (["a"], 1)
