"""Finding one class, the proof of its recall, and the neighbour graph."""

from itertools import permutations

import numpy as np
import pandas as pd
import pytest
from scipy.spatial.distance import cdist
from sklearn.datasets import make_moons

import rueless
from benchmarks.finding import SCENES, hostile_search, review, searched
from benchmarks.labelling import worked_through
from rueless.order.features import graph
from rueless.order.finding.evidence import Draws, Evidence

IS_SOUGHT = np.random.default_rng(0).random(400) < 0.12
X = np.random.default_rng(1).normal(size=(400, 4)) + 2.5 * IS_SOUGHT[:, None]
TRUTH = np.where(IS_SOUGHT, "fraud", "fine")


@pytest.mark.parametrize("sought", [1, 2, 4])
@pytest.mark.parametrize("risk", [0.1, 0.3, 0.6])
def test_over_every_order_of_draws_the_true_total_is_ruled_out_no_more_often_than_the_risk(sought, risk):
    """Three rows are drawn, the reader then takes a row of their choice, and draws again."""
    outcomes = []
    for order in permutations(range(7)):
        is_hit, rest = np.array(order) < sought, sorted(order[3:])
        later = np.array([each < sought for each in order[3:] if each != rest[0]])
        taken = int(is_hit[:3].sum()) + (rest[0] < sought)
        outcomes.append(Evidence([Draws(7, 0, is_hit[:3], True), Draws(3, taken, later, True)], risk).rules_out(sought))
    assert np.mean(outcomes) <= risk
    assert np.mean(outcomes) > 0 or (sought, risk) != (4, 0.6)


@pytest.mark.parametrize("scene", SCENES)
def test_a_hostile_search_falls_short_no_more_often_than_the_confidence_allows(scene):
    assert sum(hostile_search(scene, seed) for seed in range(40)) <= 2


def test_it_falls_short_if_ranked_rows_count_as_drawn():
    assert all(hostile_search(SCENES[0], seed, trusts_ranking=True) for seed in range(3))


def test_the_sought_rows_come_first_and_the_search_stops_with_its_promise():
    orderer = rueless.Orderer(X, find="fraud", recall=0.9)
    assert orderer.assurance is None
    picks = worked_through(orderer, TRUTH)
    is_hit, promise, found = IS_SOUGHT[[pick.row for pick in picks]], orderer.assurance, orderer.predict()
    assert is_hit[:90].sum() > 0.9 * IS_SOUGHT.sum()
    assert (promise.found, promise.labels) == (is_hit.sum(), len(picks))
    assert (len(picks) < 320, promise.found >= 0.9 * (promise.found + promise.most_missed)) == (True, True)
    assert all(np.isnan(pick.prediction) for pick in picks)
    assert (found.values == TRUTH).mean() > 0.99 > 0.1 > found.chance[~found.told].max()
    orderer.add(X[:100] + 0.1)
    assert orderer.assurance is None
    worked_through(orderer, np.tile(TRUTH, 2))
    assert orderer.assurance.rows == 500


def test_a_class_is_sought_in_any_spelling_and_a_slip_in_its_name_is_pointed_out():
    found = rueless.Orderer(X, find="1", labels=[*IS_SOUGHT[:100].astype(int).tolist(), *[None] * 300])
    assert (IS_SOUGHT[(pick := found.ask()).row], pick.prediction) == (True, 1)
    assert (
        "If one of them is what you seek"
        in rueless.Orderer(X, find="frod", labels=[*TRUTH[:99], *[None] * 301]).notes[-1]
    )
    for options, cause in (
        ({"find": "frod", "classes": ["fraud", "fine"]}, "Did you mean 'fraud'"),
        ({"recall": 0.9}, "with find"),
        ({"find": "a", "max_error": 0.1}, "give recall"),
        ({"find": "a", "model": "linear"}, "cannot take find"),
    ):
        with pytest.raises(rueless.InputError, match=cause):
            rueless.Orderer(X, **options)


def test_a_live_search_is_that_of_an_orderer_through_reopenings_and_a_correction_withdraws_its_proof(
    tmp_path, command, exported
):
    orderer, path = rueless.Orderer(X, find="fraud", recall=0.9), tmp_path / "a.run"
    rueless.start_run(path, X, find="fraud", recall=0.9, keys=range(400)).close()
    while picks := orderer.ask_batch(25):
        with rueless.open_run(path) as run:
            proposals = run.ask_batch(25)
            assert [each.row for each in proposals] == [pick.row for pick in picks]
            for pick, proposal in zip(picks[::-1], proposals[::-1], strict=True):
                orderer.tell(pick, TRUTH[pick.row])
                run.tell(proposal, TRUTH[pick.row])
    status, table = command("status", path), exported(path)
    assert (status["assurance"], status["found"]) == (vars(orderer.assurance), orderer.assurance.found)
    assert status["proven_recall"] >= 0.9
    assert status["left"] < 3
    unread = table[status["found"] :][: 400 - status["told"]]
    assert (set(table.value[: status["found"]]), set(unread.source)) == ({"fraud"}, {"guess"})
    assert unread.value_chance.is_monotonic_decreasing
    command("report", path, "--out", page := tmp_path / "a.html")
    assert "is proven" in page.read_text()
    with rueless.open_run(path) as run:
        drawn = [row for row in np.flatnonzero(run.predict().told) if run._live._asks.pool.asks[row].is_audit]
        for row in drawn[:4]:
            run.tell(None, "fraud", key=row, correct=True)
        assert (run.assurance, run.ask().prediction) == (None, None)


