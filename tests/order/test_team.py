"""Lists of classes, named labellers, slips, and rechecking."""

import numpy as np
import pytest

import rueless
from benchmarks.labelling import worked_through
from benchmarks.team import fallible_run

TRUTH = np.random.default_rng(0).integers(3, size=300)
X = 5 * np.eye(3)[TRUTH] + np.random.default_rng(1).normal(size=(300, 3))


def test_a_label_outside_the_classes_is_refused_with_the_nearest_and_changes_nothing():
    orderer = rueless.Orderer(X[:5], classes=["Billing", "bugs", "None"], guesses=["unsure", *["bugs"] * 4])
    pick = orderer.ask()
    with pytest.raises(rueless.InputError, match="Did you mean 'Billing'"):
        orderer.tell(pick, "biling")
    orderer.tell(pick, " billing")
    orderer.tell(listed := orderer.ask(), "None")
    orderer.add_classes(["other"])
    orderer.tell(added := orderer.ask(), "other")
    assert orderer.predict().values[[pick.row, listed.row, added.row]].tolist() == ["Billing", "None", "other"]
    assert any("'unsure'" in note for note in orderer.notes)
    with pytest.raises(rueless.InputError, match="row 1: 'sales' is not among"):
        rueless.Orderer(X[:2], classes=["bugs"], labels=["bugs", "sales"])
    with pytest.raises(rueless.InputError, match="predicts amounts"):
        rueless.Orderer(X, classes=["bugs"], model="linear")


def test_a_second_opinion_disputes_a_row_until_a_majority_or_a_correction_settles_it():
    def standing(row):
        return (found := orderer.predict()).values[row], found.disputed[row]

    orderer = rueless.Orderer(X[:20], model="classes")
    orderer.tell(pick := orderer.ask(by="ann", row=7), "a")
    orderer.tell(pick, "b", by="bo")
    assert standing(7) == ("a", True)
    with pytest.raises(rueless.InputError, match="correct=True"):
        orderer.tell(pick, "b", by="ANN")
    assert orderer.ask(by="bo").row != 7
    third = orderer.ask(by="cy")
    assert (third.row, np.isnan(third.prediction)) == (7, True)
    orderer.tell(third, "b")
    assert standing(7) == ("b", False)
    orderer.tell(pick, "c", correct=True)
    orderer.observe(7, "b", by="di")
    assert standing(7) == ("c", False)


def test_a_label_that_a_majority_overturns_leaves_the_model_as_if_it_had_been_told_first():
    ours, twin = (rueless.Orderer(X, model="classes") for _ in range(2))
    for row in range(12):
        ours.observe(row, TRUTH[row] if row != 3 else 9, by="ann")
        twin.observe(row, TRUTH[row])
    ours.predict()
    for name in ("bo", "cy"):
        ours.observe(3, TRUTH[3], by=name)
    assert ours.predict().confidence == pytest.approx(twin.predict().confidence)


@pytest.mark.parametrize("options", [{}, {"max_error": 0.05}, {"budget": 30}, {"max_error": 0.05, "recheck": True}])
def test_rows_that_one_labeller_abandons_go_to_the_others_and_nobody_gets_a_row_twice(options):
    orderer, had = rueless.Orderer(X, model="classes", **options), {"bo": [], "cy": []}
    abandoned = orderer.ask_batch(10, by="ann")
    while picks := [(name, pick) for name in had for pick in orderer.ask_batch(7, by=name)]:
        for name, pick in picks:
            had[name].append(pick.row)
            orderer.tell(pick, TRUTH[pick.row])
    assert all(len(rows) == len(set(rows)) for rows in had.values())
    if "max_error" in options:
        assert orderer.assurance is not None
    else:
        assert orderer.predict().told[[pick.row for pick in abandoned]].all()
        assert orderer.predict().told.sum() == options.get("budget", 300)


def test_an_audit_that_waits_only_for_abandoned_rows_hands_them_over():
    alone = len(worked_through(rueless.Orderer(X, model="classes", max_error=0.05), TRUTH))
    orderer, labels = rueless.Orderer(X, model="classes", max_error=0.05), 0
    while picks := orderer.ask_batch(1, by="bo"):
        orderer.tell(picks[0], TRUTH[picks[0].row])
        if (labels := labels + 1) == alone - 30:
            orderer.ask_batch(10, by="ann")
    assert labels == alone


