"""A live pool that stops early, its sheets and its export."""

import warnings

import numpy as np
import pandas as pd
import pytest

import rueless

RANDOM = np.random.default_rng(0)
CODES = RANDOM.integers(3, size=400)
LABELS = np.array(["red", "green", "blue"])[CODES]
POOL = pd.DataFrame(5 * np.eye(3)[CODES] + RANDOM.normal(size=(400, 3)), columns=list("xyz"))


def test_a_run_that_is_reopened_at_every_batch_makes_the_orderers_promise(tmp_path):
    path, options = tmp_path / "run", {"model": "classes", "max_error": 0.08}
    orderer, needed = rueless.Orderer(POOL, **options), []
    rueless.start_run(path, POOL, **options).close()
    while orderer.remaining:
        with rueless.open_run(path) as run:
            for pick, proposal in zip(orderer.ask_batch(7), run.ask_batch(7), strict=True):
                assert (pick.row, str(pick.prediction)) == (proposal.row, str(proposal.prediction or np.nan))
                orderer.tell(pick, LABELS[pick.row])
                run.tell(proposal, LABELS[pick.row])
            needed.append(run.status().figures["labels_needed"])
    with rueless.open_run(path) as run:
        assert (run.assurance, run.ask_batch(1), needed[0], needed[-1]) == (orderer.assurance, [], None, 0)
        assert 0 < needed[-2] < 20
        run.export(tmp_path / "all.csv")
        table = pd.read_csv(tmp_path / "all.csv")
        assert table.value.tolist() == orderer.predict().values.tolist()
        assert ((table.source == "label") == orderer.predict().told).all()
        assert table.value_confidence.between(0, 1).all()
        assert proposal.is_audit
        for row in table.sort_values("order").index[run.assurance.labels - 25 : run.assurance.labels - 15]:
            run.tell(f"row-{row}", "purple", correct=True)
        assert run.assurance is None
        assert run.ask_batch(1)


@pytest.fixture
def sheet(tmp_path, command):
    POOL.assign(colour=[*LABELS[:50], *[None] * 350]).to_csv(tmp_path / "pool.csv", index=False)
    command("order", "start", tmp_path / "run", tmp_path / "pool.csv", "--target", "colour", "--model", "classes")
    command("ask", tmp_path / "run", "--count", 4, "--out", tmp_path / "sheet.csv")

    def tell(status=0, **columns):
        pd.read_csv(tmp_path / "sheet.csv").assign(**columns).to_csv(tmp_path / "back.csv", index=False)
        return command("tell", tmp_path / "run", "--from", tmp_path / "back.csv", status=status)

    return tell


def test_one_mark_accepts_a_guess_and_an_untouched_row_stays_open(tmp_path, sheet):
    told = sheet(accept_guess=["X", "yes", "", "no"], answer=["", "", "purple", ""])
    assert (told["stored"], told["blank"]) == (3, 1)
    asked = pd.read_csv(tmp_path / "sheet.csv")
    with rueless.open_run(tmp_path / "run") as run:
        rows = [int(each.removeprefix("row-")) for each in asked.id]
        assert run.predict().values[rows[:3]].tolist() == [*asked.prediction[:2], "purple"]
        assert run.status().pending == [asked.id[3]]


@pytest.mark.parametrize(
    ("columns", "cause"),
    [
        ({"accept_guess": "red"}, "is no mark"),
        ({"accept_guess": "x", "answer": "purple"}, "the answer is another"),
        ({"accept_guess": "x", "prediction": "purple"}, "has been changed"),
    ],
)
def test_an_unclear_mark_is_refused(sheet, columns, cause):
    assert cause in sheet(2, **columns)["message"]


def test_order_predict_fills_the_blanks(tmp_path, command):
    POOL.assign(colour=[*LABELS[:50], *[None] * 350]).to_csv(tmp_path / "pool.csv", index=False)
    assert (
        command("order", "predict", tmp_path / "pool.csv", "--target", "colour", "--out", tmp_path / "out.csv")[
            "guessed"
        ]
        == 350
    )
    table = pd.read_csv(tmp_path / "out.csv")
    assert np.mean(table.colour != LABELS) < 0.03
    assert table.source.tolist() == ["label"] * 50 + ["guess"] * 350


def test_a_replay_shows_the_labels_needed_beside_random_order(tmp_path, command):
    POOL.assign(colour=LABELS, model=np.roll(LABELS, 1), sure=0.5).to_csv(tmp_path / "pool.csv", index=False)
    flags = "--model", "classes", "--max-error", "8%", "--guess-column", "model", "--guess-confidence-column", "sure"
    replay = command(
        "order", "replay", tmp_path / "pool.csv", "--target", "colour", *flags, "--report", tmp_path / "page.html"
    )
    assert list(replay["policies"]) == ["auto", "random"]
    assert all(each["asked"] < 200 and each["error"] <= 0.08 for each in replay["policies"].values())
    assert "Labels against remaining error" in (tmp_path / "page.html").read_text()


def test_the_standing_says_why_no_more_rows_are_asked_for(tmp_path):
    with rueless.start_run(tmp_path / "run", np.arange(6.0)[:, None], budget=2) as run:
        first, second = run.ask(), run.ask()
        assert run.status().notes == ["The rest of the budget has been asked for. Still without a label: 2 open rows."]
        run.tell(first, 1)
        run.tell(second, 2)
        assert run.status().notes == ["The budget is spent. The other 4 rows have guesses."]
    with rueless.start_run(tmp_path / "skipped", np.arange(3.0)[:, None], budget=2) as run:
        for _ in range(3):
            run.skip(run.ask())
        assert run.status().notes == ["No row is left to ask for. 3 skipped rows can still be told."]


def test_a_wild_label_stays_out_of_a_live_reports_baseline(tmp_path):
    labels = np.where(np.arange(40) == 20, 2000.0, np.arange(40.0))
    with (
        rueless.start_run(tmp_path / "run", np.arange(40.0)[:, None], policy="given") as run,
        warnings.catch_warnings(),
    ):
        warnings.simplefilter("ignore", rueless.RuelessWarning)
        for label in labels:
            run.tell(run.ask(), label)
        rueless.write_report(run, tmp_path / "report.html")
    assert f"would score {np.delete(labels, 20).var():.4g}." in (tmp_path / "report.html").read_text()
