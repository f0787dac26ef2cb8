"""Each fault raises its alert soon, and ordinary costs raise none."""

import warnings

import numpy as np
import pytest

import rueless
from benchmarks.sureness import FAULTS, rounds_to_alert
from rueless.problems import Choose

ORACLE = Choose([*"abcdef"], k=2).oracle()
COSTS = np.random.default_rng(0).lognormal(np.log([10, 10, 11, 11, 12, 12]), 0.3, (300, 6))


def codes_after(costs, **options):
    decider, found = rueless.Decider(ORACLE, forecaster="quick", **options), []
    for told in costs:
        decider.tell(decider.ask(), told)
        found.append([each["code"] for each in decider.alerts])
    return found


@pytest.mark.parametrize("fault", FAULTS)
@pytest.mark.parametrize("feedback", ["full", "used"])
def test_a_fault_raises_its_alert_in_time(fault, feedback):
    rounds = rounds_to_alert(ORACLE, COSTS, fault, feedback, start=100)
    is_decline = fault in ("noise", "informed rule")
    assert 2 <= rounds <= (50 if is_decline else 5)


@pytest.mark.parametrize(
    "costs",
    [
        COSTS,
        np.tile(COSTS[0], (100, 1)),
        COSTS[np.arange(300) // 7 * 5 + np.minimum(np.arange(300) % 7, 4)],
        np.repeat(COSTS[:10], 30, axis=0),
        COSTS * np.where(np.arange(300) == 150, 1000, 1)[:, None],
    ],
    ids=["noisy", "fixed prices", "closed at weekends", "a monthly price list", "one slip"],
)
def test_ordinary_costs_raise_no_alert(costs):
    assert not any(codes_after(costs))


def test_one_items_fault_is_named():
    for factor, code in ((0, "stuck_costs"), (1000, "changed_units")):
        decider, costs = rueless.Decider(ORACLE, forecaster="quick"), COSTS[:105].copy()
        costs[100:, 3] = factor * costs[100:, 3] + 11
        for told in costs:
            decider.observe(told)
        assert [(each["code"], "'d'" in each["message"]) for each in decider.alerts] == [(code, True)]


def test_the_tell_that_raises_an_alert_says_so_once_and_it_clears_with_the_fault():
    costs = np.vstack([COSTS[:30], np.tile(COSTS[29], (8, 1)), COSTS[30:32]])
    with warnings.catch_warnings(record=True, action="always") as said:
        codes = codes_after(costs)
    assert [str(each.message).partition(":")[0] for each in said] == ["Alert stuck_costs"]
    assert (codes[37], codes[38]) == (["stuck_costs"], [])


def test_an_ask_that_is_left_behind_is_overdue_and_one_that_is_as_late_as_usual_is_not():
    decider = rueless.Decider(ORACLE, forecaster="quick")
    waiting = [decider.ask() for _ in range(5)]
    for told in COSTS[:30]:
        waiting.append(decider.ask())
        decider.tell(waiting.pop(0), told)
        assert decider.alerts == []
    for told in COSTS[:15]:
        waiting.append(decider.ask())
        decider.tell(waiting.pop(1), told)
    assert [each["code"] for each in decider.alerts] == ["overdue"]
    decider.tell(waiting[0], COSTS[50])
    assert decider.alerts == []
