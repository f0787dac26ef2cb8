"""A cost that is far from all of an item's earlier ones counts for little until it is borne out."""

import warnings

import numpy as np
import pytest

import rueless
from rueless.replay.player import revealed

CHOICE = rueless.problems.Choose(["bus", "bike", "train"])
USUAL = np.array([15.3, 18, 21]) + np.random.default_rng(0).normal(0, 0.3, (60, 3))


def decisions(costs, feedback="full", **options):
    decider, chosen = rueless.Decider(CHOICE.oracle(), feedback=feedback, **options), []
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        for each in costs:
            chosen += (decision := decider.ask()).solution
            decider.tell(decision, revealed(feedback, each, decision.vector))
    return chosen, [str(each.message) for each in caught], decider


def with_cells(item, cells):
    costs = USUAL.copy()
    costs[list(cells), item] = list(cells.values())
    return costs


@pytest.mark.parametrize(
    ("feedback", "item", "slip"),
    [
        *(("full", 0, slip) for slip in (1530, 153, 1e9)),
        *(("full", 1, slip) for slip in (1.8, 0, -18)),
        ("used", 0, 1530),
        ("total", 0, 1530),
    ],
)
def test_a_slip_is_named_and_changes_no_decision(feedback, item, slip):
    chosen, said, decider = decisions(costs := with_cells(item, {40: slip}), feedback)
    assert chosen[40:] == ["bus"] * 20
    assert [f" {slip:.7g} " in each for each in said] == [True]
    assert decider.summary().realized == pytest.approx(sum(costs[np.arange(60), [*map(CHOICE.items.index, chosen)]]))


def test_two_slips_that_are_far_apart_are_both_doubted():
    assert decisions(with_cells(0, {20: 1530, 40: 1530}))[0][20:] == ["bus"] * 40


def test_a_jump_that_lasts_is_followed_one_round_later():
    chosen, said, decider = decisions(with_cells(0, dict.fromkeys(range(40, 60), 200.0)))
    assert chosen[40:42] == ["bus"] * 2
    assert "bus" not in chosen[43:]
    assert (sum("far from" in each for each in said), decider.notes) == (1, [])


def test_where_jumps_have_been_real_the_next_is_followed_at_once_but_a_far_wilder_one_is_not():
    costs = np.tile([15.3, 18, 21], (60, 1))
    costs[10:, 2], costs[20:, 1], costs[30:, 0], costs[50, 1] = 400, 300, 500, 30_000
    chosen = decisions(costs)[0]
    assert (chosen[30], chosen[31:]) == ("bus", ["bike"] * 29)


def test_spikes_that_keep_coming_are_learnt_and_the_bound_holds():
    chosen, _, decider = decisions(with_cells(0, dict.fromkeys(range(10, 60, 2), 200.0)))
    assert "bus" not in chosen[30::2]
    assert decider.summary().ratio_regret <= decider.summary().bound


@pytest.mark.parametrize("draw", ["normal", "uniform", "poisson"])
def test_ordinary_costs_draw_no_word(draw):
    costs = getattr(np.random.default_rng(0), draw)(size=(200, 3))
    assert decisions(costs.astype(float), policy="last")[1] == []


def test_a_gap_that_is_filled_with_a_slip_does_not_bear_it_out(tmp_path):
    costs = with_cells(0, {30: 1530, 31: np.nan})
    assert rueless.replay_decisions(CHOICE.oracle(), costs).policies["auto"].by_round[32:].max() < 17
    with rueless.start_run(tmp_path / "run", CHOICE, history=costs[:30]) as run:
        for each in costs[30:40]:
            run.tell(proposal := run.ask(), each, fill_gaps=True)
            assert proposal.solution == ["bus"]


def test_a_slip_in_a_history_is_named(tmp_path, command, write):
    rows = "".join(f"{round},{1530 if round == 6 else 15.3},18\n" for round in range(8))
    started = command(
        "decide", "start", tmp_path / "run", "--problem", "choose", "--history", write(f"round,a,b\n{rows}")
    )
    assert "1530 for 'a'" in started["notes"][0]
    assert "1800 for 'b'" in " ".join(command("add", tmp_path / "run", write("round,a,b\n8,15,1800\n"))["notes"])


def test_every_way_to_tell_a_run_names_it_until_it_is_corrected(tmp_path, command, write, api):
    rueless.start_run(path := tmp_path / "run", CHOICE, history=USUAL[:20]).close()
    command("ask", path)
    (note,) = command("tell", path, "ask-1", "--costs", write("bus,bike,train\n1530,18,21\n"))["notes"]
    assert note.startswith("The value 1530 for 'bus' is far from all its earlier ones")
    assert api(path).post("tell", json={"id": "ask-1", "costs": [1530, 18, 21]}).json()["notes"] == [note]
    with rueless.open_run(path) as run:
        assert (note in run.status().notes, run.ask().solution) == (True, ["bus"])
        with pytest.warns(rueless.RuelessWarning, match="153 for 'bus'"):
            run.tell("ask-1", [153, 18, 21], correct=True)
        run.tell("ask-1", [15.3, 18, 21], correct=True)
        assert run.status().notes == []
