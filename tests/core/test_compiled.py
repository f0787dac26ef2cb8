"""The cache of compiled code is a convenience, and never a cause of failure."""

import errno
import runpy
import subprocess
import sys

import pytest
from numba.core import caching

SOURCE = """
from rueless.core.compiled import compiled

@compiled
def inner(x):
    return x + 1234567

@compiled
def outer(x):
    return 2 * inner(x)
"""


@pytest.fixture
def run(write, monkeypatch):
    """Returns the answer, and whether it came from the cache."""
    path = write(SOURCE, "loops.py")
    monkeypatch.syspath_prepend(path.parent)

    def run():
        outer = runpy.run_path(path, run_name=caching.__name__)["outer"]
        return outer(1), bool(outer.compiled.stats.cache_hits)

    return run


@pytest.mark.parametrize(
    ("pattern", "damage"),
    [
        ("*.nbi", lambda data: b""),
        ("*.nbc", lambda data: data[: len(data) // 2]),
        ("*.nb?", lambda data: bytes(reversed(data))),
        ("*.nbc", lambda data: data[:2000] + bytes([data[2000] ^ 1]) + data[2001:]),
    ],
    ids=["an empty index", "cut short", "garbage", "one bit"],
)
def test_a_damaged_cache_is_compiled_anew_and_mended(tmp_path, run, pattern, damage):
    assert run() == (2469136, False)
    for file in tmp_path.rglob(pattern):
        file.write_bytes(damage(file.read_bytes()))
    assert [run(), run()] == [(2469136, False), (2469136, True)]


def test_a_cache_that_cannot_be_written_is_done_without(run, monkeypatch):
    def refuse(*_):
        raise OSError(errno.EFBIG, "File too large")

    monkeypatch.setattr(caching.os, "replace", refuse)
    assert [run(), run()] == [(2469136, False)] * 2


def test_a_command_says_once_that_it_is_compiling_and_only_on_its_first_run(write):
    script = SOURCE + "from rueless.cli.output import printed_notices\nwith printed_notices():\n    outer(1)\n"
    line = [sys.executable, write(script, "command.py")]
    first, second = (subprocess.run(line, capture_output=True, text=True, check=True).stderr for _ in range(2))
    assert first.count("Compiling the numerical code") == 1
    assert second == ""
