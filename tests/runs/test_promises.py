"""Which rows a promise covers, and that no guess is shown to the labeller on whom it rests."""

import numpy as np
import pandas as pd
import pytest
from fastapi.testclient import TestClient

import rueless
from benchmarks.labelling import careless_run
from rueless.runs.opening import open_live
from rueless.web.app import app_for


def blobs(size, apart, seed=0):
    random = np.random.default_rng(seed)
    labels = random.integers(3, size=size)
    return apart * np.eye(3)[labels] + random.normal(size=(size, 3)), labels


def finish(learner, labels):
    """Work through an Orderer or a run, and give the rows that it asked for."""
    rows = []
    while picks := learner.ask_batch(10):
        for pick in picks:
            learner.tell(pick, int(labels[pick.row]))
        rows += [pick.row for pick in picks]
    return rows


@pytest.fixture(params=["Orderer", "run"])
def start(request, tmp_path):
    runs = []

    def start(points, **options):
        if request.param == "Orderer":
            return rueless.Orderer(points, model="classes", **options)
        runs.append(rueless.start_run(tmp_path / f"{len(runs)}.run", points, model="classes", **options))
        return runs[-1]

    yield start
    for run in runs:
        run.close()


def test_a_labeller_who_accepts_half_of_the_guesses_shown_breaks_the_promise_only_if_they_are_shown(start):
    points, labels = blobs(150, apart=1.0)

    def broken(**options):
        learners = (start(points, max_error=0.08, seed=seed, **options) for seed in range(2))
        return sum(careless_run(learner, labels, seed) > 0.08 for seed, learner in enumerate(learners))

    assert (broken(), broken(blind_audit=False)) == (0, 2)


def test_no_sheet_route_or_export_shows_the_guess_of_an_open_row(tmp_path, command):
    points, labels = blobs(200, apart=5.0)
    frame = pd.DataFrame(points, columns=[*"abc"]).assign(other=labels, y=[*labels[:20], *[None] * 180])
    frame.to_csv(table := tmp_path / "pool.csv", index=False)
    flags = "--target", "y", "--model", "classes", "--max-error", "0.1", "--guess-column", "other"
    command("order", "start", path := tmp_path / "run", table, *flags)
    audits = set()
    while proposals := command("ask", path, "--count", 20, "--out", sheet := tmp_path / "sheet.csv")["proposals"]:
        rows = [each["row"] for each in proposals]
        audits |= {each.get("is_audit", False) for each in proposals}
        assert list(pd.read_csv(sheet)) == ["id", *"abc", "by", "comment", "run", "answer"]
        command("skip", path, proposals[-1]["id"])
        command("export", path, "--out", tmp_path / "all.csv")
        assert pd.read_csv(tmp_path / "all.csv").loc[rows, ["prediction", "value"]].isna().all(axis=None)
        live = open_live(path)
        with TestClient(app_for(live), base_url="http://localhost") as client:
            proposals += client.get("/api/v1/pending").json()["proposals"]
            proposals.append(client.get("/api/v1/page/record", params={"id": proposals[0]["id"]}).json())
        live.close()
        assert {(each["prediction"], each["confidence"], *each["values"]) for each in proposals} == {
            (None, None, *"abc")
        }
        pd.read_csv(sheet).assign(answer=labels[rows]).to_csv(sheet, index=False)
        command("tell", path, "--from", sheet)
    assert audits == {False, True}
    assert command("status", path)["loss"] is not None


def test_a_run_that_shows_guesses_says_what_its_promise_assumes(tmp_path):
    points, labels = blobs(200, apart=5.0)
    for is_blind in (True, False):
        options = {"model": "classes", "max_error": 0.1, "blind_audit": is_blind}
        with rueless.start_run(tmp_path / str(is_blind), points, **options) as run:
            finish(run, labels)
            assert ("assumes that you checked each" in run.status().notes[0]) != is_blind


def test_labels_in_hand_do_not_dilute_the_limit(start):
    points, labels = blobs(1100, apart=1.5)
    learner = start(points, max_error=0.1, labels=[*labels[:1000], *[None] * 100])
    assert learner.assurance is None
    finish(learner, labels)
    assert learner.assurance.rows == 100
    assert np.sum(learner.predict().values != labels) <= 10


@pytest.mark.parametrize(("apart", "is_audited"), [(5.0, True), (0.0, False)])
def test_each_batch_gets_its_own_promise_and_earlier_values_never_change(start, apart, is_audited):
    points, labels = blobs(330, apart)
    labels[150:] = (labels[150:] + 1) % 3
    learner, size = start(points[:150], max_error=0.1), 150
    finish(learner, labels)
    assert bool(learner.assurance.audited) == is_audited
    for end in (290, 330):
        before = learner.predict().values
        learner.add(points[size:end], labels=[*labels[size : size + 20], *[None] * (end - size - 20)])
        assert learner.assurance is None
        assert (learner.predict().values[:size] == before).all()
        assert min(finish(learner, labels)) >= size + 20
        after = learner.predict().values
        assert (after[:size] == before).all()
        assert np.sum(after[size:] != labels[size:end]) <= 0.1 * learner.assurance.rows == 0.1 * (end - size - 20)
        size = end


def test_rows_that_are_added_before_the_promise_share_it_and_labelled_ones_leave_it(start):
    points, labels = blobs(300, apart=5.0)
    learner = start(points[:150], max_error=0.1)
    learner.tell(pick := learner.ask(), int(labels[pick.row]))
    learner.add(points[150:250])
    finish(learner, labels)
    before = learner.predict().values
    learner.add(points[250:], labels=[0] * 50)
    assert learner.assurance.rows == 250
    assert (learner.predict().values[:250] == before).all()


@pytest.mark.parametrize("policy", ["auto", "given"])
def test_a_correction_withdraws_an_earlier_promise_until_it_is_made_again(tmp_path, policy):
    points, labels = blobs(400, apart=5.0)
    with rueless.start_run(tmp_path / "run", points[:200], model="classes", max_error=0.1, policy=policy) as run:
        audited = finish(run, labels)[-run.assurance.audited - 5 :]
        run.add(points[200:])
        assert "The promise on the first 200 rows still stands" in run.status().notes[0]
        finish(run, labels)
        for row in audited:
            run.tell(f"row-{row}", 7, correct=True)
    with rueless.open_run(tmp_path / "run") as run:
        assert run.assurance is None
        assert "The promise on the 200 added rows still stands" in run.status().notes[0]
        assert max(finish(run, labels)) < 200
        assert run.assurance is not None


def test_audits_that_added_rows_cut_short_share_one_risk():
    points, labels = blobs(900, apart=5.0)
    orderer = rueless.Orderer(points[:600], model="classes", max_error=0.03)
    for size in (600, 700, 800):
        while not ((stages := orderer._engine.stopper.stages) and stages[-1].risk and stages[-1].pool_size == size):
            orderer.tell(pick := orderer.ask(), labels[pick.row])
        orderer.add(points[size : size + 100])
    risks = [each.risk for each in stages if each.risk]
    assert len(risks) >= 3
    assert sum(risks) < 0.05
