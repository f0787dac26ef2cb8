"""Nothing waits for a solver that it does not need, and no wait is silent."""

import logging
import signal
import sqlite3
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, nullcontext

import numpy as np
import pytest

import rueless
from rueless.cli.main import main
from rueless.core import notices
from rueless.runs.deciding import run as deciding
from rueless.runs.opening import open_live

CHOICE = rueless.problems.Choose([*"abc"])


@pytest.mark.parametrize("is_shared", [False, True], ids=["another connection", "the same object, as in a server"])
def test_a_tell_goes_through_while_a_solver_hangs(tmp_path, monkeypatch, is_shared):
    monkeypatch.setattr(deciding, "_SOLVER_PATIENCE", 0.01)
    is_working, may_answer = threading.Event(), threading.Event()

    def solve(weights):
        is_working.set()
        assert may_answer.wait(60)
        return np.eye(3)[weights.argmin()]

    may_answer.set()
    path, oracle = tmp_path / "run", rueless.Oracle(solve, dim=3, ratio=1)
    with rueless.start_run(path, oracle, policy="last") as run, ThreadPoolExecutor(1) as pool:
        first = run.ask(key="monday")
        is_working.clear()
        may_answer.clear()
        second = pool.submit(run.ask)
        assert is_working.wait(60)
        with nullcontext(run) if is_shared else rueless.open_run(path) as other:
            assert other.tell(first, [3, 2, 1])
            assert (other.status().told, other.ask(key="monday"), second.done()) == (1, first, False)
        may_answer.set()
        assert (second.result().id, second.result().solution) == ("ask-2", [0, 0, 1])


def test_asks_that_race_each_get_a_round_and_one_key_gets_one(tmp_path):
    def work(number):
        with rueless.open_run(path) as run:
            shared, own = run.ask(key="shared"), [run.ask() for _ in range(8)]
            for each in own:
                run.tell(each, [1 + number, 2, 3])
        return shared.id, *(each.id for each in own)

    rueless.start_run(path := tmp_path / "run", CHOICE).close()
    with ThreadPoolExecutor(4) as pool:
        ids = {each for found in pool.map(work, range(4)) for each in found}
    with rueless.open_run(path) as run:
        assert (len(ids), run.status().told, run.status().figures["bound"] > 0) == (33, 32, True)


def test_a_wait_for_the_lock_is_announced_and_ends_at_ctrl_c(tmp_path):
    rueless.start_run(path := tmp_path / "run", CHOICE).close()
    with closing(sqlite3.connect(path, isolation_level=None)) as db:
        db.execute("BEGIN IMMEDIATE")
        line = [sys.executable, "-m", "rueless", "skip", path, "ask-1"]
        with subprocess.Popen(line, stderr=subprocess.PIPE, text=True) as process:
            assert "another process has locked" in process.stderr.readline()
            process.send_signal(signal.SIGINT)
            assert (process.stderr.read(), process.wait()) == ("rueless: Interrupted.\n", 130)


def test_the_work_after_a_correction_shows_its_progress(tmp_path, monkeypatch, capsys):
    with rueless.start_run(path := tmp_path / "run", CHOICE) as run:
        for _ in range(10):
            run.tell(run.ask(), [1, 2, 3])
    with rueless.open_run(path) as run:
        run.tell("ask-3", [3, 2, 1], correct=True)
    monkeypatch.setattr(notices, "QUIET_SECONDS", 0)
    assert main(["ask", str(path)]) == 0
    assert "up to date with the run's entries: 100% of 21." in capsys.readouterr().err
    assert not logging.getLogger("rueless").handlers


def test_the_next_start_clears_what_a_killed_one_left_but_not_a_living_ones_draft(tmp_path):
    script = """
import sys, rueless
class Stalls:
    def __array__(self, *_, **__):
        print(flush=True)
        sys.stdin.read()
rueless.start_run(sys.argv[1], rueless.problems.Choose(["a", "b"]), history=[[1, 2]], features={"x": Stalls()})
"""
    line = [sys.executable, "-c", script, tmp_path / "run"]
    with subprocess.Popen(line, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        process.stdout.readline()
        (draft,) = tmp_path.iterdir()
        rueless.start_run(tmp_path / "other", CHOICE).close()
        process.kill()
    assert draft.is_dir()
    rueless.start_run(tmp_path / "run", CHOICE).close()
    assert sorted(each.name for each in tmp_path.iterdir()) == ["other", "run"]


def test_the_status_waits_for_a_server_that_is_warming_up(tmp_path, monkeypatch):
    with rueless.start_run(path := tmp_path / "run", rueless.problems.Choose([*"ab"])) as run:
        run.tell(run.ask(), [1, 2])
    live, is_warming = open_live(path), threading.Event()
    catch_up = live._learner.catch_up

    def slowly():
        if not is_warming.is_set():
            is_warming.set()
            threading.Event().wait(0.3)
        return catch_up()

    monkeypatch.setattr(deciding, "_SOLVER_PATIENCE", 0.01)
    monkeypatch.setattr(live._learner, "catch_up", slowly)
    (warming := threading.Thread(target=live.warm_up)).start()
    is_warming.wait()
    assert live.status().figures["hindsight"] == 1
    warming.join()
    live.close()
