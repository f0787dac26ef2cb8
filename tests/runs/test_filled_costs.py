"""A missing cost takes the last one that was really given before its round, and stays marked."""

import pandas as pd
import pytest

import rueless

CHOICE = rueless.problems.Choose(["a", "b"])


@pytest.fixture
def run(tmp_path):
    with rueless.start_run(tmp_path / "run", CHOICE, policy="last") as run:
        yield run


@pytest.fixture
def column(tmp_path, exported):
    """The costs of b, each with whether it is marked as filled in."""

    def column():
        table = exported(tmp_path / "run")
        return list(zip(table["b"], table.get("filled", pd.Series([None] * len(table))) == '["b"]', strict=True))

    return column


def tell(run, day, b, **options):
    return run.tell(
        run.ask(key=f"2026-03-{day:02}"), {"a": 1} if b is None else {"a": 1, "b": b}, fill_gaps=True, **options
    )


def test_a_gap_after_a_closure_takes_the_cost_from_before_it(tmp_path, command, write, column):
    history = write("round,a,b\n1,1,100\n2,1,closed\n", "history.csv")
    command("decide", "start", run := tmp_path / "run", "--problem", "choose", "--history", history)
    assert "1 missing cost filled in" in " ".join(command("add", run, write("round,a,b\n3,1,\n"))["notes"])
    assert column()[2] == (100, True)


def test_the_last_known_cost_may_be_long_ago(run, column):
    tell(run, 1, 100)
    for day in range(2, 28):
        run.tell(run.ask(key=f"2026-03-{day:02}", closed=["b"]), {"a": 1})
    tell(run, 28, None)
    assert column()[-1] == (100, True)


def test_a_correction_takes_neither_a_later_cost_nor_the_slip(run, column):
    for day, b in enumerate((10, 999, 30), 1):
        tell(run, day, b)
    tell(run, 2, None, correct=True)
    assert column() == [(10, False), (10, True), (30, False)]


def test_a_retry_after_a_later_round_is_stored_once(run, column):
    assert [tell(run, *each) for each in ((1, 10), (2, None), (3, 30), (2, None))] == [True, True, True, False]
    assert column() == [(10, False), (10, True), (30, False)]


def test_stand_ins_follow_a_correction_a_late_tell_and_an_added_round(run, column):
    tell(run, 1, 999)
    run.ask(key="2026-03-02")
    for day in (4, 5):
        tell(run, day, None)
    tell(run, 1, 10, correct=True)
    assert column()[2:] == [(10, True)] * 2
    tell(run, 2, 20)
    assert column()[2:] == [(20, True)] * 2
    run.add(pd.DataFrame({"date": ["2026-03-03"], "a": 1, "b": 30}))
    assert column()[2:4] == [(30, True)] * 2
    assert run.ask().forecast == {"a": 1, "b": 30}
    assert not tell(run, 4, None)


def test_a_round_that_is_added_late_takes_nothing_from_later_rounds(run, column):
    for day, b in ((1, 10), (3, 30), (9, 90)):
        tell(run, day, b)
    run.add(pd.DataFrame({"date": ["2026-03-02", "2026-03-04"], "a": 1, "b": [None, None]}))
    assert column()[3:] == [(10, True), (30, True)]


def test_a_median_is_never_taken_for_a_known_cost(tmp_path, run, column):
    for a in (5, 7):
        run.tell(run.ask(), {"a": a}, fill_gaps=True)
    assert column() == [(5, True), (7, True)]


def test_the_mark_shows_on_the_page_until_the_cost_is_given(tmp_path, run, api, column):
    tell(run, 1, 10)
    tell(run, 2, None)
    client = api(tmp_path / "run")
    assert [each["filled"] for each in client.get("answers").json()["answers"]] == [["b"], []]
    assert "1 missing cost" in " ".join(run.status().notes)
    assert tell(run, 2, 10, correct=True)
    assert client.get("page/record?id=ask-2").json()["filled"] == []
    assert "missing cost" not in " ".join(run.status().notes)


@pytest.mark.parametrize(("options", "feedback"), [({}, "used"), ({"feedback": "full"}, "full")])
def test_a_history_that_is_mostly_empty_gets_no_stand_ins(tmp_path, exported, options, feedback):
    history = pd.DataFrame({"date": pd.date_range("2026-03-01", periods=6), "item": [*"ababab"], "cost": range(1, 7)})
    with rueless.start_run(tmp_path / "run", CHOICE, history=history, **options) as run:
        assert (run.status().figures["expected"] is None) == (feedback == "used")
    assert exported(tmp_path / "run")[["a", "b"]].count().tolist() == [3, 3]
