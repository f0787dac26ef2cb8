"""Running beside the user's own rule: the limit on what that risks, and the estimate of what it saves."""

import math
from itertools import product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import integrate, stats

import rueless
from benchmarks.versus import SCENES, following, simulated_trial
from rueless.decide.asks import Assignment, Sides
from rueless.decide.solving.mixture import Mixture, Point
from rueless.decide.versus.estimates import by_items, by_totals
from rueless.decide.versus.hedge import RuleHedge
from rueless.decide.versus.sequence import Savings, squared_margin
from rueless.problems import Choose
from rueless.replay.player import revealed

seeds = st.integers(0, 10**6)


def limit(excesses, overlaps=0):
    """As the manual states it."""
    return 1.25 * math.sqrt((1.5 + overlaps) * sum(each**2 for each in excesses))


@pytest.mark.parametrize("delay", [0, 1, 3])
def test_no_sequence_of_differences_passes_the_limit(delay):
    nearest = 0.0
    for excesses in product((-4, -1, 0.25, 1, 4), repeat=6):
        hedges, lost = [RuleHedge()], 0.0
        for round, excess in enumerate(excesses):
            chance = hedges[max(round - delay, 0)].chance
            hedges.append(hedges[-1].after(excess, chance))
            lost += (1 - chance) * excess
        # The limit holds against the rule, and against the policy alone.
        nearest = max(nearest, (lost - min(sum(excesses), 0)) / limit(excesses, 2 * delay))
    assert 0.3 < nearest <= 1


@pytest.mark.parametrize("delay", [0, 4])
def test_an_adversary_who_reacts_to_each_decision_stays_within_the_limit(delay):
    """It makes whichever side is likelier the dearer one, so always following the leader would lose in every round."""
    oracle = rueless.Oracle(lambda weights: [1, 0], items=["ours", "theirs"])
    decider, untold, excesses, lost = rueless.Decider(oracle, policy="last"), [], [], 0.0
    for round in range(2000):
        decision = decider.ask(current=["theirs"])
        excesses.append((1 + round % 3) * (1 if decision.mixture.mean[0] >= 0.5 else -1))
        lost += decision.mixture.mean[0] * excesses[-1]
        untold.append((decision, [5 + excesses[-1], 5]))
        if len(untold) > delay:
            decider.tell(*untold.pop(0))
        assert lost <= limit(excesses, 2 * delay)
    assert lost > 0.05 * limit(excesses, 2 * delay)


def test_under_full_feedback_the_saving_is_what_the_decisions_saved():
    random = np.random.default_rng(0)
    costs, decider, paid = random.normal([10, 8, 12], 1, (60, 3)), rueless.Decider(Choose([*"abc"]).oracle()), 0.0
    assert decider.summary().versus_current is None
    for each in costs:
        decider.tell(decision := decider.ask(current=["a"]), each)
        paid += each @ decision.vector
    versus, theirs = decider.summary().versus_current, costs[:, 0].sum()
    assert (versus.saving, versus.amount, versus.rounds) == pytest.approx((1 - paid / theirs, theirs - paid, 60))
    assert 0 < versus.interval[0] < versus.saving < versus.interval[1] < 0.3
    assert (versus.verdict, versus.rounds_needed, decision.source) == ("better", 0, "rueless")
    assert decider.summary().ratio_regret <= decider.summary().bound


def test_a_rule_that_knows_better_is_followed_and_the_conclusion_says_so():
    decider = rueless.Decider(Choose([*"abc"]).oracle())
    for each in np.random.default_rng(0).uniform(5, 15, (200, 3)):
        decider.tell(decider.ask(current=np.eye(3)[each.argmin()]), each)
    versus = decider.summary().versus_current
    assert (versus.followed > 190, versus.saving > -0.005, versus.verdict) == (True, True, "worse")
    assert "Without following it, rueless would have lost" in versus.conclusion


def test_a_large_saving_that_drifts_gets_its_verdict():
    decider = rueless.Decider(Choose([*"ab"]).oracle(), policy="last")
    for round in range(30):
        decider.tell(decider.ask(current=["a"]), [20 + 3 * math.sin(round / 10), 10 + round / 100])
    assert decider.summary().versus_current.verdict == "better"


def test_rules_that_never_differ_are_level_but_not_at_once():
    decider, verdicts = rueless.Decider(Choose([*"ab"]).oracle(), policy="last"), []
    for round in range(30):
        decider.tell(decider.ask(current=["a"]), [1 + round % 2, 5])
        verdicts.append(decider.summary().versus_current.verdict)
    assert verdicts == ["open"] * 29 + ["level"]


def test_with_a_fee_it_does_not_flit_between_the_two():
    oracle = rueless.Oracle(lambda weights: [1, 0], dim=2)
    decider = rueless.Decider(oracle, switch_cost=1)
    for each in np.random.default_rng(0).uniform(5, 15, (500, 2)):
        decider.tell(decider.ask(current=[0, 1]), each)
    assert decider.summary().switches <= 10


@given(seeds, st.floats(0.05, 0.95))
def test_the_estimates_are_right_on_average_whatever_the_forecast(seed, chance):
    random = np.random.default_rng(seed)
    own, current = (Point.of(random.integers(-1, 3, 4).astype(float)) for _ in range(2))
    losses, forecast, means = random.normal(size=4), random.normal(size=4), np.zeros((2, 2))
    for is_current, weight in ((True, chance), (False, 1 - chance)):
        sides = Sides(own, Mixture([own]), current, Assignment(chance, is_current))
        seen = revealed("used", losses, sides.drawn.dense())
        for row, found in enumerate(
            [by_items(sides, seen, forecast), by_totals(sides, sides.drawn.dot(losses), forecast)]
        ):
            # So is any calibration that does not depend on the draw.
            means[row] += weight * (found.losses + found.controls @ [3.0, -2.0])
    assert means == pytest.approx(np.tile([own.dot(losses), current.dot(losses)], (2, 1)))


