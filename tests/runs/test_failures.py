"""Nothing that was acknowledged is lost."""

import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import numpy as np
import pytest

import rueless
from benchmarks.damage import told_by_id
from benchmarks.runs import killable, killed
from rueless.runs.ordering.records import Label
from rueless.runs.store import database
from rueless.runs.store.codec import NotPlain, pack, pack_entry, unpack

FROZEN = Path(__file__).parent / "frozen"


@pytest.fixture
def path(tmp_path):
    with rueless.start_run(tmp_path / "run", np.arange(40.0)[:, None], model="linear") as run:
        for _ in range(5):
            run.tell(run.ask(), 1234.5)
        run.ask(key="open")
    return tmp_path / "run"


def rueless_with(preamble, *arguments):
    script = f"from rueless.cli.main import main; import rueless.runs.ordering.run; {preamble}; exit(main())"
    return subprocess.run(
        [sys.executable, "-c", script, *map(str, arguments)], capture_output=True, text=True, check=False
    )


@pytest.mark.parametrize("job", ["trial", "order", "team", "search"])
def test_killed_workers_lose_no_tell_and_count_none_twice(tmp_path, job):
    killable(tmp_path / "run", job, rows=1500).close()
    acknowledged = killed(tmp_path / "run", job, 10)
    with rueless.open_run(tmp_path / "run") as run:
        assert 4 < len(set(acknowledged)) == len(acknowledged) <= run.status().told <= len(acknowledged) + 10
        assert not any(run.tell(each, **told_by_id(job, each)) for each in acknowledged)


def test_a_full_disk_is_named_and_leaves_the_run_whole(path):
    with rueless.open_run(path) as run:
        run._live._journal._db.execute("PRAGMA max_page_count = 1")
        with pytest.raises(rueless.StorageError, match="disk is full"):
            run.add(np.random.default_rng(0).random((5000, 1)))
        run._live._journal._db.execute("PRAGMA max_page_count = 100000")
        assert (run.status().told, run.status().figures["rows"]) == (5, 40)
        assert run.ask().prediction == 1234.5


def test_a_write_that_the_system_cuts_short_exits_1(path, command):
    limit = "import resource; resource.setrlimit(resource.RLIMIT_FSIZE, (1000, 1000))"
    done = rueless_with(limit, "tell", path, "--key", "open", "--value", "1")
    assert (done.returncode, "could not be written" in done.stderr, "Traceback" in done.stderr) == (1, True, False)
    assert command("status", path)["told"] == 5


def test_a_read_only_file_is_named(path, monkeypatch):
    # Permissions do not bind the superuser, so SQLite is given the mode that they would leave it.
    connect = sqlite3.connect
    monkeypatch.setattr(
        sqlite3, "connect", lambda address, *more, **options: connect(address[:-1] + "o", *more, **options)
    )
    with rueless.open_run(path) as run:
        assert run.status().told == 5
        with pytest.raises(rueless.StorageError, match="read-only"):
            run.tell(None, 1.0, key="open")


def test_a_held_lock_is_named(path, monkeypatch, command):
    monkeypatch.setattr(database, "_WAIT_SECONDS", 0.01)
    with closing(sqlite3.connect(path, isolation_level=None)) as db:
        db.execute("BEGIN IMMEDIATE")
        assert command("tell", path, "--key", "open", "--value", "1", status=1)["code"] == "locked"


@pytest.mark.parametrize(
    "damage",
    [
        lambda data: data.replace(*(pack_entry(Label(value=each)) for each in (1234.5, 1234.6))),
        lambda data: data[: len(data) // 2],
        lambda data: data[:4096] + bytes(len(data) - 4096),
    ],
    ids=["a changed label", "cut short", "zeroed"],
)
def test_damage_is_never_read_as_data(path, command, damage):
    path.write_bytes(damage(path.read_bytes()))
    assert "damaged" in command("status", path, status=1)["message"]


@pytest.mark.parametrize(
    ("change", "message"),
    [("user_version = 99", "newer"), ("application_id = 7", "not a rueless run"), (None, "not a rueless run")],
)
def test_a_newer_or_foreign_file_is_refused_untouched(path, command, change, message):
    with closing(sqlite3.connect(path)) as db:
        db.execute(f"PRAGMA {change}")
    if change is None:
        path.write_text("x,y\n1,2\n")
    before = path.read_bytes()
    assert message in command("ask", path, status=2)["message"]
    assert (path.read_bytes(), list(path.parent.iterdir())) == (before, [path])


def test_a_start_never_overwrites_and_a_refused_one_leaves_nothing(path):
    with pytest.raises(rueless.InputError, match="exists already"):
        rueless.start_run(path, [[1.0]])
    with pytest.raises(rueless.InputError, match="text"):
        rueless.start_run(path.with_name("other"), [[1.0]], labels=["red"])
    assert list(path.parent.iterdir()) == [path]


def test_stored_data_can_name_no_class():
    with pytest.raises(NotPlain):
        pack(Path())
    with pytest.raises(NotPlain):
        unpack(b'["object","pathlib.Path",["dict"]]\n')


def test_the_frozen_runs_of_format_1_open_whole(tmp_path):
    with rueless.open_run(shutil.copy(FROZEN / "1-order.run", tmp_path)) as run:
        status, (proposal,) = run.status(), run.pending()
        assert (status.told, status.skipped, status.figures["rows"], status.figures["in_hand"]) == (3, 1, 9, 2)
        assert (proposal.key, proposal.values) == ("g", {"name": "g", "size": 7, "colour": "red"})
        assert not run.tell(None, 6, key="c")
        assert 8 < run.ask().prediction < 20
    with rueless.open_run(shutil.copy(FROZEN / "1-decide.run", tmp_path)) as run:
        status = run.status()
        assert (status.told, status.skipped, status.pending, status.figures["observed"]) == (2, 1, ["ask-4"], 2)
        assert run.ask(key="thursday").id == "ask-4"
        assert not run.tell("ask-1", {"a--b": 1, "b--c": 1, "a--c": 7})
        assert run.ask().items == {"a--b": 1, "b--c": 1}
