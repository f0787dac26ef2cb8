"""How often the ranges hold, and how soon and how falsely the alerts fire."""

import warnings
from collections import Counter
from itertools import product

import numpy as np

import rueless
from benchmarks.datasets import HISTORIES, history
from rueless.replay.player import revealed

FAULTS = {"stuck": "stuck_costs", "times 1,000": "changed_units", "over 1,000": "changed_units"}
FAULTS |= {"features lost": "missing_features", "noise": "poor_forecasts", "informed rule": "behind_current"}


def _interval_score(low, high, costs):
    return (high - low + 20 * np.maximum(low - costs, 0) + 20 * np.maximum(costs - high, 0)).mean()


def range_figures(oracle, costs, feedback, period=None):
    """Items and sums are judged in about 700 rounds, evenly spread, and totals and alerts in all."""
    decider, step = rueless.Decider(oracle, feedback=feedback, period=period), len(costs) // 700 | 1
    items, totals, sums, scores, alerts, active = [], [], [], [], Counter(), set()
    for round, told in enumerate(costs):
        outlook, decision = decider.predict() if round % step == 0 else None, decider.ask()
        if decision.interval is not None:
            totals.append(decision.interval[0] <= told @ decision.vector <= decision.interval[1])
        if outlook is not None and outlook.low is not None:
            items.extend(
                ((outlook.low <= told) & (told <= outlook.high))[(decision.vector != 0) | (feedback == "full")]
            )
            low, high = np.quantile(outlook.scenarios(200).sum(axis=1), [0.05, 0.95])
            sums.append(low <= told.sum() <= high)
            plain = costs[round - 1] + np.quantile(np.diff(costs[max(round - 301, 0) : round], axis=0), [0.05, 0.95], 0)
            scores.append((_interval_score(outlook.low, outlook.high, told), _interval_score(*plain, told)))
        decider.tell(decision, revealed(feedback, told, decision.vector))
        now = {each["code"] for each in decider.alerts}
        alerts.update(now - active)
        active = now
    return {
        "items held": np.mean(items) if items else "",
        "totals held": np.mean(totals),
        "sums held": np.mean(sums) if feedback == "full" else "",
        "interval score": np.divide(*np.sum(scores, axis=0)) if feedback == "full" else "",
        "rounds": len(costs),
        "alerts": ", ".join(f"{count} {code}" for code, count in alerts.items()),
    }


def ranges(data):
    """The 90% ranges, and every alert raised. The interval score is over that of the last value plus past changes."""
    for feedback, name in product(("full", "used"), HISTORIES):
        oracle, told = history(data, name)
        yield {"costs": name, "feedback": feedback, **range_figures(oracle, told.filled(), feedback, told.period)}


def rounds_to_alert(oracle, costs, fault, feedback, start, seed=0):
    """How many faulty rounds had been told when the fault's alert fired, or infinity after 60."""
    decider, random = (
        rueless.Decider(oracle, feedback=feedback, forecaster="auto", seed=seed),
        np.random.default_rng(seed),
    )
    usual = costs[:start].mean(axis=0)
    for round, told in enumerate(costs[: start + 60]):
        is_faulty, inputs = round >= start, {}
        if fault == "features lost":
            inputs["features"] = {"last": None if is_faulty else costs[max(round - 1, 0)]}
        elif fault == "informed rule":
            inputs["current"] = oracle.solve(told if is_faulty else usual).vector
        elif is_faulty:
            noisy = told + 5 * np.abs(usual).mean() * random.exponential(size=told.size)
            told = {"stuck": costs[start - 1], "times 1,000": told * 1e3, "over 1,000": told / 1e3, "noise": noisy}[
                fault
            ]
        decision = decider.ask(**inputs)
        with warnings.catch_warnings(action="ignore", category=rueless.RuelessWarning):
            decider.tell(decision, revealed(feedback, told, decision.vector))
        if is_faulty and any(each["code"] == FAULTS[fault] for each in decider.alerts):
            return round - start + 1
    return np.inf


def alerts(data):
    """The faulty rounds until the alert, where the fault begins in round 150. Noise is five times the mean cost."""
    for feedback, name in product(("full", "used"), ("seattle12", "electricity", "energy_values", "prices_de")):
        oracle, told = history(data, name)
        delays = {fault: rounds_to_alert(oracle, told.filled(), fault, feedback, 150) for fault in FAULTS}
        yield {"costs": name, "feedback": feedback, **delays}


BENCHMARKS = [ranges, alerts]