@pytest.mark.parametrize("rounds", [12, 40])
def test_the_margin_is_where_the_mixture_of_t_likelihoods_reaches_twenty(rounds):
    t = math.sqrt(squared_margin(rounds) * (rounds - 1))

    def ratio(effect):
        return stats.nct.pdf(t, rounds - 1, effect * math.sqrt(rounds)) * stats.norm.pdf(effect, 0, 10**-0.5)

    assert integrate.quad(ratio, -3, 3)[0] / stats.t.pdf(t, rounds - 1) == pytest.approx(20, rel=1e-4)


@pytest.mark.parametrize("sign", [1, -1])
def test_at_the_ends_of_the_shares_interval_no_saving_is_left_over(sign):
    random = np.random.default_rng(0)
    bases = random.normal(10 * sign, 2, 50)
    savings = 0.2 * bases + random.normal(size=50)

    def moments(values):
        found = Savings()
        for pair in zip(values, bases, strict=True):
            found = found.plus(*pair)
        return found

    for end, share in enumerate(moments(savings).share_interval(1.0)):
        assert moments(savings - share * sign * bases).total_interval(1.0)[end] == pytest.approx(0, abs=1e-8)


def test_savings_that_persist_widen_the_interval():
    """Both items cost the same in the long run, but one stays the cheaper for weeks."""
    verdicts = []
    for seed in range(20):
        random, savings, swing = np.random.default_rng(seed), Savings(), 0.0
        for _ in range(200):
            savings = savings.plus(swing := 0.85 * swing + random.normal(), 10.0)
        verdicts.append([np.prod(savings.total_interval(each)) > 0 for each in (savings.persistence, 1.0)])
    allowed_for, ignored = np.sum(verdicts, axis=0)
    assert allowed_for <= 1 < 5 <= ignored


@pytest.mark.slow
@pytest.mark.parametrize("feedback", ["used", "total"])
def test_the_interval_holds_in_every_round_where_a_fixed_sample_one_does_not(feedback):
    found = [simulated_trial(scene, feedback, seed, 150) for scene in SCENES for seed in range(14)]
    held, fixed_held, has_interval = np.mean(found, axis=0)
    assert fixed_held < 0.93 <= held
    assert has_interval > 0.7


@pytest.mark.parametrize(("trial", "share"), [(0.2, 0.2), (0.5, 0.5), (0, 0)])
def test_the_rule_is_played_in_the_trials_share_of_rounds(trial, share):
    decider = rueless.Decider(Choose([*"abc"]).oracle(), feedback="used", policy="last", trial=trial)
    costs, followed = np.array([3.0, 1.0, 2.0]), 0
    for _ in range(600):
        decision = decider.ask(current=["a"])
        followed += decision.source == "current"
        assert decision.source == "rueless" or decision.solution == ["a"]
        decider.tell(decision, revealed("used", costs, decision.vector))
    # Three standard errors.
    assert followed / 600 == pytest.approx(share, abs=0.06 * bool(share))
    versus = decider.summary().versus_current
    assert versus is None if not trial else (versus.followed, round(versus.saving, 1)) == (followed, 0.7)


@pytest.mark.parametrize("trial", [1, -0.1, 20, "0.2", True])
def test_a_trial_that_is_no_share_is_refused(trial):
    with pytest.raises(rueless.InputError, match="trial must be a share"):
        rueless.Decider(Choose([*"ab"]).oracle(), trial=trial)


def test_overridden_rounds_are_left_out_and_counted():
    decider = rueless.Decider(Choose([*"abc"]).oracle(), feedback="total")
    for round in range(12):
        decider.tell(decider.ask(current=["a"], closed=["c"]), 5.0, played=["c"] if round % 3 == 0 else None)
    versus = decider.summary().versus_current
    assert (versus.rounds, versus.overridden, versus.verdict) == (8, 4, "open")
    assert versus.interval == (-math.inf, math.inf)
    assert "leaves out 4 overridden rounds" in versus.conclusion


def test_the_rounds_that_a_verdict_needs_are_about_right():
    errors = []
    for seed in range(15):
        random, decider = np.random.default_rng(seed), rueless.Decider(Choose([*"ab"]).oracle(), policy="average")
        for round in range(1, 2000):
            decider.tell(decider.ask(current=["a"]), random.normal([10, 9.6], 1))
            if round == 60:
                foreseen = round + (decider.summary().versus_current.rounds_needed or 2000)
            if round >= 60 and round % 5 == 0 and decider.summary().versus_current.verdict != "open":
                break
        errors.append(foreseen / round)
    assert 0.5 < np.median(errors) < 2


@pytest.mark.parametrize("policy", ["barycentric", "kkl", "ewma"])
def test_other_policies_run_beside_a_rule(policy):
    oracle = Choose([*"abc"], domain="nonnegative").oracle()
    decider = rueless.Decider(oracle, policy=policy, feedback="used", horizon=100, trial=0.5)
    for costs in np.random.default_rng(0).normal([20, 5, 6], 0.5, (100, 3)):
        decision = decider.ask(current=["a"])
        decider.tell(decision, revealed("used", costs, decision.vector))
    assert decider.summary().versus_current.verdict == "better"


@pytest.mark.slow
def test_on_real_prices_a_better_rule_is_followed_and_a_worse_one_costs_little(data):
    for row in following(data, ["prices_de"]):
        assert row["dearer than the informed rule"] <= 0.005
        assert row["share of it kept"] >= 0.9
