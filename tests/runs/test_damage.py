"""A flipped bit never changes an answer in silence."""

import sqlite3
from contextlib import closing

import pytest

import rueless
from benchmarks.damage import bits_in_use, flipped, keyed_run
from rueless.runs.store import journal


def key_bits(path, key):
    """The lowest bit of the key's last letter, wherever the file holds it."""
    data = path.read_bytes()
    return [8 * (place + len(key) - 1) for place in range(len(data)) if data.startswith(key, place)]


@pytest.mark.parametrize("has_twins", [True, False])
@pytest.mark.parametrize("job", ["decide", "order"])
def test_no_flip_changes_an_answer(tmp_path, job, has_twins):
    keyed_run(path := tmp_path / "run", job, 6, has_twins=has_twins)
    cell_counts = [8 * (page + 4) + bit for page in range(4096, path.stat().st_size, 4096) for bit in range(2)]
    outcomes = flipped(path, job, 6, [*key_bits(path, b"day4"), *cell_counts, *bits_in_use(path, 250)])
    # Most of a small deciding run's bytes are its snapshot, which is rebuilt. So only 72 to 87 flips are refused there.
    assert outcomes["refused"] > 50
    assert outcomes["same"] > 0
    assert not outcomes["wrong"]


@pytest.mark.parametrize("job", ["trial", "team", "search"])
def test_no_flip_changes_an_answer_in_a_trial_a_team_or_a_search(tmp_path, job):
    keyed_run(path := tmp_path / "run", job, 6)
    outcomes = flipped(path, job, 6, bits_in_use(path, 60))
    assert (outcomes["refused"] > 0, outcomes["wrong"]) == (True, 0)


def test_without_the_twins_a_flip_in_an_index_would_open_a_second_round(tmp_path, monkeypatch):
    keyed_run(path := tmp_path / "run", "decide", 6)
    monkeypatch.setattr(
        journal.Journal,
        "_agreed",
        lambda self, query, first, _, *values: self._db.execute(query.format(first), *values).fetchall(),
    )
    assert flipped(path, "decide", 6, key_bits(path, b"day4"))["wrong"]


def test_a_released_file_gets_its_twins_with_the_first_write(tmp_path):
    def indexes():
        with closing(sqlite3.connect(path)) as db:
            return db.execute("SELECT count(*) FROM sqlite_master WHERE type = 'index'").fetchone()[0]

    keyed_run(path := tmp_path / "run", "decide", 4, has_twins=False)
    with rueless.open_run(path) as run:
        assert (run.ask(key="day2").id, run.status().told, indexes()) == ("ask-3", 2, 2)
        assert (run.ask(key="new").id, run.ask(key="day2").id, indexes()) == ("ask-5", "ask-3", 5)
