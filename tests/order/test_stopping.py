"""The promise on errors, against exact enumeration and against hostile pools."""

from functools import cache

import numpy as np
import pytest
from scipy.stats import binom

import rueless
from rueless.order.model import Predictor
from rueless.order.models.classes import Classes
from rueless.order.stopping import stopper
from rueless.order.stopping.audit import AuditTest

ROWS, LIMIT, CONFIDENCE = 200, 0.1, 0.8
POINTS = np.arange(ROWS, dtype=float)[:, None]


@pytest.mark.parametrize(
    ("size", "allowed", "rate", "risk", "share_spent"),
    [(40, 6, 0.05, 0.1, 0.485), (60, 10, 0.3, 0.2, 0.068), (50, 3, 0.001, 0.05, 0.923)],
)
def test_no_number_of_wrong_guesses_passes_wrongly_more_often_than_the_risk(size, allowed, rate, risk, share_spent):
    test, chances = AuditTest(size, rate, risk), []
    for wrong in range(size + 1):

        @cache
        def false_promise(drawn, errors, wrong=wrong):
            if wrong - errors <= allowed:
                return 0.0
            if drawn and test.rules_out(allowed + errors + 1, drawn, errors):
                return 1.0
            share = (wrong - errors) / (size - drawn)
            after_right = (1 - share) * false_promise(drawn + 1, errors) if share < 1 else 0.0
            return share * false_promise(drawn + 1, errors + 1) + after_right

        chances.append(false_promise(0, 0))
    assert max(chances) <= risk
    # The enumeration is exact, so the share of the risk that is spent is pinned: a more timid audit would waste labels.
    # It is small in the second case, whose audit expects 30% of the guesses to be wrong where only 17% may be.
    assert max(chances) / risk == pytest.approx(share_spent, abs=0.001)


class Overconfident(Classes):
    """Always guesses the class told first. It doubts the first 40 rows, and is surest of the last ones."""

    def start(self, features, policy):
        return _Overconfident()


class _Overconfident(Predictor):
    def predict(self, row):
        return 0.0, 0.99

    def predict_all(self, rows):
        return np.column_stack([np.zeros(rows.size), np.full(rows.size, 0.99), rows])

    def learn(self, row, label):
        pass


def ends_past_the_limit(case, seed):
    wrong = {"just too often": 28, "a rare class": 22, "late": 30, "skipped": 24}[case]
    labels = np.zeros(ROWS, dtype=int)
    labels[-wrong:] = np.arange(1, wrong + 1) % (1 if case == "a rare class" else 3) + 1
    options = {"max_error": LIMIT, "confidence": CONFIDENCE, "seed": seed, "labels": [0] + [None] * (ROWS - 1)}
    orderer, held_back = rueless.Orderer(POINTS, model=Overconfident(), **options), []
    while orderer.remaining:
        for pick in orderer.ask_batch(8):
            if labels[pick.row] and case in ("late", "skipped"):
                held_back.append(pick)
            elif not orderer.assurance:
                orderer.tell(pick, labels[pick.row])
        while case == "late" and len(held_back) > 4 and not orderer.assurance:
            orderer.tell(pick := held_back.pop(0), labels[pick.row])
    return orderer.assurance is not None and np.mean(orderer.predict().values != labels) > LIMIT


@pytest.mark.slow
@pytest.mark.parametrize("case", ["just too often", "a rare class", "late", "skipped"])
def test_in_hostile_pools_the_promise_fails_no_more_often_than_it_may(case):
    failures = sum(ends_past_the_limit(case, seed) for seed in range(400))
    print(f"{case}: {failures} of 400 runs ended past the limit")
    assert failures <= binom.ppf(0.999, 400, 1 - CONFIDENCE)


def test_the_promise_fails_if_the_audit_is_not_drawn_at_random(monkeypatch):
    class InOrder:
        permutation = staticmethod(np.sort)

    real = stopper.generator
    assert sum(ends_past_the_limit("just too often", seed) for seed in range(30)) <= 10
    monkeypatch.setattr(stopper, "generator", lambda *key: InOrder if key[2] == 2 else real(*key))
    assert sum(ends_past_the_limit("just too often", seed) for seed in range(30)) >= 24


def blobs(size, seed=0):
    random = np.random.default_rng(seed)
    labels = random.integers(3, size=size)
    return 5 * np.eye(3)[labels] + random.normal(size=(size, 3)), np.array(["red", "green", "blue"])[labels]


def finish(orderer, labels):
    while orderer.remaining:
        orderer.tell(pick := orderer.ask(), labels[pick.row])
    return orderer.predict()


def test_the_promised_guesses_stay_frozen():
    points, labels = blobs(900)
    orderer = rueless.Orderer(points[:600], model="classes", max_error=0.05)
    assert orderer.assurance is None
    found = finish(orderer, labels)
    assert found.told.sum() == orderer.assurance.labels < 200
    assert np.mean(found.values != labels[:600]) <= 0.05
    with pytest.raises(rueless.InputError, match="promise has been made"):
        orderer.ask()
    audited = orderer._engine.stopper.stages[-1].rows
    for row in audited[-100:]:
        orderer.observe(row, "purple")
    assert (np.delete(orderer.predict().values, audited[-100:]) == np.delete(found.values, audited[-100:])).all()
    orderer.add(points[600:])
    assert orderer.assurance is None
    assert orderer.remaining == 300


def test_amounts_are_promised_within_a_tolerance():
    points = np.random.default_rng(0).uniform(-2, 2, size=(700, 2))
    labels = np.sin(points).sum(axis=1)
    found = finish(orderer := rueless.Orderer(points, max_error=0.05, tolerance=0.1), labels)
    assert orderer.assurance.labels < 250
    assert np.mean(np.abs(found.values - labels) > 0.1) <= 0.05
    assert ((found.std == 0) == found.told).all()


def test_a_budget_ends_the_work_and_beats_random_order():
    points, labels = blobs(500)
    replay = rueless.replay_order(
        points + np.random.default_rng(1).normal(size=points.shape) ** 3 / 3, labels, model="classes", budget=40
    )
    assert [each.asked for each in replay.policies.values()] == [40, 40]
    assert replay.policies["auto"].loss < replay.policies["random"].loss
    orderer = rueless.Orderer(points, model="classes", budget=10, max_error=0.01)
    assert (finish(orderer, labels).told.sum(), orderer.assurance) == (10, None)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"max_error": 0, "model": "classes"}, "above 0 and below 1"),
        ({"max_error": 5, "model": "classes"}, "0.05 for 5%"),
        ({"max_error": 0.05, "confidence": 1, "model": "classes"}, "confidence must be"),
        ({"max_error": 0.05}, "needs a tolerance"),
        ({"max_error": 0.05, "tolerance": 1, "model": "classes"}, "is for amounts"),
        ({"tolerance": 1}, "Give max_error too"),
        ({"budget": 0}, "budget"),
        ({"guesses": POINTS, "model": "linear"}, "takes no guesses"),
        ({"guess_confidence": POINTS}, "Give the guesses too"),
        ({"embed": "anything"}, "needs a column of free text"),
    ],
)
def test_an_impossible_option_is_refused_and_makes_no_run(tmp_path, options, cause):
    for start in (rueless.Orderer, lambda *given, **more: rueless.start_run(tmp_path / "run", *given, **more)):
        with pytest.raises(rueless.InputError, match=cause):
            start(POINTS, **options)
    assert not list(tmp_path.iterdir())