def test_a_replay_draws_the_rows_found_beside_random_order_and_marks_the_proof(tmp_path, command):
    pd.DataFrame(X).add_prefix("x").assign(kind=TRUTH).to_csv(table := tmp_path / "pool.csv", index=False)
    replay = ["order", "replay", table, "--target", "kind", "--find"]
    found = command(*replay, "fraud", "--recall", "90%", "--report", page := tmp_path / "a.html")
    ours, random = found["policies"].values()
    assert (ours["promised"], ours["loss"] < 0.1, ours["asked"] < random["asked"]) == (1, True, True)
    assert all(each in page.read_text() for each in ("Rows found against rows read", "random order", "90% is proven"))
    assert "Did you mean 'fraud'" in command(*replay, "frauds", status=2)["message"]


def test_a_promise_on_errors_names_the_classes_that_it_says_nothing_of():
    truth = np.where(np.arange(400) < 8, "rare", TRUTH)
    worked_through(
        orderer := rueless.Orderer(X + 9 * (truth == "rare")[:, None], model="classes", max_error=0.05), truth
    )
    assert "goes for 'rare', and for any" in orderer.notes[-1]


RIS = """Exported from a database

TY  - JOUR
TI  - Nudges in
  hospitals
AB  - First part.
AB  - Second part,
continued.
KW  - defaults
KW  - habits
PY  - 2019/05/01/
ER  -

\ufeffTY - CONF
T1 - Other work
N2 - An abstract, with 1,5 in it.
DO - 10.1/x
ER -
"""


def test_a_ris_file_is_a_pool_however_it_was_wrapped_trimmed_or_joined(write, command, tmp_path):
    command(
        "order",
        "plan",
        write(RIS.replace("\n", "\r\n"), "a.ris"),
        "--policy",
        "given",
        "--out",
        out := tmp_path / "a.csv",
    )
    assert pd.read_csv(out, dtype=str, keep_default_na=False).iloc[:, 1:].to_numpy().tolist() == [
        ["Nudges in hospitals", "First part. Second part, continued.", "defaults; habits", "2019", ""],
        ["Other work", "An abstract, with 1,5 in it.", "", "", "10.1/x"],
    ]
    for text, cause in ((RIS.replace("ER  -\n", ""), "line 13: the record before"), (RIS[:-5], "line 14: the last")):
        assert cause in command("order", "plan", write(text, "b.ris"), "--out", out, status=2)["message"]


def test_the_graph_kernel_is_the_inverse_that_it_claims_to_be():
    squares = cdist(X[:60], X[:60], "sqeuclidean") + np.diag(np.full(60, np.inf))
    fifth = np.sort(squares)[:, 4:5]
    links = np.where(squares <= fifth, np.exp(-2 * squares / fifth), 0)
    degrees = (links := links + links.T).sum(axis=1)
    inverse = np.linalg.inv(np.eye(60) - 0.97 * links / np.sqrt(np.outer(degrees, degrees)))
    wanted = inverse / np.sqrt(np.outer(inverse.diagonal(), inverse.diagonal()))
    assert graph.GraphKernel(X[:60], None, 60).between(np.arange(60), np.arange(60)) == pytest.approx(wanted, abs=1e-4)


@pytest.mark.parametrize("nodes", [4_096, 600])
def test_a_few_labels_spread_along_bent_clusters_also_in_a_pool_larger_than_the_graph(nodes, monkeypatch):
    monkeypatch.setattr(graph, "_MOST_NODES", nodes)
    points, truth = make_moons(1_200, noise=0.07, random_state=0)
    worked_through(orderer := rueless.Orderer(points, model="classes", budget=24), truth)
    assert np.mean(orderer.predict().values != truth) < 0.02


@pytest.mark.slow
def test_a_real_review_needs_under_half_of_its_rows_for_a_recall_of_four_fifths(data):
    X, y = review(data, "depression")
    _, read = searched(X, y, seed=0, recall=0.8)
    assert (read.size < 0.5 * y.size, (y[read] == "yes").sum() > 0.8 * (y == "yes").sum()) == (True, True)