def test_slips_are_the_first_suspects_and_clean_labels_are_not_called_suspect():
    told = TRUTH.copy()
    told[:9] = (told[:9] + 1) % 3
    suspects = rueless.Orderer(X, model="classes", labels=told).suspects()
    assert {(each.row, each.label, each.guess) for each in suspects[:9]} == {
        (row, told[row], TRUTH[row]) for row in range(9)
    }
    assert (len(suspects), suspects[8].score > 0.9, suspects[10].score < 0.5) == (300, True, True)
    assert rueless.Orderer(X[:5], model="classes", labels=told[:5]).suspects() == []
    amounts = X[:, 0] + 0.1 * np.random.default_rng(2).normal(size=300) + 3 * (np.arange(300) == 40)
    assert rueless.Orderer(X, labels=amounts).suspects()[0].row == 40


@pytest.mark.parametrize("seed", range(3))
def test_clean_amounts_are_seldom_called_suspect(seed):
    sizes = np.arange(1.0, 61)
    labels = 2 * sizes + np.random.default_rng(seed).normal(0, 0.3, 60)
    assert sum(each.score > 0.5 for each in rueless.Orderer(sizes[:, None], labels=labels).suspects()) <= 1


def test_a_labeller_who_corrects_their_own_lone_answer_can_still_be_outvoted():
    orderer = rueless.Orderer(X[:20], model="classes")
    for label, name, correct in (("a", "ann", False), ("b", "ann", True), ("c", "bo", False), ("c", "cy", False)):
        orderer.observe(0, label, by=name, correct=correct)
    assert orderer.predict().values[0] == "c"


def test_a_suspect_label_in_hand_is_asked_again_only_under_recheck():
    told = [(TRUTH[0] + 1) % 3, *TRUTH[1:100], *[None] * 200]
    assert rueless.Orderer(X, model="classes", labels=told).ask().row >= 100
    orderer = rueless.Orderer(X, model="classes", labels=told, recheck=True)
    remaining, pick = orderer.remaining, orderer.ask()
    assert (remaining, pick.row) == (201, 0)
    orderer.tell(pick, TRUTH[0])
    orderer.tell(orderer.ask(), TRUTH[0])
    assert (orderer.predict().values[0], orderer.remaining) == (TRUTH[0], 200)


def test_one_named_labeller_cannot_check_their_own_labels():
    random = np.random.default_rng(0)
    _, _, is_promised = fallible_run(
        random.normal(size=(60, 2)), random.integers(4, size=60), 0, names=["ann"], recheck=True
    )
    assert not is_promised


@pytest.mark.slow
def test_the_promise_covers_slips_only_under_recheck():
    random = np.random.default_rng(0)
    truth = random.integers(6, size=150)
    points = 2.5 * np.eye(6)[truth] + random.normal(size=(150, 6))
    plain = np.array([fallible_run(points, truth, seed) for seed in range(10)])
    rechecked = np.array([fallible_run(points, truth, seed, recheck=True) for seed in range(30)])
    assert np.append(plain[:, 2], rechecked[:, 2]).all()
    assert (plain[:, 1] > 0.05).mean() > 0.5
    assert (rechecked[:, 1] > 0.05).sum() <= 1


def test_a_wild_label_is_never_repaired_and_counts_once_it_is_confirmed():
    points = np.linspace(0, 1, 40)[:, None]
    labels = [*(4 + np.sin(3 * points[:38, 0])), None, None]
    orderer, without = (rueless.Orderer(points, labels=labels) for _ in range(2))
    with pytest.warns(rueless.RuelessWarning, match="40.9 of row 38 is set aside"):
        orderer.tell(pick := orderer.ask(row=38), 40.9)
    assert orderer.predict().values[39] == pytest.approx(without.predict().values[39])
    orderer.tell(pick, 40.9, correct=True)
    trusting = rueless.Orderer(points, labels=[*labels[:38], 40.9, None], trust_labels=True).predict()
    assert not (orderer.predict().set_aside | trusting.set_aside).any()
    assert orderer.predict().values[39] == pytest.approx(trusting.values[39])
    assert trusting.values[39] > 5
