"""What a run stores only for speed can be lost or damaged, and takes little room."""

import gzip
import shutil
import signal
import sqlite3
import subprocess
import sys
import zlib
from contextlib import closing
from pathlib import Path

import numpy as np
import pytest

import rueless
from rueless.order.gaussian.exact import ExactProcesses
from rueless.runs.store import spares
from rueless.runs.store.phrases import PHRASES

POINTS = np.random.default_rng(0).normal(size=(400, 3))
SIDES = np.where(POINTS[:, 0] > 0, "right", "left").tolist()
COSTS = np.random.default_rng(0).random((60, 3))
CHOICE = rueless.problems.Choose([*"abc"])

_KILLED_IN_VACUUM = """
import os, signal, sqlite3, sys, rueless
connect, steps = sqlite3.connect, []

def watched(*given, **options):
    db = connect(*given, **options)
    kill = lambda: steps.append(0) or (len(steps) > 40 and os.kill(os.getpid(), signal.SIGKILL))
    db.set_trace_callback(lambda statement: statement == "VACUUM" and db.set_progress_handler(kill, 10))
    return db

sqlite3.connect = watched
with rueless.open_run(sys.argv[1]) as run:
    run.ask(key="one more")
"""


def query(path, statement):
    with closing(sqlite3.connect(path)) as db, db:
        return db.execute(statement).fetchall()


def zero_pages(path):
    pages = query(path, "SELECT rootpage FROM sqlite_master WHERE name IN ('snapshots', 'cache')")
    size = query(path, "PRAGMA page_size")[0][0]
    with path.open("r+b") as file:
        for (page,) in pages:
            file.seek((page - 1) * size)
            file.write(bytes(size))


def played(path, rounds):
    """It is opened anew for every third round, and so gets many snapshots."""
    for costs in np.split(rounds, len(rounds) // 3):
        with rueless.open_run(path) as run:
            for each in costs:
                run.tell(run.ask(), each)


@pytest.mark.parametrize("harm", ["bytes", "pages", "build"])
@pytest.mark.parametrize("job", ["decide", "order"])
def test_damaged_or_foreign_spares_change_no_answer_and_are_made_again(tmp_path, monkeypatch, job, harm):
    path, tables = tmp_path / "run", ["snapshots", "cache"][: 1 + (job == "order")]
    if job == "decide":
        rueless.start_run(path, CHOICE, history=COSTS).close()
    else:
        with rueless.start_run(path, POINTS, model="classes", labels=SIDES[:50] + [None] * 350) as run:
            run.ask()
    assert all(query(path, f"SELECT 1 FROM {table}") for table in tables)
    shutil.copy(path, clean := tmp_path / "clean")

    def answers(path):
        for _ in range(4):
            with rueless.open_run(path) as run:
                run.tell(each := run.ask(), COSTS[0] if job == "decide" else SIDES[each.row])
            yield each.row, each.prediction, each.items, pytest.approx(each.confidence or each.interval, abs=1e-5)

    expected = [(*each[:3], each[3].expected) for each in answers(clean)]
    if harm == "bytes":
        for table in tables:
            query(path, f"UPDATE {table} SET data = zeroblob(length(data))")
    elif harm == "pages":
        zero_pages(path)
    else:
        monkeypatch.setattr(spares, "_build", lambda: "other code")
    assert list(answers(path)) == expected
    assert query(path, "PRAGMA integrity_check") == [("ok",)]
    assert all(query(path, f"SELECT 1 FROM {table}") for table in tables[job == "order" :])


def test_two_snapshots_are_kept_and_a_correction_of_any_age_is_learnt(tmp_path):
    rueless.start_run(path := tmp_path / "run", CHOICE, policy="ewma").close()
    played(path, COSTS)
    assert len(query(path, "SELECT seq FROM snapshots")) == 2
    costs = COSTS.copy()
    for round in (58, 40, 1):
        costs[round] += [0.5, 0, -0.2]
        with rueless.open_run(path) as run:
            run.tell(f"ask-{round + 1}", costs[round], correct=True)
        shutil.copy(path, bare := tmp_path / "bare")
        query(bare, "DELETE FROM snapshots")
        with rueless.open_run(path) as run, rueless.open_run(bare) as rebuilt:
            assert run.status().figures["hindsight"] == pytest.approx(costs.sum(axis=0).min())
            assert run.status().figures["realized"] == rebuilt.status().figures["realized"]


def test_an_earlier_releases_file_shrinks_and_keeps_its_journal_through_a_kill(tmp_path):
    released = Path(__file__).parents[1] / "released/c6e5887/deciding.run.gz"
    (path := tmp_path / "run").write_bytes(gzip.decompress(released.read_bytes()))
    for seq in range(1000, 1020):
        query(path, f"INSERT INTO snapshots VALUES ({seq}, 'earlier', 0, randomblob(200000))")
    journal, size = query(path, "SELECT * FROM journal"), path.stat().st_size
    assert subprocess.run([sys.executable, "-c", _KILLED_IN_VACUUM, path], check=False).returncode == -signal.SIGKILL
    with rueless.open_run(path) as run:
        run.ask(key="and another")
    assert query(path, "SELECT * FROM journal")[: len(journal)] == journal
    assert path.stat().st_size < size / 4


@pytest.mark.parametrize("model", ["auto", "classes"])
def test_rows_that_arrive_one_by_one_are_predicted_as_by_a_run_that_is_rebuilt(tmp_path, model):
    labels = SIDES if model == "classes" else np.sin(POINTS).sum(axis=1).tolist()
    with rueless.start_run(path := tmp_path / "run", POINTS[:100], model=model, labels=labels[:100]) as run:
        for row in range(100, 108):
            run.add(POINTS[row : row + 1])
            shutil.copy(path, bare := tmp_path / "bare")
            query(bare, "DELETE FROM snapshots")
            with rueless.open_run(bare) as rebuilt:
                ours, theirs = run.ask(), rebuilt.ask()
            assert (ours.row, ours.prediction, ours.std, ours.confidence) == pytest.approx(
                (row, theirs.prediction, theirs.std, theirs.confidence), abs=1e-4
            )
            run.tell(ours, labels[row])


def test_many_rows_that_are_judged_again_get_the_moments_that_each_gets_alone():
    processes, labels = ExactProcesses(POINTS, np.arange(3)), np.sin(POINTS)
    processes.begin(np.arange(20), labels[:20])
    for start in range(20, 100, 20):
        rows = np.random.default_rng(start).permutation(np.arange(start, 400))
        for together, alone in zip(processes.moments(rows), processes.moments(rows[:3]), strict=True):
            assert together[:3] == pytest.approx(alone, abs=1e-7)
        processes.add(np.arange(start, start + 20), labels[start : start + 20])


def test_the_phrases_that_stored_entries_rest_on_stay_as_they_are():
    assert zlib.crc32(PHRASES) == 0xA7467E9C
