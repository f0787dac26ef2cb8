"""A replay gives no advice that its history cannot support."""

import numpy as np
import pandas as pd
import pytest

import rueless
from rueless.problems import Choose

ITEMS = [*"abcde"]
ORACLE = Choose(ITEMS).oracle()


def drifting(rounds=400):
    draws = np.random.default_rng(0)
    return 30 + np.cumsum(draws.normal(size=(rounds, 5)), axis=0) / 2 + draws.normal(size=(rounds, 5))


def in_turn(rounds=400):
    return np.eye(5)[np.arange(rounds) % 5]


def test_a_log_of_played_items_gets_no_advice(tmp_path, command):
    costs, played = drifting(), in_turn()
    assert rueless.replay_decisions(ORACLE, costs, policies=["auto"], feedback="used", current=played).advice == "adopt"
    rounds, items = played.nonzero()
    log = pd.DataFrame({"round": rounds + 1, "item": np.array(ITEMS)[items], "cost": costs[rounds, items]})
    log.to_csv(tmp_path / "log.csv", index=False)
    log[["round", "item"]].to_csv(tmp_path / "played.csv", index=False)
    flags = ["--problem", "choose", "--feedback", "used"]
    found = command("decide", "replay", tmp_path / "log.csv", *flags, "--current", tmp_path / "played.csv")
    assert found["advice"] == "cannot_tell"
    assert all(words in found["conclusion"] for words in ("only the costs of what you played", "% of the", "live run"))
    assert command("decide", "replay", tmp_path / "log.csv", *flags)["advice"] == "cannot_tell"
    assert command("decide", "start", tmp_path / "run", "--history", tmp_path / "log.csv", *flags)["rounds"] == 400


def test_a_log_gets_no_advice_even_if_every_policy_repeats_what_was_played():
    costs, played = np.tile([1, 1, np.nan], (50, 1)), np.tile([1, 1, 0], (50, 1))
    costs[0], played[0] = [1, np.nan, 9], [1, 0, 1]
    assert rueless.replay_decisions(Choose([*"abc"], k=2).oracle(), costs, current=played).advice == "cannot_tell"


@pytest.mark.parametrize(("share", "advice"), [(0.02, "adopt"), (0.3, "cannot_tell"), (0.8, "cannot_tell")])
@pytest.mark.parametrize("sense", ["min", "max"])
def test_gaps_at_random(share, advice, sense):
    costs = drifting()
    costs[1:][np.random.default_rng(1).random((399, 5)) < share] = np.nan
    assert rueless.replay_decisions(Choose(ITEMS, sense=sense).oracle(), costs, current=in_turn()).advice == advice


def test_the_share_that_is_stated_is_the_share_that_was_filled_in():
    costs = np.tile([1.0, 5, 5, 5, 5], (100, 1))
    costs[60:, 0] = np.nan
    assert "40% of the total of rueless" in rueless.replay_decisions(ORACLE, costs).conclusion


def test_gaps_in_an_item_that_nobody_plays_do_not_matter():
    costs = drifting() + np.array([0, 0, 0, 0, 500])
    costs[1:, 4] = np.nan
    assert rueless.replay_decisions(ORACLE, costs, current=np.eye(5)[np.arange(400) % 4]).advice == "adopt"


def test_a_gain_that_arises_only_on_filled_in_cells_is_no_gain():
    costs, played = np.tile([10.0, 10, 50, 50, 50], (400, 1)), np.tile([0, 1, 0, 0, 0], (400, 1))
    costs[::12, 1] = 40
    assert rueless.replay_decisions(ORACLE, costs, current=played).advice == "adopt"
    costs[12::12, 0] = np.nan
    assert "Most of the difference" in rueless.replay_decisions(ORACLE, costs, current=played).conclusion


@pytest.mark.parametrize("no_route", [214748364.7, 99999])
def test_the_cells_that_decide_the_totals_are_named(tmp_path, command, no_route):
    costs = pd.DataFrame(
        np.random.default_rng(0).uniform(9, 11, (100, 3)) * [1, 1, 3], columns=["a--b", "b--c", "a--c"]
    )
    costs.loc[[20, 60], "a--b"] = no_route
    costs.to_csv(path := tmp_path / "links.csv", index=False)
    found = command("decide", "replay", path, "--problem", "path", "--from", "a", "--to", "c")
    assert all(f"{no_route} for 'a--b' at {path}, line {line}" in found["notes"][0] for line in (22, 62))
    assert (found["advice"], "line 22" in found["conclusion"]) == ("cannot_tell", True)


def test_an_extreme_cost_that_every_policy_pays_is_left_out_of_the_advice():
    costs = drifting()
    costs[:, 0] = 1e9
    replay = rueless.replay_decisions(ORACLE, costs, policies=["last", "average"])
    without = rueless.replay_decisions(Choose(ITEMS[1:]).oracle(), costs[:, 1:], policies=["last", "average"])
    assert "1000000000 for 'a' at costs, row 0" in replay.notes[0]
    assert (replay.advice, "Over 399 rounds" in replay.conclusion) == (without.advice, True)


def test_spikes_that_keep_coming_are_named_and_still_judged():
    costs = drifting()
    costs[5::10, 0] = 5000
    replay = rueless.replay_decisions(ORACLE, costs, policies=["average"], current=np.tile(np.eye(5)[0], (400, 1)))
    assert (replay.advice, "Extreme costs in 40 rounds" in replay.notes[-1]) == ("adopt", True)
