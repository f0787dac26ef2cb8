"""A copy of a run's one file holds every tell that was acknowledged."""

import shutil
import sqlite3
from contextlib import closing

import httpx
import pytest

import rueless
from rueless.runs.opening import open_live
from rueless.runs.store import database

CHOICE = rueless.problems.Choose(["bus", "train"])


def told_in_copy(path):
    with rueless.open_run(shutil.copy(path, path.with_name("copy"))) as copy:
        return copy.status().told


def test_a_copy_of_a_served_run_holds_every_tell(tmp_path, serve):
    rueless.start_run(path := tmp_path / "run", CHOICE).close()
    with httpx.Client(base_url=f"{serve(path)}api/v1", timeout=120, trust_env=False) as client:
        for day in range(1, 4):
            client.post("ask", json={"key": str(day)}).raise_for_status()
            client.post("tell", json={"key": str(day), "costs": [1, 2]}).raise_for_status()
            assert told_in_copy(path) == day


def test_a_long_read_neither_holds_up_a_tell_nor_sees_it(tmp_path):
    with rueless.start_run(path := tmp_path / "run", CHOICE) as run, closing(open_live(path)) as reader:
        proposal = run.ask()
        with reader._transaction(writes=False):
            entries = reader._journal.since(0)
            next(entries)
            run.tell(proposal, [1, 2])
            run.ask(key="later")
            assert told_in_copy(path) == 1
            assert [entry.kind for entry in entries] == ["ask"]
            assert (reader._journal.tally(), reader._rounds.told(1), reader._journal.keyed("later")) == (
                (0, 0, [1]),
                None,
                [],
            )
        assert reader.status().told == 1


def test_a_tell_that_another_program_keeps_out_of_the_file_is_not_acknowledged(tmp_path, monkeypatch):
    monkeypatch.setattr(database, "_WAIT_SECONDS", 0.2)
    with rueless.start_run(path := tmp_path / "run", CHOICE) as run:
        proposal = run.ask()
        with closing(sqlite3.connect(path, isolation_level=None)) as other:
            other.executescript("BEGIN; SELECT count(*) FROM journal")
            with pytest.raises(rueless.StorageError, match="send the same again"):
                run.tell(proposal, [1, 2])
        run.tell(proposal, [1, 2])
        assert told_in_copy(path) == 1
