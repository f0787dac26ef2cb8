"""Several classes a row."""

from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import rueless
from benchmarks.labelling import worked_through
from rueless.order.classes.tag_sets import _log_sums
from rueless.order.tags import TagSets, set_number, tags_in
from tests.order.test_conformance import AWKWARD

MARKS = np.random.default_rng(0).random((300, 4)) < 0.3
X = 6 * MARKS + np.random.default_rng(1).normal(size=MARKS.shape)
TRUTH = [[tag for tag, is_on in zip("abcd", row, strict=True) if is_on] for row in MARKS]


@given(st.sets(st.integers(0, 299), max_size=8))
def test_a_set_is_read_back_from_its_number(tags):
    assert tags_in(set_number(tags)) == tuple(sorted(tags))


@given(st.lists(st.floats(-20, 20), min_size=3, max_size=7))
def test_the_sums_over_all_sets_of_a_size_are_those_of_brute_force(odds):
    wanted = [np.log(sum(np.exp(sum(each)) for each in combinations(odds, size))) for size in range(4)]
    assert _log_sums(np.array([odds]), 3)[0] == pytest.approx(wanted, abs=1e-9)


def test_every_way_to_write_a_set_gives_one_label():
    kind = TagSets()
    ways = ["a;b c", " B  c ; a;", ["b c", "a"], {"a", "b c"}, np.array(["a", "b c"]), "['a' 'b c']", '["b c", "a"]']
    assert len(set(map(kind.number, ways))) == 1
    assert kind.number([]) == kind.number(";") == kind.number("[]") != kind.number("a")
    assert kind.number("[1, 2]") == kind.number([2, 1]) == kind.number("1;2")
    assert np.isnan(kind.numbers([["a", "b"], None, "", np.nan], 4, "labels")).tolist() == [False, True, True, True]
    with pytest.raises(rueless.InputError, match="limit is 8"):
        kind.number(list("abcdefghi"))


def test_whole_sets_are_guessed_even_if_they_were_never_told():
    known = [None if each == ["a", "b"] or row >= 150 else each for row, each in enumerate(TRUTH)]
    found = rueless.Orderer(X, model="tags", labels=known).predict()
    is_right = np.array([guess == each for guess, each in zip(found.values, TRUTH, strict=True)])
    assert is_right[150:].mean() > 0.85
    assert np.mean([is_right[row] for row, each in enumerate(TRUTH) if each == ["a", "b"]]) > 0.7
    assert found.confidence[150:].mean() == pytest.approx(is_right[150:].mean(), abs=0.1)


def test_the_guesses_are_the_same_however_the_labels_were_batched():
    at_once = rueless.Orderer(X, model="tags", labels=[*TRUTH[:40], *[None] * 260])
    singly = rueless.Orderer(X, model="tags")
    for row in range(40):
        singly.tell(singly.ask(row=row), TRUTH[row])
    assert singly.predict().confidence == pytest.approx(at_once.predict().confidence, abs=1e-3)


def test_a_promise_and_the_suspects_go_by_whole_sets():
    worked_through(orderer := rueless.Orderer(X, model="tags", max_error=0.1), TRUTH, 10)
    assert orderer.assurance.labels < 250
    assert np.mean([guess != each for guess, each in zip(orderer.predict().values, TRUTH, strict=True)]) <= 0.1
    first = rueless.Orderer(X, model="tags", labels=[sorted({*"abcd"} - {*TRUTH[0]}), *TRUTH[1:]]).suspects()[0]
    assert (first.row, first.guess) == (0, TRUTH[0])


def test_a_live_run_takes_tags_through_files_sheets_and_http(tmp_path, command, api, exported):
    frame = pd.DataFrame(X[:60], columns=[*"wxyz"]).assign(tags=[*TRUTH[:40], *[None] * 20])
    frame.to_json(table := tmp_path / "pool.jsonl", orient="records", lines=True)
    command(
        "order",
        "start",
        run := tmp_path / "a.run",
        table,
        "--target",
        "tags",
        "--model",
        "tags",
        "--classes",
        "a,b,c,d",
    )
    first, second = command("ask", run, "--count", 2, "--out", sheet := tmp_path / "sheet.csv")["proposals"]
    pd.read_csv(sheet).assign(accept_guess=["x", None]).to_csv(sheet, index=False)
    assert command("tell", run, "--from", sheet)["stored"] == 1
    assert api(run).post("tell", json={"id": second["id"], "value": ["b", "e"]}).status_code == 400
    assert api(run).post("tell", json={"id": second["id"], "value": ["d", "b"]}).json() == {"stored": True}
    assert command("tell", run, second["id"], "--value", "b;d")["repeated"] == 1
    values = exported(run).value[[first["row"], second["row"]]].tolist()
    assert values == [";".join(first["prediction"]) or ";", "b;d"]
    command("report", run, "--out", tmp_path / "a.html")
    assert (
        command("order", "replay", table, "--target", "tags", "--model", "tags", "--report", tmp_path / "b.html")[
            "rows"
        ]
        == 40
    )


@pytest.mark.parametrize("points", AWKWARD.values(), ids=AWKWARD)
def test_a_replay_of_an_awkward_pool_predicts_as_an_orderer_does(points):
    points, truth = np.vstack([points, points[:1]]), TRUTH[: len(points) + 1]
    picks = worked_through(rueless.Orderer(points, model="tags"), truth)[1:]
    replayed = rueless.replay_order(points, truth, model="tags", policies=["auto"]).policies["auto"]
    assert [pick.confidence for pick in picks] == pytest.approx(replayed.confidences[replayed.order[1:]], abs=1e-3)
