"""Deciding runs with times, gaps and a battery that commit d85beb0 stored open whole, and go on by today's rules."""

import gzip
import io
import json
from pathlib import Path

import pandas as pd
import pytest

import rueless

FOLDER = Path(__file__).parent / "d85beb0"


def stored(tmp_path, name):
    (path := tmp_path / "run").write_bytes(gzip.decompress((FOLDER / f"deciding-{name}.run.gz").read_bytes()))
    return path


@pytest.mark.parametrize("name", ["hourly", "battery"])
def test_it_has_the_same_rounds_and_totals(tmp_path, command, exported, name):
    then = json.loads(gzip.decompress((FOLDER / f"deciding-{name}.json.gz").read_bytes()))
    status, export = command("status", path := stored(tmp_path, name)), pd.read_csv(io.StringIO(then["export"]))
    for key in ("run", "told", "pending", "observed", "realized", "expected", "hindsight"):
        assert status[key] == pytest.approx(then["status"][key])
    assert status["ratio_regret"] <= status["bound"]
    assert exported(path)[export.columns].equals(export)


def test_its_rounds_are_known_by_their_times_and_its_gaps_get_their_marks(tmp_path, exported):
    with rueless.open_run(path := stored(tmp_path, "hourly")) as run:
        assert run.ask(time="2026-10-25 12:00+01:00").id == "ask-2"
        table = exported(path)
        assert table["filled"].dropna().to_dict() == {26: '["bus"]', 27: '["bus"]'}
        assert not run.tell("ask-3", table.loc[26, ["train", "bike"]], fill_gaps=True)
        # These are the hour that came twice.
        twice = table.loc[14:15, ["train", "bike", "bus"]].assign(time=[f"2026-10-25T02:00+0{n}:00" for n in (2, 1)])
        assert run.add(twice) == 0
        assert run.ask(time="2026-10-25T17:00+01:00").id == "ask-7"


def test_a_real_cost_that_looks_like_an_unmarked_stand_in_is_never_replaced(tmp_path, exported):
    # Its second tell lacked c, and its real cost of a was the same as in the first.
    with rueless.open_run(path := stored(tmp_path, "ambiguous")) as run:
        run.tell("ask-1", [28, 30, 41], correct=True)
    assert exported(path)[["a", "c"]].to_numpy().tolist() == [[28, 41], [25, 40]]


def test_a_key_in_the_last_year_stays_a_name(tmp_path, exported):
    # Its first round has the key 9999-12-31, and its second 2026-01-01.
    with rueless.open_run(path := stored(tmp_path, "never")) as run:
        assert not run.tell(None, [1, 2], key="9999-12-31")
        run.tell(run.ask(key="2026-01-02"), [5, None], fill_gaps=True)
    assert exported(path)["b"].tolist() == [2, 4, 4]


def test_a_battery_that_began_each_day_with_free_energy_no_longer_does(tmp_path):
    with rueless.open_run(stored(tmp_path, "battery")) as run:
        assert run.ask(key="2026-03-30").vector.sum() == pytest.approx(-4)
        assert run.ask(key="2026-03-31").vector.sum() == pytest.approx(0)
