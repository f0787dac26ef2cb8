"""A run file of the first format moves to the present one in the same transaction as its next entry."""

import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import pytest

import rueless
from rueless.runs.store.journal import FORMAT

KILLED = """
import os, sys, rueless
from rueless.runs.store.journal import Journal

append = Journal.append
Journal.append = lambda *given: (append(*given), os._exit(9))
rueless.open_run(sys.argv[1]).ask()
"""


def version(path):
    with closing(sqlite3.connect(path)) as file:
        return file.execute("PRAGMA user_version").fetchone()[0]


@pytest.mark.parametrize("job", ["decide", "order"])
def test_a_kill_partway_leaves_the_old_file_whole(tmp_path, job):
    path = shutil.copy(Path(__file__).parent / "frozen" / f"1-{job}.run", tmp_path / "run")
    with rueless.open_run(path) as run:
        before = run.status()
    assert subprocess.run([sys.executable, "-c", KILLED, path], check=False).returncode == 9
    assert version(path) == 1
    with rueless.open_run(path) as run:
        assert (run.status().told, run.status().pending) == (before.told, before.pending)
        proposal = run.ask()
        assert run.status().pending == [*before.pending, proposal.id]
    assert version(path) == FORMAT
