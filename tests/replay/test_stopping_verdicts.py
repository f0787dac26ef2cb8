"""A replay that stops early states the true counts, and advises by them."""

import numpy as np
import pytest

import rueless
from rueless.report.stopping import stopping_table

RANDOM = np.random.default_rng(0)
LABELS = RANDOM.integers(3, size=500)
POINTS = 3.2 * np.eye(3)[LABELS] + RANDOM.normal(size=(500, 3))


def replay(points=POINTS, labels=LABELS, **options):
    return rueless.replay_order(points, labels, model="classes", batch=10, **options)


def test_an_order_that_only_ran_out_of_budget_is_not_said_to_have_made_the_promise():
    free = replay(max_error=0.03)
    ours, random = (each.asked for each in free.policies.values())
    assert f"Labelling in random order took {random:.0f} rows" in free.conclusion
    found = replay(max_error=0.03, budget=int(ours + random) // 2)
    assert found.policies["auto"].promised == 1 > found.policies["random"].promised
    assert "In random order, the budget ran out" in found.conclusion
    assert "took" not in found.conclusion
    assert [row[1].endswith("ran out") for row in stopping_table(found)[1:]] == [False, True]


def test_labels_in_hand_count_among_the_labels_and_not_among_the_errors():
    found = replay(max_error=0.08, in_hand=200)
    ours, random = found.policies.values()
    assert f"Labelling {200 + ours.asked:.0f} of the 500 rows" in found.conclusion
    assert f"random order took {200 + random.asked:.0f} rows" in found.conclusion
    assert stopping_table(found)[1][1] == f"{200 + ours.asked:.0f}"
    assert ours.error == pytest.approx(ours.errors.sum(axis=1).mean() / 300)


@pytest.mark.parametrize(
    ("rows", "classes", "limit", "cause"),
    [(100, 5, 0.2, "labelling any 80 rows keeps"), (300, 2, 0.35, "no better than")],
)
def test_guessing_random_labels_is_not_worth_it(rows, classes, limit, cause):
    labels = np.random.default_rng(1).integers(classes, size=rows)
    conclusion = replay(POINTS[:rows], labels, max_error=limit, policies=["auto"]).conclusion
    assert conclusion.startswith("Not worth it")
    assert cause in conclusion


def test_good_guesses_are_worth_it():
    assert replay(max_error=0.2, policies=["auto"]).conclusion.startswith("You need not label every row")
