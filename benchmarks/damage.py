"""Single bit flips in a run's file: each must leave every answer as it was, or be refused."""

import random
import sqlite3
import tempfile
from collections import Counter
from contextlib import closing
from pathlib import Path

import numpy as np

import rueless

POOLS = {
    "order": {"model": "linear"},
    "team": {"model": "classes", "classes": ["a", "b"], "max_error": 0.01, "recheck": True},
    "search": {"find": "a", "recall": 0.99},
}
JOBS = ("decide", "trial", *POOLS)
_TWINS = ("by_subject_twin", "by_key_twin", "by_seq")


def keyed_run(path, job, rounds, *, has_twins=True):
    """Every ask has a key, one is skipped and the last is open. Released files may lack the twin indexes."""
    draws = np.random.default_rng(0)
    if job == "decide":
        run = rueless.start_run(path, rueless.problems.Choose([*"abc"]), policy="ewma", history=draws.random((3, 3)))
    elif job == "trial":
        run = rueless.start_run(path, rueless.problems.Choose([*"abc"]), feedback="total", trial=0.5)
    else:
        run = rueless.start_run(path, draws.normal(size=(4 * rounds, 2)), **POOLS[job])
    with run:
        for day in range(rounds):
            proposal = run.ask(key=f"day{day}", **asked(job, day))
            if day == 1:
                run.skip(proposal)
            elif day < rounds - 1:
                run.tell(proposal, **_told(job, day))
    if not has_twins:
        with closing(sqlite3.connect(path)) as db:
            db.executescript("".join(f"DROP INDEX {name};" for name in _TWINS) + "VACUUM;")


def asked(job, day):
    return {"trial": {"current": ["b"]}, "team": {"by": f"desk {day % 3}"}}.get(job, {})


def _told(job, day):
    if job == "trial":
        return {"value": 1.0 + day % 7, "played": None if day % 4 else ["c"]}
    return {"value": {"decide": [1 + day % 3, 2.5, 3 - day % 2], "order": 1.0 + day % 7}.get(job, "ab"[day % 2])}


def told_by_id(job, id):
    return _told(job, int(id.split("-")[1]))


def _answers(path, job, rounds):
    """What a daily job sees that retries every ask and tell, and then goes on. It stops at the first refusal."""
    with rueless.open_run(path) as run:
        yield [proposal.id for proposal in run.pending()]
        for day in reversed(range(rounds)):
            yield run.ask(key=f"day{day}", **asked(job, day))
            yield run.tell(None, key=f"day{day}", **_told(job, day))
        yield run.ask_batch(1, key="new")
        status = run.status()
        yield status.told, status.skipped, status.pending, {**status.figures, "solver_seconds": None}


def flipped(path, job, rounds, bits):
    """How many of these flips left the answers the same, were refused, and changed an answer in silence."""
    whole, copy, outcomes = path.read_bytes(), path.with_name("flipped"), Counter()
    copy.write_bytes(whole)
    expected = list(_answers(copy, job, rounds))
    for bit in bits:
        for leftover in path.parent.glob("flipped-*"):
            leftover.unlink()
        damaged = bytearray(whole)
        damaged[bit // 8] ^= 1 << bit % 8
        copy.write_bytes(damaged)
        try:
            is_same = all(found == right for found, right in zip(_answers(copy, job, rounds), expected, strict=True))
            outcomes["same" if is_same else "wrong"] += 1
        except rueless.RuelessError as error:
            is_named = any(word in str(error) for word in ("damaged", "newer", "read-only"))
            outcomes["refused" if is_named else "wrong"] += 1
    return outcomes


def bits_in_use(path, count, seed=0):
    """Bits of bytes that are not 0, or stand beside one: most of a small file is unused, and a flip there is idle."""
    is_set = np.frombuffer(path.read_bytes(), np.uint8) > 0
    places, draws = np.flatnonzero(is_set | np.roll(is_set, -1)).tolist(), random.Random(seed)
    return [8 * draws.choice(places) + draws.randrange(8) for _ in range(count)]


def bit_flips():
    """1,000 flips in each file of 40 asks."""
    for job in JOBS:
        for has_twins in (True, False) if job in ("decide", "order") else (True,):
            with tempfile.TemporaryDirectory() as folder:
                keyed_run(path := Path(folder) / "run", job, 40, has_twins=has_twins)
                outcomes = flipped(path, job, 40, bits_in_use(path, 1000))
            yield {"job": job, "twin indexes": has_twins} | {key: outcomes[key] for key in ("same", "refused", "wrong")}


BENCHMARKS = [bit_flips]
